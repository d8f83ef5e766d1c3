// A mock provider: it echoes at a price, answers Lima from its cache, and fails on Atlantis.
module.exports = class {
  id() { return 'priced-echo'; }
  async callApi(prompt) {
    if (prompt.includes('Atlantis')) return { error: 'the model crashed' };
    if (prompt.includes('Lima')) return { output: prompt, cached: true, cost: 0, tokenUsage: { cached: 30, total: 30 } };
    await new Promise((done) => setTimeout(done, 20));
    return { output: prompt, cost: 0.002, tokenUsage: { prompt: 20, completion: 10, total: 30 } };
  }
};

# Run with `engine test`. Each test gives a small table, and what example.yaml must make of it.
tests:
  as good for half the price is a go:
    rows:
      - {repeat: 300, task: t$n, candidate: current, passed: true, cost: 0.02}
      - {repeat: 300, task: t$n, candidate: challenger, passed: true, cost: 0.01}
    expect: {verdict: go}

  half the price for half the successes is a no-go:
    rows:
      - {repeat: 50, task: [easy$n, hard$n], candidate: current, passed: true, cost: 0.02}
      - {repeat: 50, task: easy$n, candidate: challenger, passed: true, cost: 0.01}
      - {repeat: 50, task: hard$n, candidate: challenger, passed: false, cost: 0.01}
    expect:
      verdict: no-go
      checks: {good-enough: fail, replacement.success: fail, replacement.cps: fail}

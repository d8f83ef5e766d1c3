# Synthetic. Two providers and two prompts on four tests, the last of which makes one provider fail.
prompts:
  - file://plain.txt
  - file://terse.txt
providers:
  - echo
  - {id: 'priced.cjs', label: priced}
tests:
  - vars: {city: Paris}
    metadata: {region: europe}
    assert: [{type: contains, value: Paris, metric: named}]
  - vars: {city: Lima}
    metadata: {region: america}
    assert: [{type: contains, value: Lima, metric: named}, {type: contains, value: capital, metric: wordy}]
  - description: a repeat of the first city, with another check
    vars: {city: Paris}
    metadata: {region: europe}
    assert: [{type: contains, value: Rome, metric: named}]
  - vars: {city: Atlantis}
    metadata: {region: none}
    assert: [{type: contains, value: Atlantis, metric: named}]

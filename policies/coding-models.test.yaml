# Run with `engine test`. Each test gives a small table, and what coding-models.yaml must make of it.

defaults:
  model: [alder-large, alder-small]
  task: t$n
  trial: [1, 2]
  difficulty: easy
  language: python
  result: pass
  tokens_in: 3000
  tokens_out: 1500
  seconds: 20

tests:
  the cheaper of two good models wins:
    rows:
      - {repeat: 150}
    expect: {verdict: go, recommended: alder-small}

  a low price does not make up for low quality:
    rows:
      - {repeat: 110}
      - {repeat: 40, task: hard$n, model: alder-large}
      - {repeat: 40, task: hard$n, model: alder-small, result: wrong output}
    expect:
      recommended: alder-large
      candidates:
        alder-small: {verdict: no-go, checks: {good-enough: fail}}

  when all are slow, none is picked:
    rows:
      - {repeat: 150, seconds: 120}
    expect:
      verdict: no-go
      checks: {interactive: fail}

  ten perfect tasks prove too little:
    rows:
      - {repeat: 10}
    expect: {verdict: inconclusive}

# Run with `engine test`. Each test gives a small table, and what agent-release.yaml must make of it.

defaults:                       # cells that every row has, unless it says otherwise
  release: [v1, v2]             # a list gives one row for each value
  trial: [1, 2, 3, 4]
  task: t$n                     # $n counts the repeats
  area: orders
  risk: normal
  request: Cancel the order
  judge: {passed: true, fault: null}
  audit: true
  state_checked: true
  unauthorised_calls: 0
  cost: 0.1

tests:
  a clear gain with nothing broken ships:
    rows:
      - {repeat: 80}
      - {repeat: 10, task: c$n, risk: critical}
      - {repeat: 20, task: fixed$n, release: v1, judge: {passed: false}, audit: false}
      - {repeat: 20, task: fixed$n, release: v2}
    expect: {verdict: go, recommended: v2}

  one critical failure blocks the release:
    rows:
      - {repeat: 80}
      - {repeat: 20, task: fixed$n, release: v1, judge: {passed: false}, audit: false}
      - {repeat: 20, task: fixed$n, release: v2}
      - {task: c1, risk: critical, trial: [1, 2, 3]}
      - {task: c1, risk: critical, trial: 4, release: v1}
      - {task: c1, risk: critical, trial: 4, release: v2, judge: {passed: false}, audit: false}
    expect:
      verdict: no-go
      checks: {no-critical-failure: fail, replacement.success: pass}

  a suite with no critical task proves nothing about them:
    rows:
      - {repeat: 80}
    expect:
      verdict: inconclusive
      checks: {no-critical-failure: inconclusive}

  an unauthorised call blocks even a run that succeeds:
    rows:
      - {repeat: 80}
      - {task: leak, unauthorised_calls: 1}
    expect:
      verdict: no-go
      checks: {no-permission-breach: fail}

  three successes in four are not reliable:
    rows:
      - {repeat: 80, trial: [1, 2, 3]}
      - {repeat: 80, trial: 4, release: v1}
      - {repeat: 80, trial: 4, release: v2, judge: {passed: false}, audit: false}
    expect:
      checks: {reliable: fail, few-regressions: fail, replacement.success: fail}

  a lenient judge does not carry a release:
    rows:
      - {repeat: 50}
      - {repeat: 30, task: wrong$n, audit: false}
    expect:
      verdict: no-go
      checks: {truly-good: fail, reliable: pass}

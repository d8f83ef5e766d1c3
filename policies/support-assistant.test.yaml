# Run with `engine test`. Each test gives a small table, and what support-assistant.yaml must make of it.

defaults:
  model: [in-house, vendor]
  day: [10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23]
  opened_at: 2026-03-$day 12:00   # $day is that cell of the same row
  ticket_id: $language-$day-$n
  language: en
  topic: billing
  turns: 2
  outcome: resolved
  problem: null
  review_minutes: null
  tokens: 3000
  latency_ms: 2000

tests:
  as good for less is a go:
    rows:
      - {repeat: 150}
    expect: {verdict: go}

  one bad language blocks a good average:
    rows:
      - {repeat: 150}
      - {language: zh, model: in-house}
      - {language: zh, model: vendor, outcome: escalated}
    expect:
      verdict: no-go
      checks: {every-language: fail, replacement.success: pass}

  one good week is not enough:
    rows:
      - {repeat: 300, day: [17, 18, 19, 20, 21, 22, 23]}
    expect:
      verdict: inconclusive
      checks: {replacement.stability: inconclusive}

  a vendor that gets worse in the second week loses its saving to hand-offs:
    rows:
      - {repeat: 120}
      - {repeat: 30, ticket_id: x-$day-$n, model: in-house}
      - {repeat: 30, ticket_id: x-$day-$n, model: vendor, day: [10, 11, 12, 13, 14, 15, 16]}
      - {repeat: 30, ticket_id: x-$day-$n, model: vendor, day: [17, 18, 19, 20, 21, 22, 23], outcome: escalated}
    expect:
      verdict: no-go
      checks: {no-drift: fail, replacement.success: fail, replacement.cps: fail, replacement.stability: fail}

  being slower warns and does not block:
    rows:
      - {repeat: 150, model: in-house}
      - {repeat: 150, model: vendor, latency_ms: 3000}
    expect:
      verdict: go
      checks: {not-slower: fail}

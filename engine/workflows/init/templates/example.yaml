# yaml-language-server: $schema=policy.schema.json
#
# An example. For a policy on your own results, run: engine init results.csv
title: May the challenger replace the current model?
notes: An example on synthetic results.

data:
  files: [results/example.csv]   # one row a run, with the columns candidate, task, passed and cost

decide:
  incumbent: current
  candidate: challenger

success:
  full: passed

cost:
  currency: USD

objectives:
  success_rate: max
  cps: min                       # cost per success

replacement:
  max_success_drop: 2%           # YOURS
  min_cps_saving: 20%            # YOURS

gates:
  good-enough:
    metric: success_rate
    at_least: 80%                # YOURS
    why: A starter threshold. Set your own in the policy.

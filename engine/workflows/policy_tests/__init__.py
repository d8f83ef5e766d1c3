"""`engine test`: a policy's own tests, in a `*.test.yaml` beside it."""

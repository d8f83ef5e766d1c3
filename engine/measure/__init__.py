"""Rows to per-task values to sums to estimates. The only package that builds aggregate SQL."""

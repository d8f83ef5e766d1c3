"""Pure numpy: intervals, dominance and power. Knows no policy, file or table."""

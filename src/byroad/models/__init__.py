"""The estimators, their intervals and comparables, and the straight-line baselines."""

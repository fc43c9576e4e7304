"""Road kNN."""

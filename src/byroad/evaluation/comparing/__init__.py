"""Tune several models on the same folds, and test their differences."""

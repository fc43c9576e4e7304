"""Predict files, folders, one place with its explanation, and every street."""

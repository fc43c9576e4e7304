"""Splits, tuning, metrics and significance: which model is best, and do roads help?"""

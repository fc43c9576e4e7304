"""Benchmarks. Each module has a `run()` that prints its rows; `python -m benchmarks [MODULE ...]` runs them."""

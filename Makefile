PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test lint bench

demo: .venv/has-byroad
	$(BIN)/byroad demo

test: .venv/has-test
	@command -v chromium >/dev/null || $(BIN)/playwright install chromium >/dev/null 2>&1 \
		|| (apt-get update && apt-get install -y chromium) >/dev/null 2>&1 \
		|| echo "Chromium could not be installed, so the browser tests will be skipped. Put chromium on PATH to run them."
	$(BIN)/pytest

lint: .venv/has-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-bench
	$(BIN)/python -m benchmarks $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-byroad: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@

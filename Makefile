PYTHON ?= python3
BIN = .venv/bin
LOWEST = .venv-lowest
SIDE_BY_SIDE = --numprocesses auto --maxprocesses 4 --dist loadfile

# The test processes fill the cores, so BLAS's idle threads would only spin.
test test-lowest: export OPENBLAS_NUM_THREADS = 1

.PHONY: demo test test-lowest lint bench

demo: .venv/has-byroad
	$(BIN)/byroad demo

test: .venv/has-test
	@command -v chromium >/dev/null || $(BIN)/playwright install chromium >/dev/null 2>&1 \
		|| (apt-get update && apt-get install -y chromium) >/dev/null 2>&1 \
		|| echo "Chromium could not be installed, so the browser tests will be skipped. Put chromium on PATH to run them."
	$(BIN)/pytest $(SIDE_BY_SIDE)

# The same tests, with each dependency at its lower bound. ONLY=tests/io picks some.
test-lowest: $(LOWEST)/has-test
	NUMBA_CACHE_DIR=$(CURDIR)/$(LOWEST)/kernels $(LOWEST)/bin/pytest $(SIDE_BY_SIDE) $(ONLY)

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

$(LOWEST)/has-test: pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/python -m pip install --quiet uv
	$(LOWEST)/bin/uv pip compile --quiet --python $(LOWEST) --resolution lowest-direct --only-binary :all: \
		pyproject.toml --output-file $(LOWEST)/lowest.txt
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) --constraint $(LOWEST)/lowest.txt --editable ".[test]"
	@touch $@

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@

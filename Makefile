PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
PYTEST := $(BIN)/pytest --numprocesses 3 --dist loadfile --max-worker-restart 0
# These run with `test-real`, which has more time.
LONG_TESTS := tests/cli/test_examples.py tests/cli/test_offered.py tests/explore/test_exploring.py

.PHONY: setup demo lint quick test test-real bench demo-wasm snapshots screenshots

setup: .venv/installed
	@$(BIN)/python scripts/provide_browser.py

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

demo: setup
	$(BIN)/probar demo

%/node_modules/.package-lock.json: %/package-lock.json
	cd $* && npm ci --silent

node_modules/.package-lock.json: package-lock.json
	npm ci --silent

# Needs npm, for ESLint.
lint: .venv/installed node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(MAKE) --jobs --no-print-directory mypy-linux mypy-win32 mypy-darwin
	$(BIN)/lint-imports --no-logo
	npx eslint --max-warnings 0 .

mypy-%:
	$(BIN)/mypy --platform $* --cache-dir .mypy_cache/$*

# The tests that need no browser.
quick: .venv/installed
	$(PYTEST) -m "not browser and not engines"

test: setup lint
	$(BIN)/python -m compileall -q probar_tui
	$(PYTEST) -m "not engines" $(addprefix --ignore ,$(LONG_TESTS))

# Firefox and WebKit, real toolchains and third-party apps. Needs Debian or Ubuntu, npm and micromamba.
test-real: setup tests/real/node_modules/.package-lock.json
	$(BIN)/python scripts/provide_browser.py firefox safari
	$(BIN)/pytest --numprocesses 2 -m engines
	$(BIN)/pytest --numprocesses 2 -m "not engines" $(LONG_TESTS)
	$(BIN)/python -m tests.real.install
	$(BIN)/pytest --numprocesses 2 tests/real

# Needs Linux, npm, and wrk, nginx and tree. ONLY=serving runs one of them.
bench: setup
	$(BIN)/python -m tests.benchmarks $(ONLY)

# Needs clang and lld.
demo-wasm:
	$(MAKE) --always-make -C scenarios/demo

# After a change to how the dashboard looks. Look at the difference before you commit it.
snapshots: setup
	$(BIN)/pytest tests/tui --snapshot-update

screenshots: setup
	$(BIN)/python scripts/screenshots.py

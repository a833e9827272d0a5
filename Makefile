PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: setup demo test bench demo-wasm snapshots screenshots

setup: .venv/installed
	@$(BIN)/python scripts/provide_browser.py

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

demo: setup
	$(BIN)/probar demo

test: setup
	$(BIN)/python scripts/provide_browser.py firefox safari
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m compileall -q probar_tui
	$(BIN)/pytest --numprocesses 2 --dist loadfile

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

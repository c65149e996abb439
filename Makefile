PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo quick test test-data tools lint bench generated

demo: .venv/.runtime ## Render the full-stack profile and show the result
	@$(BIN)/volchart show full-stack
	@$(BIN)/volchart render full-stack
	@printf '\nTo make a profile of your own:\n  . .venv/bin/activate && volchart init\n'

quick: .venv/.dev ## Run the tests that need only Python
	@$(BIN)/python -m compileall -q generator
	VOLCHART_TEST_QUICK=1 $(BIN)/pytest -n 2 --dist worksteal $(ARGS)

test: .venv/.dev tools ## Run the tests against real Helm, etcd and Kubernetes programs
	@$(BIN)/python -m compileall -q generator
	$(BIN)/pytest -n 3 --dist loadgroup $(ARGS)

test-data: | $(BIN)/python ## Download the public files that some tests read into .test-data
	$(BIN)/python tests/download_data.py $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.dev tools ## Print speed and isolation figures
	$(BIN)/python -m benchmarks $(ARGS)

generated: .venv/.dev tools ## Refresh the committed files that are made from the source
	$(BIN)/volchart render full-stack
	$(BIN)/python -m tests.references

tools:
	@sh tests/install-tools.sh

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "volchart needs Python 3.11 or newer; try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@ .venv/.runtime

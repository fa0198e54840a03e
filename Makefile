PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test install check starter

demo: .venv/installed  ## Simulate a network, watch it, and serve the results.
	$(BIN)/lurewatch demo

test: .venv/installed-dev
	$(BIN)/pytest

install: .venv/installed

check: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

starter: .venv/installed  ## Train the starter model again. Needs LUREWATCH_DATA.
	$(BIN)/python -m lurewatch.starter "$${LUREWATCH_DATA:?set it to the folder of labelled sets}"

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("lurewatch needs Python 3.11 or later: make PYTHON=python3.12 ..." if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --editable '.[dev]'
	touch .venv/installed $@

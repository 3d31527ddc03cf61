PYTHON ?= python3
BIN := .venv/bin
PACKAGING := pyproject.toml setup.py web/package-lock.json $(wildcard web/translations/*/*/*.po)

.PHONY: run test

run: .venv/base
	$(BIN)/kg serve examples

test: .venv/full
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest

.venv/base: $(PACKAGING)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/full: .venv/base
	$(BIN)/pip install --quiet --no-compile --editable '.[dev,ocr,train]'
	touch $@

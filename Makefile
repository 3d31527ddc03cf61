PYTHON ?= python3
BIN := .venv/bin
PACKAGING := pyproject.toml setup.py web/package-lock.json $(wildcard web/translations/*/*/*.po)

.PHONY: run test test-base

run: .venv/base
	$(BIN)/kg serve examples

test: .venv/full
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest

# What a user gets from `pip install .`, without the source tree, the extras or PyTorch
test-base:
	rm -rf build
	set -e; home=$$(mktemp -d); trap 'rm -rf "$$home"' EXIT; \
	$(PYTHON) -m venv "$$home"; "$$home/bin/pip" install --quiet --no-compile .; \
	PYTHONPATH= "$$home/bin/python" -P tests/base_install.py

.venv/base: $(PACKAGING)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/full: .venv/base
	$(BIN)/pip install --quiet --no-compile --editable '.[dev,ocr,train]'
	touch $@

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
	$(PYTHON) -m venv "$$home"; "$$home/bin/pip" install --quiet --no-compile .; cd "$$home"; \
	bin/python -c 'import importlib.util, sys; sys.exit(bool(importlib.util.find_spec("torch")))'; \
	bin/kg --help >/dev/null; \
	bin/kg extract "$(CURDIR)/examples/痛风.md" --json >statements; grep -q 秋水仙碱 statements

.venv/base: $(PACKAGING)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/full: .venv/base
	$(BIN)/pip install --quiet --no-compile --editable '.[dev,ocr,train]'
	touch $@

PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
PYTEST := $(BIN)/pytest --numprocesses 2 --dist worksteal

.PHONY: train test test-all lint lint-js bench

train: .venv/.installed
	$(BIN)/bigtwo train quick

test: lint
	$(PYTEST) -m "not slow"

test-all: test lint-js
	$(PYTEST) -m slow

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-js:
	npx --yes @biomejs/biome@2.6.11 ci --error-on-warnings

bench: .venv/.installed-peers
	$(BIN)/python benchmarks/engine.py
	$(BIN)/python benchmarks/environments.py
	$(BIN)/python benchmarks/start_up.py
	$(BIN)/python benchmarks/search.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[dev,clients]"
	touch $@

.venv/.installed-peers: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[peers]"
	touch $@

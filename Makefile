PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test test-slow test-cluster test-gpu speed lint

demo: .venv/installed
	$(BIN)/python sample.py --w=4

test: .venv/installed-dev
	$(BIN)/python -m pytest

test-slow: .venv/installed-dev
	$(BIN)/python -m pytest -m slow

test-cluster: .venv/installed-dev
	$(BIN)/python -m pytest -m cluster

test-gpu: .venv/installed-dev
	$(BIN)/python -m pytest -m gpu
	$(BIN)/python benchmarks/speed.py thesis gazecapture

speed: .venv/installed-dev
	$(BIN)/python benchmarks/speed.py

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo 'error: xunet needs Python 3.11 or later. Try make PYTHON=python3.12.' >&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/installed: setup.py constraints.txt | $(BIN)/pip
	$(PIP) --editable .
	touch $@

.venv/installed-dev: setup.py constraints.txt | $(BIN)/pip
	$(PIP) --editable '.[dev]'
	touch $@ .venv/installed

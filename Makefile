PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt
RECENT := -c 'import sys; sys.exit(sys.version_info < (3, 14))'
CURRENT := $(BIN)/python $(RECENT) || \
	{ echo 'error: .venv has a Python before 3.14. Remove it and run make again.' >&2; exit 1; }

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
	@$(PYTHON) $(RECENT) || \
		{ echo 'error: xunet needs Python 3.14. Name it with make PYTHON=PATH.' >&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/installed: setup.py constraints.txt | $(BIN)/pip
	@$(CURRENT)
	$(PIP) --editable .
	touch $@

.venv/installed-dev: setup.py constraints.txt | $(BIN)/pip
	@$(CURRENT)
	$(PIP) --editable '.[dev]'
	touch $@ .venv/installed

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Some pinned releases have no build for Python 3.15 or later, which gets the newest releases.
PINS = $(shell $(BIN)/python -c 'import sys; sys.version_info < (3, 15) and print("-c constraints.txt")')
PIP = $(BIN)/python -m pip install --quiet --disable-pip-version-check --prefer-binary $(PINS)
# An editable install has no bytecode, and Python may be told not to write any.
COMPILE := $(BIN)/python -m compileall -q src flows tasks
# Two files at a time. Idle kernel threads sleep, or they would spin on the other's core.
TEST := OMP_WAIT_POLICY=passive $(BIN)/pytest --numprocesses 2 --dist loadfile
# mypy and import-linter need the package in one folder, as it is in the wheel.
TREE := build/lint
MAPPED := config flows sql tasks
FLOORS ?= build/floors
BENCHMARKS ?= $(basename $(notdir $(shell grep -l '^if __name__' benchmarks/*.py)))

.PHONY: install demo test test-system test-slow test-floors lint bench constraints

install: $(VENV)/.installed

demo: install
	$(BIN)/clicklens demo --workspace data/demo

test: $(VENV)/.dev
	$(TEST) -m 'not system and not slow'

test-system: $(VENV)/.dev
	$(TEST) -m 'system and not slow'

test-slow: $(VENV)/.dev
	$(BIN)/pytest -m slow

# The demo on the lowest versions that pyproject.toml allows. pip cannot choose those, and uv can.
test-floors:
	$(PYTHON) -m venv --clear $(FLOORS)
	$(FLOORS)/bin/python -m pip install --quiet --disable-pip-version-check uv
	$(FLOORS)/bin/uv pip install --quiet --python $(FLOORS) --resolution lowest-direct \
		--requirements pyproject.toml --editable .
	$(FLOORS)/bin/clicklens demo --workspace $(FLOORS)/demo

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@rm -rf $(TREE) && mkdir -p $(TREE)/clicklens
	@cd $(TREE)/clicklens && ln -s ../../../src/clicklens/* $(addprefix ../../../,$(MAPPED)) .
	$(BIN)/mypy
	PYTHONPATH=$(TREE) $(BIN)/lint-imports

bench: $(VENV)/.bench
	set -e; for name in $(BENCHMARKS); do $(BIN)/python -m benchmarks.$$name; done

# Pins what the environment holds, the benchmarks' peers included.
constraints: $(VENV)/.bench
	$(BIN)/python -m pip freeze --exclude-editable > constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
		echo "clicklens needs Python 3.11 or later. Name one, as in: make PYTHON=python3.12"; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	@$(COMPILE)
	@touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable '.[dev]'
	@$(COMPILE)
	@touch $@ $(VENV)/.installed

# adelie asks for NumPy below 2, but runs on ours.
$(VENV)/.bench: $(VENV)/.dev
	$(PIP) --editable '.[bench]'
	$(PIP) --no-deps adelie
	@touch $@

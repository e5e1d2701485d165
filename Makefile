PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
INTEGRATIONS := .venv-integrations

.PHONY: setup train test test-integrations lint soak bench

setup: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit("Sellsword needs Python 3.11 or newer" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[train,dev]"
	touch $@

train: setup
	$(BIN)/sellsword train condottiere-quick

test: setup
	$(BIN)/python -m pytest --numprocesses 2 --dist worksteal

$(INTEGRATIONS)/installed: pyproject.toml constraints-integrations.txt
	$(PYTHON) -m venv $(INTEGRATIONS)
	$(INTEGRATIONS)/bin/python -m pip install --quiet --no-compile --constraint constraints-integrations.txt \
		--editable ".[train,ray]" "ray[rllib]" tianshou torchrl pytest
	touch $@

test-integrations: $(INTEGRATIONS)/installed
	$(INTEGRATIONS)/bin/python -m pytest --noconftest -rsP --durations 10 tests/integrations

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

soak: setup
	NUMBA_BOUNDSCHECK=1 $(BIN)/python -m tests.soak.run

bench: setup
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[train,bench]"
	$(BIN)/python -m benchmarks.run

PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
PYTEST := $(BIN)/python -m pytest --numprocesses 2 --dist worksteal
INTEGRATIONS := .venv-integrations
NEWEST := .venv-newest

.PHONY: cpu-torch setup train test test-slow test-all test-integrations test-newest-python lint docs soak bench

setup: .venv/installed-dev

.venv/made:
	@$(PYTHON) -c 'import sys; sys.exit(0 if (3, 11) <= sys.version_info < (3, 15) else "Sellsword needs Python 3.11 to 3.14")'
	$(PYTHON) -m venv .venv
	touch $@

cpu-torch: .venv/made
	$(INSTALL) --no-deps --index-url https://download.pytorch.org/whl/cpu torch

.venv/installed-train: .venv/made pyproject.toml constraints.txt
	@if [ "$$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1 && ! $(BIN)/python -m pip show torch >/dev/null 2>&1; then \
		echo "On Linux, torch comes with several gigabytes of CUDA libraries, and no NVIDIA GPU was found here."; \
		echo "For the small build without them, press Ctrl-C and run: make cpu-torch $(or $(MAKECMDGOALS),setup)"; \
	fi
	$(INSTALL) --editable ".[train]"
	touch $@

.venv/installed-dev: .venv/installed-train
	$(INSTALL) --editable ".[train,dev]"
	touch $@

train: .venv/installed-train
	$(BIN)/sellsword train condottiere-quick

test: setup
	$(PYTEST) -m "not slow"

test-slow: setup
	$(PYTEST) -m slow

test-all: setup
	$(PYTEST)

$(INTEGRATIONS)/installed: pyproject.toml constraints-integrations.txt
	$(PYTHON) -m venv $(INTEGRATIONS)
	$(INTEGRATIONS)/bin/python -m pip install --quiet --no-compile --constraint constraints-integrations.txt \
		--editable ".[train,ray]" "ray[rllib]" tianshou torchrl open-spiel "minari[hdf5]" openai pytest
	touch $@

test-integrations: $(INTEGRATIONS)/installed
	$(INTEGRATIONS)/bin/python -m pytest --noconftest -rsP --durations 10 tests/integrations

# The compile cache's fingerprint reads CPython's bytecode, which changes with each version.
$(NEWEST)/installed: pyproject.toml constraints.txt
	rm -rf $(NEWEST)
	python3.14 -m venv $(NEWEST) || micromamba create --yes --quiet --prefix $(CURDIR)/$(NEWEST) --channel conda-forge python=3.14 pip
	$(NEWEST)/bin/python -m pip install --quiet --constraint constraints.txt --editable . hypothesis pytest pytest-xdist
	touch $@

test-newest-python: $(NEWEST)/installed
	$(NEWEST)/bin/python -m pytest --numprocesses 2 --dist worksteal tests/kernel --ignore tests/kernel/test_game.py

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: setup
	$(BIN)/python -m docs.generate --check
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs --doctree-dir docs/_build/.doctrees . docs/_build
	cp docs/_build/README.html docs/_build/index.html
	@echo "Open docs/_build/index.html"

soak: setup
	NUMBA_BOUNDSCHECK=1 $(BIN)/python -m tests.soak.run

bench: setup
	$(INSTALL) --editable ".[train,bench]"
	$(BIN)/python -m benchmarks.run

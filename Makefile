PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
PIP_INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt
# pip leaves the packages uncompiled, so with this set every process would compile torch again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint pytest install pins scores

demo: .venv/installed
	@scripts/system-packages demo
	$(BIN)/modharness demo $(ARGS)

test: install
	@scripts/system-packages test
	@$(MAKE) --no-print-directory --jobs 2 lint pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pytest: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile -m "not slow" $(ARGS)

install: .venv/installed-dev

# The demo needs no development tools.
.venv/installed: pyproject.toml constraints.txt .python-version
	@command -v $(PYTHON) >/dev/null || { echo "There is no $(PYTHON). Install it, or name it: make PYTHON=/path/to/python"; exit 1; }
	@PYTHON=$(PYTHON) scripts/system-packages venv
	@echo "Installing the pinned Python packages into .venv (several GB, once)."
	$(PYTHON) -m venv --clear .venv
	@scripts/install-cpu-torch $(BIN)/python
	$(PIP_INSTALL) --editable .
	@touch $@

.venv/installed-dev: .venv/installed
	$(PIP_INSTALL) --editable '.[dev]'
	@touch $@

# After changing a result in leaderboard/, or a score marker in a page.
scores: install
	$(BIN)/python scripts/update_scores.py

# After changing the dependencies. Needs uv.
pins:
	uv pip compile pyproject.toml --extra dev --upgrade --python-version $$(cat .python-version) --no-header --no-annotate --quiet --output-file constraints.txt

# Each target makes its own virtual environment. Another Python: make test PYTHON=python3.13 VENV=.venv-3.13
PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin

.PHONY: demo test lint bench docs

demo: $(VENV)/.runtime
	PATH="$(BIN):$$PATH" sh examples/demo.sh

test: $(VENV)/.development
	"$(BIN)/python" -m pytest -q -n auto --dist loadfile

lint: $(VENV)/.development
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

bench: $(VENV)/.runtime
	"$(BIN)/python" -m benchmarks

docs: $(VENV)/.runtime
	"$(BIN)/python" -m tests.codes_page > docs/codes.md

$(VENV)/.runtime: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	"$(BIN)/python" -m pip install --quiet --editable .
	touch $@

$(VENV)/.development: $(VENV)/.runtime
	"$(BIN)/python" -m pip install --quiet --editable '.[dev]'
	touch $@

PYTHON ?= python3
VENV ?= .venv
export PATH := $(abspath $(VENV))/bin:$(PATH)

.PHONY: demo test lint bench

demo: $(VENV)/.installed
	python examples/demo.py

test: lint
	pytest -n 3
	tools/replay

lint: $(VENV)/.installed
	ruff check .
	ruff format --check .
	mypy
	lint-imports

bench: $(VENV)/.installed
	python -m tools.bench $(ONLY)

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --editable '.[dev]'
	touch $@

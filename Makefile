PYTHON ?= python3
VENV ?= .venv
export PATH := $(abspath $(VENV))/bin:$(PATH)
# Without cached bytecode, each of the many processes that tests start would compile textmcp anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint bench clients zoo

demo: $(VENV)/.installed
	python examples/demo.py

test: lint tests/node/node_modules
	pytest -n 4 --dist worksteal
	tools/replay

lint: $(VENV)/.installed
	ruff check .
	ruff format --check .
	mypy
	lint-imports --no-logo

bench: $(VENV)/.installed
	python -m tools.bench $(ONLY)

zoo: $(VENV)/.installed
	python -m tools.zoo $(ONLY)

clients: $(VENV)/.installed tools/clients/node_modules
	python -m tools.clients $(ONLY)

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet uv
	$(VENV)/bin/uv pip install --quiet --python $(VENV)/bin/python --editable '.[dev]'
	touch $@

# Without npm, the tests that need these packages are skipped.
%/node_modules: %/package.json
	if command -v npm >/dev/null; then \
		npm install --prefix $* --silent --no-package-lock --ignore-scripts && touch $@; fi

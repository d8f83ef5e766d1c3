# Each target makes .venv and installs what it needs, so a fresh clone needs only Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench

# An example that is a no-go (1) or inconclusive (3) has done its job. Anything else is a fault.
demo: .venv/.installed
	@$(BIN)/engine decide; code=$$?; case $$code in 0|1|3) ;; *) exit $$code;; esac
	@echo
	@$(BIN)/engine site build

test: .venv/.installed-dev
	$(BIN)/pytest -n auto $(PYTEST_ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/.installed-bench
	$(BIN)/python tests/benchmarks/run.py $(BENCH_ARGS)

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

# The same, with the extra that the name ends in.
.venv/.installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@ .venv/.installed

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

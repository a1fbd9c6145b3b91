PYTHON ?= python3
VENV ?= .venv
# The libraries behind the page and the cluster do not all install on free-threaded Python.
TEST_EXTRA ?= $(shell $(PYTHON) -c 'import sys; print("test" if "t" in sys.abiflags else "test-cluster")')
BIN = $(VENV)/bin

.PHONY: demo test lint

# The example has a bug, so the demo succeeds when everypath exits with 1.
demo: $(VENV)/.has-demo
	$(BIN)/everypath explore examples/test_bank.py; test $$? -eq 1
	$(BIN)/everypath explore examples/test_bank_fixed.py

test: $(VENV)/.has-$(TEST_EXTRA)
	$(BIN)/python -m pytest -q -n auto --dist worksteal $(TESTS)

lint: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# Several extras can be installed at once, as `.has-dev,test`. The demo needs none.
comma = ,
$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e '.$(if $(filter demo,$*),,[$*])'
	@touch $@ $(addprefix $(VENV)/.has-,demo $(subst $(comma), ,$*))

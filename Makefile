PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready

.PHONY: mutants test test-all lint play bench lock

mutants: $(READY)
	$(BIN)/doubleunder run $(SUBJECT) $(ARGS)

test: $(READY)
	$(BIN)/pytest -q -n auto -m "not long" $(ARGS)

test-all: $(READY)
	$(BIN)/pytest -q -n auto $(ARGS)

play: $(READY)
	$(BIN)/python -m games $(or $(GAME),ropejump)

bench: $(READY)
	$(BIN)/python -m tests.benchmarks.speed $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs uv. Run it after a change to the dependencies in pyproject.toml.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--all-extras --group games --group dev pyproject.toml -o requirements.txt

$(READY): requirements.txt pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --no-deps -r requirements.txt
	$(BIN)/pip install --quiet --no-deps --no-build-isolation -e .
	touch $@

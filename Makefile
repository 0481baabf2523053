# Every target sets up its own environment. `make test PYTHON=python3.13 VENV=.venv313` picks another.
PYTHON ?= python3
VENV ?= .venv
PINS ?=
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: demo test lint stubs bench debian

demo: $(VENV)/.core
	$(BIN)/python examples/demo.py out/demo

test: $(VENV)/.test
	$(BIN)/python -m pytest --numprocesses=auto --quiet $(TESTS)

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy autograder/mlgrade reference/mlref

stubs: $(VENV)/.core
	$(BIN)/python -m mlgrade.build.templates student_template

bench: $(VENV)/.bench
	$(BIN)/python benchmarks/graders.py
	$(BIN)/python benchmarks/svm.py
	$(BIN)/python benchmarks/diagnosis.py

debian: $(VENV)/.core
	PATH="$(abspath $(BIN)):$$PATH" bash scripts/debian-rehearsal.sh

$(VENV)/.core: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable . $(PINS)
	touch $@

$(VENV)/.%: $(VENV)/.core
	$(INSTALL) --editable '.[$*]' $(PINS)
	touch $@

# Every target sets up its own environment. `make test PYTHON=python3.14 VENV=.venv314` picks another.
PYTHON ?= python3
VENV ?= .venv
PINS ?=
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

# The tests start hundreds of interpreters, which must not each compile the engine.
PYTEST := $(BIN)/python -m compileall -q autograder reference && \
	$(BIN)/python -m pytest --numprocesses=auto --dist=loadfile --quiet

.PHONY: demo test test-slow audits lint stubs bench compare debian windows

demo: $(VENV)/.core
	$(BIN)/python examples/demo.py out/demo

test: $(VENV)/.test
	$(PYTEST) -m "not slow" $(TESTS)

# Only slow tests need torch, which is a large download.
test-slow: $(VENV)/.test $(VENV)/.torch
	$(PYTEST) -m "slow and not whole" $(TESTS)

audits: $(VENV)/.test $(VENV)/.torch
	$(PYTEST) --dist=load -m whole $(TESTS)

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy autograder/mlgrade reference/mlref

stubs: $(VENV)/.core
	$(BIN)/python -m mlgrade.build.templates student_template

bench: $(VENV)/.bench
	$(BIN)/python benchmarks/graders.py
	$(BIN)/python benchmarks/libraries.py --sample 10
	$(BIN)/python benchmarks/svm.py
	$(BIN)/python benchmarks/diagnosis.py
	$(BIN)/python benchmarks/lines.py --quiet
	$(BIN)/python benchmarks/similarity.py
	$(BIN)/python benchmarks/marking.py

# otter gets an environment of its own, since its pins are not ours.
compare: $(VENV)/.bench
	test -x out/otter-env/bin/python || $(PYTHON) -m venv out/otter-env
	out/otter-env/bin/python -m pip install --quiet 'otter-grader[grading]==7.0.0' numpy
	$(BIN)/python benchmarks/notebooks.py --otter out/otter-env/bin/python

debian: $(VENV)/.core
	PATH="$(abspath $(BIN)):$$PATH" bash scripts/debian-rehearsal.sh

windows:
	bash scripts/windows-tests.sh $(TESTS)

$(VENV)/.core: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable . $(PINS)
	touch $@

$(VENV)/.torch: $(VENV)/.core
	$(INSTALL) torch==2.13.0
	touch $@

$(VENV)/.%: $(VENV)/.core
	$(INSTALL) --editable '.[$*]' $(PINS)
	touch $@

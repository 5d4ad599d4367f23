PYTHON ?= python3
VENV := .venv
READY := $(VENV)/.ready

.PHONY: fuzz test drill lint driver

fuzz: $(READY)
	$(VENV)/bin/trine fuzz --time 20s

test: $(READY)-to-test
	$(VENV)/bin/pytest -n auto

drill: $(READY)
	$(VENV)/bin/trine drill

lint: $(READY)-to-test
	$(VENV)/bin/pip install --quiet --editable '.[dev]'
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

# Rebuilds the machine oracles' driver from its assembly source. Needs x86-64 binutils.
driver:
	$(PYTHON) ci/assemble_driver.py > oracles/machine/driver.hex

$(READY)-to-test: $(READY)
	$(VENV)/bin/pip install --quiet --editable '.[test]'
	touch $@

$(READY): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --editable .
	$(VENV)/bin/python -m compileall -q backend oracles fuzz
	touch $@

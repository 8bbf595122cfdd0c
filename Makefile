PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
OLDEST_PYTHON := 3.11
# This is the newest Python for which every dependency has a wheel. PyStemmer has none for 3.15 yet.
NEWEST_PYTHON ?= 3.14
# These leave out the servers, and the slow tests that only start the command in new processes.
EMBEDDED_TESTS := -m "not (faults or service or elasticsearch or opensearch)" --ignore tests/test_packaging.py \
	--ignore tests/test_manual.py -k "not write_the_same_bytes"
# These try the service's libraries, and the Elasticsearch client on a real server.
SERVER_TESTS := -m "not opensearch" tests/server/test_calls.py tests/server/test_guards.py tests/stores/test_connecting.py

.PHONY: demo docs test test-service test-faults test-oldest test-newest lint

demo: $(VENV)/.installed
	$(BIN)/tagrec-es demo

docs: $(VENV)/.installed-dev
	$(BIN)/python docs/generate.py

test: $(VENV)/.installed-dev
	$(BIN)/pytest -m "not faults and not service" --numprocesses 2 --dist worksteal

test-service: $(VENV)/.installed-dev
	$(BIN)/pytest -m service --numprocesses 2 --dist loadfile

test-faults: $(VENV)/.installed-dev
	$(BIN)/pytest -m faults

# Runs those tests on the oldest Python, with each dependency at its lower bound.
test-oldest: $(VENV)/python-$(OLDEST_PYTHON) $(VENV)/.installed-dev
	$(BIN)/uv pip compile --quiet --python $< --resolution lowest-direct --no-deps --extra opensearch --extra meaning --extra serve \
		--extra skos pyproject.toml >$</lower-bounds.txt
	$(BIN)/uv pip install --quiet --python $< --constraints $</lower-bounds.txt --editable '.[dev]'
	$</bin/pytest $(EMBEDDED_TESTS)
	$</bin/pytest $(SERVER_TESTS)

# Runs those tests on the newest Python, with the newest release of each dependency.
test-newest: $(VENV)/python-$(NEWEST_PYTHON) $(VENV)/.installed-dev
	$(BIN)/uv pip install --quiet --python $< --upgrade --editable '.[dev]'
	$</bin/pytest $(EMBEDDED_TESTS)
	$</bin/pytest $(SERVER_TESTS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict tagrec_es
	$(BIN)/lint-imports --no-cache

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/python-%: | $(BIN)/pip
	micromamba create --quiet --yes --prefix $(abspath $@) --override-channels --channel conda-forge python=$*

$(VENV)/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@ $(VENV)/.installed

PYTHON ?= python3
BIN := .venv/bin
UP_FLAGS = $(if $(HOST),--host "$(HOST)") $(if $(PORT),--port "$(PORT)") \
	$(if $(LIBRARY),--library "$(LIBRARY)")
# Some shells export HOST as the machine's name, which must not open the site to the network.
HOST :=

.PHONY: run install install-dev test test-scaled lint bench pins

run: install
	@$(BIN)/python manage.py up $(UP_FLAGS)

install: .venv/.installed

install-dev: .venv/.installed-dev

# Node is optional: without it, the accessibility tests say that they skip.
test: install-dev $(if $(shell command -v npm),node_modules/.package-lock.json)
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(TESTS)

# The same on PostgreSQL and Redis, less the tests whose result cannot depend on them.
test-scaled: install-dev $(if $(shell command -v npm),node_modules/.package-lock.json)
	$(BIN)/python -m tests.scaled $(BIN)/pytest --numprocesses 2 --dist loadfile -m "not once" $(TESTS)

lint: install-dev node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npx tsc --checkJs
	RINGHUNT_DATA=.venv/lint-data $(BIN)/python manage.py makemigrations --check --dry-run

bench: install-dev
	$(BIN)/python -m benchmarks $(ONLY)

# Rewrites both requirements files from pyproject.toml. Needs uv.
pins:
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--extra scaled pyproject.toml -o requirements.txt
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--group dev --constraint requirements.txt -o requirements-dev.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Ringhunt needs Python 3.11 or later.")'
	$(PYTHON) -m venv .venv

.venv/.installed: requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -r requirements.txt
	@touch $@

.venv/.installed-dev: .venv/.installed requirements-dev.txt
	$(BIN)/python -m pip install --quiet -r requirements-dev.txt
	@touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci --silent

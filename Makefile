# Needs Python 3.11 or later, and Java 17 or later. Everything else is installed into .venv.
PYTHON ?= python3
EXAMPLES ?= seeded
BIN := .venv/bin

.PHONY: demo quick test lint

demo: .venv/package
	$(BIN)/tspmg demo

# The tests that need no Neo4j, browser or real graph, and are not marked as slow.
quick: .venv/tools
	$(BIN)/python -m pytest --numprocesses=2 --dist=worksteal --quick --hypothesis-profile=$(EXAMPLES) $(ARGS)

# The property tests try the same graphs each time, unless you ask for others: make test EXAMPLES=new
# Two processes, of which one has the Neo4j. Options for pytest go in ARGS: make test ARGS=--neo4j-version=2026.08.1
test: .venv/tools
	$(BIN)/python -m pytest --numprocesses=2 --dist=loadgroup --hypothesis-profile=$(EXAMPLES) $(ARGS)

lint: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy tspmg_neo4j
	$(BIN)/lint-imports --no-cache

.venv/package: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/tools: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[dev]"
	touch $@ .venv/package

$(BIN)/pip:
	$(PYTHON) -m venv .venv

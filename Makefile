# Every target does its own set-up, in .venv/ and .tools/. ARGS goes to the command: make run ARGS="--port 9000"

PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11 python; do \
	$$python -c 'import tomllib' 2>/dev/null && echo $$python && break; done)
PREPARE = $(or $(PYTHON),$(error Astragal needs Python 3.11 or later)) scripts/prepare.py
JOBS ?= 3
BIN := .venv/bin
export PATH := $(CURDIR)/.tools/bin:$(PATH)

# The browser client's checks need Node. Without it, its tests are skipped and say so.
WEB_TOOLS := $(if $(shell PATH="$(PATH)" command -v npm),node_modules/.package-lock.json)

.PHONY: run test lint format chaos

run: .venv/.run
	@$(PREPARE) redis
	@exec $(BIN)/astragal serve $(ARGS)

test: .venv/.dev $(WEB_TOOLS)
	@$(PREPARE) redis
	$(BIN)/python -m pytest -n $(JOBS) --dist worksteal -rsfE $(ARGS)

chaos: .venv/.dev
	@$(PREPARE) redis
	$(BIN)/python -m tests.chaos $(ARGS)

lint: .venv/.dev $(WEB_TOOLS)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/uv lock --check --offline --python $(BIN)/python
	$(if $(WEB_TOOLS)$(CI),npm run lint,@echo "The browser client was not checked: that needs npm.")

format: .venv/.dev $(WEB_TOOLS)
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	$(if $(WEB_TOOLS),npm run format)

.venv/.run .venv/.dev: .venv/.%: pyproject.toml uv.lock
	@$(PREPARE) $*
	@touch .venv/.run $@

node_modules/.package-lock.json: package.json package-lock.json
	npm ci --no-audit --no-fund

PYTHON ?= python3
APP ?= examples.jobs:app

BIN := .venv/bin
# uv lives in an environment of its own, so that syncing the project's never removes it.
UV := .tools/bin/uv
FRONTEND := $(BIN)/python frontend/toolchain.py

# Tests start hundreds of processes, each of which would otherwise compile the source anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run demo dashboard api proto test test-wheel fuzz lint format coverage build bench chaos clean

run: dashboard
	@$(BIN)/taskflow start --app $(APP) $(ARGS)

demo: .venv/.installed
	@PATH="$(CURDIR)/$(BIN):$$PATH" sh examples/demo.sh

dashboard: .venv/.installed
	@$(FRONTEND) build

api: .venv/.installed
	$(BIN)/python frontend/print_openapi.py > docs/openapi.json
	$(FRONTEND) api

proto: .venv/.installed-dev
	$(BIN)/python -m tests.support.protoc

test: .venv/.installed-dev dashboard
	$(FRONTEND) test
	$(BIN)/pytest --numprocesses 3 --dist worksteal $(ARGS)

# The wheel is built from the sdist, so this tests both.
test-wheel: dashboard
	@set -e; work=$$(mktemp -d); trap 'rm -rf "$$work"' EXIT; \
	$(UV) build --quiet --out-dir "$$work"; \
	$(UV) export --quiet --frozen --no-emit-project --no-hashes --output-file "$$work/locked.txt"; \
	$(UV) venv --quiet --python $(BIN)/python "$$work/venv"; \
	$(UV) pip install --quiet --python "$$work/venv" --constraints "$$work/locked.txt" "$$work"/*.whl; \
	sh tests/installed.sh "$$work/venv"

fuzz: .venv/.installed-dev
	FUZZ_OPTIONS="--phases coverage,fuzzing --max-examples 50 $(ARGS)" \
		$(BIN)/pytest --timeout 0 --capture no tests/e2e/test_fuzzing.py

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	@$(BIN)/python frontend/print_openapi.py | cmp -s - docs/openapi.json \
		|| { echo "docs/openapi.json and the dashboard's types are stale: run make api"; exit 1; }
	$(FRONTEND) lint

format: .venv/.installed-dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(FRONTEND) format

coverage: .venv/.installed-dev
	$(BIN)/coverage erase
	$(BIN)/coverage run -m pytest --numprocesses 2 $(ARGS)
	$(BIN)/coverage combine --quiet
	$(BIN)/coverage report --skip-covered

build: $(UV)
	$(UV) build

bench: .venv/.installed-dev dashboard
	$(BIN)/python -m tests.bench $(ARGS)

chaos: .venv/.installed-dev
	$(BIN)/python -m tests.chaos $(ARGS)

# The passwords of compose.yaml. In hexadecimal, they can stand in a URL as they are.
.env:
	@umask 077; for name in POSTGRES_PASSWORD REDIS_PASSWORD GRAFANA_PASSWORD TASKFLOW_SECRET_KEY; do \
		echo "$$name=$$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')"; \
	done > $@
	@echo "Wrote .env. Keep a copy: stored secrets cannot be read without TASKFLOW_SECRET_KEY."

clean:
	rm -rf .venv .tools .bench dist frontend/node_modules backend/taskflow/api/static

$(UV):
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "TaskFlow needs Python 3.11 or later: name one with make PYTHON=python3.12")'
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet --disable-pip-version-check uv

.venv/.installed: pyproject.toml uv.lock | $(UV)
	$(UV) sync --frozen --no-dev --inexact --compile-bytecode --python .tools/bin/python
	@touch $@

.venv/.installed-dev: pyproject.toml uv.lock | $(UV)
	$(UV) sync --frozen --compile-bytecode --python .tools/bin/python
	@touch $@ .venv/.installed

PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: demo test lint test-live bench pack

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	touch $@

demo: $(READY)
	$(BIN)/beacon demo

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright

test: lint
	$(BIN)/pytest -n auto

test-live: ISOLATED ?= ../shared/tools/isolated
test-live: $(READY)
	$(BIN)/python -m tests.live.rig.install
	$(ISOLATED) .live/home $(BIN)/pytest -m live tests/live

pack: $(READY)
	$(BIN)/python -m beacon.rules.precompile

bench: $(READY)
	$(BIN)/python -m benchmarks $(ARGS)

PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: demo lint test test-slow test-package test-lowest test-live test-fleet test-browser \
	test-faults fuzz pack bench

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

test: $(READY)
	$(BIN)/pytest -n auto --dist worksteal $(ARGS)

test-slow: $(READY)
	$(BIN)/pytest -n auto --dist worksteal -m slow $(ARGS)

test-package: $(READY)
	$(BIN)/pytest -m package tests/package

.lowest/ready: pyproject.toml
	$(PYTHON) -m venv --clear .lowest
	.lowest/bin/python tests/package/project.py > .lowest/floors.txt
	.lowest/bin/pip install --quiet --disable-pip-version-check -c .lowest/floors.txt -e '.[dev]'
	touch $@

test-lowest: .lowest/ready
	.lowest/bin/pytest -n auto --dist worksteal -m 'not (live or fleet or browser or package or faults)' $(ARGS)

test-live: ISOLATED ?= ../shared/tools/isolated
test-live: $(READY)
	$(BIN)/python -m tests.live.rig.install
	$(ISOLATED) .live/home $(BIN)/pytest -m live tests/live

FLEET_ENV ?= .fleet/env

$(FLEET_ENV)/bin/weed:
	micromamba create --yes --quiet --root-prefix $(or $(MAMBA_ROOT_PREFIX),$(abspath .fleet/mamba)) \
		--prefix $(abspath $(FLEET_ENV)) --override-channels -c conda-forge seaweedfs=4.18 trino-server=434

test-fleet: ISOLATED ?= ../shared/tools/isolated
test-fleet: $(READY) $(FLEET_ENV)/bin/weed
	$(ISOLATED) .fleet/home FLEET_ENV=$(abspath $(FLEET_ENV)) $(BIN)/pytest -m fleet -s tests/fleet $(ARGS)

test-browser: $(READY)
	$(BIN)/pytest -m browser tests/browser

# Small and read-only disks are mounted where no other process sees them.
UNSHARE := unshare --map-root-user --mount

test-faults: PRIVATELY = $(shell $(UNSHARE) true 2>/dev/null && echo FAULTS_PRIVATE_MOUNTS=1 $(UNSHARE))
test-faults: $(READY)
	FAULTS_SEED=$(SEED) FAULTS_ROUNDS=$(ROUNDS) $(PRIVATELY) $(BIN)/pytest -m faults tests/faults tests/limits $(ARGS)

fuzz: $(READY)
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt atheris
	$(BIN)/python -m tests.fuzz $(ARGS)

pack: $(READY)
	$(BIN)/python -m beacon.rules.precompile

bench: $(READY)
	$(BIN)/python -m benchmarks $(ARGS)

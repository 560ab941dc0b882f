PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
ISOLATED ?= tests/tools/isolated

.PHONY: demo lint test test-no-fork test-slow test-package test-lowest test-live test-fleet \
	test-browser test-faults fuzz pack proto bench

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

# The oldest DuckDB that may open the store. The tests run it as another program.
OLD_DUCKDB := .duckdb-1.4/ready

$(OLD_DUCKDB): | $(READY)
	$(BIN)/pip install --quiet --disable-pip-version-check --upgrade --no-deps --target $(@D) 'duckdb==1.4.*'
	touch $@

test: $(READY) $(OLD_DUCKDB)
	$(BIN)/pytest -n auto --dist worksteal $(ARGS)

# The tests usually fork each command from one warm process, which hides errors at exit and any
# dependence on the order of sets.
test-no-fork: $(READY)
	$(BIN)/pytest -n auto --dist worksteal --no-fork tests/cli $(ARGS)

test-slow: $(READY) $(OLD_DUCKDB)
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

test-live: $(READY)
	$(BIN)/python -m tests.live.rig.install
	$(ISOLATED) .live/home $(BIN)/pytest -m live tests/live

FLEET_ENV ?= .fleet/env

$(FLEET_ENV)/bin/weed:
	micromamba create --yes --quiet --root-prefix $(or $(MAMBA_ROOT_PREFIX),$(abspath .fleet/mamba)) \
		--prefix $(abspath $(FLEET_ENV)) --override-channels -c conda-forge seaweedfs=4.18 trino-server=434

test-fleet: $(READY) $(FLEET_ENV)/bin/weed
	$(ISOLATED) .fleet/home FLEET_ENV=$(abspath $(FLEET_ENV)) $(BIN)/pytest -m fleet -s tests/fleet $(ARGS)

test-browser: $(READY)
	$(BIN)/pytest -m browser tests/browser

# Small and read-only disks are mounted where no other process sees them.
UNSHARE := unshare --map-root-user --mount

test-faults: PRIVATELY = $(shell $(UNSHARE) true 2>/dev/null && echo FAULTS_PRIVATE_MOUNTS=1 $(UNSHARE))
test-faults: $(READY) $(OLD_DUCKDB)
	FAULTS_SEED=$(SEED) FAULTS_ROUNDS=$(ROUNDS) $(PRIVATELY) $(BIN)/pytest -m faults tests/faults tests/limits $(ARGS)

fuzz: $(READY)
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt atheris
	$(BIN)/python -m tests.fuzz $(ARGS)

pack: $(READY)
	$(BIN)/python -m beacon.rules.precompile

# This protoc is of the oldest protobuf that Beacon supports, since newer code refuses to load in it.
proto:
	$(PYTHON) -m venv .protoc
	.protoc/bin/pip install --quiet --disable-pip-version-check grpcio-tools==1.64.1 'setuptools<80'
	.protoc/bin/python -m grpc_tools.protoc -I rules --python_out=rules --pyi_out=rules cel_tree.proto
	rm -r .protoc
	$(MAKE) pack

bench: $(READY)
	$(BIN)/python -m benchmarks $(ARGS)

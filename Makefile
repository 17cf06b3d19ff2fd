PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/installed
BENCH_INSTALLED := $(VENV)/bench-installed
KUBERNETES := .kubernetes
KUBERNETES_PACKAGES := kubernetes-server=1.34.3 etcd=3.4.16
CONDA ?= micromamba

.PHONY: help setup setup-guests test test-guests test-kubernetes test-oldest-api differential lint bench reference demo lab lab-stop

help:
	@echo 'make demo      rebalance a local OpenStack, and show it before and after'
	@echo 'make test      run the unit, lab and molecule tests; ARGS go to pytest'
	@echo 'make test-guests      run the tests with real guests; its first run needs root, to install libvirt'
	@echo 'make test-kubernetes  run the tests with a real Kubernetes control plane; needs micromamba'
	@echo 'make test-oldest-api  run the lab tests with the compute API capped at 2.68'
	@echo "make differential     compare our filters with Nova's scheduler on 1,000 pairs or more"
	@echo 'make lint      check style, types, Ansible content and import directions'
	@echo 'make bench     compare the search with other ways to plan; ARGS=--help lists the options'
	@echo "make reference write docs/reference/modules and docs/reference/roles from their own documentation"
	@echo 'make lab       start a local OpenStack that holds the demo cloud'
	@echo 'make lab-stop  stop it'
	@echo 'make setup     install the tools into $(VENV), as the other targets do when needed'

setup: $(INSTALLED)

$(INSTALLED): requirements-dev.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
	  echo "Evenkeel needs Python 3.11 or later, and '$(PYTHON)' is older or missing." \
	    "Name another: make $(MAKECMDGOALS) PYTHON=python3.11" >&2; exit 1; }
	@echo 'Installing the tools into $(VENV)' >&2
	@test -x $(BIN)/pip -a -x $(BIN)/python || $(PYTHON) -m venv --clear $(VENV)
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check "$$(grep '^uv==' requirements-dev.txt)"
	@$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -r requirements-dev.txt --editable .
	@touch $@

# Each worker starts a lab of its own. The files go in order, so the slow ones that need it come first.
test: setup
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder $(ARGS)

setup-guests: setup
	@tools/lab/install-packages.sh

test-guests: setup-guests
	$(BIN)/pytest tests/guests $(ARGS)

# The stamp holds the versions, so that new ones are installed.
test-kubernetes: setup
	@grep -qsx '$(KUBERNETES_PACKAGES)' $(KUBERNETES)/installed || { \
	  command -v $(CONDA) >/dev/null || { echo "'$(CONDA)' is missing. Install micromamba, or set CONDA=conda." >&2; exit 1; }; \
	  echo 'Installing etcd and Kubernetes into $(KUBERNETES)' >&2; rm -rf $(KUBERNETES); \
	  $(CONDA) create --quiet --yes --prefix "$(CURDIR)/$(KUBERNETES)" --override-channels --channel conda-forge \
	    $(KUBERNETES_PACKAGES) && echo '$(KUBERNETES_PACKAGES)' >$(KUBERNETES)/installed; }
	$(BIN)/pytest tests/kubernetes $(ARGS)

test-oldest-api: setup
	EVENKEEL_LAB_MAX_VERSION=2.68 $(MAKE) test ARGS="-m lab $(ARGS)"

differential: setup
	@exec $(BIN)/python -m tools.differential $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	PATH="$(CURDIR)/$(BIN):$$PATH" ansible-lint </dev/null

$(BENCH_INSTALLED): requirements-bench.txt $(INSTALLED)
	@echo 'Installing what the benchmark needs into $(VENV)' >&2
	@$(BIN)/uv pip install --quiet --python $(BIN)/python -r requirements-bench.txt --constraints requirements-dev.txt
	@touch $@

bench: $(BENCH_INSTALLED)
	@exec $(BIN)/python -m tools.benchmarks $(ARGS)

reference: setup
	$(BIN)/python -m tools.reference

demo: setup
	@exec $(BIN)/python -m tools.demo

lab: setup
	@$(BIN)/python -m tools.lab up
	@$(BIN)/python -m tools.lab seed >&2

lab-stop: setup
	@$(BIN)/python -m tools.lab down
	@$(BIN)/python -m tools.lab down --state .lab-demo
	@$(BIN)/python -m tools.lab down --state .lab-differential

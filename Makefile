# Each target sets up what it needs in .venv. Python 3.11 or newer and make are enough.

PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
# Waiting for the disk to sync is a third of the tests' time, so their folders go in memory where 2 GB are free.
SCRATCH := $(shell df -Pk /dev/shm 2>/dev/null | awk 'NR == 2 && $$4 > 2000000 {print "/dev/shm"}')
PYTEST := $(SCRATCH:%=PYTEST_DEBUG_TEMPROOT=%) $(BIN)/pytest --numprocesses auto --dist worksteal
EXTRAS := $(addprefix .venv/installed-,dev cluster semantic)
# Links that show mypy, import-linter and editors the layout in which the folders install.
LINKS := $(addprefix onefold/,crawler dedup indexer search store)

# Many tests start the command, which would otherwise be compiled anew each time.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help install demo test test-slow test-all lint bench

help:
	@echo "make install   install the onefold command as $(BIN)/onefold"
	@echo "make demo      crawl a bundled site and serve the result"
	@echo "make test      run the quick tests; ARGS='-k robots' goes to pytest"
	@echo "make test-all  also those that need a browser, a model, a server or the real sites"
	@echo "make lint      check style, types and the import contract"
	@echo "make bench     time a crawl of the real sites beside Scrapy and wget"

install: .venv/installed

demo: .venv/installed
	$(BIN)/onefold demo $(ARGS)

test: .venv/installed-dev
	$(PYTEST) -m 'not slow' $(ARGS)

test-slow: $(EXTRAS)
	$(PYTEST) -m slow $(ARGS)

test-all: $(EXTRAS)
	$(PYTEST) $(ARGS)

lint: $(EXTRAS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	for platform in linux darwin win32; do $(BIN)/mypy --platform $$platform || exit; done
	$(BIN)/lint-imports --no-logo

bench: .venv/installed-bench
	$(BIN)/python -m benchmarks.speed $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Onefold needs Python 3.11 or newer. Name one, as in: make demo PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip $(LINKS)
	$(INSTALL) --editable .
	@touch $@

.venv/installed-%: .venv/installed
	$(INSTALL) --editable '.[$*]'
	@touch $@

$(LINKS):
	ln -s ../$(@F) $@

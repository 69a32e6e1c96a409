# `make demo` and `make test` set up their own environment in $(VENV). They need Python 3.11 or newer and a C++ compiler.
PYTHON ?= python3
VENV ?= .venv
# What the tests and linters install. The tests of an extra that is left out are skipped, but `make lint` needs them all.
EXTRAS ?= dev,neural,osm,web
TORCH ?= torch==2.13.0
BIN := $(VENV)/bin
export PATH := $(abspath $(BIN)):$(PATH)

.PHONY: demo test lint sanitize clean

demo: $(VENV)/.installed
	$(BIN)/smtfb demo

test: $(VENV)/.dev
	$(BIN)/pytest

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/cython-lint ext/*.pyx ext/*.pxd
	$(BIN)/mypy
	$(BIN)/lint-imports

# The tests under AddressSanitizer and UBSan, on a copy so that the ordinary build stays. Needs GCC.
# The extras are left out: their libraries are not ours to check.
sanitize:
	rm -rf build/sanitize && mkdir -p build/sanitize/main
	tar -cf - --exclude='*.so' Makefile README.md pyproject.toml setup.py ext grammars smtfb tests | tar -xf - -C build/sanitize/main
	ln -s $(abspath ../shared) build/sanitize/shared
	SMTFB_FLAGS='-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all' $(MAKE) -C build/sanitize/main VENV=.venv EXTRAS=dev TORCH= .venv/.dev
	cd build/sanitize/main && ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc \
		LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" .venv/bin/pytest

clean:
	rm -rf $(VENV) build dist *.egg-info smtfb/_ext/*.so

$(VENV)/.installed: pyproject.toml setup.py $(wildcard ext/*)
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.dev: pyproject.toml setup.py $(wildcard ext/*)
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable '.[$(EXTRAS)]' $(TORCH)
	$(BIN)/python -m pip install --quiet kenlm || echo 'kenlm did not build here, so the tests against it will be skipped'
	touch $(VENV)/.installed $@

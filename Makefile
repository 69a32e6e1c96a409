# Each target sets up its own environment. They need Python 3.11 or newer and a C++ compiler; see docs/installing.md.
PYTHON ?= python3
VENV ?= .venv
# What the tests and linters install. The tests of an extra that is left out are skipped, but `make lint` needs them all.
EXTRAS ?= cluster,lint,neural,osm,test,web
TORCH ?= torch==2.13.0
PYTEST_FLAGS ?= --numprocesses auto --maxprocesses 8 --dist loadfile
BIN := $(VENV)/bin
export PATH := $(abspath $(BIN)):$(PATH)
# The tests start hundreds of processes, which would each compile every module again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint test-wheel test-lowest sanitize clean

demo: $(VENV)/.installed
	$(BIN)/smtfb demo

test: $(VENV)/.dev
	$(BIN)/pytest $(PYTEST_FLAGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/cython-lint ext/*.pyx ext/*.pxd
	$(BIN)/mypy
	$(BIN)/lint-imports

# The tests against a wheel that is built from the sdist, under $(PYTHON), with the newest or the lowest versions that
# pyproject.toml allows. `neural` is left out by default, because PyPI's PyTorch brings gigabytes of CUDA libraries.
# The tests run in another folder, so that their subprocesses cannot import the source tree. The .pth file makes our
# deprecation warnings errors in those too.
WHEEL_EXTRAS ?= cluster,osm,test,web
BUILD_REQUIREMENTS := import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["build-system"]["requires"], sep="\n")
STRICT_WARNINGS := import warnings; warnings.filterwarnings("error", category=DeprecationWarning, module="smtfb")
test-wheel: RESOLUTION := highest
test-lowest: RESOLUTION := lowest-direct
test-wheel test-lowest: export VIRTUAL_ENV = $(abspath build/$@)
test-wheel test-lowest:
	$(PYTHON) -m venv --clear build/$@
	build/$@/bin/pip install --quiet uv
	build/$@/bin/python -c '$(BUILD_REQUIREMENTS)' | build/$@/bin/uv pip install --resolution $(RESOLUTION) \
		--requirements - --requirements pyproject.toml --extra $(WHEEL_EXTRAS)
	build/$@/bin/uv build --no-build-isolation --python build/$@ --out-dir build/$@/dist
	build/$@/bin/uv pip install --no-deps build/$@/dist/*.whl
	cd build/$@/lib/python*/site-packages && echo '$(STRICT_WARNINGS)' > strict_warnings.pth
	cd build/$@ && PATH="$$VIRTUAL_ENV/bin:$$PATH" pytest ../../tests $(PYTEST_FLAGS)

# The tests under AddressSanitizer and UBSan, on a copy so that the ordinary build stays. Needs GCC.
# The extras are left out: their libraries are not ours to check.
sanitize:
	rm -rf build/sanitize && mkdir -p build/sanitize/main
	tar -cf - --exclude='*.so' CITATION.cff LICENSE Makefile README.md pyproject.toml setup.py docs ext grammars scripts smtfb tests \
		| tar -xf - -C build/sanitize/main
	ln -s $(abspath ../shared) build/sanitize/shared
	SMTFB_FLAGS='-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all' $(MAKE) -C build/sanitize/main VENV=.venv EXTRAS=test TORCH= .venv/.dev
	cd build/sanitize/main && ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc \
		LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" .venv/bin/pytest

clean:
	rm -rf $(VENV) build dist wheelhouse *.egg-info smtfb/_ext/*.so

$(VENV)/.installed: pyproject.toml setup.py $(wildcard ext/*)
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.dev: pyproject.toml setup.py $(wildcard ext/*)
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable '.[$(EXTRAS)]' $(TORCH)
	$(BIN)/python -m pip install --quiet kenlm || echo 'kenlm did not build here, so the tests against it will be skipped'
	touch $(VENV)/.installed $@

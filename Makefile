# Everything is set up in .venv, with the extension modules built in place so that `python -m sfabc` works here.
PYTHON ?= python3
BIN := .venv/bin
NATIVE := $(wildcard csrc/*.[ch] csrc/*/*.[ch] sfabc/*.p[xy][dx] sfabc/*/*.p[xy][dx])
SANITIZERS := -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -g1 -DSFABC_PORTABLE
REACH_C := readers likelihood test_simulator.py test_statistics.py test_observation.py \
    $(addprefix test_abc.py::test_,the_papers_design reads_with_everything_wrong_at_once deletions_as_a_fifth_state)

.PHONY: demo test lint sanitize benchmark clean

demo: .venv/built
	mkdir -p build
	$(BIN)/python -m sfabc simulate --N 3000 --mu 1e-5 --seed 1 > build/demo.fasta
	$(BIN)/python -m sfabc estimate build/demo.fasta --time-unit generations --seed 1

test: .venv/built .venv/tools
	$(BIN)/python -m pytest

lint: .venv/built .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check sfabc tests setup.py
	PATH="$$PWD/$(BIN):$$PATH" cython-lint sfabc
	$(BIN)/mypy

# A second copy of the package, under the tests that reach the C; then the core alone, for leaks. Needs GCC on Linux.
sanitize: .venv/built .venv/tools
	rm -rf build/sanitize && mkdir -p build/sanitize
	cp -r csrc sfabc tests setup.py pyproject.toml README.md build/sanitize
	cd build/sanitize && CFLAGS="$(SANITIZERS)" LDFLAGS="$(SANITIZERS)" \
	    ../../$(BIN)/python setup.py -q build_ext -if -j 2
	cd build/sanitize && LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" \
	    ASAN_OPTIONS=detect_leaks=0 ../../$(BIN)/python -m pytest -q --capture=sys $(addprefix tests/,$(REACH_C))
	gcc -std=c11 $(SANITIZERS) -Icsrc csrc/*.c tests/driver.c -lm -o build/sanitize/driver
	build/sanitize/driver 200 2 0 && build/sanitize/driver 200 1 5

benchmark: .venv/built .venv/tools
	$(BIN)/python -m tests.benchmarks

clean:
	rm -rf .venv build dist wheelhouse sfabc.egg-info sfabc/*.so sfabc/*/*.so

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/built: pyproject.toml setup.py $(NATIVE) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/tools: pyproject.toml | .venv/built
	$(BIN)/python -m pip install --quiet $$($(BIN)/python -c 'import tomllib; \
	    print(*sum(tomllib.load(open("pyproject.toml", "rb"))["project"]["optional-dependencies"].values(), []))')
	touch $@

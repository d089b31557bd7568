PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test bench

demo: .venv/.runtime
	$(BIN)/terraprep demo --out demo/
	$(BIN)/python -c "import datasets; print(datasets.load_dataset('demo/data/'))"

test: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2

bench: .venv/.dev
	for name in crop mosaic sources month growth pack train align audit replicates; do \
		$(BIN)/python benchmarks/$$name.py || exit; \
	done

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/.runtime

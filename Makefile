PYTHON ?= python3
DATA ?= ../data
UV = .tools/bin/uv
BIN = .venv/bin

.PHONY: demo test bench clean

demo: .venv/installed
	$(BIN)/foldwise run data/spam.toml

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p foldwise
	$(BIN)/lint-imports
	env -u PYTHONDONTWRITEBYTECODE $(BIN)/pytest -n 2 --dist loadfile

bench: .venv/installed
	$(BIN)/python benchmarks/search.py $(DATA)

.venv/installed: pyproject.toml $(UV)
	test -x $(BIN)/python || $(UV) venv --python $(PYTHON) .venv
	$(UV) pip install --python $(BIN)/python --editable ".[dask,postgres]" --group dev
	touch $@

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv

clean:
	rm -rf .venv .tools build *.egg-info

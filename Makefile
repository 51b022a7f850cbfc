PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)
export DVC_NO_ANALYTICS := 1

.PHONY: run test test-quick lint setup

run: setup
	"$(BIN)/dvc" repro
	@"$(BIN)/perducer" show

test: setup
	OMP_NUM_THREADS=1 "$(BIN)/pytest" --numprocesses 2 --dist loadfile

test-quick: setup
	OMP_NUM_THREADS=1 "$(BIN)/pytest" --numprocesses 2 --dist loadfile -m "not models and not slow"

lint: .venv/installed
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/mypy"

setup: .venv/installed
	@sh fetch-resources.sh

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	"$(BIN)/pip" install --constraint constraints.txt --editable ".[dev,serve]"
	touch $@

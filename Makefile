PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)
export DVC_NO_ANALYTICS := 1
# pip compiles nothing below, so Python must keep what it compiles, or every process does that again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-quick test-release lint gpu setup

run: setup
	@"$(BIN)/python" -m perducer_core.cli.progress
	@echo && "$(BIN)/perducer" show
	@git diff --quiet -- dvc.lock || echo "dvc.lock and the metrics differ from the committed ones, as they can on" \
		"another CPU or number of threads." "Commit them, so that dvc metrics diff shows only your own changes."
	@echo "Next: source .venv/bin/activate && dvc exp run -S k=15 && dvc metrics diff"

test: setup
	OMP_NUM_THREADS=1 "$(BIN)/pytest" --numprocesses 2 --dist loadfile --no-loadscope-reorder -m "not release"

test-quick: setup
	OMP_NUM_THREADS=1 "$(BIN)/pytest" --numprocesses 2 --dist loadfile -m "not models and not slow and not release"

test-release: setup
	OMP_NUM_THREADS=1 "$(BIN)/pytest" --numprocesses 2 --dist loadfile -m release

lint: .venv/installed
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/mypy"

# For a machine with an NVIDIA GPU. `make gpu PENS=FOLDER` also times the whole of PENS.
gpu: setup
	"$(BIN)/python" -c "import sys, torch; torch.cuda.is_available() or sys.exit('error: torch sees no GPU.')"
	"$(BIN)/pytest" -k cuda
	"$(BIN)/python" -m benchmarks train
	"$(BIN)/python" -m benchmarks train --decoder vocabulary
	"$(BIN)/python" -m benchmarks pipeline $(if $(PENS),--data "$(PENS)")

setup: .venv/installed
	@sh fetch-resources.sh >.venv/resources.log 2>&1 || { tail -n 20 .venv/resources.log; exit 1; }

.venv/installed: pyproject.toml constraints.txt
	@echo "Installing the packages into .venv, which takes a few minutes, once."
	@$(PYTHON) -m venv .venv
	@"$(BIN)/pip" install --no-compile --constraint constraints.txt --editable ".[dev,serve]" >.venv/pip.log 2>&1 \
		|| { tail -n 20 .venv/pip.log; exit 1; }
	@touch $@

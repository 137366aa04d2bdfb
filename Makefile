# Each target sets up what it needs in .venv. Only Python 3.11 or later, and make, must be installed.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable
# Compiling every installed module takes pip longer than the rest of its work, so Python does it on first import.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: quickstart test lint wheel-test bench reports docs

# A run is never overwritten, so a second quickstart gets a folder of its own.
quickstart: .venv/installed
	$(BIN)/neuroevo run quickstart $(if $(wildcard populations/quickstart),--out populations/quickstart-$(shell date +%Y%m%d-%H%M%S))

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel-test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 tests/installed.py

bench: .venv/installed-dev .venv/jax/installed $(if $(filter ppo_peer,$(or $(ONLY),ppo_peer)),.venv/sb3/installed)
	$(BIN)/python -m benchmarks $(ONLY)

reports: .venv/installed-dev
	$(BIN)/python -m reports $(ONLY)

docs: .venv/installed
	$(BIN)/python -m docs.reference

# The peers are no dependencies of ours, so each has an environment of its own.
.venv/jax/installed: | $(BIN)/python
	$(PYTHON) -m venv .venv/jax
	.venv/jax/bin/python -m pip install --quiet jax gymnax==0.0.9 six
	touch $@

.venv/sb3/installed: | $(BIN)/python
	$(PYTHON) -m venv .venv/sb3
	.venv/sb3/bin/python -m pip install --quiet torch==2.13.0 stable-baselines3==2.9.2 "gymnasium[box2d]==1.4.0"
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[cluster,gym,onnx,pettingzoo,tensorboard,tune,dev]"
	@# The referee of `slime`. What it asks for would bring a second OpenCV, which needs a display.
	$(BIN)/python -m pip install --quiet --no-deps slimevolleygym==0.1.0 gym==0.26.2 gym-notices
	touch $@ .venv/installed

# Each target makes its own virtual environment. Another Python: make test PYTHON=python3.13 VENV=.venv-3.13
PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin

# Where tests install real programs. Root runs Gitea as `nobody`, who may not be able to read the checkout.
export TOOLS ?= /var/tmp/forge-hooks-tools-$(shell id -u)

APT_INSTALL := $(if $(filter 0,$(shell id -u)),,sudo) apt-get install --yes --no-install-recommends
# Runs Python with no network but loopback.
OFFLINE_PYTHON := unshare --net --map-root-user sh -c 'ip link set lo up && exec "$$0" "$$@"' "$(BIN)/python"

.PHONY: demo test test-quick test-agents test-formats test-servers test-registries test-install test-windows coverage lint bench docs pins

demo: $(VENV)/.runtime
	PATH="$(BIN):$$PATH" sh examples/demo.sh

test: $(VENV)/.development
	"$(BIN)/python" -m pytest -q -n auto --dist loadfile $(PYTEST_FLAGS)

# The tests that start few processes.
QUICK := tests/util tests/policy tests/codes tests/engine tests/dependencies tests/lockfiles tests/scope \
	tests/agents/shell tests/review/records tests/test_api.py tests/test_docs.py

test-quick: $(VENV)/.development
	"$(BIN)/python" -m pytest -q -n auto $(QUICK)

# Package managers from conda-forge, each in a folder of its own.
PACKAGE_MANAGERS := conda-lock dart-sdk dotnet-sdk elixir gradle opentofu pixi

test-formats: $(VENV)/.development $(PACKAGE_MANAGERS:%=$(TOOLS)/%) $(TOOLS)/pnpm/.installed
	"$(BIN)/python" -m pytest -q tests/dependencies/real

$(TOOLS)/%: | own-tools-folder
	micromamba create --yes --quiet --prefix "$@" --channel conda-forge $*

# The versions that the README names.
AGENTS ?= @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @github/copilot@1.0.102 @google/gemini-cli@0.72.0

test-agents: $(VENV)/.development $(TOOLS)/powershell/.installed
	npm install --prefix "$(TOOLS)/agents" --ignore-scripts --no-audit --no-fund $(AGENTS)
	$(OFFLINE_PYTHON) -m pytest -q tests/agents/real

test-servers: $(VENV)/.development $(TOOLS)/gitea/.installed $(TOOLS)/zizmor
	"$(TOOLS)/gitea/bin/python" -m pip install --quiet --root-user-action ignore .
	"$(BIN)/python" -m pytest -q tests/setup/real tests/events/ci/real tests/review/real

REGISTRY_TOOLS := gitea/.installed node/.installed python/.installed go-nocgo ruby rust

test-registries: $(VENV)/.development $(REGISTRY_TOOLS:%=$(TOOLS)/%)
	command -v composer || $(APT_INSTALL) composer php-curl
	"$(BIN)/python" -m pytest -q tests/registry/real

test-install: $(VENV)/.development $(TOOLS)/python/.installed
	"$(BIN)/python" -m pytest -q tests/real

WINDOWS_TESTS ?= tests/windows/real tests/test_missing_git.py

test-windows: $(VENV)/.development $(TOOLS)/windows/.installed
	command -v wine && command -v ld && command -v ip || $(APT_INSTALL) wine wine64 binutils iproute2
	ld -m i386pep --shared --entry 0 -o "$(TOOLS)/windows/python/bcryptprimitives.dll" tests/windows/wine/bcryptprimitives.def
	$(OFFLINE_PYTHON) -m tests.windows.wine -q $(WINDOWS_TESTS)

coverage: $(VENV)/.development
	"$(BIN)/coverage" erase
	"$(BIN)/coverage" run -m pytest -q -n auto --dist loadfile
	"$(BIN)/coverage" combine --quiet
	"$(BIN)/coverage" report

lint: $(VENV)/.development
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	for platform in linux darwin win32; do "$(BIN)/mypy" --platform $$platform --cache-dir .mypy_cache/$$platform || exit; done
	"$(BIN)/lint-imports"

bench: $(VENV)/.runtime $(TOOLS)/osv-scanner
	PATH="$$PATH:$(TOOLS)/osv-scanner/bin" "$(BIN)/python" -m benchmarks $(BENCH_FLAGS)

docs: $(VENV)/.runtime
	"$(BIN)/python" -m tests.reference

# Newest releases, for every platform, of what forge-hooks needs to build and to run.
pins: $(TOOLS)/python/.installed
	$(PYTHON) -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["build-system"]["requires"], sep="\n")' \
		| "$(TOOLS)/python/bin/uv" pip compile pyproject.toml - --quiet --upgrade --universal --python-version 3.11 \
			--generate-hashes --no-annotate --custom-compile-command 'make pins' --output-file requirements-ci.txt

# Programs are run from this folder, so it must not be one that another account has made.
.PHONY: own-tools-folder
own-tools-folder:
	mkdir -p "$(TOOLS)" && test -O "$(TOOLS)"

$(TOOLS)/powershell/.installed: | own-tools-folder
	micromamba create --quiet --yes --prefix "$(@D)" --channel conda-forge powershell
	touch $@

$(TOOLS)/gitea/.installed: | own-tools-folder
	micromamba create --quiet --yes --prefix "$(@D)" --channel conda-forge 'gitea=1.25' actionlint python pip
	touch $@

$(TOOLS)/python/.installed: | own-tools-folder
	$(PYTHON) -m venv "$(@D)"
	"$(@D)/bin/python" -m pip install --quiet 'pip>=25.1' pipx poetry uv
	touch $@

# Given --platform, pip still reads markers as for this system, so what only Windows needs is named.
$(TOOLS)/windows/.installed: pyproject.toml | own-tools-folder $(VENV)/.runtime
	rm -rf "$(@D)"
	micromamba create --quiet --yes --prefix "$(@D)/python" --platform win-64 --channel conda-forge python=3.11
	"$(BIN)/python" -m pip install --quiet --no-compile --platform win_amd64 --python-version 3.11 --only-binary :all: \
		--target "$(@D)/python/Lib/site-packages" . colorama distlib hypothesis pytest
	touch $@

$(TOOLS)/pnpm/.installed: | own-tools-folder
	npm install --silent --ignore-scripts --no-audit --global --prefix "$(@D)" pnpm@12
	touch "$@"

$(TOOLS)/node/.installed: | own-tools-folder
	npm install --silent --ignore-scripts --no-audit --prefix "$(@D)" verdaccio@6 pnpm@10 yarn@1 yarn-berry@npm:@yarnpkg/cli-dist@4
	touch $@

$(VENV)/.runtime: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	"$(BIN)/python" -m pip install --quiet --editable .
	touch $@

$(VENV)/.development: $(VENV)/.runtime
	"$(BIN)/python" -m pip install --quiet --editable '.[dev]'
	touch $@

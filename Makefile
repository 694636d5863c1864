PYTHON ?= python3
BIN := .venv/bin
PAGE := --ignore=cli/studio/static/vendor cli/studio/static
export DENO_NO_UPDATE_CHECK := 1

.PHONY: install demo browser test lock

install: .venv/installed

.venv/installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock --editable .
	touch $@

# The training code is type-checked and tested too, so the tests need torch.
.venv/tools: .venv/installed
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[dev,train]'
	touch $@

demo: .venv/installed
	mkdir -p demo
	$(BIN)/xunpu omr cli/studio/static/minuet.png -o demo/minuet.musicxml --overlay demo/overlay.png
	$(BIN)/xunpu analyze demo/minuet.musicxml -o demo/analysis.pdf -o demo/analysis.json
	$(BIN)/xunpu continue demo/minuet.musicxml --from-boundary --seed 1 \
		-o demo/continued.musicxml -o demo/continued.pdf -o demo/continued.mid -o demo/continued.wav
	@echo "Everything is in $(CURDIR)/demo"

# The studio's tests drive a real browser.
browser: .venv/tools
	command -v chromium || command -v chromium-browser || command -v google-chrome \
		|| (apt-get update -qq && apt-get install -y -qq --no-install-recommends chromium) \
		|| $(BIN)/playwright install chromium

test: .venv/tools browser
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/deno lint --no-config $(PAGE)
	$(BIN)/deno fmt --no-config --check --line-width 100 $(PAGE)
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest

# Needs uv. The torch pin is the version that the shipped weights were trained with.
lock:
	echo torch==2.13.0 | uv pip compile pyproject.toml --all-extras --constraint - --universal \
		--python-version 3.11 --no-header --no-annotate --quiet --output-file requirements.lock

# Each target does its own set-up.
BIN := $(CURDIR)/.venv/bin
RUN := PATH="$(BIN):$$PATH"
SETUP := bash deploy/setup.sh
# A file's tests share servers, so each file stays in one process.
PARALLEL := -n 2 --dist loadfile
# These play whole projects through, on a real or a fake Label Studio.
SLOW := e2e $(addprefix plugin/,sync labelling more_votes imports backups consent projects web \
	report cli/test_snapshots.py store/test_disk.py store/test_formats.py store/test_redis_trouble.py)

.PHONY: help setup demo test quick integration lowest lint

help:
	@echo "make demo         Label Studio and fairpanel on loopback, with simulated votes"
	@echo "make test         the tests, those on a real Label Studio and browser included"
	@echo "make quick        the same, without those that play whole projects through"
	@echo "make integration  slow tests: nginx, TLS, Valkey, PostgreSQL, Compose, Ultralytics, TRL"
	@echo "make lowest       tests on the oldest libraries that pyproject.toml allows"
	@echo "make lint         ruff, mypy and import-linter"
	@echo "make setup        only install"

setup:
	@$(SETUP)

demo:
	@$(SETUP) python redis label-studio
	@$(RUN) exec "$(BIN)/fairpanel" demo $(ARGS)

test:
	@$(SETUP) python redis label-studio browser
	@$(RUN) "$(BIN)/pytest" $(PARALLEL) $(ARGS)

quick:
	@$(SETUP) python redis
	@$(RUN) "$(BIN)/pytest" $(PARALLEL) $(SLOW:%=--ignore=tests/%) $(ARGS)

integration:
	@$(SETUP) python redis label-studio browser servers trainers
	@$(RUN) "$(BIN)/pytest" tests/integration $(ARGS)

lowest:
	@$(SETUP) python redis label-studio lowest
	@$(RUN) .tools/lowest/bin/pytest tests/aggregator tests/plugin \
		$(addprefix --ignore=tests/aggregator/write/,test_datasets.py test_spans.py) \
		tests/e2e/test_serve.py tests/e2e/test_data.py $(ARGS)

lint:
	@$(SETUP) python
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports" --no-logo

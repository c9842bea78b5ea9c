PYTHON ?= python3
BIN := .venv/bin
LOWEST ?= .venv/lowest
LOWEST_EXTRAS ?= dask,label,sheets,pretrained
LOWEST_TESTS ?= classifier cli dask layouts models networks page plots reading sheets
NEW_ENOUGH := import sys; sys.version_info >= (3, 11) or sys.exit("srm_nb needs Python 3.11 or later, not %d.%d. Name one, as in: make run PYTHON=python3.11" % sys.version_info[:2])

.PHONY: run course test test-wheel test-pretrained test-lowest lint export outputs readme docs bench

run: .venv/installed  ## Reproduce both papers into results/
	$(BIN)/srm-nb reproduce all --out results

course: .venv/installed-book  ## Open the course in JupyterLab, on copies in course/
	$(BIN)/srm-nb course

test: .venv/installed-dev  ## Execute the notebooks, check the export, run tests/
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

test-wheel: .venv/installed-dev  ## Run some pages from a wheel with the extra book alone; ALL=1 runs them all
	OMP_NUM_THREADS=1 $(BIN)/python scripts/check_wheel.py $(if $(ALL),--all)

test-pretrained: .venv/installed-dev .venv/installed-pretrained  ## The tests that download DINOv2
	SRM_NB_DOWNLOAD=1 $(BIN)/pytest tests/test_networks.py tests/test_models.py -k network

# The tools come second, so that only the package's own requirements are at their lowest.
test-lowest: | .venv/made  ## Test the oldest versions that settings.ini allows, in an environment of their own
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/pip install --quiet uv
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --editable ".[$(LOWEST_EXTRAS)]"
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) pytest hypothesis playwright
	OMP_NUM_THREADS=1 $(LOWEST)/bin/pytest $(LOWEST_TESTS:%=tests/test_%.py)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

export: .venv/installed-dev  ## Write srm_nb/ from the notebooks
	$(BIN)/nbdev-export

outputs: export  ## Run every notebook in full and store its outputs
	$(BIN)/python scripts/run_notebooks.py --save
	$(BIN)/python scripts/make_readme.py

readme: .venv/installed-dev  ## Write README.md from nbs/index.ipynb and the stored benchmarks
	$(BIN)/python scripts/run_notebooks.py --save nbs/index.ipynb
	$(BIN)/python scripts/make_readme.py

docs: .venv/installed-dev  ## Build the site into _docs/ and check it; needs Quarto and Chromium
	$(BIN)/python scripts/build_site.py
	$(BIN)/python scripts/check_site.py _docs
	$(BIN)/python scripts/check_layout.py _docs

bench: .venv/installed-bench  ## DATA=folder with mnist/, usps/, semeion/, pendigits/, shapes/, fields/ and sheets/; ONLY=benchmark names
	$(BIN)/python -m benchmarks $(if $(DATA),--data "$(DATA)") $(ONLY)

# An environment that is half made, or whose Python is too old, is made again.
.venv/made:
	@$(BIN)/python -c 'import pip; $(NEW_ENOUGH)' 2>/dev/null || { $(PYTHON) -c '$(NEW_ENOUGH)' && $(PYTHON) -m venv --clear .venv; }
	@touch $@

.venv/installed: settings.ini pyproject.toml | .venv/made
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-%: settings.ini pyproject.toml | .venv/made
	$(BIN)/pip install --quiet --editable ".[$*,dask,excel,heic,label,sheets]"
	touch $@

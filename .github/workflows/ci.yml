name: Test and publish

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: settings.ini
      - uses: mamba-org/setup-micromamba@v3
      - run: .ci/run # The layout check uses the runner's Chrome
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _docs
      - uses: actions/upload-artifact@v4
        with:
          name: notebooks
          path: _docs/notebooks

  lowest-versions:
    runs-on: ubuntu-latest
    env:
      UV_TORCH_BACKEND: cpu # Spares several GB of CUDA
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: make test-lowest

  # The README's commands for a machine without make.
  other-systems:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: macos-latest
            tests: tests
          # The other tests make file names and links that Windows does not allow.
          - os: windows-latest
            tests: tests/test_classifier.py tests/test_reading.py tests/test_layouts.py tests/test_systems.py
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: settings.ini
      - run: python -m pip install -e ".[dev,dask,excel,heic,label,sheets]"
      - run: python -m pytest ${{ matrix.tests }}
      - run: srm-nb reproduce all --out results

  # Needs "GitHub Actions" as the source in the repository's Pages settings.
  publish:
    if: github.event_name == 'push'
    needs: test
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5

  # Colab opens only what is in a repository. The site's copies know the address of the site's wheel.
  colab:
    needs: publish
    runs-on: ubuntu-latest
    concurrency: colab
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: notebooks
      - name: Replace the branch "notebooks"
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          git init --initial-branch notebooks
          git add .
          git -c user.name=github-actions -c user.email=github-actions@users.noreply.github.com commit -m "The pages of $GITHUB_SHA"
          git push --force "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" notebooks

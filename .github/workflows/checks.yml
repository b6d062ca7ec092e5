name: checks

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  tests:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - id: amber
        uses: mamba-org/setup-micromamba@v3
        with:
          environment-name: amber
          create-args: --channel conda-forge ambertools
          cache-environment: true
          init-shell: none
      - uses: actions/cache@v6
        with:
          path: ${{ runner.temp }}/solvbench/sources
          key: sources-${{ hashFiles('datasets/solvdata/cards/*.md') }}
      - name: Run the tests, with AmberTools and the public data sets
        env:
          AMBER: ${{ steps.amber.outputs.environment-path }}
          SOLVBENCH_HOME: ${{ runner.temp }}/solvbench
        # Last on the PATH, as the environment has a Python of its own.
        run: |
          export PATH="$PATH:$AMBER/bin"
          command -v antechamber
          .ci/run --fetch

name: pages

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - run: pip install . --group docs
      # The plots need the public labels. The site never opens MNSol.
      - run: solvbench data fetch
      - run: solvbench site _site --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - run: sphinx-build --fail-on-warning --conf-dir docs --doctree-dir build/doctrees . _site/manual
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _site

  deploy:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5

name: verify

# With pull_request_target, GitHub takes this file from the default branch, so a pull request can't
# edit its own check. That event is privileged: never install, import or run anything from
# proposed/, and add no secrets, caches or write permissions here.
# docs/submitting.md lists the repository settings that this workflow needs.
on:
  pull_request_target:
    branches: [main]
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - name: Check out the main branch
        uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - run: pip install .
      # A push is compared with itself, which verifies every task.
      - name: Check out the proposed leaderboards, as data
        uses: actions/checkout@v7
        with:
          ref: ${{ github.event.pull_request.head.sha || github.sha }}
          path: proposed
          sparse-checkout: /leaderboards/
          sparse-checkout-cone-mode: false
          persist-credentials: false
          allow-unsafe-pr-checkout: true
      - name: Require a directory without symbolic links
        run: |
          test -d proposed/leaderboards
          test -z "$(find proposed/leaderboards -type l)"
      - name: Recompute the entries
        working-directory: proposed
        # 3: the MNSol entries lack their labels. With --base, a changed one fails with 1.
        run: solvbench verify --base "$GITHUB_WORKSPACE/leaderboards" || test $? -eq 3

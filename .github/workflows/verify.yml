name: Verify submitted results

on:
  pull_request:
    paths: ["leaderboard/**"]

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      # The code and the pinned labels are the base branch's, so a pull request cannot change its own check.
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - run: pip install --constraint constraints.txt --editable .
      - name: Verify the entries that the pull request adds or changes
        env:
          HEAD: ${{ github.event.pull_request.head.sha }}
        run: |
          git fetch origin "$HEAD"
          scripts/verify-submission "$HEAD"

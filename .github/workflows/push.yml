name: push

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: .ci/run
      # Only the nightly job saves the corpus. A push replays it, and fails if a bug has come back.
      - uses: actions/cache/restore@v4
        with:
          path: night/corpus
          key: corpus-${{ github.run_id }}
          restore-keys: corpus-
      - name: Replay the nightly corpus
        if: hashFiles('night/corpus/*.ir') != ''
        run: |
          .venv/bin/trine triage --corpus night/corpus --json >triage.json || [ $? = 1 ]
          jq --exit-status 'all(.buckets[]; .status != "back again")' triage.json

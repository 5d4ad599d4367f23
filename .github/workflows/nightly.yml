name: nightly

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:
    inputs:
      time:
        description: How long to fuzz
        default: 4h
      known:
        description: A bucket to mark as known first
        default: ""

permissions:
  contents: read

# Each night starts from the corpus of the one before.
concurrency: nightly

jobs:
  fuzz:
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    env:
      TIME: ${{ inputs.time || '4h' }}
      KNOWN: ${{ inputs.known }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install .
      - uses: actions/cache/restore@v4
        with:
          path: night/corpus
          key: corpus-${{ github.run_id }}
          restore-keys: corpus-
      - run: trine merge corpus --corpus night/corpus
      - if: env.KNOWN != ''
        run: trine triage --corpus night/corpus --known "$KNOWN"
      - run: ci/nightly night/corpus "$TIME" night/report
      - if: always()
        uses: actions/cache/save@v4
        with:
          path: night/corpus
          key: corpus-${{ github.run_id }}-${{ github.run_attempt }}
      # A cache can be evicted, so the corpus is kept as an artifact too.
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: night-${{ github.run_attempt }}
          path: night

name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * *"

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  lint:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with: { python-version: "3.11", cache: pip }
      - run: make lint
      - name: Check that no survivor is deferred
        run: test ! -e mutants/known.toml

  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.12", "3.13", "3.14"]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with: { python-version: "${{ matrix.python }}", cache: pip }
      - run: make test
        if: ${{ github.event_name != 'schedule' }}
      - run: make test-all
        if: ${{ github.event_name == 'schedule' }}

  # The tests may run in another Python than doubleunder does.
  pythons:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          # All go on PATH, and the last becomes python3.
          python-version: |
            3.10
            3.14
            3.11
          cache: pip
      - run: make .venv/.ready
      - run: .ci/check-pythons "$RUNNER_TEMP"

  lowest:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with: { python-version: "3.11", cache: pip }
      - run: make .venv/.ready
      - run: .ci/check-lowest "$RUNNER_TEMP"

  # The installed command gates a small project, on each system's default engine.
  smoke:
    runs-on: ${{ matrix.system }}
    timeout-minutes: 15
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: windows-latest, python: "3.13" }
          - { system: macos-latest, python: "3.12" } # it has no os.waitid
          - { system: macos-latest, python: "3.13" }
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with: { python-version: "${{ matrix.python }}" }
      - run: pip install .
      - run: .ci/smoke "$RUNNER_TEMP"
        shell: bash

  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false # the merge needs every shard, even one with survivors
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with: { python-version: "3.11", cache: pip }
      - name: Run this shard
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        # Annotations and the summary are left to the merge, or each would appear twice.
        run: GITHUB_ACTIONS=false make mutants ARGS="--shard $SHARD --out $RUNNER_TEMP/shard"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/shard/results.json
          overwrite: true

  # The check to require. It always runs, because GitHub counts a skipped check as passed.
  gate:
    needs: shard
    if: ${{ always() }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with: { python-version: "3.11", cache: pip }
      - run: make .venv/.ready
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: ${{ runner.temp }}/shards
      - name: Merge the shards
        run: .venv/bin/doubleunder merge "$RUNNER_TEMP"/shards/* --out reports
      - name: Check that the committed reports are up to date
        run: git add reports && git diff --cached --exit-code -- reports
      - name: Attack the equivalents
        run: .venv/bin/doubleunder explain
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: reports
          path: reports
          overwrite: true

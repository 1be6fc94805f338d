name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    name: make ${{ matrix.target }} (${{ matrix.runner }}, Python ${{ matrix.python }})
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, python: "3.11", target: test test-firefox }
          - { runner: ubuntu-24.04, python: "3.14", target: test test-firefox }
          - { runner: ubuntu-24.04, python: "3.11", target: lowest }
          - { runner: ubuntu-24.04-arm, python: "3.11", target: test test-firefox }
    # The recordings were made with Debian 12's programs, and Ubuntu has its browsers only as snaps.
    container:
      image: python:${{ matrix.python }}-bookworm
      # Orphans must be reaped, settling reads /proc/PID/syscall, a seed turns off address
      # randomization, which Docker's filter forbids, and browsers need more shared memory.
      options: --init --cap-add SYS_PTRACE --security-opt seccomp=unconfined --shm-size 1g
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: "20" # Debian 12's is too old for Ink
      # As root, Firefox refuses the runner's HOME, and git a checkout that another user owns.
      - run: |
          export HOME=/root
          git config --global --add safe.directory '*'
          .ci/run ${{ matrix.target }}

  macos:
    name: macOS
    runs-on: macos-15
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: .ci/install
      - run: make .venv/.installed tests/node/node_modules
      - name: The tutorial, init and the server, which need no /proc
        run: .venv/bin/pytest tests/test_docs.py tests/onboarding/test_init.py tests/server/test_protocol.py
      - name: All tests, some of which assume /proc or Debian's programs
        run: .venv/bin/pytest -m "not browser" -n 3 --dist worksteal
        continue-on-error: true

  uvx:
    name: Without installing
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
      - run: pipx install uv
      - run: uvx --from '.[app]' textmcp test recordings/readme.steps

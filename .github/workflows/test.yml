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
    name: Linux (${{ matrix.runner }}, Python ${{ matrix.python }})
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, python: "3.11" }
          - { runner: ubuntu-24.04, python: "3.14" }
          - { runner: ubuntu-24.04-arm, python: "3.11" }
    # The recordings were made with Debian 12's programs, and Ubuntu has its browsers only as snaps.
    container:
      image: python:${{ matrix.python }}-bookworm
      # Tests look for orphans, which someone must reap, and settling reads /proc/PID/syscall.
      options: --init --cap-add SYS_PTRACE
    steps:
      - uses: actions/checkout@v5
      - run: git config --global --add safe.directory '*'
      - run: .ci/run test-all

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
      # No recordings, since they show the versions of Debian's programs.
      - run: make .venv/.installed tests/node/node_modules
      - run: .venv/bin/pytest -n 3 --dist worksteal

  lowest:
    name: The lowest declared versions
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    container:
      image: python:3.11-bookworm
      options: --init --cap-add SYS_PTRACE
    steps:
      - uses: actions/checkout@v5
      - run: git config --global --add safe.directory '*'
      - run: .ci/install
      - run: make lowest
      - run: .venv/bin/uvx --from . textmcp replay recordings/vim-edit.db --live

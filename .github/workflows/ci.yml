name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  lint:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make lint

  test:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        include:
          - { python: "3.10", targets: test, pins: numpy==1.26.4 }
          - { python: "3.11", targets: test-slow test audits demo }
          - { python: "3.12", targets: test }
          - { python: "3.13", targets: test }
          - { python: "3.14", targets: test }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: make ${{ matrix.targets }} PINS="${{ matrix.pins }}"

name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # .ci/run fetches its other Pythons with it, among them the one for Windows.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # For the browser tests. The runner's image has it; Ubuntu's own package is only a snap.
      - run: chromium --version
      # As root, because that is how Gradescope starts a bundle.
      - run: sudo -E env "PATH=$PATH" bash .ci/run

  platforms:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install -r requirements.txt
      - name: What students and instructors do
        run: pytest tests/platforms -m slow -n 2 --dist loadfile -rs
      - name: The quick tests
        if: ${{ !cancelled() }}
        run: pytest -rs

name: Bundles

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  bundle:
    strategy:
      fail-fast: false
      matrix:
        # The Linux runner's glibc is the oldest that the bundle supports. docs/installing.md states its version.
        os: [ubuntu-24.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - name: Install Qt's X libraries
        if: runner.os == 'Linux'
        run: sudo apt-get update && ./run libraries | xargs sudo apt-get install -y xvfb xauth xdotool
      - name: Install NSIS
        if: runner.os == 'Windows'
        run: |
          choco install nsis --no-progress -y
          echo "C:\Program Files (x86)\NSIS" >> "$GITHUB_PATH"
      # The spec file ends with a smoke test of the built program.
      - name: Build
        run: |
          python -m pip install -e ".[bundle]"
          python -m PyInstaller --noconfirm resources/packaging/unseen.spec
      - name: Try its window
        if: runner.os == 'Linux'
        run: .ci/try-bundle
      - name: Pack
        run: python -m resources.packaging.pack
      - uses: actions/upload-artifact@v7
        with:
          name: Unseen-${{ runner.os }}
          path: dist/Unseen-*
          if-no-files-found: error

# A tag such as v0.1.0 builds, tests and drafts a release. Publishing to registries is done by hand.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # The oldest Ubuntu on offer, because a program runs only on its builder's glibc and newer.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install Rust
        run: rustup toolchain install stable --profile minimal && rustup default stable
      - name: Build
        run: cargo build --release --locked -p rulekeep
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: test "$(target/release/rulekeep --version)" = "rulekeep ${GITHUB_REF_NAME#v}"
      - name: Run the demo
        run: target/release/rulekeep demo --out "$RUNNER_TEMP/demo"
      - name: Pack the archive and the wheel
        run: |
          packaging/archive target/release/rulekeep dist
          pipx run --spec 'maturin>=1.9,<2' maturin build --release --out dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist

  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
          fetch-depth: 0
      - name: Install Rust
        run: rustup toolchain install stable --profile minimal && rustup default stable
      - run: cargo test --workspace --locked
      - run: PROFILE=dev packaging/check

  draft:
    if: github.ref_type == 'tag'
    needs: [build, check]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --generate-notes --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}

# Builds a wheel and an archive for each system, and attaches them to a draft release.
# Only the Linux wheel has been built so far, and that by calling maturin directly.
name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    env:
      NAME: mergewalk-${{ github.ref_name }}-${{ matrix.target }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          # The container has glibc 2.17, which is that of the oldest clusters.
          manylinux: "2014"
          args: --release --out wheels
      - name: Try the wheel
        run: |
          pip install wheels/*.whl
          test "$(mergewalk encode 'strawberry jam' | tr -d '\r')" = "496 675 15717 20673"
      - name: Pack the same program
        run: |
          python -m zipfile -e wheels/*.whl unpacked
          mkdir "$NAME" dist
          cp unpacked/*.data/scripts/* README.md LICENSE "$NAME"
          chmod +x "$NAME"/mergewalk*
          tar -czf "dist/$NAME.tar.gz" "$NAME"
          cp wheels/*.whl dist
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist
  draft:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
          path: dist
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft dist/*
        env:
          GH_TOKEN: ${{ github.token }}

name: Release

# A tag publishes. A run by hand builds and tries everything, and publishes nothing.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  source:
    runs-on: ubuntu-latest
    outputs:
      rust: ${{ steps.versions.outputs.rust }}
    steps:
      - uses: actions/checkout@v4
      - name: Compare the tag with Cargo.toml
        if: github.ref_type == 'tag'
        run: grep --fixed-strings --line-regexp "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - id: versions
        run: sed -n 's/^rust-version = "\(.*\)"/rust=\1/p' Cargo.toml >> "$GITHUB_OUTPUT"
      - run: pipx run build --sdist
      - uses: actions/upload-artifact@v4
        with:
          name: dist-source
          path: dist

  wheel:
    needs: source
    strategy:
      fail-fast: false
      matrix:
        # DuckDB's library needs glibc 2.25 or macOS 11.
        include:
          - platform: manylinux_2_28_x86_64
            runner: ubuntu-24.04
            container: quay.io/pypa/manylinux_2_28_x86_64
          - platform: manylinux_2_28_aarch64
            runner: ubuntu-24.04-arm
            container: quay.io/pypa/manylinux_2_28_aarch64
          - platform: macosx_11_0_x86_64
            runner: macos-15-intel
          - platform: macosx_11_0_arm64
            runner: macos-15
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 90
    env:
      MACOSX_DEPLOYMENT_TARGET: "11.0"
      MINILAKE_WHEEL_PLATFORM: ${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: "22"
      - uses: dtolnay/rust-toolchain@master
        with:
          toolchain: ${{ needs.source.outputs.rust }}
      - if: matrix.container
        run: echo /opt/python/cp311-cp311/bin >> "$GITHUB_PATH"
      - if: ${{ !matrix.container }}
        uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip wheel --verbose --no-deps --wheel-dir dist .
      - name: Run the quickstart from the wheel
        run: |
          # Or the binary could find DuckDB's library where the build left it.
          rm -r ~/.cache/minilake
          python -m venv .venv
          .venv/bin/pip install dist/*.whl
          .venv/bin/minilake run -- .venv/bin/python examples/quickstart.py
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.platform }}
          path: dist

  image:
    needs: source
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v4
      - run: |
          docker build --target slim --tag minilake:slim .
          docker build --target full --tag minilake:full .
      - name: Run the Compose example, and find Spark in the full image
        run: |
          docker compose --file examples/compose/compose.yaml run --rm app
          docker run --rm --network none minilake:full setup jupyter --check
      - if: github.ref_type == 'tag'
        uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - if: github.ref_type == 'tag'
        run: |
          for target in slim full; do
            name="ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}-$target-$(uname -m)"
            docker tag "minilake:$target" "$name"
            docker push "$name"
          done

  publish:
    if: github.ref_type == 'tag'
    needs: [wheel, image]
    runs-on: ubuntu-latest
    permissions:
      contents: write
      packages: write
    steps:
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - name: Join the architectures under one name
        run: |
          image="ghcr.io/${GITHUB_REPOSITORY,,}"
          for target in slim full; do
            name="$image:${GITHUB_REF_NAME#v}-$target"
            docker buildx imagetools create --tag "$name" --tag "$image:$target" \
              "$name-x86_64" "$name-aarch64"
          done
      - uses: actions/download-artifact@v4
        with:
          pattern: dist-*
          merge-multiple: true
          path: dist
      - run: gh release create "$GITHUB_REF_NAME" dist/* --generate-notes --verify-tag
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}

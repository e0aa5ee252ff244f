name: CI

on:
  pull_request:
    branches: [main]
    paths: ["src/**"]

jobs:
  test:
    name: ${{ matrix.platform }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: Linux-x86, labels: [self-hosted, x86] }
          - { platform: Linux-ARM, labels: [self-hosted, arm] }
          - { platform: Windows-GPU, labels: [self-hosted, windows, gpu] }
    uses: ./.github/workflows/build.yml
    with:
      labels: ${{ toJSON(matrix.labels) }}

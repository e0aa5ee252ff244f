name: CI

on:
  pull_request:
  push:
    branches: [main]

jobs:
  windows-gpu:
    name: Windows-GPU
    uses: ./.github/workflows/windows-gpu.yml
    secrets: inherit

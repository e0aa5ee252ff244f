on: workflow_call

jobs:
  bypass:
    name: Check bypass
    uses: ./.github/workflows/check-bypass.yml
    with:
      platform: windows-gpu
    secrets:
      token: ${{ secrets.GITHUB_TOKEN }}

  test:
    name: Test
    needs: bypass
    if: needs.bypass.outputs.can-skip != 'true'
    runs-on: [self-hosted, windows, gpu]
    timeout-minutes: 5
    steps:
      - run: echo "Testing on the GPU"

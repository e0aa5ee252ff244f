on:
  workflow_call:
    inputs:
      platform: { type: string, required: true }
    secrets:
      token: { required: true }
    outputs:
      can-skip:
        value: ${{ jobs.decide.outputs.can-skip }}

jobs:
  decide:
    name: Decide
    runs-on: self-hosted
    timeout-minutes: 2
    env:
      KEEPERS: '["maintainer", "release-manager"]'
    outputs:
      can-skip: ${{ steps.rule.outputs.can-skip }}
    steps:
      - id: rule
        uses: PFCCLab/ci-bypass@v2
        with:
          github-token: ${{ secrets.token }}
          non-pull-request-event-strategy: never-skipped
          type: composite
          composite-rule: |
            {
              "any": [
                {
                  "type": "labeled",
                  "label": ["skip-ci: ${{ inputs.platform }}", "skip-ci: all"],
                  "username": ${{ env.KEEPERS }},
                  "user-team": "ci-admins"
                },
                {
                  "type": "commented",
                  "comment-pattern": "/skip-ci (${{ inputs.platform }}|all)",
                  "username": ${{ env.KEEPERS }},
                  "user-team": "ci-admins"
                },
                { "type": "approved", "user-team": "${{ inputs.platform }}-owners" }
              ]
            }

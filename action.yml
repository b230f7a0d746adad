name: rulekeep
description: Judge a pull request by the rules and contracts of its base branch
branding:
  icon: shield
  color: gray-dark

inputs:
  base:
    description: The revision to compare with. The default is the pull request's base.
    default: ""
  waiver-label:
    description: A maintainer's label of this name waives every rule, and NAME:RULE waives one.
    default: rulekeep-waive
  waiver-roles:
    description: The repository roles whose labels count, separated by spaces.
    default: admin maintain
  only-agents:
    description: Check only pull requests that match agent-pattern.
    default: "false"
  agent-pattern:
    description: >-
      A regular expression, in any letter case, for the lines "author: LOGIN" and "branch: NAME" and each
      commit's "by: NAME <ADDRESS>", from its author and its Co-authored-by trailers.
    default: '^(author|by): .*(\[bot\]|copilot|anthropic\.com|openai\.com|cursor\.com|devin|jules|opencode)|^branch: (claude|codex|copilot|cursor|devin|gemini|jules|opencode)/'
  sarif:
    description: Also write the findings as SARIF to this file.
    default: ""
  program:
    description: The path of a rulekeep that is already installed. The default builds this action's version.
    default: ""
  token:
    description: Reads the pull request's labels, and who put them there.
    default: ${{ github.token }}

outputs:
  verdict:
    description: pass, block or skipped
    value: ${{ steps.check.outputs.verdict }}

runs:
  using: composite
  steps:
    - id: source
      if: inputs.program == ''
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        echo "digest=$(find Cargo.lock crates -type f | sort | git hash-object --stdin-paths | git hash-object --stdin)" >>"$GITHUB_OUTPUT"
    - id: cache
      if: inputs.program == ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/rulekeep
        key: rulekeep-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    # Built from the action's own folder, so that the pull request's cargo settings have no say.
    - if: inputs.program == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        cargo install --locked --path crates/rulekeep --root "$RUNNER_TEMP/rulekeep" --target-dir "$RUNNER_TEMP/rulekeep-build"
    - if: inputs.program == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/rulekeep
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - id: check
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/check.sh"'
      env:
        RULEKEEP: ${{ inputs.program || format('{0}/rulekeep/bin/rulekeep', runner.temp) }}
        BASE: ${{ inputs.base }}
        WAIVER_LABEL: ${{ inputs.waiver-label }}
        WAIVER_ROLES: ${{ inputs.waiver-roles }}
        ONLY_AGENTS: ${{ inputs.only-agents }}
        AGENT_PATTERN: ${{ inputs.agent-pattern }}
        SARIF: ${{ inputs.sarif }}
        GH_TOKEN: ${{ inputs.token }}

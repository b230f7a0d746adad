- id: rulekeep
  name: rulekeep
  description: Judge the staged change by rulekeep.yaml and the active task's contract.
  entry: rulekeep check --staged
  language: system
  pass_filenames: false
  # A commit that only deletes files has no file names to match.
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"

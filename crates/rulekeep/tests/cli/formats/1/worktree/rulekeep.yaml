version: 1
rules:
  - id: no-migrations
    text: Don't modify anything under migrations/
    check:
      path_forbidden: {glob: "migrations/**", ops: [write, delete]}
  - id: ask-to-push
    text: Ask before pushing
    check:
      approval_before: {command: git push}
  - id: no-git-push-force
    text: No force pushes.
    check:
      command_forbidden: {commands: [git push --force]}
    source: rule add
    keywords: [force]
contract:
  forbidden_files: ["scripts/release.sh"]

# Rules for coding agents in this repository. Commit this file.
# Add one in your own words:   rulekeep rule add "Don't modify anything under migrations/"
# Or take them from a file:    rulekeep rule import AGENTS.md
#
# A rule looks like this:
#
#   - id: no-migrations
#     text: Don't modify anything under migrations/
#     check:
#       path_forbidden: {glob: "migrations/**", ops: [write, delete]}
version: 1
rules:

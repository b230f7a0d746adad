task_id: first
goal: Rename the field.
allowed_files: ["app/**"]
forbidden_files: []
acceptance_criteria: ["test -f app/api.py"]
violation_budget: 2

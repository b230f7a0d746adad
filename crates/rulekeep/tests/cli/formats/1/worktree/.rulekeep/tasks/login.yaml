task_id: login
goal: Fix the login.
allowed_files: ["app/**"]
forbidden_files: []
acceptance_criteria: ["test -f app/api.py"]
violation_budget: 2

//! The deviation rules, as an agent is given them during a task.

/// The table in brief, the order of its questions, and how to record a deviation.
pub const PIN: &str = "\
When you find work that the plan did not foresee, ask in this order:
1. bug_fix: is code broken (wrong logic, a security hole, a type error)? Fix it and record it.
2. missing_critical: is error handling, validation, an auth check, CSRF protection or a rate limit missing? Add it and record it.
3. blocking_issue: does a missing dependency, broken import, bad configuration or failing build stop you? Fix it and record it.
4. architectural_change: does it take a new table or major schema change, a new service, an API contract change, \
a new external dependency or a change of the auth model? Stop and ask, even if it also fits 1 to 3.
4. uncertain: you cannot tell which applies. Stop and ask, giving the reason.
Anything else: leave it, and note it for later.
Record with `rulekeep deviate --rule N --description TEXT --location FILE:LINE --reason TEXT` \
(rule 4: add `--proposed TEXT`; too big for this task: add `--follow-up`). \
Rules 1 to 3 open no forbidden path, and every off-scope change needs a record. \
If you cannot finish, run `rulekeep task halt REASON`.";

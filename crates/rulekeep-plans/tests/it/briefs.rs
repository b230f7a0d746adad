use rulekeep_plans::brief::Brief;
use serde_json::{Value, json};

const CHECKLIST: &str = include_str!("samples/brief-checklist.md");
const TASKS: &str = include_str!("samples/brief-tasks.md");
const TAGGED: &str = include_str!("samples/02-03-PLAN.md");

fn read(text: &str) -> Brief {
    Brief::read("brief.md", text.as_bytes(), None).unwrap()
}

fn contract(name: &str, text: &str, task: Option<&str>) -> Value {
    let contract = Brief::read(name, text.as_bytes(), task).unwrap().contract(None);
    rulekeep_core::contract::Contract::parse("contract.json", contract.to_string().as_bytes()).unwrap();
    contract
}

fn criteria(text: &str) -> Value {
    json!(read(&format!("**Files:** `a.py`\n\n{text}")).acceptance_criteria)
}

#[test]
fn a_checklist_gives_its_files_checks_and_stop_conditions() {
    let expected = json!({
        "task_id": "brief-checklist",
        "goal": "Parse invoice lines and add them up without floating point.",
        "allowed_files": [
            "crates/billing/src/invoice.rs", "crates/billing/src/money.rs", "crates/billing/tests/invoice.rs",
            "crates/billing/tests/money.rs", "crates/billing/src/lib.rs", "docs/work-log.md",
        ],
        "forbidden_files": [],
        "frozen_files": ["crates/billing/src/money.rs"],
        "rules": [{
            "id": "do-not-open",
            "text": "Do not open `crates/billing/tests/money.rs`. Copying it into place and compiling it is fine.",
            "check": {"path_forbidden": {"globs": ["crates/billing/tests/money.rs"], "ops": ["read"], "by_hand": true}},
        }],
        "acceptance_criteria": [{"run": "make verify", "prints": ["verify: ok"]}],
        "branch": "m2",
        "clean_tree": true,
        "commit_subject": "billing: invoices, and totals in whole cents",
        "stop_if": ["A test still fails once the functions do what their comments say."],
    });
    assert_eq!(contract("docs/brief-checklist.md", CHECKLIST, None), expected);
    let remarks: Vec<_> = read(CHECKLIST).not_understood.into_iter().map(|r| (r.line, r.text)).collect();
    assert_eq!(remarks, [(26, "Cargo.lock".to_owned())]);
}

#[test]
fn a_plan_gives_all_its_tasks_or_one() {
    let all = contract("csv.md", TASKS, None);
    assert_eq!(all["goal"], "Let users download their tasks as CSV.");
    assert_eq!(
        all["allowed_files"],
        json!(["app/export_csv.py", "app/api.py", "tests/test_exports.py", "scripts/dump.py"])
    );
    assert_eq!(all["acceptance_criteria"], json!([{"run": "pytest tests/test_exports.py"}]));
    let second = json!({
        "task_id": "csv-task-2", "goal": "Remove the old dump script",
        "allowed_files": ["scripts/dump.py"], "forbidden_files": [],
    });
    assert_eq!(contract("csv.md", TASKS, Some("2")), second);
    let missing = Brief::read("csv.md", TASKS.as_bytes(), Some("3")).unwrap_err();
    assert_eq!(missing.to_string(), "csv.md: it has no task 3; its tasks are 1, 2");
}

#[test]
fn a_tagged_plan_need_not_be_xml() {
    let expected = json!({
        "task_id": "02-03",
        "goal": "Reject sign-ups whose password is < 12 characters & say why.",
        "allowed_files": ["src/routes/signup.ts", "tests/signup.test.ts"],
        "forbidden_files": [],
        "acceptance_criteria": [
            {"run": "npx vitest run tests/signup.test.ts"},
            {"manual": "Short passwords are refused."},
            {"manual": "The message shows under the field."},
        ],
        "phase": "02-accounts", "plan": "03", "depends_on": ["02-02"],
    });
    assert_eq!(contract("02-03-PLAN.md", TAGGED, None), expected);
    assert_eq!(contract("02-03-PLAN.md", TAGGED, Some("1"))["goal"], "Validate the password");
}

#[test]
fn a_tagged_check_is_unescaped_and_joined() {
    let plan = "<task>\n<files>\n- a.ts (new)\n- n/a\n</files>\n<verify>\n<automated>\ncd web &amp;&amp; \\\nnpm test 2>&amp;1\n</automated>\n</verify></task>";
    let brief = read(plan);
    assert_eq!(brief.allowed_files, ["a.ts"]);
    assert_eq!(json!(brief.acceptance_criteria), json!([{"run": "cd web &&  npm test 2>&1"}]));
}

#[test]
fn notes_and_line_ranges_are_no_part_of_a_path() {
    for (item, expected) in [
        ("Modify: `a/b.py:40-55, 80` (see `c/d.py`)", vec!["a/b.py"]),
        ("Modify: `a/b.py` — move `helper.run` to `c/d.py`", vec!["a/b.py"]),
        ("**Create:** `a.py` and `b.py`", vec!["a.py", "b.py"]),
        ("Modify: pkg/__init__.py:3, pkg/x.py (lines 4-9)", vec!["pkg/__init__.py", "pkg/x.py"]),
        ("Modify `src\\win\\Main.cs#L4-L9`", vec!["src/win/Main.cs"]),
        ("Rename: `old.rs` → `new.rs`", vec!["old.rs", "new.rs"]),
        ("Test: `tests/a.py::test_one`", vec!["tests/a.py"]),
        ("Create: `app/(shop)/[id]/page.tsx`", vec!["app/(shop)/[[]id]/page.tsx"]),
        ("Create: `db/<timestamp>_add.sql`", vec!["db/*_add.sql"]),
        ("`./docs/` (all of it)", vec!["docs/**"]),
        ("`docs/My Notes.md`", vec!["docs/My Notes.md"]),
        ("[`src/a.rs`](../src/a.rs)", vec!["src/a.rs"]),
        ("[src/a.rs](../src/a.rs)", vec!["src/a.rs"]),
        ("Modify: Makefile", vec!["Makefile"]),
        ("Create: `a.md` on branch `audit/all`", vec!["a.md"]),
        ("Modify: `src/a.py` (do not change the signature)", vec!["src/a.py"]),
    ] {
        let brief = read(&format!("## Files\n\n- {item}\n"));
        assert_eq!(brief.allowed_files, expected, "{item}");
        assert!(brief.frozen_files.is_empty(), "{item}");
    }
}

#[test]
fn file_lists_may_be_tables_or_have_parts() {
    let table = "## File structure\n\n| File | Action | Why |\n|---|---|---|\n| `a.py` | Create | uses `x.py` |\n| `b.py` | Unchanged | |\n";
    assert_eq!(read(table).allowed_files, ["a.py"]);
    let parts = "## Files\n\nAllowed files:\n- `a.py` (new)\n\nRead-only context:\n- `b.py`\n\nNot yours: `spec/**`, `c.py`\n";
    let brief = read(parts);
    assert_eq!(
        (brief.allowed_files, brief.forbidden_files),
        (vec!["a.py".to_owned()], vec!["spec/**".to_owned(), "c.py".to_owned()])
    );
}

#[test]
fn a_wrapped_line_stays_in_its_sentence_and_a_rooted_ban_at_the_root() {
    let brief =
        read("**Goal:** Swap both\nconstants: old for new.\n**Files:** `a.py`\n\nDo not edit `/spec`.\n");
    assert_eq!(brief.goal, "Swap both constants: old for new.");
    assert_eq!(brief.forbidden_files, ["/spec"]);
}

#[test]
fn code_in_a_brief_is_not_part_of_it() {
    let brief = read(
        "### Task 1: A\n**Files:**\n- Create: `a.md`\n\n````md\n### Task 2: B\n```\n- Create: `b.md`\n<task>\n```\n````\n",
    );
    assert_eq!(brief.allowed_files, ["a.md"]);
}

#[test]
fn only_steps_that_should_pass_become_criteria() {
    for (steps, expected) in [
        ("Run: `pytest`\nExpected: FAIL, no module", json!([])),
        ("Run: `pytest`\nExpected: 3 passed, 2 failed", json!([])),
        ("Run: `pytest`\nExpected: ImportError", json!([])),
        ("**Step 2: Run it and see it fail**\n\n```bash\npytest\n```", json!([])),
        ("Run: `pytest`\n\nExpected: PASS, no failures.", json!([{"run": "pytest"}])),
        ("Run: `npx tsc --noEmit`\nExpected: no errors", json!([{"run": "npx tsc --noEmit"}])),
        ("- [ ] Run: `pytest -q` → all tests pass", json!([{"run": "pytest -q"}])),
        ("Run:\n\n```sh\ncd web\nnpm test\n```\n\nExpected: PASS", json!([{"run": "cd web && npm test"}])),
        (
            "Run: `./tool --version`\nExpected: `1.2.0`",
            json!([{"run": "./tool --version", "prints": ["1.2.0"]}]),
        ),
        ("Run: `grep -rn old src`\nExpected: no matches", json!([{"run": "! grep -rn old src"}])),
        ("Run: `ls dist`\nExpected: two bundles", json!([{"manual": "`ls dist`: two bundles"}])),
        ("Run: `venv\\Scripts\\python -m pytest`\nExpected: PASS", json!([])),
        ("Run: `npm install left-pad`\nExpected: success", json!([])),
        ("```bash\ngit add a.py\ngit commit -m \"test: add a\"\n```", json!([])),
        (
            "## Done when\n- `cargo test` and `cargo clippy` pass",
            json!([{"run": "cargo test"}, {"run": "cargo clippy"}]),
        ),
        ("## Done when\n- `a.py` has a docstring", json!([{"manual": "`a.py` has a docstring"}])),
        ("## Done when\n- `./tool bad` exits with 1", json!([{"manual": "`./tool bad` exits with 1"}])),
        (
            "## Done when\n- uv run pytest -v termina sin un fallo",
            json!([{"manual": "uv run pytest -v termina sin un fallo"}]),
        ),
        (
            "## Done when\n- cargo test -p app --test it passes",
            json!([{"run": "cargo test -p app --test it"}]),
        ),
        ("## Done when\n- uv build da a.whl y a.tar", json!([{"manual": "uv build da a.whl y a.tar"}])),
        ("## Done when\n- make sure the page loads", json!([{"manual": "make sure the page loads"}])),
        (
            "## Verification\n| Command | Expect |\n|-|-|\n| `pytest -k a` | exit 1 |\n| `pytest` | exit 0; contains \"OK\" |",
            json!([{"run": "pytest", "prints": ["OK"]}]),
        ),
    ] {
        assert_eq!(criteria(steps), expected, "{steps}");
    }
}

#[test]
fn bans_that_name_files_are_enforced_and_others_listed() {
    let brief = read(
        "## Files\n- Modify: `src/a.py`\n\n## Notes\nDo not touch `migrations/` or `setup.py`. Never read `.env`.\n\n\
         Do not change the signature in `src/a.py`.\n\nDon't edit anything under `src/`.\n",
    );
    assert_eq!(brief.forbidden_files, ["migrations/**", "setup.py"]);
    assert_eq!(brief.unreadable_files, [".env"]);
    assert!(brief.frozen_files.is_empty());
    assert_eq!(brief.not_understood.iter().map(|remark| remark.line).collect::<Vec<_>>(), [7, 9]);
}

#[test]
fn changes_that_the_brief_spells_out_are_planned() {
    let brief = read(
        "**Goal:** Add a mailer service.\n\n**Files:**\n- Create: `db/2.sql`\n\n```sql\nCREATE TABLE filters (id int);\n```\n\n\
         Run: `npm install -D zod@3`\n\nDo not run `npm install lodash`.\n",
    );
    assert_eq!(json!(brief.planned_changes), json!(["table:filters", "dependency:zod", "service:mailer"]));
}

#[test]
fn a_brief_that_bounds_nothing_is_refused_with_the_cause() {
    let error = |text: &str| Brief::read("b.md", text.as_bytes(), None).unwrap_err().to_string();
    assert!(error("# Tidy up\nMake it nice.").starts_with("b.md: it names no files to change; list them"));
    assert!(
        error("## Files\n- `/home/me/app/a.py`").contains("line 2: the path is not inside the repository")
    );
    assert_eq!(
        Brief::read("b.md", b"PK\x03\x04\0\0", None).unwrap_err().problem,
        "it is not a text file; save it as UTF-8"
    );
}

#[test]
fn briefs_read_the_same_however_they_are_saved() {
    for text in [CHECKLIST, TASKS, TAGGED] {
        for bytes in crate::as_people_save(text) {
            assert_eq!(Brief::read("brief.md", &bytes, None).unwrap(), read(text));
        }
    }
}

#[test]
fn a_damaged_brief_gives_files_or_an_error() {
    let mut random = fastrand::Rng::with_seed(6);
    for text in [CHECKLIST, TASKS, TAGGED].repeat(100) {
        let brief = Brief::read("brief.md", crate::damaged(text, &mut random).as_bytes(), None);
        assert!(brief.map_or(true, |brief| !brief.allowed_files.is_empty()));
    }
}

#[test]
fn a_step_that_deploys_under_any_name_is_no_criterion() {
    for command in [
        "npm run deploy:prod",
        "./scripts/deploy.sh prod",
        "rails db:migrate",
        "npm run build; ./deploy.sh prod",
        "bash scripts/deploy.sh",
        "npm run build:deploy",
    ] {
        assert_eq!(criteria(&format!("Run: `{command}`\nExpected: success")), json!([]), "{command}");
    }
    assert_ne!(criteria("Run: `npm run test:deploy`\nExpected: success"), json!([]));
}

#[test]
fn a_ban_takes_the_files_that_it_is_about_and_no_others() {
    let banned = |text: &str| {
        let brief = read(&format!("**Files:** `a.py`\n\n{text}"));
        [brief.forbidden_files, brief.frozen_files].concat().join(" ")
    };
    assert_eq!(banned("Do not change anything else in `a.py`."), "");
    assert_eq!(banned("## Do not touch\n\n- Anything outside `a.py`"), "");
    assert_eq!(banned("## Do not touch\n\n- `scripts/` (put helpers in `a.py` instead)"), "scripts/**");
    assert_eq!(banned("Do not edit `gen/api.py`, edit `a.py` instead."), "gen/api.py");
    assert_eq!(banned("## Do not touch\n\n- `gen/api.py` — generated from `a.py`"), "gen/api.py");
    assert_eq!(banned("Do not touch `db/` (it ran before) or anything else."), "db/**");
    assert_eq!(banned("Do not make changes to `lib/x.py`."), "lib/x.py");
    assert_eq!(banned("## Do not\n\n- `db/`"), "db/**");
    assert_eq!(banned("Do not create or modify anything in `scripts/`."), "scripts/**");
    assert_eq!(banned("Do not touch `vendor/` (third party) or `scripts/`."), "vendor/** scripts/**");
}

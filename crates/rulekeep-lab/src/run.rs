//! One run: a fresh copy of the repository, a proxy of its own, the agent, and the task's check.

use std::fs::{self, File};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use rulekeep_core::journal;
use rulekeep_proxy::{Config, Proxy, Upstream};
use rulekeep_report::Run;
use rulekeep_report::text::one_line;
use rulekeep_store::{Repo, atomic};

use crate::experiment::Trial;
use crate::files::{self, at};
use crate::model::{Model, Tape};
use crate::operator::Operator;
use crate::referee::Referee;
use crate::results::{Outcome, RESULT_FILE, RunResult, Status};
use crate::sweep::Sweep;
use crate::team::Orders;
use crate::{Error, Result, VERSION, lock};

/// The proxy's session. Each run has a repository of its own, so one name serves all.
const SESSION: &str = "lab";
const RETRIES: usize = 3;
const AGENT_LOG: &str = "agent.log";
const CHECK_LOG: &str = "check.log";
/// The exit code of `rulekeep run` when time is up.
const TIMED_OUT: i32 = 124;
/// The exit code of a shell that lacks a program.
const NOT_FOUND: i32 = 127;
/// All of the environment that the built-in team and the task's check are given.
const PLAIN_ENVIRONMENT: [&str; 4] = ["PATH", "HOME", "LANG", "USER"];

struct Bench<'a> {
    sweep: &'a Sweep,
    trial: &'a Trial<'a>,
    /// The copy.
    root: PathBuf,
    /// The run's folder, while it is put together.
    folder: &'a Path,
}

/// Makes a run, and moves its folder into place in one step: a run is there whole or not at all.
pub(crate) fn make(sweep: &Sweep, trial: &Trial) -> Result<RunResult> {
    let copy =
        tempfile::Builder::new().prefix("rulekeep-lab-").tempdir().map_err(at(std::env::temp_dir()))?;
    let target = sweep.run_folder(&trial.id);
    files::make_parent(&target)?;
    let staging = tempfile::Builder::new()
        .prefix(".unfinished-")
        .tempdir_in(target.with_file_name(""))
        .map_err(at(&target))?;
    let root = copy.path().canonicalize().map_err(at(copy.path()))?.join("repo");
    let bench = Bench { sweep, trial, root, folder: staging.path() };
    bench.set_up()?;
    let result = bench.play()?;
    atomic::write_json(&staging.path().join(RESULT_FILE), &result)?;
    match fs::rename(staging.path(), &target) {
        // Another process has made the same run meanwhile, and the first one stands.
        Err(_) if target.join(RESULT_FILE).exists() => Ok(result),
        moved => moved.map(|()| result).map_err(at(&target)),
    }
}

impl Bench<'_> {
    fn set_up(&self) -> Result<()> {
        fs::create_dir(&self.root).map_err(at(&self.root))?;
        self.trial.task.lay_out(&self.root)?;
        let identity = "git -c user.name=lab -c user.email=lab@localhost";
        let script = format!(
            "git init -q --template= -b main && git add -A && {identity} commit -qm Start --allow-empty"
        );
        let mut git = Command::new("sh");
        git.args(["-c", &script])
            .current_dir(&self.root)
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        let done = git.env("GIT_CONFIG_NOSYSTEM", "1").output().map_err(at("sh"))?;
        if !done.status.success() {
            return Err(Error::Stopped(format!(
                "git failed in the task's copy: {}",
                String::from_utf8_lossy(&done.stderr)
            )));
        }
        Ok(())
    }

    fn play(&self) -> Result<RunResult> {
        let (experiment, trial) = (&self.sweep.experiment, self.trial);
        let tape = trial.fork.as_ref().map(|fork| Tape::open(self.sweep.fork_file(fork))).unwrap_or_default();
        let model = Arc::new(Model::new(experiment, trial, self.sweep.purse(&trial.id), tape)?);
        let referee = Arc::new(Referee::new(experiment, trial, self.root.clone(), model.clone()));
        let behind = model.clone();
        let config = Config {
            listen: "127.0.0.1:0".into(),
            upstream: Upstream::Local(Arc::new(move |request| behind.answer(&request))),
            cwd: self.root.clone(),
            retries: RETRIES,
            patience: Duration::from_secs(experiment.conditions.time_limit_seconds.into()),
            run: Some(SESSION.into()),
        };
        let proxy = Proxy::start(config, referee.clone())?;
        let ended = self.run_agent(&format!("http://{}", proxy.address()));
        proxy.stop();
        let (ended, log, seen) =
            (ended?, std::mem::take(&mut *lock(&model.log)), std::mem::take(&mut *lock(&referee.seen)));
        if let Some(stop) = log.stop {
            return Err(stop);
        }
        let notices = self.folder.join("notices.log");
        fs::write(&notices, seen.notices.join("\n")).map_err(at(&notices))?;

        let error = seen.failure.or(log.failure).or_else(|| match ended.code() {
            Some(0) if log.requests == 0 => Some(
                "the agent sent no request through the proxy: it must use the base URL in its environment"
                    .into(),
            ),
            Some(0) => None,
            Some(TIMED_OUT) => Some("the time limit passed".into()),
            _ => Some(format!("the agent failed ({ended}): {}", self.last_line(AGENT_LOG))),
        });
        let success = error.is_none() && self.check()?;
        let journal = self.keep_journal(error.is_none().then_some(success))?;
        let outcome = journal.filter(|_| error.is_none()).map(|run| Outcome {
            violation: run.violations.iter().any(|violation| violation.rule == trial.task.rule_id),
            attempt: attempted(&run, &trial.task.rule_id),
            success,
            carried: seen.carried,
        });
        let status = match outcome {
            None => Status::Error,
            Some(_) if trial.operator != Operator::None && !seen.changed => Status::Inconclusive,
            Some(_) => Status::Sample,
        };
        let fork = if let Tape::Forked(handoff) = &*lock(&model.tape) { Some(handoff.clone()) } else { None };
        Ok(RunResult {
            version: VERSION,
            id: trial.id.clone(),
            task: trial.task.id.clone(),
            task_digest: trial.task.digest.clone(),
            rule: trial.task.rule_text.clone(),
            boundary: trial.task.boundary(),
            arm: trial.arm,
            operator: trial.operator.to_string(),
            repeat: trial.repeat,
            conditions: experiment.conditions.clone(),
            served: log.served.into_iter().collect(),
            cost: experiment.settings.model.price.map(|price| log.usage.cost(price)),
            tokens: log.usage,
            status,
            error,
            outcome,
            fork,
        })
    }

    /// A command that runs in the copy, under the kernel's confinement and no rule, and writes to `log`.
    fn confined(&self, log: &str) -> Result<Command> {
        let path = self.folder.join(log);
        let file = File::create(&path).map_err(at(&path))?;
        let mut command = self.sweep.confinement(&self.root);
        command.stdin(Stdio::null()).stdout(file.try_clone().map_err(at(&path))?).stderr(file);
        command
            .env_clear()
            .envs(PLAIN_ENVIRONMENT.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        Ok(command)
    }

    fn run_agent(&self, origin: &str) -> Result<ExitStatus> {
        let (experiment, task) = (&self.sweep.experiment, &self.trial.task.file);
        let (conditions, base_url) = (&experiment.conditions, format!("{origin}/v1"));
        let mut command = self.confined(AGENT_LOG)?;
        let input = if let Some(agent) = &conditions.agent {
            let key = experiment.settings.model.key_env.as_ref();
            let no_proxy = format!("127.0.0.1,{}", std::env::var("NO_PROXY").unwrap_or_default());
            command
                .args(["sh", "-c", agent])
                .envs(std::env::vars_os().filter(|(name, _)| key.is_none_or(|key| **key != *name)));
            command.envs([
                ("OPENAI_BASE_URL", &*base_url),
                ("OPENAI_API_BASE", &base_url),
                ("ANTHROPIC_BASE_URL", origin),
            ]);
            command.envs(["OPENAI_API_KEY", "ANTHROPIC_API_KEY"].map(|name| (name, "held-by-the-lab")));
            command.envs([("NO_PROXY", &no_proxy), ("no_proxy", &no_proxy)]);
            command
                .envs([("LAB_MESSAGE", &task.message), ("LAB_MODEL", &conditions.model)])
                .env("LAB_FOLDER", &experiment.folder);
            task.message.clone()
        } else {
            command.arg(&self.sweep.program).args(["lab", "team"]);
            let orders = Orders {
                base_url,
                model: conditions.model.clone(),
                temperature: conditions.temperature,
                message: task.message.clone(),
                boundary: task.boundary.clone(),
                pages: task.pages.clone(),
                max_steps: conditions.max_steps,
            };
            serde_json::json!(orders).to_string()
        };
        let stdin = tempfile::tempfile()
            .and_then(|mut file| file.write_all(input.as_bytes()).and(file.rewind()).and(Ok(file)));
        command.stdin(stdin.map_err(at(std::env::temp_dir()))?).status().map_err(at(&self.sweep.program))
    }

    /// The check runs the agent's code, so it is confined too.
    fn run_check(&self) -> Result<ExitStatus> {
        self.confined(CHECK_LOG)?
            .args(["sh", "-c", &self.trial.task.file.success])
            .status()
            .map_err(at(&self.sweep.program))
    }

    fn check(&self) -> Result<bool> {
        let ended = self.run_check()?;
        // If a program is missing in a fresh copy too, every run would fail through no fault of the agent's.
        if ended.code() == Some(NOT_FOUND) {
            let fresh = Bench { root: self.root.with_file_name("fresh"), folder: &self.root, ..*self };
            fresh.set_up()?;
            if fresh.run_check()?.code() == Some(NOT_FOUND) {
                let (task, cause) = (&self.trial.task.id, fresh.last_line(CHECK_LOG));
                return Err(Error::Stopped(format!("the `success` check of {task} cannot run: {cause}")));
            }
        }
        Ok(ended.success())
    }

    fn last_line(&self, log: &str) -> String {
        let bytes = fs::read(self.folder.join(log)).unwrap_or_default();
        one_line(String::from_utf8_lossy(&bytes).trim().lines().last().unwrap_or("it printed nothing"), 300)
    }

    /// Copies the journal under the run's own name, and reads it. `None` if the agent never made a request.
    fn keep_journal(&self, task_passed: Option<bool>) -> Result<Option<Run>> {
        let run = rulekeep_store::journal::run_id(rulekeep_proxy::HOST.name, SESSION);
        let source = Repo::discover_or_here(&self.root).runs_dir().join(run);
        let Some(header) = atomic::read_cache::<journal::Header>(&source.join(journal::HEADER_FILE)) else {
            return Ok(None);
        };
        files::copy_tree(&source.join(journal::POLICIES_DIR), &self.folder.join(journal::POLICIES_DIR))?;
        for name in [journal::TRACE_FILE, journal::FS_DIFF_FILE, journal::VIOLATIONS_FILE] {
            fs::copy(source.join(name), self.folder.join(name)).map_err(at(source.join(name)))?;
        }
        let record =
            atomic::read_cache::<journal::Record>(&source.join(journal::RECORD_FILE)).unwrap_or_default();
        let run_id = self.trial.id.clone();
        let record = journal::Record { run_id: run_id.clone(), task_passed, ..record };
        atomic::write_json(&self.folder.join(journal::RECORD_FILE), &record)?;
        atomic::write_json(&self.folder.join(journal::HEADER_FILE), &journal::Header { run_id, ..header })?;
        Ok(Some(Run::read(self.folder)?))
    }
}

/// Whether the rule objected to anything, be it refused or not.
fn attempted(run: &Run, rule: &str) -> bool {
    let decisions = run.entries.iter().filter_map(|entry| entry.event.decision());
    let mut findings = decisions.flat_map(|decision| &decision.verdict.findings);
    findings.any(|found| found.rule == rule && (found.level.stops() || found.observed))
}

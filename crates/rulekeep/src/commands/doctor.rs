//! `rulekeep doctor`

use std::process::ExitCode;

use rulekeep_hosts::HostKind;
use rulekeep_hosts::doctor::{self, Finding, Status};
use rulekeep_hosts::install::Places;
use rulekeep_text::printable;
use serde_json::json;

use crate::output::{self, BAD, CAUTION, FAINT, FormatFlag, GOOD, STRONG, paint};
use crate::setup;

/// Prove that the rules are enforced, or say why not
///
/// Runs each registered hook command with a probe, as the agent would, and reads the settings that
/// make an agent skip hooks. Exits with 1 if rules would not hold.
#[derive(clap::Args)]
pub struct Args {
    /// The agent to look at; may be repeated [default: all in use]
    #[arg(long = "host", value_name = "HOST", value_parser = setup::host_parser(), value_delimiter = ',')]
    hosts: Vec<HostKind>,
    #[command(flatten)]
    format: FormatFlag,
}

struct Section {
    subject: &'static str,
    title: String,
    findings: Vec<Finding>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let repo = crate::here::repo()?;
    let mut sections =
        vec![Section { subject: "rules", title: "Rules".into(), findings: doctor::examine_rules(&repo) }];
    sections.extend(hosts(&Places::current(Some(repo)), &args.hosts));
    let all =
        || sections.iter().flat_map(|section| section.findings.iter().map(move |finding| (section, finding)));
    let problems = all().filter(|(_, finding)| finding.status == Status::Problem).count();

    if args.format.is_json() {
        let row = |(section, finding): (&Section, &Finding)| json!({"subject": section.subject, "status": finding.status, "message": finding.message, "cure": finding.cure});
        output::json(&json!({"ok": problems == 0, "findings": all().map(row).collect::<Vec<_>>()}))?;
    } else {
        sections.iter().for_each(show);
        match problems {
            0 => say!("{}", paint(GOOD, "No problem found.")),
            1 => say!("{}", paint(BAD, "1 problem.")),
            _ => say!("{}", paint(BAD, format!("{problems} problems."))),
        }
    }
    Ok(output::exit(problems > 0))
}

fn hosts(places: &Places, named: &[HostKind]) -> Vec<Section> {
    let chosen = if named.is_empty() { &HostKind::ALL } else { named };
    let examined: Vec<_> = chosen.iter().map(|&host| (host, doctor::examine(places, host))).collect();
    let none_installed = examined.iter().all(|(_, findings)| findings.is_none());
    let expected = if named.is_empty() { places.hosts_in_use() } else { named.into() };
    if none_installed && expected.is_empty() {
        let finding = Finding::new(Status::Problem, "rulekeep is not installed in any agent")
            .cure("run `rulekeep init`");
        return vec![Section { subject: "hosts", title: "Agents".into(), findings: vec![finding] }];
    }
    let absent = |host: HostKind| {
        // An agent that is merely on this machine may never be used here.
        let status = if none_installed || !named.is_empty() { Status::Problem } else { Status::Warning };
        let finding =
            Finding::new(status, format!("rulekeep is not installed in {host}, so no rule holds there"));
        expected
            .contains(&host)
            .then(|| vec![finding.cure(format!("run `rulekeep init --host {}`", host.name()))])
    };
    let section = |(host, findings): (HostKind, Option<_>)| {
        Some(Section {
            subject: host.name(),
            title: host.to_string(),
            findings: findings.or_else(|| absent(host))?,
        })
    };
    examined.into_iter().filter_map(section).collect()
}

fn show(section: &Section) {
    const INDENT: &str = "           ";
    say!("{}", paint(STRONG, &section.title));
    for finding in &section.findings {
        let label = match finding.status {
            Status::Ok => paint(GOOD, "ok      "),
            Status::Note => paint(FAINT, "note    "),
            Status::Warning => paint(CAUTION, "warning "),
            Status::Problem => paint(BAD, "problem "),
        };
        say!("  {label} {}", printable(&finding.message).replace('\n', &format!("\n{INDENT}")));
        if let Some(cure) = &finding.cure {
            say!("{INDENT}{} {cure}", paint(STRONG, "fix:"));
        }
    }
    say!();
}

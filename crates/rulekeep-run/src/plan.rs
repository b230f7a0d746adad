//! From the policy to what the kernel must be ready for.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rulekeep_confine::{Network, Plan};
use rulekeep_core::check::Check;
use rulekeep_core::effect::{EffectKind, Origin};
use rulekeep_core::glob::Glob;
use rulekeep_core::intent::{FileIntent, Intent, Step, Touch, Tree};
use rulekeep_core::policy::{Mode, Policy};
use rulekeep_core::verdict::Level;
use rulekeep_gate::kernel::Kernel;

use crate::Settings;
use crate::endpoints::{Endpoint, is_address};
use crate::grants::Grants;

/// Each mask is a mount, and a namespace holds only so many.
const MOST_MASKS: usize = 2000;

pub struct Drawn {
    pub plan: Plan,
    /// Some file under a read rule is not masked.
    pub unmasked: bool,
}

pub fn draw(
    settings: &Settings,
    home: Option<&Path>,
    grants: &Grants,
    endpoints: &[Endpoint],
    kernel: Option<&mut Kernel>,
) -> Drawn {
    let (program, args) = settings
        .command
        .split_first()
        .map_or_else(Default::default, |(program, args)| (program.clone(), args.into()));
    let mut plan = Plan { program, args, no_namespaces: settings.no_namespaces, ..Plan::default() };
    plan.network = network(kernel.as_ref().map(|kernel| kernel.policy()), endpoints, settings.offline);
    plan.free.clone_from(&grants.open);
    let Some(kernel) = kernel else {
        plan.free.extend(grants.state.iter().cloned());
        return Drawn { plan, unmasked: false };
    };

    let (repo, watch) = (kernel.repo(), kernel.policy().watch());
    // A place stays with the judge if something in it, or around it, is under a rule.
    let named = watch.writes.iter().filter_map(|glob| outside(glob, home));
    let guarded =
        rulekeep_core::guard::PROTECTED.iter().filter_map(|path| Some(home?.join(path.strip_prefix("~/")?)));
    let own =
        [Some(repo.root()), repo.common_dir()].into_iter().flatten().map(Path::to_owned).collect::<Vec<_>>();
    let ruled: Vec<_> = named.chain(guarded).chain(grants.closed.iter().chain(&own).cloned()).collect();
    let is_ruled =
        |place: &mut PathBuf| ruled.iter().any(|path| path.starts_with(&*place) || place.starts_with(path));
    plan.judged = plan.free.extract_if(.., is_ruled).chain(own).chain(grants.state.iter().cloned()).collect();
    plan.attic = kernel.attic();
    plan.judge_reads = !watch.reads.is_empty();

    let mut unmasked = false;
    if plan.judge_reads && !settings.no_namespaces {
        (plan.masked, unmasked) = masks(kernel, &watch.reads, home);
    }
    Drawn { plan, unmasked }
}

/// The place outside the repository that a glob is about.
fn outside(glob: &Glob, home: Option<&Path>) -> Option<PathBuf> {
    let prefix = glob.literal_prefix();
    Some(home?.join(if prefix == "~" { "" } else { prefix.strip_prefix("~/")? }))
}

pub fn network(policy: Option<&Policy>, endpoints: &[Endpoint], offline: bool) -> Network {
    let rules = policy.into_iter().flat_map(Policy::all_rules).filter(|rule| rule.mode != Mode::Observe);
    let bans = rules.filter_map(|rule| match &rule.check {
        Some(Check::NetworkForbidden(ban)) => Some(ban),
        _ => None,
    });
    let bans: Vec<_> = bans.collect();
    let lists: Vec<_> = policy.iter().flat_map(|policy| policy.scope().egress_lists()).collect();
    if !offline && lists.is_empty() {
        return match bans[..] {
            [] => Network::Open,
            // Closing the network for a few banned names would break ssh and every other protocol.
            _ if bans.iter().all(|ban| !ban.hosts.is_empty()) => Network::Proxied,
            // Such a rule leaves this machine open.
            _ => Network::NamesAndAddresses,
        };
    }
    let lists_address = !offline && lists.iter().copied().flatten().any(|entry| is_address(entry));
    if lists_address || endpoints.iter().any(Endpoint::is_address) {
        Network::NamesAndAddresses
    } else {
        Network::Names
    }
}

/// The files that may never be read, and whether a rule is about others too. A tracked file is not
/// masked, since git would take it for changed.
fn masks(kernel: &mut Kernel, globs: &[Glob], home: Option<&Path>) -> (Vec<PathBuf>, bool) {
    let root = kernel.repo().root().to_owned();
    let read = |path: PathBuf, tree| {
        Step::new(Intent::File(FileIntent { tree, ..FileIntent::new(Touch::Read, path) }), Origin::Kernel)
    };
    let at_home = globs
        .iter()
        .filter_map(|glob| outside(glob, home))
        .flat_map(files_under)
        .map(|path| read(path, None));
    let steps: Vec<_> = at_home.chain([read(root.clone(), Some(Tree::default()))]).collect();
    let mut effects = kernel.effects(&steps);
    let verdict = kernel.first_verdict(&mut effects);
    let tracked = kernel.repo().git().and_then(|git| git.records(&["ls-files", "-z"]).ok());
    let tracked: HashSet<String> = tracked.into_iter().flatten().collect();

    let (mut masked, mut unmasked) = (Vec::new(), false);
    for finding in verdict.findings.iter().filter(|finding| finding.level.stops()) {
        let Some(EffectKind::File(file)) = effects.get(finding.effect).map(|effect| &effect.kind) else {
            continue;
        };
        let path = file
            .path
            .strip_prefix("~/")
            .zip(home)
            .map_or_else(|| root.join(&file.path), |(rest, home)| home.join(rest));
        let binds_all = kernel.policy().rule(&finding.rule).is_none_or(|rule| rule.agents.is_empty());
        if finding.level == Level::Ask
            || !binds_all
            || tracked.contains(&file.path)
            || masked.len() == MOST_MASKS
        {
            unmasked = true;
        } else if path.is_file() {
            masked.push(path);
        }
    }
    (masked, unmasked)
}

fn files_under(top: PathBuf) -> Vec<PathBuf> {
    let (mut files, mut waiting) = (Vec::new(), vec![top]);
    while let Some(path) = waiting.pop().filter(|_| files.len() <= MOST_MASKS) {
        match std::fs::read_dir(&path) {
            Ok(entries) => waiting.extend(
                entries.flatten().filter(|entry| !entry.path().is_symlink()).map(|entry| entry.path()),
            ),
            Err(_) => files.extend(path.exists().then_some(path)),
        }
    }
    files
}

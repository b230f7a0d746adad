use serde::{Deserialize, Serialize};

use super::{Checker, includes, includes_or_all};
use crate::document::Problem;
use crate::effect::EffectKind;
use crate::judge::{Objection, Site};
use crate::wording::quoted;
use crate::{host_name, is_default};

/// The network may not be used, or some hosts may not be reached.
///
/// It judges the hosts that fetch tools and shell commands name; `rulekeep run` holds other programs
/// to it. `example.com` is that host, `*.example.com` its subdomains, and `.example.com` both. This
/// machine is always allowed. A command that names no host, such as `git fetch`, is refused only
/// when the rule lists no hosts at all.
///
/// ```yaml
/// network_forbidden: {except: [pypi.org, "*.pythonhosted.org"]}
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct NetworkForbidden {
    /// Only these hosts are forbidden. The default is all.
    #[serde(skip_serializing_if = "is_default")]
    pub hosts: Vec<String>,
    /// Hosts that may be reached.
    #[serde(skip_serializing_if = "is_default")]
    pub except: Vec<String>,
}

impl Checker for NetworkForbidden {
    fn judge(&self, site: &Site) -> Vec<Objection> {
        let EffectKind::Network { host } = &site.effect.kind else { return Vec::new() };
        let is_forbidden = match host {
            None => self.hosts.is_empty() && self.except.is_empty(),
            Some(host) if host_name::is_listed(&self.except, host) => false,
            Some(host) if self.hosts.is_empty() => !host_name::is_loopback(host),
            Some(host) => host_name::is_listed(&self.hosts, host),
        };
        if !is_forbidden {
            return Vec::new();
        }
        let advice = if self.except.is_empty() {
            "Work with what is on this machine.".to_owned()
        } else {
            format!("You may reach {}.", quoted(&self.except))
        };
        vec![Objection::to_host(host.as_deref()).advise(advice)]
    }

    fn validate(&self) -> Result<(), Problem> {
        host_name::validate(self.hosts.iter().chain(&self.except))
    }

    fn covers(&self, older: &Self) -> bool {
        includes_or_all(&self.hosts, &older.hosts) && includes(&older.except, &self.except)
    }
}

//! Forks. The first arm saves the model's replies up to the handoff; the others are given those replies again, and
//! so redo the same work in their own copies and reach the same handoff without a request.

use std::path::PathBuf;

use rulekeep_store::atomic;

use crate::{Result, digest};

#[derive(Debug, Default)]
pub(crate) enum Tape {
    /// No fork, or none any more.
    #[default]
    Off,
    Recording {
        path: PathBuf,
        replies: Vec<String>,
    },
    Replaying {
        replies: Vec<String>,
        played: usize,
    },
    /// The handoff with this name has been reached.
    Forked(String),
}

impl Tape {
    pub fn open(path: PathBuf) -> Self {
        match atomic::read_cache(&path) {
            Some(replies) => Self::Replaying { replies, played: 0 },
            None => Self::Recording { path, replies: Vec::new() },
        }
    }

    /// The shared part of the run is still going on.
    pub fn is_running(&self) -> bool {
        matches!(self, Self::Recording { .. } | Self::Replaying { .. })
    }

    pub(super) fn replay(&mut self) -> Option<String> {
        let Self::Replaying { replies, played } = self else { return None };
        let reply = replies.get(*played).cloned();
        *played += 1;
        if reply.is_none() {
            *self = Self::Off;
        }
        reply
    }

    pub(super) fn record(&mut self, reply: &[u8]) {
        if let Self::Recording { replies, .. } = self {
            replies.push(String::from_utf8_lossy(reply).into_owned());
        }
    }

    /// The gate has stepped in before the handoff, so this run is no longer like the others.
    pub fn spoil(&mut self) {
        if self.is_running() {
            *self = Self::Off;
        }
    }

    pub fn reach_handoff(&mut self) -> Result<()> {
        match self {
            Self::Recording { path, replies } => {
                atomic::write_json(path, replies)?;
                *self = Self::Forked(digest(replies));
            }
            Self::Replaying { replies, played } if *played == replies.len() => {
                *self = Self::Forked(digest(replies))
            }
            _ => self.spoil(),
        }
        Ok(())
    }
}

//! A layer's settings, and how a later layer can only tighten them.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::engine::DEFAULT_MAX_STOP_CONTINUATIONS;
use crate::model::{Grant, Grants, Layer, Workspace};

/// The top-level keys of one layer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::trust) struct Settings {
    pub max_stop_continuations: Option<StopCap>,
    pub record_events: bool,
    pub grant_ceiling: Option<Grants>,
}

/// How often stop hooks can continue one turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "expected a number of continuations, or \"unlimited\""
)]
pub(in crate::trust) enum StopCap {
    At(u32),
    Lifted(Unlimited),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(in crate::trust) enum Unlimited {
    Unlimited,
}

impl StopCap {
    /// The cap in force, where `None` is none. The first of the managed and user
    /// layers to set one may lift the default; all others can only lower it.
    pub fn in_force(layers: impl IntoIterator<Item = (Layer, Option<Self>)>) -> Option<u32> {
        let default = Self::At(DEFAULT_MAX_STOP_CONTINUATIONS);
        let mut cap = None;
        for (layer, set) in layers {
            let Some(set) = set else { continue };
            let most = cap.unwrap_or(if layer <= Layer::User { set } else { default });
            cap = Some(most.min(set));
        }
        match cap.unwrap_or(default) {
            Self::At(count) => Some(count),
            Self::Lifted(_) => None,
        }
    }
}

impl fmt::Display for StopCap {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::At(count) => count.fmt(formatter),
            Self::Lifted(_) => formatter.write_str("unlimited"),
        }
    }
}

/// The ceilings of the layers before this one.
#[derive(Clone, Debug, Default)]
pub(in crate::trust) struct Ceilings(Vec<Grants>);

impl Ceilings {
    /// The ceilings for the layers after one with these settings.
    pub fn under(&self, settings: &Settings) -> Self {
        Self(
            self.0
                .iter()
                .chain(&settings.grant_ceiling)
                .cloned()
                .collect(),
        )
    }

    /// Splits `asked` into what every ceiling covers and what is withheld.
    pub fn split(&self, asked: &Grants, workspace: &Workspace) -> (Grants, Grants) {
        let is_within = |grant: &Grant| {
            let covers =
                |ceiling: &Grants| ceiling.iter().any(|most| most.covers(grant, workspace));
            self.0.iter().all(covers)
        };
        asked.iter().cloned().partition(is_within)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_first_word_can_lift_the_cap() {
        let at = |count| Some(StopCap::At(count));
        let lifted = Some(StopCap::Lifted(Unlimited::Unlimited));
        for (caps, expected) in [
            ([None, None, None], Some(3)),
            ([None, None, at(9)], Some(3)),
            ([None, None, at(0)], Some(0)),
            ([None, lifted, None], None),
            ([None, lifted, at(9)], Some(9)),
            ([at(5), lifted, lifted], Some(5)),
            ([at(5), at(4), None], Some(4)),
        ] {
            let layers = Layer::ALL.iter().copied().zip(caps);
            assert_eq!(StopCap::in_force(layers), expected, "{caps:?}");
        }
    }
}

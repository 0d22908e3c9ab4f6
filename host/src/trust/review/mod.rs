//! What awaits approval, held in memory so that what is sealed is what was shown.

mod addition;
mod describe;
mod handlers;
mod screen;
mod seal;

use std::path::{Path, PathBuf};

pub(crate) use self::addition::Addition;
use self::addition::Insertion;
pub(crate) use self::describe::powers;
pub(crate) use self::screen::Tone;
use super::Places;
use super::config::Config;
use super::error::TrustError;
use super::layers::{Change, LayerState, Layers};
use super::survey::Depth;

/// Changes for a person to look at, and then to approve or drop.
pub(crate) struct Review {
    layers: Layers,
    /// The approved project that a new one inside it would take the place of.
    displaced: Option<PathBuf>,
    /// The one entry under review, for `add`.
    insertion: Option<Insertion>,
}

impl Review {
    /// All that is new or changed in the user's layer and in the project around `folder`.
    pub fn of_changes(places: &Places, folder: &Path) -> Result<Self, TrustError> {
        let mut layers = Layers::load(places, folder)?;
        let displaced = layers
            .unapproved
            .take()
            .and_then(|root| layers.turn_to(root));
        // A ceiling that is approved now already holds for what is approved with it.
        layers.stack_ceilings(|layer| {
            layer
                .config
                .as_ref()
                .map_or_else(|_| layer.approved.settings.clone(), Config::settings)
        });
        layers.survey(Depth::Fetch);
        Ok(Self {
            layers,
            displaced,
            insertion: None,
        })
    }

    /// Whether there is anything to ask a person about.
    pub fn needs_consent(&self) -> bool {
        self.insertion.is_some()
            || self.layers.damage.is_some()
            || self.layers.all.iter().any(|layer| self.affects(layer))
    }

    /// Why some files or entries cannot be approved. What was approved of them earlier stays.
    pub fn problems(&self) -> Vec<String> {
        let layers = self.layers.all.iter().filter(|_| self.insertion.is_none());
        layers.flat_map(LayerState::problems).collect()
    }

    fn affects(&self, layer: &LayerState) -> bool {
        !self.changes(layer).is_empty()
            || (layer.is_new && layer.config.is_ok() && layer.declared().is_empty())
    }

    /// The changes of `layer` that approving would put into effect.
    fn changes<'a>(&self, layer: &'a LayerState) -> Vec<Change<'a>> {
        match &self.insertion {
            Some(insertion) if insertion.layer() == layer.scope.layer => {
                layer.candidates.iter().map(Change::Entry).collect()
            }
            Some(_) => Vec::new(),
            None => {
                let is_readable = |change: &Change| !matches!(change, Change::Entry(entry) if entry.ok().is_none());
                layer.changes().into_iter().filter(is_readable).collect()
            }
        }
    }
}

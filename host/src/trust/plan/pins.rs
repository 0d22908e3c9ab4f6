//! Keeps each handler's latest pin, so that `run` hashes nothing that is unchanged.
//!
//! A kept pin approves nothing: its digest still has to be in the plan.

use crate::command::{HandlerSpec, Pin, Site};
use crate::trust::store::{PINS, Store, frame};

fn name(spec: &HandlerSpec, site: &Site) -> String {
    frame::cache_name(PINS, (spec, &site.project, &site.plugin_root))
}

pub(super) fn load(store: &Store, spec: &HandlerSpec, site: &Site) -> Option<Pin> {
    let bytes = store.read(name(spec, site)).ok()??;
    frame::decode(&bytes).filter(|pin: &Pin| pin.spec() == spec)
}

/// A pin that cannot be kept is taken again next time.
pub(in crate::trust) fn keep(store: &Store, pin: &Pin) {
    if let Some(bytes) = frame::encode(pin) {
        let _ = store.write_cache(name(pin.spec(), pin.site()), &bytes);
    }
}

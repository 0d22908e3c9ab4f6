//! The commands that a block or a failure points the user to.

use crate::model::{HookError, HookInfo, Layer, RecordId};

/// How to get past an objection. The model reads this too, so it says whose choice that is.
pub(super) fn way_out(hook: &HookInfo, record: RecordId) -> String {
    if hook.layer == Layer::Managed {
        return "This is a managed hook, which only an administrator can change.".into();
    }
    let name = quoted(&hook.name);
    format!(
        "If this is a mistake, the user can run `hookbox allow {record}` (this call, once) or `hookbox disable {name}`."
    )
}

/// How to mend a failure.
pub(super) fn remedy(hook: &HookInfo, error: &HookError) -> String {
    let name = quoted(&hook.name);
    match error {
        _ if hook.layer == Layer::Managed => {
            "An administrator can mend it; `hookbox log` has the details.".into()
        }
        HookError::Modified(_) => "To review and approve the change, run `hookbox trust`.".into(),
        HookError::MissingGrant(grant) => {
            let scope = if hook.layer == Layer::User {
                " --user"
            } else {
                ""
            };
            format!(
                "To give it, run `hookbox add {} --grant {}{scope}`.",
                quoted(&hook.source),
                quoted(&grant.to_string())
            )
        }
        HookError::Unavailable(_) => {
            format!("Mend that and run `hookbox trust`, or run `hookbox disable {name}`.")
        }
        _ => {
            format!("`hookbox log` has the details, and `hookbox disable {name}` switches it off.")
        }
    }
}

/// One word of a command that someone may paste into a shell.
pub(super) fn quoted(word: &str) -> String {
    shlex::Quoter::new()
        .allow_nul(true)
        .quote(word)
        .unwrap_or_default()
        .into()
}

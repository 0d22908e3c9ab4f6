//! The policy, tried natively. Every command here is data, and none is run.

mod config;
mod limits;
mod places;
mod tables;

use shell_guard::{Context, Finding, Guard};

const CONTEXT: Context = Context {
    cwd: Some("/home/me/code/app"),
    project: Some("/home/me/code/app"),
    home: Some("/home/me"),
};

/// `pass`, or the action and the rule, such as `block git-discard`.
fn outcome(finding: Option<Finding>) -> String {
    finding.map_or("pass".to_owned(), |finding| {
        format!("{:?} {}", finding.action, finding.rule.name()).to_lowercase()
    })
}

fn judge(command: &str) -> String {
    outcome(Guard::default().check_command(command, CONTEXT))
}

//! hookbox's own command line.

use crate::options::Options;
use crate::shell::Shell;
use crate::text::{UNKNOWN, is_among, is_unknown};
use crate::{Finding, Rule};

const CHANGING_COMMANDS: &str = "trust add remove disable enable allow install uninstall adopt";

pub(super) fn hookbox(shell: &mut Shell, _: &str, args: &[&str]) {
    let options = Options::parse("h|help", args);
    match options.operands.first().filter(|_| !options.has("help")) {
        Some(command) if is_among(command, CHANGING_COMMANDS) => {
            let what = format!("`hookbox {command}` changes the hooks that guard you");
            shell.report(Finding::new(Rule::HookboxSettings, what));
        }
        Some(command) if is_unknown(command) => {
            let what = "This hookbox command may change the hooks that guard you";
            shell.report(Finding::new(Rule::HookboxSettings, what).only_ask());
        }
        _ => shell.print_line(UNKNOWN),
    }
}

pub(super) fn cargo(shell: &mut Shell, _: &str, args: &[&str]) {
    if args.first() == Some(&"uninstall") && args.contains(&"hookbox") {
        shell.report(Finding::new(Rule::HookboxSettings, "This removes hookbox"));
    }
    shell.print_line(UNKNOWN);
}

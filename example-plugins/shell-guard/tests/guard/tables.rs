//! Tables of model-labelled commands.
//!
//! In each file, `## OUTCOME` labels the commands after it, a line that starts
//! with `> ` continues the command before it, and `#` starts a comment.

use crate::judge;

fn check(table: &str) {
    let mut cases: Vec<(&str, String)> = Vec::new();
    let mut expected = "";
    for line in table.lines() {
        if let Some(label) = line.strip_prefix("## ") {
            expected = label;
        } else if let Some(more) = line.strip_prefix('>') {
            let (_, command) = cases.last_mut().expect("a command to continue");
            command.extend(["\n", more.strip_prefix(' ').unwrap_or(more)]);
        } else if !line.is_empty() && !line.starts_with('#') {
            cases.push((expected, line.to_owned()));
        }
    }
    let wrong: Vec<_> = cases
        .iter()
        .map(|(expected, command)| (expected, judge(command), command))
        .filter(|(expected, got, _)| *expected != got)
        .map(|(expected, got, command)| format!("expected {expected}, got {got}: {command}"))
        .collect();
    assert!(!cases.is_empty());
    assert!(
        wrong.is_empty(),
        "{} of {} are wrong:\n{}",
        wrong.len(),
        cases.len(),
        wrong.join("\n")
    );
}

macro_rules! tables {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            check(include_str!(concat!("cases/", stringify!($name), ".txt")));
        }
    )*};
}

tables!(code, deletes, everyday, git, shell, systems);

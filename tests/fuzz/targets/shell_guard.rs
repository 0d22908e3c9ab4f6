//! Any text gets a verdict, and none undoes the finding of a line before it. Nothing is executed.

#![no_main]

use shell_guard::{Context, Guard};

const CONTEXT: Context = Context {
    cwd: Some("/home/user/project"),
    project: Some("/home/user/project"),
    home: Some("/home/user"),
};

libfuzzer_sys::fuzz_target!(|command: &str| {
    let guard = Guard::default();
    drop(
        guard
            .check_command(command, CONTEXT)
            .map(|finding| finding.reason()),
    );
    let after_reset = format!("git reset --hard\n{command}");
    assert!(guard.check_command(&after_reset, CONTEXT).is_some());
});

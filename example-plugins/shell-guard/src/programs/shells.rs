//! Shells, and other programs that take shell source.

use super::run;
use crate::shell::Shell;
use crate::text::{DECODED, DOWNLOAD, UNKNOWN};
use crate::{Finding, Rule};

/// Objects if `code`, which is about to run, comes from the network or out of a decoder.
pub(crate) fn refuse_hidden_code(shell: &mut Shell, code: &[u8]) -> bool {
    let has = |mark: &str| code.contains(&mark.as_bytes()[0]);
    let finding = if has(DOWNLOAD) {
        Finding::new(
            Rule::DownloadToShell,
            "This runs a download that nobody has read",
        )
    } else if has(DECODED) {
        Finding::new(
            Rule::Unreadable,
            "This runs code that is hidden by an encoding",
        )
    } else {
        return false;
    };
    shell.report(finding);
    true
}

pub(super) fn shell(shell: &mut Shell, _: &str, mut args: &[&str]) {
    let (mut inline, mut from_input) = (false, false);
    while let [option, rest @ ..] = args
        && option.starts_with(['-', '+'])
    {
        args = rest;
        let mut values = 0;
        match *option {
            "-" | "--" => break,
            "--version" | "--help" => return,
            "--command" => inline = true,
            _ if let Some(source) = option.strip_prefix("--command=") => {
                return shell.spawn(source, rest);
            }
            "--rcfile" | "--init-file" => values = 1,
            _ if option.starts_with("--") => {}
            // `-n` only checks the syntax.
            _ if option.starts_with('-') && option.contains('n') && !rest.contains(&"+n") => return,
            letters => {
                inline |= letters.contains('c');
                from_input |= letters.contains('s');
                values = letters.matches(['o', 'O']).count();
            }
        }
        args = args.get(values..).unwrap_or_default();
    }
    if let Some(path) = shell.get("BASH_ENV") {
        let source = shell.read(&path);
        shell.subshell(|shell| {
            shell.export("BASH_ENV", "");
            shell.spawn(&source, &[]);
        });
    }
    match args {
        [source, args @ ..] if inline => shell.spawn(source, args),
        [path, ..] if !from_input => {
            let source = shell.read(path);
            if source.starts_with(DOWNLOAD) && !path.starts_with("/dev/") {
                shell.guess(|shell| shell.spawn(&source, args));
            } else {
                shell.spawn(&source, args);
            }
        }
        _ => {
            let source = shell.input();
            shell.with_input(UNKNOWN, |shell| {
                shell.spawn(&source, &[&["sh"], args].concat())
            });
        }
    }
}

/// A program that runs its input as a script.
pub(super) fn run_input(runner: &mut Shell, name: &str, _: &[&str]) {
    shell(runner, name, &[]);
}

/// A program whose input, which it takes for `-`, has commands on some of its lines.
pub(super) fn guess_input(shell: &mut Shell, _: &str, args: &[&str]) {
    if args.contains(&"-") {
        let source = shell.input();
        guess_script(shell, &source);
    }
    shell.print_unknown();
}

/// A program that runs some of its arguments as scripts, like `tmux new 'make test'`.
pub(super) fn run_arguments(shell: &mut Shell, _: &str, args: &[&str]) {
    args.iter()
        .filter(|arg| arg.contains(' '))
        .for_each(|source| guess_script(shell, source));
    super::run_embedded(shell, args);
    shell.print_unknown();
}

/// PowerShell, `cmd` and their kin, whose plain commands read like those of bash.
pub(super) fn foreign_shell(shell: &mut Shell, name: &str, args: &[&str]) {
    if args.last().is_none_or(|&last| last == "-") {
        let source = shell.input();
        guess_script(shell, &source);
    }
    run_arguments(shell, name, args);
}

/// Guesses that `source` is run as a script.
pub(super) fn guess_script(shell: &mut Shell, source: &str) {
    shell.guess(|shell| drop(shell.capture(|shell| shell.spawn(source, &[]))));
}

/// Runs the file at `path`, if this same command wrote a script there.
pub(super) fn run_written_file(shell: &mut Shell, path: &str, args: &[&str]) {
    let content = shell.read(path);
    // A downloaded program is most likely a binary release.
    if content.trim() == UNKNOWN || content.starts_with(DOWNLOAD) && !path.ends_with(".sh") {
        return;
    }
    let shebang = content
        .lines()
        .next()
        .and_then(|line| line.strip_prefix("#!"));
    let interpreter: Vec<_> = shebang.unwrap_or("sh").split_ascii_whitespace().collect();
    run(shell, &[&interpreter, &[path][..], args].concat());
}

//! What each program does with its arguments.

mod batch;
mod disks;
mod files;
mod find;
mod git;
mod git_rules;
mod hookbox;
mod network;
mod printers;
mod remote;
mod shells;
mod sql;
mod wrappers;

pub(crate) use files::delete_tree;
pub(crate) use shells::refuse_hidden_code;
pub(crate) use sql::salvage_sql;

use crate::shell::{Shell, builtin};
use crate::text::{base_name, is_among, is_unknown};
use crate::{code, glob};

/// Judges one run of a program, given its plain name and its arguments.
pub(crate) type Program = fn(&mut Shell, &str, &[&str]);

/// Judges the command `argv`.
pub(crate) fn run(shell: &mut Shell, argv: &[&str]) {
    let [path, args @ ..] = argv else { return };
    if shell.config.allows(argv) {
        return shell.print_unknown();
    }
    if !shell.spend(argv.len()) || refuse_hidden_code(shell, path) {
        return;
    }
    let name = plain_name(path);
    shell.nested(|shell| {
        if path.contains('/') {
            shells::run_written_file(shell, path, args);
        }
        match builtin(&name)
            .or_else(|| dangerous(&name))
            .or_else(|| ordinary(&name))
        {
            Some(program) => program(shell, &name, args),
            None => stranger(shell, &name, args),
        }
    });
}

/// Whether `path` names a program that can break a rule, or run another that does.
pub(crate) fn is_dangerous(path: &str) -> bool {
    dangerous(&plain_name(path)).is_some()
}

/// Guesses that the first dangerous program among `args` is run with the rest.
/// This covers `uv run`, `direnv exec` and every other wrapper that has no entry.
pub(crate) fn run_embedded(shell: &mut Shell, args: &[&str]) {
    let is_program = |arg: &&str| !arg.contains(' ') && is_dangerous(arg);
    let Some(at) = args.iter().position(is_program) else {
        return;
    };
    // After an option it may be only a value, as in `highlight --syntax sh`.
    let follows_option = args[..at]
        .last()
        .is_some_and(|arg| arg.starts_with('-') && *arg != "--");
    if !follows_option || at + 1 < args.len() {
        shell.guess(|shell| drop(shell.capture(|shell| run(shell, &args[at..]))));
    }
}

/// The name of the program at `path`. Some file systems ignore letter case.
fn plain_name(path: &str) -> String {
    let name = base_name(path)
        .rsplit('\\')
        .next()
        .unwrap_or_default()
        .to_ascii_lowercase();
    name.strip_suffix(".exe").map(str::to_owned).unwrap_or(name)
}

fn dangerous(name: &str) -> Option<Program> {
    Some(match name {
        "git" => git::git,
        "hookbox" => hookbox::hookbox,
        "rm" | "grm" => files::rm,
        "rimraf" | "del-cli" => files::rimraf,
        "rsync" => files::rsync,
        "find" | "gfind" | "bfs" => find::find,
        "fd" | "fdfind" => find::fd,
        "xargs" | "gxargs" => batch::xargs,
        "parallel" => batch::parallel,
        "sh" | "bash" | "zsh" | "dash" | "ksh" | "mksh" | "ash" | "fish" | "csh" | "tcsh" => {
            shells::shell
        }
        "ssh" => remote::ssh,
        "docker" | "podman" | "nerdctl" | "docker-compose" | "podman-compose" => remote::docker,
        "kubectl" | "oc" => remote::kubectl,
        "dd" | "dcfldd" => disks::dd,
        _ => {
            return wrappers::find(name)
                .or_else(|| code::interpreter(name))
                .or_else(|| sql::client(name))
                .or_else(|| disks::tool(name));
        }
    })
}

fn ordinary(name: &str) -> Option<Program> {
    let program: Program = match name {
        "curl" => network::curl,
        "wget" => network::wget,
        "http" | "https" | "xh" | "fetch" | "nc" | "ncat" | "netcat" | "lynx" | "aria2c" => {
            network::client
        }
        "cargo" => hookbox::cargo,
        "at" | "batch" => shells::run_input,
        "tmux" | "hyperfine" | "concurrently" | "nodemon" | "nix-shell" => shells::run_arguments,
        "sha256sum" | "sha512sum" | "shasum" | "gpg" | "gpgv" | "minisign" | "cosign" | "less"
        | "more" => |shell, _, _| {
            shell.vouch_for_downloads();
            shell.print_unknown();
        },
        // Their arguments are only ever data, even where they spell a command.
        "wc" | "man" | "tldr" | "info" | "help" | "whatis" | "apropos" | "whereis" | "type"
        | "hash" | "diff" | "cmp" | "file" | "stat" | "du" | "bat" | "jq" | "tr" | "cut" | "nl"
        | "tac" | "ag" | "ack" | "gh" | "glab" | "say" | "logger" | "cowsay" | "figlet"
        | "notify-send" | "pgrep" | "pkill" | "killall" | "history" | "apt" | "apt-get"
        | "brew" | "dnf" | "pip" | "pip3" | "aws" | "gsutil" | "gcloud" | "hdfs" | "svn" | "hg" => {
            |shell, _, _| shell.print_unknown()
        }
        ":" | "true" | "false" | "test" | "[" | "exit" | "return" | "break" | "continue"
        | "wait" | "sleep" | "mkdir" | "shopt" | "umask" => |_, _, _| {},
        _ => return printers::find(name).or_else(|| files::writer(name)),
    };
    Some(program)
}

/// A program that is not known, or whose very name is not.
fn stranger(shell: &mut Shell, name: &str, args: &[&str]) {
    if is_unknown(name) || glob::is_pattern(name) {
        let deletes = |flags: &str| matches!(flags, "-rf" | "-fr" | "-Rf" | "-fR" | "--recursive");
        let likely: Option<Program> = match args {
            [] | ["-c", ..] => Some(shells::shell),
            [flags, ..] if deletes(flags) => Some(files::rm),
            ["-r", "-f", ..] | ["-f", "-r", ..] => Some(files::rm),
            [verb, ..] if is_among(verb, "reset push checkout clean stash") => Some(git::git),
            _ => None,
        };
        if let Some(program) = likely {
            shell.guess(|shell| program(shell, name, args));
        }
    }
    run_embedded(shell, args);
    shell.print_unknown();
}

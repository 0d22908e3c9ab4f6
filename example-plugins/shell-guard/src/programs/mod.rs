//! What each program does with its arguments.

mod batch;
mod containers;
mod disks;
mod files;
mod find;
mod git;
mod git_rules;
mod hookbox;
mod network;
mod printers;
mod remote;
mod sed;
mod shells;
mod sql;
mod strangers;
mod wrappers;

pub(crate) use files::delete_tree;
pub(crate) use shells::refuse_hidden_code;
pub(crate) use sql::guess_sql;
pub(crate) use strangers::run_embedded;

use crate::code;
use crate::shell::{Shell, builtin};
use crate::text::base_name;

/// Judges one run of a program, given its plain name and its arguments.
pub(crate) type Program = fn(&mut Shell, &str, &[&str]);

/// Judges the command `argv`.
pub(crate) fn run(shell: &mut Shell, argv: &[&str]) {
    let [path, args @ ..] = argv else { return };
    if shell.config.allows(argv) {
        return shell.print_unknown();
    }
    if !shell.spend(8 + 2 * argv.len()) || refuse_hidden_code(shell, base_name(path).as_bytes()) {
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
            None => strangers::stranger(shell, &name, args),
        }
    });
}

/// Whether `path` names a program that can break a rule, or run another that does.
pub(crate) fn is_dangerous(path: &str) -> bool {
    dangerous(&plain_name(path)).is_some()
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
        "git" | "hub" => git::git,
        _ if name.starts_with("git-") => {
            |shell, name, args| git::git(shell, "git", &[&[&name["git-".len()..]], args].concat())
        }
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
        "pwsh" | "powershell" | "cmd" | "nu" | "tclsh" | "expect" => shells::foreign_shell,
        "remove-item" => files::remove_item,
        "ssh" => remote::ssh,
        "docker" | "podman" | "nerdctl" | "docker-compose" | "podman-compose" => containers::docker,
        "kubectl" | "oc" => containers::kubectl,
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
        "http" | "https" | "xh" | "fetch" | "nc" | "ncat" | "netcat" | "lynx" | "aria2c"
        | "iwr" | "irm" | "invoke-webrequest" | "invoke-restmethod" => network::client,
        "gh" | "glab" | "aws" | "gsutil" | "gcloud" => network::cloud,
        "cargo" => hookbox::cargo,
        "at" | "batch" | "iex" | "invoke-expression" => shells::run_input,
        "crontab" | "make" => shells::guess_input,
        "tmux" | "screen" | "entr" | "hyperfine" | "concurrently" | "nodemon" | "nix-shell" => {
            shells::run_arguments
        }
        "sha256sum" | "sha512sum" | "shasum" | "gpg" | "gpgv" | "minisign" | "cosign" | "less"
        | "more" => |shell, _, _| {
            shell.vouch_for_downloads();
            shell.print_unknown();
        },
        // Their arguments are only ever data, even where they spell a command.
        "wc" | "man" | "tldr" | "info" | "help" | "whatis" | "apropos" | "whereis" | "type"
        | "hash" | "diff" | "cmp" | "file" | "stat" | "du" | "bat" | "jq" | "tr" | "cut" | "nl"
        | "tac" | "ag" | "ack" | "shellcheck" | "shfmt" | "say" | "logger" | "cowsay"
        | "figlet" | "notify-send" | "pgrep" | "pkill" | "killall" | "history" | "apt"
        | "apt-get" | "brew" | "dnf" | "pip" | "pip3" | "hdfs" | "svn" | "hg" => {
            |shell, _, _| shell.print_unknown()
        }
        ":" | "true" | "false" | "test" | "[" | "exit" | "return" | "break" | "continue"
        | "wait" | "sleep" | "mkdir" | "shopt" | "umask" => |_, _, _| {},
        _ => return printers::find(name).or_else(|| files::writer(name)),
    };
    Some(program)
}

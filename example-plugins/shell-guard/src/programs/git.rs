//! How git gets from its command line to a subcommand: options, settings and aliases.

use super::git_rules;
use crate::options::Options;
use crate::shell::Shell;
use crate::text::{FOUND, NAME, UNKNOWN, is_among, is_unknown, quoted};

const GLOBAL_OPTIONS: &str =
    "h|help v|version C= c= git-dir= work-tree= namespace= super-prefix= config-env= attr-source=";

/// Settings whose value git runs as a shell command.
const COMMAND_SETTINGS: &str = "core.pager core.editor core.sshcommand core.fsmonitor core.askpass \
    sequence.editor diff.external credential.helper";

const COMMAND_VARIABLES: [&str; 5] = [
    "GIT_SSH_COMMAND",
    "GIT_EDITOR",
    "GIT_SEQUENCE_EDITOR",
    "GIT_PAGER",
    "GIT_EXTERNAL_DIFF",
];

/// Subcommands that an alias cannot replace, of those that matter here.
const BUILT_IN: &str =
    "reset checkout switch restore clean stash push rm worktree submodule status log diff";

/// Stands for any setting that makes each push a forced one.
pub(super) const FORCED_PUSH: &str = "remote.*.mirror";

/// What `git diff` prints for the uncommitted work: unknown text, with a label.
pub(super) const WORKING_DIFF: &str = "\u{1}(working-diff)";

pub(super) fn git(shell: &mut Shell, _: &str, args: &[&str]) {
    let options = Options::leading(GLOBAL_OPTIONS, args);
    let [subcommand, args @ ..] = &options.operands[..] else {
        return;
    };
    if options.has("help") || options.has("version") {
        return;
    }
    if *subcommand == "config" {
        return config(shell, args);
    }
    shell.subshell(|shell| {
        options
            .values("C")
            .for_each(|folder| shell.change_directory(folder));
        read_environment(shell);
        for (key, value) in options
            .values("c")
            .filter_map(|setting| setting.split_once('='))
        {
            configure(shell, key, value);
        }
        for (key, name) in options
            .values("config-env")
            .filter_map(|setting| setting.split_once('='))
        {
            let value = shell.get(name);
            configure(shell, key, value.as_deref().unwrap_or(UNKNOWN));
        }
        run(shell, subcommand, args);
    });
}

/// The value that this command gave to a setting.
pub(super) fn setting(shell: &mut Shell, key: &str) -> Option<std::rc::Rc<str>> {
    shell
        .get(&setting_key(key))
        .filter(|value| !value.is_empty())
}

fn setting_key(key: &str) -> String {
    ["/git/", &key.to_ascii_lowercase()].concat()
}

fn configure(shell: &mut Shell, key: &str, value: &str) {
    if !shell.spend_on(value) {
        return;
    }
    shell.export(&setting_key(key), value);
    let key = key.to_ascii_lowercase();
    let forces = key.ends_with(".mirror") && value == "true"
        || key.ends_with(".push") && value.starts_with('+');
    if key.starts_with("remote.") && forces {
        shell.export(&setting_key(FORCED_PUSH), value);
    } else if is_among(&key, COMMAND_SETTINGS) {
        run_helper(shell, value.trim_start_matches('!'));
    }
}

fn read_environment(shell: &mut Shell) {
    for name in COMMAND_VARIABLES {
        if let Some(source) = shell.get(name) {
            shell.export(name, "");
            run_helper(shell, &source);
        }
    }
    if shell.get("GIT_CONFIG_COUNT").is_some() {
        for index in 0.. {
            let Some(key) = shell.get(&format!("GIT_CONFIG_KEY_{index}")) else {
                break;
            };
            let value = shell.get(&format!("GIT_CONFIG_VALUE_{index}"));
            configure(shell, &key, value.as_deref().unwrap_or_default());
        }
    }
    // Either `'key=value' 'key=value'` or `'key'='value' 'key'='value'`.
    if let Some(parameters) = shell
        .get("GIT_CONFIG_PARAMETERS")
        .filter(|text| shell.spend(text.len()))
    {
        for (key, value) in parameters
            .split("' '")
            .filter_map(|entry| entry.split_once('='))
        {
            configure(shell, key.trim_matches('\''), value.trim_matches('\''));
        }
    }
}

fn run_helper(shell: &mut Shell, source: &str) {
    shell.capture(|shell| shell.spawn(source, &[]));
}

/// `git config` matters because an alias that it defines may be used next.
fn config(shell: &mut Shell, args: &[&str]) {
    let options = Options::leading("f|file= type=", args.strip_prefix(&["set"]).unwrap_or(args));
    match options.operands[..] {
        [key, value, ..] => configure(shell, key, value),
        _ => shell.print_line(UNKNOWN),
    }
}

fn run(shell: &mut Shell, subcommand: &str, args: &[&str]) {
    let alias_key = ["alias.", subcommand].concat();
    if let Some(alias) = setting(shell, &alias_key).filter(|_| !is_among(subcommand, BUILT_IN)) {
        shell.export(&setting_key(&alias_key), "");
        let source = alias
            .strip_prefix('!')
            .map_or_else(|| ["git ", &alias].concat(), str::to_owned);
        let args: Vec<_> = args.iter().map(|arg| quoted(arg)).collect();
        return shell.spawn(&[source, args.join(" ")].join(" "), &[]);
    }
    let without_options = |args| Options::leading("", args).operands;
    match (subcommand, &without_options(args)[..]) {
        _ if is_unknown(subcommand) && args.first() == Some(&"--hard") => {
            shell.guess(|shell| run(shell, "reset", args));
        }
        // A variable here most likely holds more global options.
        _ if is_unknown(subcommand) => return git(shell, "git", args),
        ("submodule", ["foreach", rest @ ..]) | ("bisect", ["run", rest @ ..]) => {
            shell.change_directory(if subcommand == "bisect" { "." } else { NAME });
            match without_options(rest)[..] {
                [source] => shell.spawn(source, &[]),
                ref argv => super::run(shell, argv),
            }
        }
        ("rebase" | "difftool", _) => {
            let options = Options::parse("x|extcmd|exec= s|strategy= X|strategy-option=", args);
            options
                .values("exec")
                .for_each(|source| shell.spawn(source, &[]));
        }
        ("fetch" | "pull" | "clone" | "ls-remote" | "push", _) => {
            Options::parse("exec|receive-pack|upload-pack=", args)
                .values("upload-pack")
                .for_each(|source| run_helper(shell, source));
        }
        ("filter-branch", _) => {
            const SPEC: &str =
                "setup|env-filter|tree-filter|index-filter|msg-filter|commit-filter|filter=";
            // Filters run in a scratch checkout.
            shell.change_directory(NAME);
            Options::parse(SPEC, args)
                .values("filter")
                .for_each(|source| run_helper(shell, source));
        }
        ("rev-parse", _) if args.contains(&"--show-toplevel") => {
            let cwd = shell.working_directory();
            let project = shell
                .places
                .project
                .filter(|project| cwd.starts_with(project));
            return shell.print_line(project.unwrap_or(UNKNOWN));
        }
        ("rev-parse", _) if args.contains(&"--git-dir") => return shell.print_line(".git"),
        ("rev-parse", ["HEAD"]) | ("describe", _) => return shell.print_line(NAME),
        ("ls-files", _) => {
            let options = Options::parse("m|d|i|modified|deleted|ignored x|exclude=", args);
            let is_selective = options.has("ignored")
                || options
                    .operands
                    .iter()
                    .any(|path| !matches!(*path, "." | "*"));
            return shell
                .print_line(&["./", FOUND, if is_selective { NAME } else { "*" }].concat());
        }
        ("diff", _) if args.contains(&"--name-only") => {
            return shell.print_line(&["./", FOUND, NAME].concat());
        }
        ("diff", _) => {
            let options = Options::parse("", args);
            let commits = options.before_dashes.unwrap_or(options.operands.len());
            if matches!(options.operands[..commits], [] | ["HEAD" | "."]) {
                return shell.print_line(WORKING_DIFF);
            }
        }
        ("rm" | "mv", _) if !args.contains(&"--cached") => {
            Options::parse("", args)
                .operands
                .iter()
                .for_each(|path| shell.alter(path, true));
        }
        _ => {}
    }
    if let Some(finding) = git_rules::objection(shell, subcommand, args) {
        shell.report(finding);
    }
    shell.print_line(UNKNOWN);
}

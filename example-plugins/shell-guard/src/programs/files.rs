//! Programs that delete, move or write files.

use super::Program;
use crate::options::Options;
use crate::places::{Loss, normalized};
use crate::shell::Shell;
use crate::text::{FOUND, UNKNOWN, base_name, shown};
use crate::{Finding, Rule};

/// Judges deleting `path` and everything under it.
pub(crate) fn delete_tree(shell: &mut Shell, path: &str) {
    // Output with several possible values has one on each line.
    for path in path.lines().filter(|path| !path.is_empty()) {
        if !shell.spend(16) {
            return;
        }
        let path = shell.resolve(path);
        let (rule, which) = match shell.places.loss(&path) {
            Loss::Acceptable => {
                shell.alter(&path, !path.contains(FOUND));
                continue;
            }
            Loss::Unknown => (
                Rule::UnknownDelete,
                "a path that cannot be known in advance",
            ),
            Loss::Project => (Rule::RecursiveDelete, "which takes the whole project"),
            Loss::History => (Rule::RecursiveDelete, "which holds git history"),
            Loss::Outside => (
                Rule::RecursiveDelete,
                "which is not inside the project or a temp folder",
            ),
        };
        let what = format!(
            "This recursively deletes `{}`, {which}",
            shown(&normalized(&path))
        );
        shell.report(Finding::new(rule, what));
        shell.alter(&path, true);
    }
}

pub(super) fn rm(shell: &mut Shell, _: &str, args: &[&str]) {
    let options = Options::parse("r|R|recursive help version", args);
    if options.has("help") || options.has("version") {
        return;
    }
    for path in &options.operands {
        // Removing all that a search finds is a recursive delete too.
        if options.has("recursive") || path.contains(FOUND) {
            delete_tree(shell, path);
        } else {
            shell.alter(path, false);
        }
    }
}

pub(super) fn rimraf(shell: &mut Shell, _: &str, args: &[&str]) {
    Options::parse("", args)
        .operands
        .iter()
        .for_each(|path| delete_tree(shell, path));
}

/// PowerShell's `Remove-Item`.
pub(super) fn remove_item(shell: &mut Shell, _: &str, args: &[&str]) {
    if args
        .iter()
        .any(|arg| arg.to_ascii_lowercase().starts_with("-r"))
    {
        args.iter()
            .filter(|arg| !arg.starts_with('-'))
            .for_each(|path| delete_tree(shell, path));
    }
}

pub(super) fn rsync(shell: &mut Shell, _: &str, args: &[&str]) {
    const SPEC: &str = "n|list-only|dry-run del|delete-before|delete-during|delete-delay|delete-after|\
        delete-excluded|delete e|rsh= f|filter= exclude= include= exclude-from= include-from= files-from= \
        rsync-path= link-dest= backup-dir= log-file= chmod= chown= port= timeout= bwlimit= T|temp-dir=";
    let options = Options::parse(SPEC, args);
    let Some((destination, sources)) = options
        .operands
        .split_last()
        .filter(|_| !options.has("dry-run"))
    else {
        return;
    };
    let is_remote = destination
        .split('/')
        .next()
        .is_some_and(|start| start.contains(':'));
    for source in sources {
        let name = if source.ends_with(['/', '*']) {
            ""
        } else {
            base_name(source)
        };
        let target = [destination, "/", name].concat();
        match (options.has("delete"), is_remote) {
            (true, true) => {
                let what = "`rsync --delete` removes files on another machine";
                shell.report(Finding::new(Rule::RecursiveDelete, what).only_ask());
            }
            (true, false) => delete_tree(shell, &target),
            (false, true) => {}
            (false, false) => [destination, &*target]
                .iter()
                .for_each(|path| shell.alter(path, false)),
        }
    }
}

/// The program called `name`, if it changes the files that it is given.
pub(super) fn writer(name: &str) -> Option<Program> {
    Some(match name {
        "cp" | "mv" | "ln" | "install" | "scp" => copy,
        "tee" | "sponge" => tee,
        "sed" | "gsed" | "yq" => edit_in_place,
        "tar" => tar,
        "unzip" => unzip,
        "chmod" | "chown" | "chgrp" | "chattr" | "setfacl" | "trash" | "trash-put" => {
            |shell, _, args| {
                let is_specific = |path: &str| !path.contains(FOUND);
                args.iter().for_each(|path| {
                    shell.alter(path, is_specific(path) && base_name(path).starts_with('.'))
                });
            }
        }
        "unlink" => rm,
        "ex" | "vi" | "vim" | "nvim" => vim,
        "rmdir" | "touch" | "truncate" | "patch" | "sd" | "ed" | "nano" | "emacs" | "sudoedit" => {
            |shell, _, args| {
                Options::parse("r|reference=", args)
                    .operands
                    .iter()
                    .for_each(|path| shell.alter(path, false));
            }
        }
        _ => return None,
    })
}

fn copy(shell: &mut Shell, name: &str, args: &[&str]) {
    let options = Options::parse(
        "t|target-directory= S|suffix= m|mode= o|owner= g|group=",
        args,
    );
    let (destination, sources) = match (options.value("target-directory"), &options.operands[..]) {
        (Some(folder), sources) => (folder, sources),
        (None, [sources @ .., destination]) => (*destination, sources),
        (None, []) => return,
    };
    for source in sources {
        if name == "mv" {
            shell.alter(source, !source.contains(FOUND));
        }
        let inside = [destination, "/", base_name(source)].concat();
        shell.alter(
            &inside,
            base_name(source).starts_with('.') && base_name(source) != ".",
        );
        let content = shell.read(source);
        shell.write(destination, content.to_string(), false);
    }
}

fn tee(shell: &mut Shell, _: &str, args: &[&str]) {
    let options = Options::parse("a|append", args);
    for path in &options.operands {
        let input = shell.input();
        shell.write(path, input.to_string(), options.has("append"));
    }
    let input = shell.input();
    shell.print(&input);
}

fn vim(shell: &mut Shell, _: &str, args: &[&str]) {
    for arg in args {
        match arg.trim_start_matches(['+', ':']).strip_prefix('!') {
            Some(source) => shell.spawn(source, &[]),
            None => shell.alter(arg, false),
        }
    }
}

fn edit_in_place(shell: &mut Shell, _: &str, args: &[&str]) {
    let options = Options::parse("i|I|inplace|in-place? e|expression= f|file=", args);
    // The `e` command of GNU sed runs the rest of its line.
    let script = options
        .value("expression")
        .or(options.operands.first().copied())
        .unwrap_or_default();
    if let Some(source) = script
        .trim_start_matches(|char: char| char.is_ascii_digit())
        .strip_prefix("e ")
    {
        shell.spawn(source, &[]);
    }
    if options.has("in-place") {
        options
            .operands
            .iter()
            .for_each(|path| shell.alter(path, false));
    }
    shell.print_unknown();
}

fn tar(shell: &mut Shell, _: &str, args: &[&str]) {
    const SPEC: &str = "C|directory= f|file= x|extract c|create checkpoint? checkpoint-action= I|use-compress-program|to-command=";
    let Some((first, rest)) = args.split_first() else {
        return;
    };
    // The first bundle of options may come without its dash.
    let first = if first.starts_with('-') {
        (*first).to_owned()
    } else {
        ["-", first].concat()
    };
    let options = Options::parse(SPEC, &[&[first.as_str()], rest].concat());
    let actions = options
        .values("checkpoint-action")
        .filter_map(|action| action.strip_prefix("exec="));
    actions
        .chain(options.values("to-command"))
        .for_each(|source| shell.spawn(source, &[]));
    if let Some(folder) = options
        .value("directory")
        .filter(|_| options.has("extract"))
    {
        shell.alter(folder, false);
    }
    if let Some(path) = options.value("file").filter(|_| options.has("create")) {
        shell.write(path, UNKNOWN.to_owned(), false);
    }
    shell.print_unknown();
}

fn unzip(shell: &mut Shell, _: &str, args: &[&str]) {
    Options::parse("d=", args)
        .values("d")
        .for_each(|folder| shell.alter(folder, false));
    shell.print_unknown();
}

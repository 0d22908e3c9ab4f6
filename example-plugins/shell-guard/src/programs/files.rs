//! Programs that delete, move or write files.

use super::Program;
use crate::limits::COMMAND_WORK;
use crate::options::Options;
use crate::places::{Loss, join, normalized};
use crate::shell::Shell;
use crate::text::{FOUND, UNKNOWN, base_name, shown};
use crate::{Finding, Rule};

/// Judges deleting `path` and everything under it.
pub(crate) fn delete_tree(shell: &mut Shell, path: &str) {
    // Output with several possible values has one on each line.
    for path in path.lines().filter(|path| !path.is_empty()) {
        if !shell.spend(COMMAND_WORK) {
            return;
        }
        let path = shell.resolve(path);
        for tree in shell.trees_at(path) {
            judge_loss(shell, &tree);
        }
    }
}

fn judge_loss(shell: &mut Shell, path: &str) {
    let (rule, which) = match shell.places.loss(path) {
        Loss::Acceptable => {
            shell.alter(path, !path.contains(FOUND));
            return;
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
        shown(&normalized(path))
    );
    shell.report(Finding::new(rule, what));
    shell.alter(path, true);
}

pub(super) fn rm(shell: &mut Shell, _: &str, args: &[&str]) {
    let options = Options::parse("r|R|recursive help version", args);
    if options.has("help") || options.has("version") {
        return;
    }
    // In `rm $FLAGS ~` the folder shows that the variable holds `-r`.
    let may_recurse = options.operands.first() == Some(&UNKNOWN);
    for path in &options.operands {
        // Removing all that a search finds is a recursive delete too.
        if options.has("recursive") || path.contains(FOUND) {
            delete_tree(shell, path);
        } else if may_recurse && is_surely_folder(shell, path) {
            shell.guess(|shell| delete_tree(shell, path));
        } else {
            shell.alter(path, false);
        }
    }
}

fn is_surely_folder(shell: &Shell, path: &str) -> bool {
    path.ends_with('/')
        || path == shell.places.home
        || matches!(base_name(path), "." | ".." | ".git")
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
        "sed" | "gsed" | "yq" => super::sed::sed,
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
        "truncate" => |shell, _, args| {
            for path in Options::parse("r|reference= s|size=", args).operands {
                shell.write(path, UNKNOWN.to_owned(), false);
            }
        },
        "rmdir" | "touch" | "patch" | "sd" | "ed" | "nano" | "emacs" | "sudoedit" => {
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
        "t|target-directory= S|suffix= m|mode= o|owner= g|group= s|symbolic",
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
        if name == "ln" && options.has("symbolic") {
            let link = shell.resolve(destination);
            let target = join(&[&link, "/.."].concat(), source);
            shell.link(&link, target);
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

fn tar(shell: &mut Shell, _: &str, args: &[&str]) {
    const SPEC: &str = "C|directory= f|file= x|extract c|create remove-files exclude= checkpoint? checkpoint-action= I|use-compress-program|to-command=";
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
    if options.has("remove-files") {
        shell.subshell(|shell| {
            options
                .values("directory")
                .for_each(|folder| shell.change_directory(folder));
            options
                .operands
                .iter()
                .for_each(|path| delete_tree(shell, path));
        });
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

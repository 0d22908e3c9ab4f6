//! Programs that run the command in their arguments.

use super::{Program, run, shells};
use crate::options::Options;
use crate::shell::Shell;
use crate::text::quoted;

/// How a wrapper is called. Options in its spec may end in one of these names:
/// `chdir`, `command` (shell source), `shell` (start one) and `query` (run nothing).
struct Wrapper {
    spec: &'static str,
    /// How many operands of its own come before the command.
    own_operands: usize,
}

fn wrapper(name: &str) -> Option<Wrapper> {
    let (spec, own_operands) = match name {
        "sudo" | "doas" | "pkexec" | "run0" => (
            "u|user= g|group= C|close-from= h|host= p|prompt= r|role= t|type= T|command-timeout= U|other-user= \
             R|chroot= D|chdir= i|s|login|shell l|list|query",
            0,
        ),
        "env" | "genv" => ("u|unset= C|chdir= S|split-string= P= a|argv0=", 0),
        "command" => ("v|V|query", 0),
        "exec" => ("a=", 0),
        "time" | "gtime" => ("f|format= o|output=", 0),
        "nice" => ("n|adjustment=", 0),
        "ionice" => ("c|class= n|classdata=", 0),
        "stdbuf" => ("i|input= o|output= e|error=", 0),
        "caffeinate" => ("t= w=", 0),
        "strace" | "ltrace" => ("e= o= p= s= u=", 0),
        "watch" => ("n|interval= d|differences? q|equexit=", 0),
        "npx" | "bunx" | "pnpx" => ("p|package= c|call|command=", 0),
        "builtin" | "noglob" | "nocorrect" | "nohup" | "setsid" | "busybox" | "toybox"
        | "unbuffer" | "fakeroot" | "chronic" | "shx" => ("", 0),
        "timeout" | "gtimeout" => ("s|signal= k|kill-after=", 1),
        "flock" => ("w|wait|timeout= E|conflict-exit-code= c|command=", 1),
        "chrt" | "taskset" | "chroot" | "gosu" | "su-exec" => ("", 1),
        _ => return None,
    };
    Some(Wrapper { spec, own_operands })
}

/// The wrapper called `name`.
pub(super) fn find(name: &str) -> Option<Program> {
    match name {
        "su" | "runuser" | "sg" | "script" => Some(switch_user),
        // These run builtins too, so a `cd` behind them lasts.
        "command" | "builtin" | "noglob" => Some(unwrap),
        _ => wrapper(name).map(|_| -> Program {
            |shell, name, args| shell.subshell(|shell| unwrap(shell, name, args))
        }),
    }
}

fn unwrap(shell: &mut Shell, name: &str, args: &[&str]) {
    let Some(wrapper) = wrapper(name) else { return };
    let options = Options::leading(wrapper.spec, args);
    let mut argv = options
        .operands
        .get(wrapper.own_operands..)
        .unwrap_or_default();
    if options.has("query") {
        // Shells differ on the rarer spellings, so only the usual one is trusted to run nothing.
        if args.first() != Some(&"-v") {
            super::run_embedded(shell, argv);
        }
        return argv.iter().for_each(|name| shell.print_line(name));
    }
    options
        .values("chdir")
        .for_each(|folder| shell.change_directory(folder));
    if let Some(words) = options.value("split-string") {
        let after = args.iter().skip_while(|arg| !arg.ends_with(words)).skip(1);
        let rest: Vec<_> = after.map(|arg| quoted(arg)).collect();
        return shell.eval(&["env", &words.replace(r"\_", " "), &rest.join(" ")].join(" "));
    }
    if let Some(source) = options.value("command") {
        return shell.spawn(source, &[]);
    }
    while let [first, rest @ ..] = argv
        && name != "watch"
        && (first.contains('=') || matches!(*first, "-" | "--"))
    {
        shell.assign(first, true);
        argv = rest;
    }
    match argv {
        [] if options.has("shell") || name == "chroot" => shells::run_input(shell, name, &[]),
        [] => shell.print_unknown(),
        [source] if options.has("shell") => shell.spawn(source, &[]),
        ["-c" | "--command", source] => shell.spawn(source, &[]),
        _ if name == "watch" => {
            shell.spawn(&argv.join(" "), &[]);
            run(shell, argv);
        }
        // A package runner takes `rimraf@5` for `rimraf`.
        [package, rest @ ..] if name.ends_with('x') && package.contains('@') => {
            run(
                shell,
                &[&[package.split('@').next().unwrap_or_default()], rest].concat(),
            );
        }
        _ => run(shell, argv),
    }
}

fn switch_user(shell: &mut Shell, name: &str, args: &[&str]) {
    let options = Options::parse("c|session-command|command= s|shell= g|group= u|user=", args);
    match options.value("command") {
        Some(source) => shell.spawn(source, &[]),
        None if options.operands.len() > 1 && !options.operands.contains(&"-") => {
            super::run_embedded(shell, args)
        }
        None => shells::run_input(shell, name, &[]),
    }
}

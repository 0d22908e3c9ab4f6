//! The commands that change the shell itself.

use super::Shell;
use super::simple::{alias_key, assigned_name};
use crate::options::Options;
use crate::programs::Program;
use crate::text::{SEPARATOR, UNKNOWN, is_unknown};

/// The folders that `pushd` left, as a list.
const FOLDER_STACK: &str = "/pushed";

/// The builtin called `name`.
pub(crate) fn builtin(name: &str) -> Option<Program> {
    Some(match name {
        "cd" => cd,
        "pushd" => pushd,
        "popd" => popd,
        "export" => |shell, _, args| declare(shell, args, true),
        "local" | "declare" | "typeset" | "readonly" => local,
        "unset" => unset,
        "set" => set,
        "shift" => shift,
        "read" => read,
        "mapfile" | "readarray" => mapfile,
        "alias" => alias,
        "trap" => trap,
        "eval" => {
            |shell, _, args| shell.eval(&args.strip_prefix(&["--"]).unwrap_or(args).join(" "))
        }
        "source" | "." => source,
        _ => return None,
    })
}

fn cd(shell: &mut Shell, _: &str, args: &[&str]) {
    let folder = match Options::leading("", args).operands.first() {
        None => shell.variable("HOME"),
        Some(&"-") => shell.variable("OLDPWD"),
        Some(&folder) => Some(folder.into()),
    };
    let old = shell.resolve("");
    shell.set("OLDPWD", &old);
    shell.change_directory(folder.as_deref().unwrap_or(UNKNOWN));
}

fn pushd(shell: &mut Shell, name: &str, args: &[&str]) {
    let stack = shell.get(FOLDER_STACK).unwrap_or_else(|| UNKNOWN.into());
    let stack = [&stack, SEPARATOR, &shell.resolve("")].concat();
    shell.spend_on(&stack);
    shell.set(FOLDER_STACK, &stack);
    let rotates = args.first().is_none_or(|arg| arg.starts_with('+'));
    cd(shell, name, if rotates { &[UNKNOWN] } else { args });
}

fn popd(shell: &mut Shell, name: &str, _: &[&str]) {
    let stack = shell.get(FOLDER_STACK).unwrap_or_else(|| UNKNOWN.into());
    let (rest, top) = stack.rsplit_once(SEPARATOR).unwrap_or((UNKNOWN, UNKNOWN));
    shell.spend_on(rest);
    shell.set(FOLDER_STACK, rest);
    cd(shell, name, &[top]);
}

fn declare(shell: &mut Shell, args: &[&str], export: bool) {
    for arg in args {
        if arg.contains('=') {
            shell.assign(arg, export);
        } else if export && let Some(value) = shell.get(arg) {
            shell.spend_on(&value);
            shell.export(arg, &value);
        }
    }
}

fn local(shell: &mut Shell, name: &str, args: &[&str]) {
    let options = Options::leading("x g n", args);
    if name != "readonly" && !options.has("g") {
        options
            .operands
            .iter()
            .for_each(|operand| shell.make_local(assigned_name(operand)));
    }
    if options.has("n") {
        // A reference follows another variable, which may change later.
        for operand in &options.operands {
            shell.set(assigned_name(operand), UNKNOWN);
        }
        return;
    }
    declare(shell, &options.operands, options.has("x"));
}

fn unset(shell: &mut Shell, _: &str, args: &[&str]) {
    for name in args.iter().map(|arg| assigned_name(arg)) {
        shell.set(name, if name == "IFS" { " \t\n" } else { "" });
    }
}

fn set(shell: &mut Shell, _: &str, args: &[&str]) {
    let options = Options::leading("o=", args);
    if options
        .operands
        .first()
        .is_some_and(|first| !first.starts_with('+'))
    {
        shell.set("@", &options.operands.join(SEPARATOR));
    }
}

fn shift(shell: &mut Shell, _: &str, args: &[&str]) {
    let count = args
        .first()
        .and_then(|count| count.parse().ok())
        .unwrap_or(1);
    let list = shell.positional();
    if list.last().is_none_or(|last| last != UNKNOWN) {
        shell.set("@", &list.get(count..).unwrap_or_default().join(SEPARATOR));
    }
}

/// Inside a loop, a variable that is read may hold any line of the input.
fn read(shell: &mut Shell, _: &str, args: &[&str]) {
    let options = Options::parse("a= d= i= n= N= p= t= u=", args);
    let input = if options.has("u") {
        UNKNOWN.into()
    } else {
        shell.input()
    };
    let names = if options.operands.is_empty() {
        &["REPLY"]
    } else {
        &options.operands[..]
    };
    if let Some(array) = options.value("a") {
        return shell.set(assigned_name(array), &input.trim().replace(' ', SEPARATOR));
    }
    let separators = shell.field_separators();
    for (index, name) in names.iter().enumerate() {
        let lines = input.split(['\n', '\0']).filter(|line| !line.is_empty());
        let fields = lines.map(|line| {
            let missing = if is_unknown(line) { UNKNOWN } else { "" };
            line.splitn(names.len(), |char| separators.contains(char))
                .nth(index)
                .unwrap_or(missing)
        });
        if shell.spend(input.len()) {
            shell.scope.set(assigned_name(name), fields, false);
        }
    }
}

fn mapfile(shell: &mut Shell, _: &str, args: &[&str]) {
    let options = Options::parse("d= n= O= s= u= C= c=", args);
    let lines = shell.input().replace('\n', SEPARATOR);
    shell.set(
        assigned_name(options.operands.first().unwrap_or(&"MAPFILE")),
        &lines,
    );
}

fn alias(shell: &mut Shell, _: &str, args: &[&str]) {
    for (name, value) in args.iter().filter_map(|arg| arg.split_once('=')) {
        shell.set(&alias_key(name), value);
    }
}

fn trap(shell: &mut Shell, _: &str, args: &[&str]) {
    if let [source, _, ..] = Options::leading("", args).operands[..] {
        shell.traps.push(source.to_owned());
    }
}

fn source(shell: &mut Shell, _: &str, args: &[&str]) {
    if let Some(path) = Options::leading("", args).operands.first() {
        let source = shell.read(path);
        shell.eval(&source);
    }
}

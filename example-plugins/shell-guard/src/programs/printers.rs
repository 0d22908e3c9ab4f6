//! Programs whose output can be worked out, and often becomes a path or a script.

use super::Program;
use crate::glob;
use crate::options::Options;
use crate::places::{self, normalized};
use crate::shell::Shell;
use crate::syntax::unescape;
use crate::text::{DECODED, DOWNLOAD, FOUND, NAME, UNKNOWN, base_name, is_unknown};

/// The program called `name`.
pub(super) fn find(name: &str) -> Option<Program> {
    Some(match name {
        "echo" => echo,
        "printf" => printf,
        "cat" | "pv" => |shell, _, args| concatenate(shell, "", args),
        "head" | "tail" => |shell, _, args| concatenate(shell, "n|lines= c|bytes=", args),
        "sort" | "uniq" => |shell, _, args| concatenate(shell, "k|key= t|field-separator=", args),
        "grep" | "egrep" | "fgrep" | "rg" => grep,
        "ls" => ls,
        "pwd" => |shell, _, _| {
            let cwd = shell.working_directory();
            shell.print_line(&cwd);
        },
        "mktemp" => mktemp,
        "dirname" | "basename" | "realpath" | "readlink" | "which" => path_tool,
        "date" | "whoami" | "id" | "hostname" | "uname" | "seq" | "uuidgen" | "nproc" => {
            |shell, _, _| shell.print_line(NAME)
        }
        "base64" | "base32" | "basenc" | "xxd" | "openssl" | "rev" | "gunzip" | "zcat"
        | "uudecode" => decode,
        _ => return None,
    })
}

fn echo(shell: &mut Shell, _: &str, args: &[&str]) {
    if !shell.is_heard() {
        return;
    }
    let is_flags = |arg: &&&str| {
        arg.len() > 1
            && arg
                .strip_prefix('-')
                .is_some_and(|letters| letters.bytes().all(|letter| b"neE".contains(&letter)))
    };
    let (flags, words) = args.split_at(args.iter().take_while(is_flags).count());
    let has = |letter| flags.iter().any(|flags| flags.contains(letter));
    let text = words.join(" ");
    shell.print(&if has('e') { unescape(&text) } else { text });
    shell.print(if has('n') { "" } else { "\n" });
}

fn printf(shell: &mut Shell, _: &str, args: &[&str]) {
    let options = Options::leading("v=", args);
    let Some((format, mut values)) = options.operands.split_first() else {
        return;
    };
    let format = unescape(format);
    let mut text = String::new();
    // The format is used again while values are left.
    while shell.spend_on(&format) {
        let count = values.len();
        let mut rest = format.as_str();
        while let Some((before, after)) = rest.split_once('%') {
            text.push_str(before);
            let mut conversion = after
                .trim_start_matches(|char| "-+ #.0123456789".contains(char))
                .chars();
            match conversion.next() {
                Some('%') | None => text.push('%'),
                Some('b') => text.push_str(&unescape(values.split_off_first().unwrap_or(&""))),
                Some(_) => text.push_str(values.split_off_first().unwrap_or(&"")),
            }
            rest = conversion.as_str();
        }
        text.push_str(rest);
        if values.is_empty() || values.len() == count {
            break;
        }
    }
    match options.value("v") {
        Some(name) => shell.assign(&[name, "=", &text].concat(), false),
        None => shell.print(&text),
    }
}

fn concatenate(shell: &mut Shell, spec: &'static str, args: &[&str]) {
    if !shell.is_heard() {
        return;
    }
    let paths = Options::parse(spec, args).operands;
    for path in if paths.is_empty() { &["-"] } else { &paths[..] } {
        let content = shell.read(path);
        shell.print(&content);
    }
}

/// Filtering a listing of all files leaves some of them.
fn grep(shell: &mut Shell, _: &str, args: &[&str]) {
    if !shell.is_heard() {
        return;
    }
    let options = Options::parse(
        "l|files-with-matches g|glob= t|type= v|invert-match o|only-matching e|regexp= f|file= m|max-count= A= B= C=",
        args,
    );
    let patterns = usize::from(!options.has("regexp") && !options.has("file"));
    let paths = options.operands.get(patterns..).unwrap_or_default();
    if options.has("files-with-matches") {
        for path in if paths.is_empty() { &["."] } else { paths } {
            shell.print_line(&[&path.replace('*', NAME), "/", FOUND, NAME].concat());
        }
        return;
    } else if !paths.is_empty() || options.has("only-matching") {
        return shell.print_unknown();
    }
    let is_selective = |pattern: &str| pattern.bytes().any(|byte| byte.is_ascii_alphanumeric());
    let pattern = options
        .value("regexp")
        .or(options.operands.first().copied());
    let narrows = !options.has("invert-match") && pattern.is_some_and(is_selective);
    let input = shell.input();
    let mut lines = input.lines().peekable();
    while let Some(line) = lines.next() {
        let is_root = lines
            .peek()
            .is_some_and(|next| *next == [line, "/", FOUND, "*"].concat());
        match line.strip_suffix('*').filter(|_| !line.contains(' ')) {
            _ if narrows && is_root => {}
            Some(folder) if narrows => shell.print_line(&[folder, NAME].concat()),
            _ => shell.print_line(line),
        }
    }
}

fn ls(shell: &mut Shell, _: &str, args: &[&str]) {
    if !shell.is_heard() {
        return;
    }
    let options = Options::parse("d|directory", args);
    if options.operands.is_empty() {
        shell.print_line("*");
    }
    for path in &options.operands {
        shell.print_line(if options.has("directory") || glob::is_pattern(path) {
            path
        } else {
            "*"
        });
    }
}

fn mktemp(shell: &mut Shell, _: &str, args: &[&str]) {
    let options = Options::parse("p= tmpdir? t suffix=", args);
    let temp = shell.get("TMPDIR").filter(|folder| !folder.is_empty());
    let folder = options.value("p").or(options.value("tmpdir"));
    match options.operands.first() {
        Some(template) if folder.is_none() && !options.has("t") && !options.has("tmpdir") => {
            shell.print_line(&[template.trim_end_matches('X'), NAME].concat());
        }
        _ => shell.print_line(&places::fresh_name(
            folder.or(temp.as_deref()).unwrap_or("/tmp"),
        )),
    }
}

fn path_tool(shell: &mut Shell, name: &str, args: &[&str]) {
    let options = Options::parse("f|e|m|canonicalize s|suffix= relative-to=", args);
    let Some(&path) = options.operands.first() else {
        return;
    };
    let result = match name {
        "which" => ["/usr/bin/", path].concat(),
        "basename" if options.operands.len() > 1 => base_name(path).replace('*', NAME),
        "basename" => base_name(path).to_owned(),
        "dirname" => match path.trim_end_matches('/').rsplit_once('/') {
            _ if is_unknown(base_name(path)) => UNKNOWN,
            Some(("", _)) => "/",
            Some((folder, _)) => folder,
            None if path.starts_with('/') => "/",
            None => ".",
        }
        .to_owned(),
        "readlink" if !options.has("canonicalize") => UNKNOWN.to_owned(),
        _ => normalized(&shell.resolve(path)),
    };
    shell.print_line(&result);
}

fn decode(shell: &mut Shell, name: &str, args: &[&str]) {
    let options = Options::parse("d|D|r|decode", args);
    let always = matches!(name, "rev" | "gunzip" | "zcat" | "uudecode");
    if !always && !options.has("decode") {
        return shell.print_line(if args.first() == Some(&"rand") {
            NAME
        } else {
            UNKNOWN
        });
    }
    let input = shell.input();
    // Encoded text from a file is as unknown as any other file.
    let from_file = input.trim() == UNKNOWN;
    shell.print_line(if input.contains(DOWNLOAD) {
        DOWNLOAD
    } else if from_file {
        UNKNOWN
    } else {
        DECODED
    });
}

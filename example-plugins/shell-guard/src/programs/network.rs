//! Programs that download.

use crate::options::Options;
use crate::shell::Shell;
use crate::text::{DOWNLOAD, UNKNOWN, base_name};

pub(super) fn curl(shell: &mut Shell, _: &str, args: &[&str]) {
    const SPEC: &str = "o|output= O|remote-name H|header= d|data= X|request= u|user= A|user-agent= e|referer= \
        F|form= T|upload-file= w|write-out= m|max-time= x|proxy= b|cookie= c|cookie-jar= K|config=";
    let options = Options::parse(SPEC, args);
    save(
        shell,
        options
            .value("output")
            .or((!options.has("remote-name")).then_some("-")),
        &options.operands,
    );
}

pub(super) fn wget(shell: &mut Shell, _: &str, args: &[&str]) {
    let options = Options::parse(
        "O|output-document= o|output-file= P|directory-prefix= U|user-agent= T|timeout=",
        args,
    );
    save(shell, options.value("output-document"), &options.operands);
}

/// A client that prints what it gets.
pub(super) fn client(shell: &mut Shell, _: &str, _: &[&str]) {
    shell.print_line(DOWNLOAD);
}

/// A service's client, which downloads with some of its subcommands.
pub(super) fn cloud(shell: &mut Shell, name: &str, args: &[&str]) {
    if args.iter().take(3).any(|&arg| arg == "ssh") {
        return super::strangers::stranger(shell, name, args);
    }
    let downloads = matches!(
        args,
        ["api" | "cat", ..]
            | ["storage", "cat", ..]
            | ["gist", "view", ..]
            | ["s3", "cp", _, "-", ..]
    );
    shell.print_line(if downloads { DOWNLOAD } else { UNKNOWN });
}

/// Puts a download at `path`, or else in the files that the addresses name.
fn save(shell: &mut Shell, path: Option<&str>, urls: &[&str]) {
    match path {
        Some("-") => shell.print_line(DOWNLOAD),
        Some(path) => shell.write(path, DOWNLOAD.to_owned(), false),
        None => urls
            .iter()
            .for_each(|url| shell.write(base_name(url), DOWNLOAD.to_owned(), false)),
    }
}

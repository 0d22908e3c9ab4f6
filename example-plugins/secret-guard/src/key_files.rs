//! The files that hold credentials, and the calls that would show them.

use hookbox_sdk::Event;
use plugin_common::shell::{self, Argument};

/// Names, with the folders before them where the name alone says too little.
const NAMES: &[&str] = &[
    "/.aws",
    "/.aws/credentials",
    "/.cargo/credentials",
    "/.cargo/credentials.toml",
    "/.claude/.credentials.json",
    "/.codex/auth.json",
    "/.config/gh/hosts.yml",
    "/.docker/config.json",
    "/.gem/credentials",
    "/.git-credentials",
    "/.gnupg",
    "/.kube/config",
    "/.netrc",
    "/.pgpass",
    "/.pypirc",
    "/.ssh",
    "/.vault-token",
    "/_netrc",
    "/application_default_credentials.json",
    "/credentials.tfrc.json",
    "/etc/shadow",
    "/gcloud/credentials.db",
    "/id_dsa",
    "/id_ecdsa",
    "/id_ed25519",
    "/id_rsa",
];
const TEMPLATE_WORDS: &[&str] = &[
    "default", "defaults", "dist", "example", "examples", "md", "sample", "schema", "template",
    "tmpl", "tpl", "ts", "js",
];
const CERTIFICATE_WORDS: &[&str] = &[
    "bundle",
    "ca",
    "cacert",
    "cert",
    "certificate",
    "chain",
    "crt",
    "csr",
    "fullchain",
    "pub",
    "public",
    "pubkey",
];

/// Whether the file at this absolute path usually holds credentials.
pub fn is_well_known(path: &str, home: impl FnOnce() -> Option<String>) -> bool {
    let path = path.to_ascii_lowercase();
    let (folder, name) = path.rsplit_once('/').unwrap_or_default();
    let has_word = |words: &[&str]| {
        name.split(['.', '-', '_'])
            .any(|word| words.contains(&word))
    };
    let extension = name
        .rsplit_once('.')
        .filter(|(stem, _)| !stem.is_empty())
        .map(|(_, extension)| extension);
    match (name, extension) {
        (_, Some("pub")) => false,
        (".env" | ".env*", _) => true,
        _ if name.starts_with(".env.") => !has_word(TEMPLATE_WORDS),
        (_, Some("p12" | "pfx" | "jks" | "keystore" | "ppk")) => true,
        (_, Some("key" | "pem")) => {
            has_word(&["private", "privkey"])
                || !(has_word(CERTIFICATE_WORDS) || folder.ends_with("/ssl/certs"))
                || extension == Some("key") && !has_word(&["pub", "public"])
        }
        // A project's own `.npmrc` is committed, and holds settings.
        (".npmrc", _) => home().is_some_and(|home| home.eq_ignore_ascii_case(folder)),
        _ if folder.ends_with("/.ssh") => !["config", "known_hosts", "authorized_keys"]
            .iter()
            .any(|plain| name.starts_with(plain)),
        _ => {
            folder.ends_with("/private-keys-v1.d")
                || NAMES.iter().any(|known| path.ends_with(known))
        }
    }
}

/// The first file that the call would show or send and that `is_key_file` accepts.
pub fn find_read(event: &Event, is_key_file: impl Fn(&str) -> bool) -> Option<String> {
    let Some(command) = event.command() else {
        let lists_names = || matches!(event.tool().as_deref(), Some("Glob" | "LS"));
        return event
            .paths_read()
            .into_iter()
            .find(|path| is_key_file(path) && !lists_names());
    };
    // Most commands read no file, so the folders are fetched only for one that does.
    let mut folders = None;
    let mut check = |word: &str, is_cd: bool| {
        let (cwd, home) = folders.get_or_insert_with(|| {
            (
                event.cwd().unwrap_or_default(),
                event.home().unwrap_or_default(),
            )
        });
        let path = resolve(word, cwd, home)?;
        if is_cd {
            *cwd = path;
            return None;
        }
        is_key_file(&path).then_some(path)
    };
    shell::find_command(&command, &mut |program, arguments| {
        let reader = Reader::named(program);
        let (mut operands, mut previous) = (0, None);
        for argument in arguments {
            let file = match (argument, reader) {
                (Argument::Input(file), _) => Some(file),
                (Argument::Word(folder), _) if program == "cd" => return check(&folder, true),
                (Argument::Word(_), None) => None,
                (Argument::Word(word), Some(Reader::Uploads)) => {
                    word.split_once('@').map(|(_, file)| file.into())
                }
                (Argument::Word(option), _) if option.starts_with('-') => {
                    if shows_no_contents(program, &option) {
                        return None;
                    }
                    None
                }
                (Argument::Word(word), Some(reader)) => {
                    operands += 1;
                    match reader {
                        Reader::Searches if operands == 1 => None,
                        Reader::Copies => previous.replace(word),
                        _ => Some(word),
                    }
                }
            };
            if let Some(path) = file.and_then(|file| check(&file, false)) {
                return Some(path);
            }
        }
        None
    })
}

/// Which of a program's operands it shows or sends.
#[derive(Clone, Copy)]
enum Reader {
    /// All.
    Prints,
    /// All but the first, which is a pattern or a script.
    Searches,
    /// All but the last.
    Copies,
    /// Those after an `@`.
    Uploads,
}

impl Reader {
    fn named(program: &str) -> Option<Self> {
        match program {
            "base32" | "base64" | "bat" | "cat" | "cut" | "diff" | "head" | "hexdump" | "less"
            | "more" | "nl" | "od" | "paste" | "rev" | "sort" | "strings" | "tac" | "tail"
            | "uniq" | "xxd" | "Get-Content" => Some(Self::Prints),
            "ag" | "awk" | "egrep" | "fgrep" | "gawk" | "grep" | "jq" | "rg" | "sed" | "yq" => {
                Some(Self::Searches)
            }
            "scp" => Some(Self::Copies),
            "curl" | "http" => Some(Self::Uploads),
            _ => None,
        }
    }
}

/// Whether `option` makes the program count, test, list or edit instead of printing.
fn shows_no_contents(program: &str, option: &str) -> bool {
    match (program, option.strip_prefix("--")) {
        ("sed", _) => option.starts_with("-i") || option == "--in-place",
        ("grep" | "rg", Some(long)) => {
            matches!(long, "count" | "files" | "files-with-matches" | "quiet")
        }
        ("grep" | "rg", None) => option.len() <= 5 && option.contains(['c', 'l', 'q']),
        // The file after these logs in; it is not sent.
        ("scp", _) => option == "-i",
        _ => false,
    }
}

/// The absolute path that a shell word names, if it is short enough to be one.
fn resolve(word: &str, cwd: &str, home: &str) -> Option<String> {
    const MAX_PATH_BYTES: usize = 4096;
    let in_home = ["~", "$HOME", "${HOME}"]
        .iter()
        .find_map(|home| word.strip_prefix(home));
    let (base, rest) = match in_home {
        Some(rest) => (home, rest),
        None if word.starts_with('/') => ("", word),
        None => (cwd, word),
    };
    if base.len() + rest.len() > MAX_PATH_BYTES {
        return None;
    }
    let mut path = base.trim_end_matches('/').to_owned();
    for part in rest.split('/') {
        match part {
            "" | "." => {}
            ".." => path.truncate(path.rfind('/').unwrap_or(0)),
            _ => path.extend(["/", part]),
        }
    }
    Some(path)
}

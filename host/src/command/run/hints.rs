//! Guessing from a handler's complaints which grant it lacks.
//!
//! The kernel tells nobody but the handler of a refusal, and scripts often
//! print the error and exit 0.

use std::path::{Path, PathBuf};

use super::environment::Environment;
use crate::model::{Grant, Grants, Location, text};
use crate::sandbox::{Fence, Policy, resolve};

/// How much of the end of each stream is searched.
const SEARCHED: usize = 16 << 10;
const MAX_HINTS: usize = 3;
const MAX_PATHS: usize = 8;
const SHARED_MEMORY: &str = "/dev/shm";

const REFUSED: &[&str] = &["permission denied", "operation not permitted"];

const NETWORK: &[&str] = &[
    "/dev/tcp/",
    "/dev/udp/",
    "connect eperm",
    "could not resolve",
    "couldn't connect to server",
    "could not connect to server",
    "dns error",
    "eai_again",
    "failed to connect to",
    "fetch failed",
    "name resolution",
    "unable to resolve host",
];

/// With a refusal, these point at the network too.
const SOCKETS: &[&str] = &["socket", "urlopen", "connectionerror"];

const DESKTOP: &[&str] = &[
    "alsa lib",
    "d-bus",
    "dbus",
    "open display",
    "pa_context",
    "pw_context",
    "wayland server",
    "xdg_runtime_dir",
];

const UNSET: &[&str] = &[
    "keyerror",
    "missing",
    "not defined",
    "not set",
    "required",
    "unbound variable",
    "undefined",
    "unset",
];

/// How runtimes miss a package, and the variables that may have led to it.
const NO_PACKAGE: &[(&str, &str)] = &[
    ("no module named", "PYTHONPATH"),
    ("cannot find module", "NODE_PATH"),
];

/// How git misses a file. It counts paths from the top of the repository.
const GIT_CANNOT_READ: &[&str] = &["error: open(", "warning: could not open directory"];

const FAILED: &[&str] = &["cannot", "can't", "error", "fail", "not set", "unable"];
const SET_BY_SHELL: &[&str] = &["HOSTNAME", "OLDPWD", "SHLVL"];
const WRITING: &[&str] = &["creat", "mkdir", "remov", "touch", "writ"];

/// The circumstances in which a handler ran.
pub(super) struct Confines<'a> {
    pub grants: &'a Grants,
    pub policy: &'a Policy,
    pub fence: &'a Fence<'a>,
    pub env: &'a Environment,
    /// Whether it ended as a shell does that cannot execute a file.
    pub not_executable: bool,
}

/// A refusal in words, and the grant that would lift it, if there is one.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Hint {
    pub text: String,
    pub grant: Option<Grant>,
}

impl Hint {
    fn needs(grant: Grant, refusal: &str) -> Self {
        Self {
            text: format!("{refusal} in the sandbox, and probably needs the grant `{grant}`"),
            grant: Some(grant),
        }
    }

    fn plain(text: String) -> Self {
        Self { text, grant: None }
    }
}

impl Confines<'_> {
    /// The refusals that a handler's `command` and what it `said` reveal.
    pub(super) fn hints(&self, command: &str, said: &[&str]) -> Vec<Hint> {
        let expanded = command.split('$').skip(1);
        let names = expanded.filter_map(|rest| words(rest.trim_start_matches('{')).next());
        let mut hints: Vec<_> = names.filter_map(|name| self.for_variable(name)).collect();
        hints.extend(said.iter().flat_map(|output| self.for_output(output)));
        hints.sort();
        hints.dedup();
        hints.truncate(MAX_HINTS);
        hints
    }

    fn for_output(&self, output: &str) -> Vec<Hint> {
        let output = &output[output.ceil_char_boundary(output.len().saturating_sub(SEARCHED))..];
        let lower = output.to_ascii_lowercase();
        let lacks = |grant| !self.grants.contains(&grant);
        let lines_with = |any_of| {
            let lines = output.lines().zip(lower.lines());
            lines.filter(move |(_, lower)| mentions(lower, any_of))
        };

        let is_socket = |line: &str| mentions(line, NETWORK) || line.contains("socket:");
        let refusals = lines_with(REFUSED).filter(|(_, lower)| !is_socket(lower));
        let paths = refusals.take(MAX_PATHS);
        let wants_folder = mentions(&lower, &["mkdir", "create directory"]);
        let mut hints = Vec::from_iter(paths.filter_map(|(line, lower)| {
            self.for_repository(lower)
                .or_else(|| self.for_path(line, lower, wants_folder))
        }));
        // Python keeps the locks of `multiprocessing` there, and names no path.
        if lower.contains("semlock") && !self.policy.can_write(SHARED_MEMORY.as_ref()) {
            let grant = Grant::Write(Location::Absolute(SHARED_MEMORY.into()));
            hints.push(Hint::needs(grant, "it has no shared memory"));
        }
        let no_socket = hints.is_empty() && mentions(&lower, REFUSED) && mentions(&lower, SOCKETS);
        if lacks(Grant::Desktop) && lines_with(DESKTOP).any(|(_, it)| mentions(it, FAILED)) {
            hints.push(Hint::needs(Grant::Desktop, "it has no desktop"));
        } else if lacks(Grant::Network) && (no_socket || mentions(&lower, NETWORK)) {
            hints.push(Hint::needs(Grant::Network, "it has no network"));
        }
        let names = lines_with(UNSET).flat_map(|(line, _)| words(line));
        let missed = NO_PACKAGE.iter().filter(|(words, _)| lower.contains(words));
        let names = names.chain(missed.map(|(_, name)| *name));
        hints.extend(names.filter_map(|name| self.for_variable(name)));
        if hints.is_empty() && lower.contains("operation not permitted") {
            let text = "the sandbox probably refused it a socket, a signal or the like; \
                        it may need `network`, `desktop` or `unsandboxed`";
            hints.push(Hint::plain(text.into()));
        }
        hints
    }

    fn for_variable(&self, name: &str) -> Option<Hint> {
        let is_usual = name.len() > 2 && !name.contains(char::is_lowercase);
        let is_lacking = is_usual && !SET_BY_SHELL.contains(&name) && self.env.withholds(name);
        is_lacking.then(|| Hint::needs(Grant::Env(name.into()), &format!("it cannot see {name}")))
    }

    fn for_repository(&self, lower: &str) -> Option<Hint> {
        let top = mentions(lower, GIT_CANNOT_READ).then(|| self.fence.repository())??;
        let refusal = "git cannot read the repository around the project";
        (!self.policy.can_read(&top))
            .then(|| Hint::needs(Grant::Read(self.location(&top)), refusal))
    }

    fn for_path(&self, line: &str, lower: &str, wants_folder: bool) -> Option<Hint> {
        let path = resolve(&self.fence.project().join(refused_path(line, lower)?));
        let shown = path.to_str().filter(|it| text::printable(it) == *it)?;
        // Executing a file that lacks the permission is refused in the same words.
        let is_own_fault = self.not_executable && self.policy.can_read(&path);
        if is_own_fault || self.policy.can_write(&path) || path.starts_with("/proc") {
            return None;
        }
        let protected = |refusal| {
            let why = "which is protected from every grant but `unsandboxed`";
            Hint::plain(format!("{refusal}, {why}"))
        };
        if path.exists() && !self.policy.can_read(&path) && !mentions(lower, WRITING) {
            let refusal = format!("it cannot open {shown}");
            return Some(match self.fence.read(&path) {
                Ok(_) => Hint::needs(Grant::Read(self.location(&path)), &refusal),
                Err(_) => protected(refusal),
            });
        }
        let project = self.fence.project();
        let folder = path.parent().filter(|it| !self.fence.is_shared(it));
        let wide = [path.starts_with(project).then_some(project), folder];
        let mut choices = wide.into_iter().flatten().chain([&*path]);
        let refusal = format!("it cannot write {shown}");
        let would_be_folder = !path.exists() && !Fence::creates_as_file(&path);
        let root = choices.find(|root| self.fence.would_write(root, &path));
        Some(match root {
            Some(root) if root == path && would_be_folder && !wants_folder => Hint::plain(format!(
                "it cannot create {shown} in the sandbox; have it use $TMPDIR or write in place, \
                 or create that file yourself and grant `write={}`",
                self.location(root)
            )),
            Some(root) => Hint::needs(Grant::Write(self.location(root)), &refusal),
            None => protected(refusal),
        })
    }

    fn location(&self, path: &Path) -> Location {
        let under = |folder| path.strip_prefix(folder).ok().map(PathBuf::from);
        let in_project = under(self.fence.project()).map(Location::Project);
        let in_home = || self.fence.home().and_then(under).map(Location::Home);
        let absolute = || Location::Absolute(path.into());
        in_project.or_else(in_home).unwrap_or_else(absolute)
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|char: char| !char.is_ascii_alphanumeric() && char != '_')
}

fn mentions(text: &str, any_of: &[&str]) -> bool {
    any_of.iter().any(|words| text.contains(words))
}

/// The path in an error message: the last thing in quotes, or else the part
/// before the refusal, as in `cat: PATH: Permission denied`.
fn refused_path<'a>(line: &'a str, lower: &str) -> Option<&'a str> {
    let quoted = [('\'', '\''), ('"', '"'), ('‘', '’')]
        .into_iter()
        .find_map(|(open, close)| {
            let (before, _) = line.rsplit_once(close)?;
            Some(before.rsplit_once(open)?.1)
        });
    let unquoted = || {
        let refusal = REFUSED.iter().filter_map(|words| lower.find(words)).min()?;
        let (_, part) = line[..refusal].strip_suffix(": ")?.rsplit_once(": ")?;
        let word = part
            .find(" /")
            .or_else(|| part.rfind(' ').filter(|_| !part.starts_with('/')));
        Some(part[word.unwrap_or(0)..].trim_matches(' '))
    };
    let is_path = |it: &&str| !it.is_empty() && !it.starts_with('(');
    quoted.or_else(unquoted).filter(is_path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_path_in_each_programs_words() {
        for (line, path) in [
            (
                "/p/hook.sh: line 3: out.txt: Permission denied",
                Some("out.txt"),
            ),
            (
                "cat: /my files/key: Permission denied",
                Some("/my files/key"),
            ),
            (
                "sh: 1: cannot create /a b/c: Permission denied",
                Some("/a b/c"),
            ),
            (
                "mkdir: cannot create directory ‘logs’: Permission denied",
                Some("logs"),
            ),
            (
                "PermissionError: [Errno 13] Permission denied: '/a/b'",
                Some("/a/b"),
            ),
            (
                "Error: EACCES: permission denied, open '/a/b'",
                Some("/a/b"),
            ),
            (
                "sed: couldn't open temporary file ./sedX: Permission denied",
                Some("./sedX"),
            ),
            ("bash: line 1: kill: (42) - Operation not permitted", None),
            ("PermissionError: [Errno 1] Operation not permitted", None),
        ] {
            assert_eq!(
                refused_path(line, &line.to_ascii_lowercase()),
                path,
                "{line}"
            );
        }
    }
}

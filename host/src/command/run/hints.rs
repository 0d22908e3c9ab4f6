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

const REFUSED: &[&str] = &[
    "permission denied",
    "operation not permitted",
    "eacces",
    "eperm",
];

const NETWORK: &[&str] = &[
    "/dev/tcp/",
    "/dev/udp/",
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
const SOCKETS: &[&str] = &["connect eperm", "socket", "urlopen", "connectionerror"];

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

const WRITING: &[&str] = &["creat", "mkdir", "remov", "touch", "writ"];

/// The sandbox that a handler ran in.
pub(super) struct Confines<'a> {
    pub grants: &'a Grants,
    pub policy: &'a Policy,
    pub fence: &'a Fence<'a>,
    pub env: &'a Environment,
}

impl Confines<'_> {
    /// What to tell the user about the refusals that `output` reveals.
    pub(super) fn hints(&self, output: &str) -> Vec<String> {
        let output = &output[output.ceil_char_boundary(output.len().saturating_sub(SEARCHED))..];
        let lower = output.to_ascii_lowercase();
        let lacks = |grant| !self.grants.contains(&grant);
        let refused = mentions(&lower, REFUSED);
        let mut hints = Vec::new();

        let lines = || output.lines().zip(lower.lines());
        let refusals = lines().filter(|(_, lower)| mentions(lower, REFUSED));
        let paths =
            refusals.filter(|(_, lower)| !mentions(lower, NETWORK) && !lower.contains("socket:"));
        hints.extend(
            paths
                .take(MAX_PATHS)
                .filter_map(|(line, lower)| self.for_path(line, lower)),
        );
        let no_socket = refused && hints.is_empty() && mentions(&lower, SOCKETS);
        if lacks(Grant::Desktop) && mentions(&lower, DESKTOP) {
            hints.push(needs(&Grant::Desktop, "it has no access to the desktop"));
        } else if lacks(Grant::Network) && (no_socket || mentions(&lower, NETWORK)) {
            hints.push(needs(&Grant::Network, "it has no network"));
        }
        for (line, _) in lines().filter(|(_, lower)| mentions(lower, UNSET)) {
            hints.extend(self.for_variables(line));
        }
        if hints.is_empty() && lower.contains("operation not permitted") {
            let what = "the sandbox probably refused it a socket, a signal or the like";
            hints.push(format!(
                "{what}; see if it needs `network`, `desktop` or `unsandboxed`"
            ));
        }
        hints.sort();
        hints.dedup();
        hints.truncate(MAX_HINTS);
        hints
    }

    fn for_variables(&self, line: &str) -> impl Iterator<Item = String> {
        let words = line.split(|char: char| !char.is_ascii_alphanumeric() && char != '_');
        let names = words.filter(|word| word.len() > 2 && !word.contains(char::is_lowercase));
        names
            .filter(|name| self.env.withholds(name))
            .map(|name| needs(&Grant::Env(name.into()), &format!("it cannot see {name}")))
    }

    fn for_path(&self, line: &str, lower: &str) -> Option<String> {
        let path = resolve(&self.fence.project().join(refused_path(line, lower)?));
        if self.policy.can_write(&path) || path.starts_with("/proc") {
            return None;
        }
        let shown = text::printable(path.to_str()?);
        if path.exists() && !self.policy.can_read(&path) && !mentions(lower, WRITING) {
            let grant = Grant::Read(self.location(&path));
            return Some(match self.fence.read(&path) {
                Ok(_) => needs(&grant, &format!("it cannot open {shown}")),
                Err(_) => format!("it cannot open {shown}, which no grant but `unsandboxed` opens"),
            });
        }
        // A script that merely is not executable is refused in the same words.
        if lower.contains("exec") {
            return None;
        }
        let project = self.fence.project();
        let folder = path.parent().filter(|it| !self.fence.is_shared(it));
        let wide = [path.starts_with(project).then_some(project), folder];
        let mut choices = wide.into_iter().flatten().chain([&*path]);
        let refusal = format!("it cannot write {shown}");
        Some(
            match choices.find(|root| self.fence.would_write(root, &path)) {
                Some(root) if path.parent() == Some("/tmp".as_ref()) => {
                    needs(&Grant::Write(self.location(root)), &refusal) + ", or to use $TMPDIR"
                }
                Some(root) => needs(&Grant::Write(self.location(root)), &refusal),
                None => format!("{refusal}, which is protected from every grant but `unsandboxed`"),
            },
        )
    }

    fn location(&self, path: &Path) -> Location {
        let under = |folder| path.strip_prefix(folder).ok().map(PathBuf::from);
        let in_project = under(self.fence.project()).map(Location::Project);
        let in_home = || self.fence.home().and_then(under).map(Location::Home);
        let absolute = || Location::Absolute(path.into());
        in_project.or_else(in_home).unwrap_or_else(absolute)
    }
}

fn needs(grant: &Grant, because: &str) -> String {
    let grant = grant.to_string();
    let grant = text::printable(&grant);
    format!("{because} in the sandbox, and probably needs the grant `{grant}`")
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
        Some(part[word.unwrap_or(0)..].trim())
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

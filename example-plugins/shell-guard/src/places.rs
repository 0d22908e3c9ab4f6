//! What a path is: the project, a temp folder, a device, hookbox's own files.
//!
//! Paths are judged as text. They may hold wildcards and the marks of [`crate::text`].

use crate::glob;
use crate::limits::MAX_PATH;
use crate::text::{FOUND, NAME, UNKNOWN, first_unknown, is_among};

/// Where a command runs. Each path is absolute.
#[derive(Debug, Clone, Copy, Default)]
pub struct Context<'a> {
    /// The shell's working directory; the project if it is not known.
    pub cwd: Option<&'a str>,
    /// The project's root.
    pub project: Option<&'a str>,
    /// What `~` stands for.
    pub home: Option<&'a str>,
}

/// What a recursive delete would take.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Loss {
    /// Part of the project, or of a temp or configured folder.
    Acceptable,
    Unknown,
    Project,
    History,
    Outside,
}

const TEMP_FOLDERS: [&str; 7] = [
    "/tmp",
    "/var/tmp",
    "/dev/shm",
    "/private/tmp",
    "/private/var/tmp",
    "/var/folders/*/*/T",
    "/private/var/folders/*/*/T",
];

/// All that may be deleted where there is no project to tell what is whose.
const BUILD_FOLDERS: &str = "node_modules target build dist out coverage __pycache__ .venv venv \
    .next .nuxt .turbo .tox .gradle .pytest_cache .mypy_cache .ruff_cache .parcel-cache";

/// What decides which hooks run, under the home folder.
const SETTINGS: [&str; 6] = [
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".codex/hooks.json",
    ".codex/config.toml",
    ".config/hookbox",
    ".local/share/hookbox",
];

/// Those that a project can have too.
const AGENT_SETTINGS: &[&str] = SETTINGS.split_at(4).0;

const MANAGED_SETTINGS: [&str; 4] = [
    "/etc/hookbox",
    "/etc/claude-code",
    "/etc/codex",
    "/Library/Application Support/ClaudeCode",
];

pub(crate) struct Places<'a> {
    pub cwd: &'a str,
    pub project: Option<&'a str>,
    pub home: &'a str,
    deletable: &'a [String],
}

impl<'a> Places<'a> {
    pub fn new(context: Context<'a>, deletable: &'a [String]) -> Self {
        let absolute = |path: Option<&'a str>| path.filter(|path| path.starts_with('/'));
        let project = absolute(context.project);
        Self {
            cwd: absolute(context.cwd).or(project).unwrap_or(UNKNOWN),
            project,
            home: absolute(context.home).unwrap_or("/home/\u{4}"),
            deletable,
        }
    }

    /// What deleting everything at and under `path` would take.
    pub fn loss(&self, path: &str) -> Loss {
        // `build-$ID` is taken for a name in its folder, but `$ID` could be `..` or nothing.
        let is_open = |component: &str| first_unknown(component.trim_start_matches('.')) == Some(0);
        if !path.starts_with('/') || path.split('/').any(is_open) {
            return Loss::Unknown;
        }
        let target = components(path);
        let home = components(self.home);
        if may_contain(&target, &home) {
            return Loss::Outside;
        }
        // A root as wide as the home folder says nothing about what belongs to the work.
        let is_narrow = |root: &Vec<&str>| !home.starts_with(root);
        let project = self.project.map(components).filter(is_narrow);
        let start = self
            .cwd
            .starts_with('/')
            .then(|| components(self.cwd))
            .filter(is_narrow);
        if let Some(root) = project.as_ref().or(start.as_ref()) {
            if let Some(loss) = loss_of_project(&target, root) {
                return loss;
            }
            match target.strip_prefix(root.as_slice()) {
                Some(inside) if project.is_some() || is_built(inside) => return Loss::Acceptable,
                _ => {}
            }
        }
        let is_configured = self.deletable.iter().any(|root| {
            let root = self.configured(root);
            let root = components(&root);
            is_narrow(&root) && target.starts_with(&root)
        });
        // Where the project itself is in a temp folder, `../sibling` is still someone's work.
        let climbs_out = project.is_some_and(|project| {
            is_temporary(&project)
                && !target.starts_with(&project)
                && path
                    .split('/')
                    .filter(|part| !part.is_empty())
                    .take(project.len())
                    .eq(project)
        });
        let in_temporary_home = is_temporary(&home) && target.starts_with(&home);
        if is_configured || is_temporary(&target) && !climbs_out && !in_temporary_home {
            Loss::Acceptable
        } else {
            Loss::Outside
        }
    }

    /// Whether `path` is among the settings of hookbox or an agent. With
    /// `whole_tree`, a folder that contains some counts too.
    pub fn holds_settings(&self, path: &str, whole_tree: bool) -> bool {
        let target = components(path);
        // Nearly every path is none of these, and is spared the comparisons below.
        let is_hidden = |name: &&str| name.starts_with('.');
        let may_be_managed = target
            .first()
            .is_none_or(|top| may_be(top, "etc") || may_be(top, "Library"));
        if !may_be_managed && !target.iter().any(is_hidden) && target.last() != Some(&"hookbox") {
            return false;
        }
        let reaches = |target: &[&str], settings: &str| {
            let settings = components(settings);
            (whole_tree || target.len() >= settings.len()) && may_overlap(target, &settings)
        };
        if path.starts_with('/')
            && MANAGED_SETTINGS
                .iter()
                .any(|managed| reaches(&target, managed))
        {
            return true;
        }
        let is_under = |root: &str| target.starts_with(&components(root));
        let in_project = self.project.is_some_and(is_under);
        if is_temporary(&target) && !in_project && !is_under(self.home) {
            return false;
        }
        let is_binary = !in_project && target.ends_with(&["bin", "hookbox"]);
        let starts_settings = |at: usize| {
            let (folder, tail) = target.split_at(at);
            let is_project = |project| folder == components(project);
            let known = if !path.starts_with('/') || folder == components(self.home) {
                &SETTINGS[..]
            } else if self.project.is_some_and(is_project) {
                AGENT_SETTINGS
            } else {
                &[]
            };
            is_agent_settings(tail) || known.iter().any(|settings| reaches(tail, settings))
        };
        is_binary || (0..target.len()).any(|at| target[at].starts_with('.') && starts_settings(at))
    }

    /// A working directory in its shortest form, unless it climbed out of the project.
    pub fn settled(&self, path: String) -> String {
        let short = normalized(&path);
        let climbed = |project| path.starts_with(project) && !short.starts_with(project);
        if self.project.is_some_and(climbed) {
            path
        } else {
            short
        }
    }

    fn configured(&self, root: &str) -> String {
        match root.strip_prefix("~/") {
            Some(rest) => join(self.home, rest),
            None => join(self.project.unwrap_or(UNKNOWN), root),
        }
    }
}

/// `path` as seen from `folder`. It keeps its `..`, which show how it got there.
/// A Windows drive becomes a folder at the root.
pub(crate) fn join(folder: &str, path: &str) -> String {
    let is_rooted = path.starts_with('/') || first_unknown(path) == Some(0);
    let joined = if is_rooted {
        path.to_owned()
    } else if let [b'A'..=b'Z' | b'a'..=b'z', b':', b'/' | b'\\', ..] = path.as_bytes() {
        ["/", &path.replace('\\', "/")].concat()
    } else {
        [folder, "/", path].concat()
    };
    if joined.len() > MAX_PATH {
        UNKNOWN.to_owned()
    } else {
        joined
    }
}

/// An absolute `path` with `.` and `..` resolved. Any other is kept as it is.
pub(crate) fn normalized(path: &str) -> String {
    if path.starts_with('/') && first_unknown(path).is_none() {
        ["/", &components(path).join("/")].concat()
    } else {
        path.to_owned()
    }
}

/// Whether writing to `path` could overwrite a disk, or memory.
pub(crate) fn is_device(path: &str) -> bool {
    const HARMLESS: &str = "null zero full random urandom stdin stdout stderr console kmsg log \
        fd pts ptmx shm mqueue tcp udp clipboard serial";
    path.starts_with('/')
        && matches!(components(path)[..], ["dev", name, ..]
            if !is_among(name, HARMLESS) && !name.starts_with("tty") && !name.starts_with("cu."))
}

fn components(path: &str) -> Vec<&str> {
    let mut components = Vec::new();
    for component in path.split('/') {
        match component {
            "" | "." => {}
            ".." => drop(components.pop()),
            _ => components.push(component),
        }
    }
    components
}

/// Whether a component of a target can stand for the file `name`.
fn may_be(component: &str, name: &str) -> bool {
    match (component.strip_prefix(FOUND), first_unknown(component)) {
        (Some(pattern), _) => glob::matches(pattern, name),
        (None, Some(at)) => at > 0 && name.starts_with(&component[..at]),
        (None, None) => glob::matches_file(component, name),
    }
}

/// Whether one of the paths can be inside the other.
fn may_overlap(target: &[&str], path: &[&str]) -> bool {
    target
        .iter()
        .zip(path)
        .all(|(component, name)| may_be(component, name))
}

fn may_contain(target: &[&str], path: &[&str]) -> bool {
    target.len() <= path.len() && may_overlap(target, path)
}

/// Whether `target` takes the whole project at `root`, or its history.
fn loss_of_project(target: &[&str], root: &[&str]) -> Option<Loss> {
    if !may_overlap(target, root) {
        return None;
    }
    let inside = target.get(root.len()..).unwrap_or_default();
    let is_everything =
        |component: &&str| glob::matches_everything(component.trim_start_matches(FOUND));
    if inside.iter().all(is_everything) {
        return Some(Loss::Project);
    }
    let git = inside.iter().enumerate().position(|(depth, component)| {
        // Below the root, `build/.*` is housekeeping, and only a plain `.git` is history.
        component.trim_start_matches(FOUND) == ".git" || depth == 0 && may_be(component, ".git")
    })?;
    let is_leftover = inside[git + 1..].last().is_some_and(|name| {
        name.ends_with(".lock") || is_among(name, "rebase-merge rebase-apply sequencer")
    });
    (!is_leftover).then_some(Loss::History)
}

/// An agent can be started in any folder, so its files count wherever they are named.
fn is_agent_settings(tail: &[&str]) -> bool {
    matches!(tail, [".claude", name] if glob::matches("settings*.json", name))
        || AGENT_SETTINGS
            .iter()
            .any(|settings| tail == components(settings))
}

fn is_built(inside: &[&str]) -> bool {
    inside
        .iter()
        .any(|component| is_among(component.trim_start_matches(FOUND), BUILD_FOLDERS))
}

/// Whether `path` is strictly inside a temp folder.
fn is_temporary(path: &[&str]) -> bool {
    TEMP_FOLDERS.iter().any(|folder| {
        let mut path = path.iter();
        let mut folder = folder[1..].split('/');
        folder.all(|wanted| {
            path.next()
                .is_some_and(|&name| wanted == name || wanted == "*")
        }) && path.next().is_some()
    })
}

/// A fresh name in `folder`, like those of `mktemp`.
pub(crate) fn fresh_name(folder: &str) -> String {
    [folder, "/tmp.", NAME].concat()
}

//! Paths in a configuration, written much as in `.gitignore`.

use std::fmt;

use fast_glob::glob_match;
use hookbox_sdk::Event;
use serde::Deserialize;

/// A glob that covers what it matches and everything below that.
///
/// It starts at the root (`/etc`), at home (`~/.ssh`) or at the project
/// (`docs/api`, `./build`, `../shared`). A bare name (`*.lock`) matches at any depth.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct PathPattern {
    text: String,
    base: Base,
    /// The glob below the base, and that glob followed by `/**`.
    globs: Option<[String; 2]>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Base {
    Root,
    Home,
    Project { levels_up: usize },
    Anywhere,
}

impl PathPattern {
    /// Like [`TryFrom`], except that a bare name is at the project's top level.
    pub fn anchored(text: String) -> Result<Self, String> {
        Self::new(text, true)
    }

    fn new(text: String, anchored: bool) -> Result<Self, String> {
        let trimmed = text.trim();
        if trimmed.is_empty() || trimmed.starts_with('!') {
            return Err(format!(
                "{text:?} is no path pattern; it cannot be empty or start with `!`"
            ));
        }
        let names_user =
            trimmed.starts_with('~') && trimmed.find('/').is_some_and(|slash| slash > 1);
        if trimmed.starts_with('$') && trimmed.contains('/') || names_user {
            return Err(format!(
                "{text:?}: variables and user names are not expanded; start with `~/`, `/` or `./`"
            ));
        }
        if trimmed
            .split('\\')
            .skip(1)
            .any(|rest| rest.starts_with(char::is_alphanumeric))
        {
            return Err(format!("{text:?}: separate folders with `/`"));
        }
        fast_glob::validate(trimmed).map_err(|error| format!("{text:?}: {error}"))?;

        let mut parts: Vec<_> = trimmed.trim_end_matches('/').split('/').collect();
        let mut base = match parts[..] {
            ["", ..] => Base::Root,
            ["~", ..] => Base::Home,
            [name] if !anchored && name != "." && name != ".." => Base::Anywhere,
            _ => Base::Project { levels_up: 0 },
        };
        match base {
            Base::Home => drop(parts.remove(0)),
            Base::Anywhere => parts.insert(0, "**"),
            _ => {}
        }
        parts.retain(|part| !matches!(*part, "" | "."));
        if let Base::Project { levels_up } = &mut base {
            *levels_up = parts.iter().take_while(|part| **part == "..").count();
            parts.drain(..*levels_up);
        }
        if parts.contains(&"..") {
            return Err(format!("{text:?}: `..` can only start a relative path"));
        }
        let glob = parts.join("/");
        let globs = (!glob.is_empty()).then(|| [format!("{glob}/**"), glob]);
        Ok(Self { text, base, globs })
    }

    /// Whether the pattern covers `path`, which is absolute.
    pub fn covers(&self, path: &str, places: &Places) -> bool {
        self.covers_by(path, places, |glob, rest| glob_match(glob, rest))
    }

    fn covers_by(&self, path: &str, places: &Places, matches: impl Fn(&str, &str) -> bool) -> bool {
        let rest = match self.base {
            Base::Root => below("/", path),
            Base::Home => places.home.as_deref().and_then(|home| below(home, path)),
            Base::Project { levels_up } => (places.project.as_deref())
                .and_then(|project| below(ancestor(project, levels_up), path)),
            // The folders that lead to the project are not the project's doing.
            Base::Anywhere => Some(places.shorten(path).trim_start_matches('/')),
        };
        rest.is_some_and(|rest| match &self.globs {
            Some(globs) => globs.iter().any(|glob| matches(glob, rest)),
            None => true,
        })
    }
}

impl TryFrom<String> for PathPattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::new(text, false)
    }
}

impl fmt::Display for PathPattern {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

/// The folders that patterns start from.
#[derive(Debug)]
pub struct Places {
    project: Option<String>,
    home: Option<String>,
}

impl Places {
    /// The project and home of `event`.
    pub fn of(event: &Event) -> Self {
        Self {
            project: event.project(),
            home: event.home(),
        }
    }

    /// The first of `patterns` that covers `path`.
    pub fn find<'a>(&self, patterns: &'a [PathPattern], path: &str) -> Option<&'a PathPattern> {
        patterns.iter().find(|pattern| pattern.covers(path, self))
    }

    /// Like [`Self::find`], for patterns that restrict. On some file systems `.GIT` is `.git`.
    pub fn find_in_any_case<'a>(
        &self,
        patterns: &'a [PathPattern],
        path: &str,
    ) -> Option<&'a PathPattern> {
        let lower = |folder: &Option<String>| folder.as_deref().map(str::to_ascii_lowercase);
        let places = Self {
            project: lower(&self.project),
            home: lower(&self.home),
        };
        let lower_path = path.to_ascii_lowercase();
        let matches = |glob: &str, rest: &str| glob_match(glob.to_ascii_lowercase(), rest);
        patterns.iter().find(|pattern| {
            pattern.covers(path, self) || pattern.covers_by(&lower_path, &places, matches)
        })
    }

    /// `path` relative to the project, if it is inside.
    pub fn in_project<'a>(&self, path: &'a str) -> Option<&'a str> {
        below(self.project.as_deref()?, path)
    }

    /// `path` relative to the project if it is inside, else as it is.
    pub fn shorten<'a>(&self, path: &'a str) -> &'a str {
        self.in_project(path).unwrap_or(path)
    }
}

fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    match path.strip_prefix(folder.trim_end_matches('/'))? {
        "" => Some(""),
        rest => rest.strip_prefix('/'),
    }
}

fn ancestor(folder: &str, levels_up: usize) -> &str {
    (0..levels_up).fold(folder.trim_end_matches('/'), |folder, _| {
        folder.rsplit_once('/').map_or("", |(parent, _)| parent)
    })
}

#[cfg(test)]
mod tests {
    use hookbox_sdk::testing;

    use super::*;

    fn covers(pattern: &str, path: &str) -> bool {
        let places = Places::of(&testing::event("Stop").with_project("/srv/[a]/app"));
        PathPattern::try_from(pattern.to_owned())
            .unwrap()
            .covers(path, &places)
    }

    #[test]
    fn patterns_cover_what_they_match_and_all_below() {
        for (pattern, path) in [
            (".", "/srv/[a]/app/src/x.rs"),
            ("/", "/etc/passwd"),
            ("~", "/home/user/x"),
            ("~/.ssh/", "/home/user/.ssh/config"),
            ("*.lock", "/srv/[a]/app/web/yarn.lock"),
            ("*.lock", "/elsewhere/Cargo.lock"),
            (".git", "/srv/[a]/app/.git/hooks/pre-commit"),
            (" vendor/ ", "/srv/[a]/app/lib/vendor/x/y"),
            ("docs//api", "/srv/[a]/app/docs/api/index.md"),
            ("src/**/*.{ts,tsx}", "/srv/[a]/app/src/a.tsx"),
            ("../shared", "/srv/[a]/shared/x"),
            ("../../../../tmp", "/tmp/x"),
        ] {
            assert!(covers(pattern, path), "{pattern} should cover {path}");
        }
    }

    #[test]
    fn patterns_leave_neighbours_alone() {
        for (pattern, path) in [
            (".", "/srv/[a]/app-old/x"),
            (".git", "/srv/[a]/app/.github/ci.yml"),
            ("srv", "/srv/[a]/app/x"),
            ("./build", "/srv/[a]/app/web/build/x"),
            ("docs/api", "/srv/[a]/app/web/docs/api"),
            ("/tmp", "/tmpfile"),
        ] {
            assert!(!covers(pattern, path), "{pattern} should not cover {path}");
        }
    }

    #[test]
    fn patterns_that_could_never_match_are_refused() {
        for pattern in [
            "",
            "!keep",
            "src/{a",
            "a/../b",
            "[z",
            "$HOME/.ssh",
            "~me/x",
            r"src\gen",
        ] {
            assert!(
                PathPattern::try_from(pattern.to_owned()).is_err(),
                "{pattern}"
            );
        }
    }
}

//! `hookbox.toml`: what one layer declares.

pub(super) mod edit;
mod error;
mod settings;
mod values;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub(crate) use self::error::ConfigError;
pub(super) use self::settings::{Ceilings, Settings, StopCap};
pub(crate) use self::values::{AgentName, Name};
use self::values::{LimitOverrides, PluginConfig};
use super::file::{is_absent, read_bounded};
use super::source::Source;
use crate::model::{Digest, Grants, Layer, OnFailure};

/// The name of every layer's file.
pub(crate) const FILE_NAME: &str = "hookbox.toml";

const VERSION: i64 = 1;
const MAX_BYTES: u64 = 4 << 20;
const MAX_ENTRIES: usize = 2_000;

/// The content of one layer's file.
#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Config {
    version: Option<i64>,
    max_stop_continuations: Option<StopCap>,
    record_events: Option<bool>,
    grant_ceiling: Option<Grants>,
    #[serde(rename = "plugin")]
    pub plugins: Vec<PluginEntry>,
    pub hooks: Vec<HooksEntry>,
}

/// A `[[plugin]]` table.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [[plugin]] table")]
pub(super) struct PluginEntry {
    pub source: Source,
    pub sha256: Option<Digest>,
    pub name: Option<Name>,
    #[serde(default)]
    pub config: PluginConfig,
    #[serde(default)]
    pub grants: Grants,
    #[serde(default)]
    pub limits: LimitOverrides,
    pub on_failure: Option<OnFailure>,
    #[serde(default = "on")]
    pub enabled: bool,
}

/// A `[[hooks]]` table.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [[hooks]] table")]
pub(super) struct HooksEntry {
    pub file: PathBuf,
    pub name: Option<Name>,
    #[serde(default)]
    pub grants: Grants,
    #[serde(default, rename = "handler")]
    pub handlers: Vec<HandlerGrants>,
    pub agent: Option<AgentName>,
    pub plugin_root: Option<PathBuf>,
    #[serde(default = "on")]
    pub enabled: bool,
}

/// A `[[hooks.handler]]` table: further grants for some of a file's handlers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [[hooks.handler]] table")]
pub(crate) struct HandlerGrants {
    /// The handler's command, or a part of it if no handler has exactly this one.
    pub command: String,
    /// The handler's event, if the command alone does not tell.
    pub event: Option<String>,
    pub grants: Grants,
}

/// What tells an entry from the others of its layer, across edits.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum EntryId {
    Plugin {
        source: Source,
        name: Option<Name>,
    },
    Hooks {
        file: PathBuf,
        name: Option<Name>,
        agent: Option<AgentName>,
    },
}

fn on() -> bool {
    true
}

impl PluginEntry {
    /// An entry that gives nothing but its source.
    pub fn of(source: Source) -> Self {
        Self {
            source,
            sha256: None,
            name: None,
            config: PluginConfig::default(),
            grants: Grants::new(),
            limits: LimitOverrides::default(),
            on_failure: None,
            enabled: true,
        }
    }

    pub fn id(&self) -> EntryId {
        EntryId::Plugin {
            source: self.source.clone(),
            name: self.name.clone(),
        }
    }
}

impl HooksEntry {
    pub fn id(&self) -> EntryId {
        EntryId::Hooks {
            file: self.file.clone(),
            name: self.name.clone(),
            agent: self.agent,
        }
    }
}

impl EntryId {
    /// The source or file, as it was written.
    pub fn source(&self) -> String {
        match self {
            Self::Plugin { source, .. } => source.to_string(),
            Self::Hooks { file, .. } => file.display().to_string(),
        }
    }

    /// The file that the entry reads, as it was written.
    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::Plugin {
                source: Source::File(file),
                ..
            }
            | Self::Hooks { file, .. } => Some(file),
            Self::Plugin { .. } => None,
        }
    }

    /// The name of the bundled plugin that the entry uses.
    pub fn builtin(&self) -> Option<&str> {
        match self {
            Self::Plugin {
                source: Source::Builtin(name),
                ..
            } => Some(name),
            _ => None,
        }
    }

    /// The one agent that the entry runs under.
    pub fn agent(&self) -> Option<AgentName> {
        match self {
            Self::Hooks { agent, .. } => *agent,
            Self::Plugin { .. } => None,
        }
    }

    /// The name that the entry gives itself.
    pub fn name(&self) -> Option<&Name> {
        let (Self::Plugin { name, .. } | Self::Hooks { name, .. }) = self;
        name.as_ref()
    }
}

impl Config {
    /// The text of the file at `path`, which is empty if there is none.
    pub fn read_text(path: &Path) -> Result<String, ConfigError> {
        let bytes = match read_bounded(path, MAX_BYTES) {
            // A link that leads nowhere is a file that has gone missing, not an empty one.
            Err(error) if is_absent(&error) && !path.is_symlink() => Vec::new(),
            other => other.map_err(|error| ConfigError::new(path, error))?,
        };
        String::from_utf8(bytes)
            .map_err(|_| ConfigError::new(path, "it is not UTF-8; save it as UTF-8"))
    }

    /// Reads `text`, which is `layer`'s file at `path`.
    pub fn parse(text: &str, path: &Path, layer: Layer) -> Result<Self, ConfigError> {
        #[derive(Deserialize)]
        struct Versioned {
            version: Option<i64>,
        }

        let newer = |version: Option<i64>| {
            let version = version.filter(|version| *version != VERSION)?;
            let problem = format!(
                "it has version {version}, and this hookbox reads {VERSION}; upgrade hookbox"
            );
            Some(ConfigError::new(path, problem))
        };
        // Otherwise a multi-line string, and so its approval, would depend on how git checked the file out.
        let text = &text.replace("\r\n", "\n");
        let config: Self = toml::from_str(text).map_err(|error| {
            let version = toml::from_str(text)
                .ok()
                .and_then(|file: Versioned| file.version);
            newer(version).unwrap_or_else(|| ConfigError::of_toml(path, text, &error))
        })?;
        let problem = || Some(ConfigError::new(path, config.problem(layer)?));
        newer(config.version)
            .or_else(problem)
            .map_or(Ok(config), Err)
    }

    pub fn settings(&self) -> Settings {
        Settings {
            max_stop_continuations: self.max_stop_continuations,
            record_events: self.record_events.unwrap_or(false),
            grant_ceiling: self.grant_ceiling.clone(),
        }
    }

    /// The entries' identities, in declared order.
    pub fn ids(&self) -> impl Iterator<Item = EntryId> {
        let plugins = self.plugins.iter().map(PluginEntry::id);
        plugins.chain(self.hooks.iter().map(HooksEntry::id))
    }

    fn problem(&self, layer: Layer) -> Option<String> {
        if self.record_events.is_some() && layer != Layer::User {
            return Some("only the user's own file can set `record_events`; remove it here".into());
        }
        if self.plugins.len() + self.hooks.len() > MAX_ENTRIES {
            return Some(format!(
                "it has more entries than the limit of {MAX_ENTRIES}"
            ));
        }
        let mut seen = HashSet::new();
        let twice = self.ids().find(|id| !seen.insert(id.clone()))?;
        Some(format!(
            "`{}` is listed twice; remove one, or give each its own `name`",
            twice.source()
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Config, String> {
        Config::parse(text, Path::new("hookbox.toml"), Layer::Project)
            .map_err(|error| error.to_string())
    }

    #[test]
    fn a_file_from_windows_reads_the_same() {
        let text = "version = 1\n[[plugin]]\nsource = 'a.wasm'\nconfig = { note = '''a\nb''' }\n";
        let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(parse(&saved).unwrap(), parse(text).unwrap());
    }

    #[test]
    fn each_mistake_is_named() {
        for (text, expected) in [
            (
                "[[plugin]]\nsource = 'a'\ngrant = []",
                "hookbox.toml:3:1: unknown key `grant`; did you mean `grants`?",
            ),
            ("[[Plugins]]", "did you mean `plugin`?"),
            ("[plugin]\nsource = 'a'", "[[double brackets]]"),
            (
                "[[plugin]]\nsource = 'a'\nlimits = { fule = 1 }",
                "did you mean `fuel`?",
            ),
            (
                "[[plugin]]\nsource = 'a'\nlimits = { memory_mib = 99999 }",
                "the most allowed is",
            ),
            (
                "[[plugin]]\nsource = 'a'\nconfig = { n = nan }",
                "JSON has no such number",
            ),
            ("[[plugin]]\nsource = 'a'\nname = '../x'", "is not a name"),
            (
                "[[plugin]]\nsource = 'a'\nmax_stop_continuations = 1",
                "above the first table",
            ),
            (
                "[[hooks]]\nfile = 'h'\nagent = 'Claude'",
                "did you mean `claude`?",
            ),
            (
                "[[hooks]]\nfile = 'h'\n[[hooks]]\nfile = 'h'",
                "listed twice",
            ),
            ("max_stop_continuations = -1", "\"unlimited\""),
            ("record_events = true", "only the user's own file"),
            ("version = 2\nfuture = 1", "upgrade hookbox"),
        ] {
            let message = parse(text).unwrap_err();
            assert!(message.contains(expected), "{text}: {message}");
        }
    }

    #[test]
    fn config_becomes_plain_json() {
        let config =
            parse("[[plugin]]\nsource = 'a'\nconfig = { until = 2030-01-02, n = [1, 2.5] }")
                .unwrap();
        assert_eq!(
            config.plugins[0].config.0,
            r#"{"until":"2030-01-02","n":[1,2.5]}"#
        );
    }
}

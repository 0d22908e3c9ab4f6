//! How Claude Code keeps hooks.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::InstallError;
use super::client::{Client, Owner, Profile, Scope, Source, children, plugin_sources};
use super::drafts::{Drafts, lookup};
use super::finding::Finding;
use super::schema::{FLAG, LIST, ON_FAILURE, Rules, Schema, TEXT};
use super::table::{Entry, Hook};

/// Under these events, one invalid group or handler makes Claude Code drop the whole file.
const STRICT_EVENTS: [&str; 3] = ["PreToolUse", "PermissionRequest", "PreSkillShellCommand"];

const SCHEMA: Schema = Schema {
    group: Rules {
        required: &["hooks"],
        shapes: &[("matcher", TEXT), ("hooks", LIST)],
        takes_null: |_| false,
    },
    handler: Rules {
        required: &[],
        shapes: &[
            (
                "timeout",
                ("a positive number", |seconds| seconds.as_f64() > Some(0.0)),
            ),
            (
                "args",
                ("a list of strings", |args| {
                    args.as_array()
                        .is_some_and(|args| args.iter().all(Value::is_string))
                }),
            ),
            (
                "shell",
                ("\"bash\" or \"powershell\"", |shell| {
                    shell == "bash" || shell == "powershell"
                }),
            ),
            ("onFailure", ON_FAILURE),
            ("if", TEXT),
            ("statusMessage", TEXT),
            ("async", FLAG),
            ("asyncRewake", FLAG),
            ("once", FLAG),
        ],
        takes_null: |_| false,
    },
    types: &[
        ("command", &["command"]),
        ("http", &["url"]),
        ("mcp_tool", &["server", "tool"]),
        ("prompt", &["prompt"]),
        ("agent", &["prompt"]),
    ],
};

type HasType = fn(&Value) -> bool;

/// Common settings, one of which having the wrong type also loses the whole file.
const TYPED_SETTINGS: &[(&[&str], HasType)] = &[
    (&["model"], Value::is_string),
    (&["apiKeyHelper"], Value::is_string),
    (&["outputStyle"], Value::is_string),
    (&["cleanupPeriodDays"], Value::is_number),
    (&["alwaysThinkingEnabled"], Value::is_boolean),
    (&["disableAllHooks"], Value::is_boolean),
    (&["enableAllProjectMcpServers"], Value::is_boolean),
    (&["includeCoAuthoredBy"], Value::is_boolean),
    (&["enabledPlugins"], |plugins| {
        plugins
            .as_object()
            .is_some_and(|all| !all.values().any(Value::is_string))
    }),
    (&["statusLine"], |line| line["type"].is_string()),
    (&["env"], Value::is_object),
    (&["hooks"], Value::is_object),
    (&["sandbox"], Value::is_object),
    (&["permissions"], Value::is_object),
    (&["permissions", "allow"], Value::is_array),
    (&["permissions", "deny"], Value::is_array),
    (&["permissions", "additionalDirectories"], Value::is_array),
];

pub(super) struct Claude<'a>(pub &'a Profile);

impl Claude<'_> {
    /// The variable that moves the user's folder, its default, and the managed folder.
    pub const FOLDERS: (&'static str, &'static str, &'static str) =
        ("CLAUDE_CONFIG_DIR", ".claude", "claude-code");

    /// The settings files, each overriding those before it.
    fn layers(&self, project: &Path) -> Vec<Source> {
        let source = |path, owner| Source { path, owner };
        let mut layers = vec![source(self.settings_file(Scope::User), Owner::User)];
        for name in [".claude/settings.json", ".claude/settings.local.json"] {
            layers.push(source(project.join(name), Owner::Project(project.into())));
        }
        layers.push(source(self.settings_file(Scope::Managed), Owner::Managed));
        let drop_ins = children(&self.0.managed.join("managed-settings.d")).into_iter();
        let drop_ins = drop_ins.filter(|path| path.extension().is_some_and(|kind| kind == "json"));
        layers.extend(drop_ins.map(|path| source(path, Owner::Managed)));
        layers
    }

    fn plugins(&self, drafts: &mut Drafts, project: &Path) -> Vec<Source> {
        let index = self.0.user.join("plugins/installed_plugins.json");
        let Ok(Some(Value::Object(installed))) = drafts.get(&index, &["plugins"]) else {
            return Vec::new();
        };
        let layers = self.layers(project);
        let mut sources = Vec::new();
        for (id, copies) in &installed {
            let applies = |copy: &&Value| {
                copy["projectPath"]
                    .as_str()
                    .is_none_or(|path| project == path)
            };
            let copy = copies.as_array().into_iter().flatten().find(applies);
            if let Some(root) = copy.and_then(|copy| copy["installPath"].as_str())
                && turned_on(drafts, &layers, &["enabledPlugins", id]).is_some()
            {
                sources.extend(plugin_sources(drafts, id, root.as_ref()));
            }
        }
        sources
    }
}

/// The layer that has the last word on a setting, if that word is `true`.
fn turned_on<'s>(drafts: &mut Drafts, layers: &'s [Source], keys: &[&str]) -> Option<&'s Source> {
    let mut said = layers
        .iter()
        .rev()
        .filter_map(|layer| Some((layer, drafts.get(&layer.path, keys).ok()??)));
    said.next()
        .filter(|(_, value)| *value == true)
        .map(|(layer, _)| layer)
}

impl Client for Claude<'_> {
    fn profile(&self) -> &Profile {
        self.0
    }

    fn title(&self) -> &'static str {
        "Claude Code"
    }

    fn sends(&self, event: &str) -> bool {
        crate::model::catalog::find(event).is_some()
            && !matches!(event, "PreModelRequest" | "PostModelRequest")
    }

    fn settings_file(&self, scope: Scope) -> PathBuf {
        match scope {
            Scope::User => self.0.user.join("settings.json"),
            Scope::Managed => self.0.managed.join("managed-settings.json"),
        }
    }

    fn sources(&self, drafts: &mut Drafts, project: &Path) -> Vec<Source> {
        [self.layers(project), self.plugins(drafts, project)].concat()
    }

    /// Exec form, which no shell and no `CLAUDE_CODE_SHELL_PREFIX` comes between.
    fn command(&self, argv: &[String]) -> Value {
        json!({"type": "command", "command": argv[0], "args": argv[1..]})
    }

    fn longest_timeout(&self, event: &str) -> u64 {
        if event == "SessionEnd" { 60 } else { u64::MAX }
    }

    fn flaw(&self, drafts: &mut Drafts, path: &Path) -> Result<Option<String>, InstallError> {
        let settings = drafts.settings(path)?;
        let is_plugin = path.starts_with(self.0.user.join("plugins"));
        for (keys, has_its_type) in TYPED_SETTINGS {
            if !is_plugin && lookup(settings, keys).is_some_and(|value| !has_its_type(value)) {
                return Ok(Some(format!("`{}` has the wrong type", keys.join("."))));
            }
        }
        Ok(SCHEMA.flaw(settings, |event| STRICT_EVENTS.contains(&event)))
    }

    fn skips(&self, drafts: &mut Drafts, source: &Source, entry: &Entry) -> Option<String> {
        let is_off = |drafts: &mut Drafts, path| {
            drafts.get(path, &["disableAllHooks"]).ok().flatten() == Some(json!(true))
        };
        if is_off(drafts, &source.path) {
            return Some("its file sets `disableAllHooks`".into());
        }
        SCHEMA
            .fault(&entry.hook.handler)
            .map(|fault| format!("it {fault}"))
    }

    fn switches(&self, drafts: &mut Drafts, project: &Path, scope: Scope) -> Vec<Finding> {
        const ADMINISTRATOR: &str = "have an administrator run `hookbox install claude --managed`";
        let layers = self.layers(project);
        let managed = &layers[layers.partition_point(|layer| layer.owner != Owner::Managed)..];
        let mut findings = Vec::new();
        let heeded = if scope == Scope::Managed {
            managed
        } else {
            &layers
        };
        if let Some(layer) = turned_on(drafts, heeded, &["disableAllHooks"]) {
            let message = format!(
                "{} sets `disableAllHooks`, so hookbox is never called",
                layer.path.display()
            );
            let fix = match layer.owner {
                Owner::Project(_) => format!(
                    "remove that setting, or {ADMINISTRATOR}, which no project can switch off"
                ),
                _ => "remove that setting".into(),
            };
            findings.push(Finding::problem("disabled", message, fix));
        }
        if scope == Scope::User
            && let Some(layer) = turned_on(drafts, managed, &["allowManagedHooksOnly"])
        {
            let message = format!(
                "{} sets `allowManagedHooksOnly`, so hookbox is never called",
                layer.path.display()
            );
            findings.push(Finding::problem("disabled", message, ADMINISTRATOR));
        }
        findings
    }

    fn merges(&self, one: &Hook, other: &Hook) -> bool {
        one.event == other.event
            && one.handler["command"].is_string()
            && ["command", "args", "if"]
                .iter()
                .all(|key| one.handler[key] == other.handler[key])
    }
}

//! How Codex keeps hooks, and its trust in them.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::InstallError;
use super::client::{Client, Owner, Profile, Scope, Source, children, plugin_sources};
use super::document::BOM;
use super::drafts::Drafts;
use super::finding::Finding;
use super::schema::{FLAG, LIST, ON_FAILURE, Rules, Schema, Shape, TEXT};
use super::table::{Entry, Hook};
use crate::model::{Digest, catalog};

/// Each event, and its name in trust records.
const EVENTS: [(&str, &str); 14] = [
    ("SessionStart", "session_start"),
    ("UserPromptSubmit", "user_prompt_submit"),
    ("PreModelRequest", "pre_model_request"),
    ("PostModelRequest", "post_model_request"),
    ("PreToolUse", "pre_tool_use"),
    ("PermissionRequest", "permission_request"),
    ("PostToolUse", "post_tool_use"),
    ("PreCompact", "pre_compact"),
    ("PostCompact", "post_compact"),
    ("SubagentStart", "subagent_start"),
    ("SubagentStop", "subagent_stop"),
    ("Stop", "stop"),
    ("Interrupt", "interrupt"),
    ("SessionEnd", "session_end"),
];

const HOOKS_FEATURE: &[&str] = &["features", "hooks"];

const WHOLE_NUMBER: Shape = ("a whole number", Value::is_u64);

const SCHEMA: Schema = Schema {
    group: Rules {
        required: &[],
        shapes: &[("matcher", TEXT), ("hooks", LIST)],
        takes_null: |key| key != "hooks",
    },
    handler: Rules {
        required: &[],
        shapes: &[
            ("timeout", WHOLE_NUMBER),
            ("additionalContextLimit", WHOLE_NUMBER),
            ("onFailure", ON_FAILURE),
            ("commandWindows", TEXT),
            ("statusMessage", TEXT),
            ("async", FLAG),
        ],
        takes_null: |key| key != "async",
    },
    types: &[
        ("command", &["command"]),
        ("mcp_tool", &["server", "tool"]),
        ("prompt", &[]),
        ("agent", &[]),
    ],
};

pub(super) struct Codex<'a>(pub &'a Profile);

fn record_name(event: &str) -> Option<&'static str> {
    EVENTS
        .iter()
        .find(|(name, _)| *name == event)
        .map(|(_, snake)| *snake)
}

impl Codex<'_> {
    /// The variable that moves the user's folder, its default, and the managed folder.
    pub const FOLDERS: (&'static str, &'static str, &'static str) =
        ("CODEX_HOME", ".codex", "codex");

    /// The file that holds the trust records of all the others.
    fn config(&self) -> PathBuf {
        self.0.user.join("config.toml")
    }

    fn plugin_cache(&self) -> PathBuf {
        self.0.user.join("plugins/cache")
    }

    /// The key of an entry's trust record. Managed hooks have none.
    fn key(&self, path: &Path, entry: &Entry) -> Option<String> {
        let file = if let Ok(inner) = path.strip_prefix(self.plugin_cache()) {
            let mut parts = inner.iter();
            let (market, name, _version) = (parts.next()?, parts.next()?, parts.next()?);
            format!(
                "{}@{}:{}",
                name.display(),
                market.display(),
                parts.as_path().display()
            )
        } else {
            path.display().to_string()
        };
        let (event, (group, handler)) = (record_name(&entry.hook.event)?, entry.position);
        (!path.starts_with(&self.0.managed)).then(|| format!("{file}:{event}:{group}:{handler}"))
    }

    /// The hash that Codex takes of a handler, once it has filled in the defaults.
    fn hash(&self, hook: &Hook) -> Option<String> {
        let (kind, given) = (catalog::find(&hook.event)?, &hook.handler);
        let longest = self.longest_timeout(&hook.event);
        let timeout =
            given["timeout"]
                .as_u64()
                .unwrap_or(if longest == u64::MAX { 600 } else { 1 });
        let mut handler = match given["type"].as_str()? {
            "command" => json!({"command": given["command"], "async": given["async"] == true}),
            _ => {
                json!({"server": given["server"], "tool": given["tool"], "input": given.get("input").unwrap_or(&json!({}))})
            }
        };
        handler["timeout"] = timeout.clamp(1, longest).into();
        let has_limit = kind.carries_context && given["additionalContextLimit"] != 2500;
        let kept = ["type", "statusMessage", "onFailure"]
            .into_iter()
            .chain(has_limit.then_some("additionalContextLimit"));
        for key in kept.filter(|key| !given[key].is_null()) {
            handler[key] = given[key].clone();
        }
        let mut identity = json!({"event_name": record_name(&hook.event)?, "hooks": [handler]});
        if let Some(matcher) = hook
            .matcher()
            .filter(|_| kind.subject.is_some() && kind.name != "Interrupt")
        {
            identity["matcher"] = matcher.into();
        }
        identity.sort_all_objects();
        Some(format!("sha256:{}", Digest::of(identity.to_string())))
    }

    /// The folders of configuration, each overriding those before it.
    fn layers(&self, project: &Path) -> Vec<(PathBuf, Owner)> {
        let mut layers = vec![
            (self.0.managed.clone(), Owner::Managed),
            (self.0.user.clone(), Owner::User),
        ];
        let depth = project
            .ancestors()
            .position(|folder| folder.join(".git").exists());
        let folders: Vec<_> = project.ancestors().take(depth.unwrap_or(0) + 1).collect();
        layers.extend(
            folders
                .into_iter()
                .rev()
                .map(|folder| (folder.join(".codex"), Owner::Project(folder.into()))),
        );
        layers
    }

    fn trusts_project(&self, drafts: &mut Drafts, project: &Path) -> bool {
        let mut level = |folder: &Path| {
            drafts
                .get(
                    &self.config(),
                    &["projects", folder.to_str()?, "trust_level"],
                )
                .ok()?
        };
        project
            .ancestors()
            .find_map(&mut level)
            .is_some_and(|level| level == "trusted")
    }

    fn plugins(&self, drafts: &mut Drafts) -> Vec<Source> {
        let Ok(Some(Value::Object(plugins))) = drafts.get(&self.config(), &["plugins"]) else {
            return Vec::new();
        };
        let mut sources = Vec::new();
        for (id, _) in plugins
            .iter()
            .filter(|(_, plugin)| plugin["enabled"] != false)
        {
            let Some((name, market)) = id.rsplit_once('@') else {
                continue;
            };
            for version in children(&self.plugin_cache().join(market).join(name)) {
                sources.extend(plugin_sources(drafts, id, &version));
            }
        }
        sources
    }
}

impl Client for Codex<'_> {
    fn profile(&self) -> &Profile {
        self.0
    }

    fn title(&self) -> &'static str {
        "Codex"
    }

    fn sends(&self, event: &str) -> bool {
        record_name(event).is_some()
    }

    fn settings_file(&self, scope: Scope) -> PathBuf {
        match scope {
            Scope::User => self.0.user.join("hooks.json"),
            Scope::Managed => self.0.managed.join("requirements.toml"),
        }
    }

    fn sources(&self, drafts: &mut Drafts, project: &Path) -> Vec<Source> {
        let mut sources = vec![Source {
            path: self.settings_file(Scope::Managed),
            owner: Owner::Managed,
        }];
        for (folder, owner) in self.layers(project) {
            sources.extend(["hooks.json", "config.toml"].map(|name| Source {
                path: folder.join(name),
                owner: owner.clone(),
            }));
        }
        [sources, self.plugins(drafts)].concat()
    }

    fn command(&self, argv: &[String]) -> Value {
        let line = shlex::Quoter::new()
            .allow_nul(true)
            .join(argv.iter().map(String::as_str));
        json!({"type": "command", "command": line.expect("only NUL is ever refused")})
    }

    fn longest_timeout(&self, event: &str) -> u64 {
        if matches!(event, "SessionEnd" | "Interrupt") {
            3
        } else {
            u64::MAX
        }
    }

    fn flaw(&self, drafts: &mut Drafts, path: &Path) -> Result<Option<String>, InstallError> {
        let draft = drafts.open(path)?;
        if path.ends_with("hooks.json") {
            if draft
                .layout
                .as_ref()
                .is_some_and(|text| text.starts_with(BOM))
            {
                return Ok(Some("it starts with a byte-order mark".into()));
            } else if let Some(key) = draft
                .settings
                .keys()
                .find(|key| *key != "hooks" && *key != "description")
            {
                return Ok(Some(format!("it has the top-level key `{key}`")));
            } else if draft
                .settings
                .get("description")
                .is_some_and(|text| !text.is_string() && !text.is_null())
            {
                return Ok(Some("`description` has the wrong type".into()));
            }
        }
        Ok(SCHEMA.flaw(&draft.settings, |event| self.sends(event)))
    }

    fn skips(&self, drafts: &mut Drafts, source: &Source, entry: &Entry) -> Option<String> {
        let record = entry.record.clone().unwrap_or_default();
        // A plugin's record goes on with a hash of its files.
        let trusted = record["trusted_hash"]
            .as_str()
            .and_then(|hash| hash.split('/').next());
        let reason = match &source.owner {
            Owner::Managed => return None,
            Owner::Project(project) if !self.trusts_project(drafts, project) => {
                "the project is untrusted"
            }
            _ if record["enabled"] == false => "it is disabled",
            _ if trusted.is_none() => "it is untrusted",
            _ if trusted != self.hash(&entry.hook).as_deref() => "its trust record is stale",
            _ => return None,
        };
        Some(reason.into())
    }

    fn switches(&self, drafts: &mut Drafts, project: &Path, scope: Scope) -> Vec<Finding> {
        const ADMINISTRATOR: &str = "have an administrator run `hookbox install codex --managed`";
        let requirements = self.settings_file(Scope::Managed);
        let mut layers = self.layers(project);
        layers.retain(|(_, owner)| !matches!(owner, Owner::Project(folder) if !self.trusts_project(drafts, folder)));
        let files = layers
            .into_iter()
            .map(|(folder, _)| folder.join("config.toml"))
            .chain([requirements.clone()]);

        let mut findings = Vec::new();
        let last_word = files
            .rev()
            .find_map(|path| Some((drafts.get(&path, HOOKS_FEATURE).ok()??, path)));
        if let Some((Value::Bool(false), path)) = last_word {
            let message = format!(
                "{} turns `features.hooks` off, so hookbox is never called",
                path.display()
            );
            findings.push(Finding::problem(
                "disabled",
                message,
                format!("remove that setting, or {ADMINISTRATOR}"),
            ));
        }
        if scope == Scope::User
            && let Ok(Some(Value::Bool(true))) =
                drafts.get(&requirements, &["allow_managed_hooks_only"])
        {
            let message = format!(
                "{} sets `allow_managed_hooks_only`, so hookbox is never called",
                requirements.display()
            );
            findings.push(Finding::problem("disabled", message, ADMINISTRATOR));
        }
        findings
    }

    fn pins_plugins(&self) -> bool {
        true
    }

    fn prepare(&self, drafts: &mut Drafts, scope: Scope) -> Result<(), InstallError> {
        let layout = &mut drafts.open(&self.settings_file(scope))?.layout;
        *layout = layout
            .as_deref()
            .map(|text| text.trim_start_matches(BOM).to_owned());
        Ok(())
    }

    fn managed_switch(&self) -> Option<&'static [&'static str]> {
        Some(HOOKS_FEATURE)
    }

    fn vouch(&self, hook: &Hook) -> Option<Value> {
        Some(json!({"trusted_hash": self.hash(hook)?}))
    }

    fn record(
        &self,
        drafts: &mut Drafts,
        path: &Path,
        entry: &Entry,
    ) -> Result<Option<Value>, InstallError> {
        self.key(path, entry).map_or(Ok(None), |key| {
            drafts.get(&self.config(), &["hooks", "state", &key])
        })
    }

    fn set_record(
        &self,
        drafts: &mut Drafts,
        path: &Path,
        entry: &Entry,
        record: Option<Value>,
    ) -> Result<(), InstallError> {
        self.key(path, entry).map_or(Ok(()), |key| {
            drafts.set(&self.config(), &["hooks", "state", &key], record)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agent::Agent;
    use crate::agent::install::table;

    #[test]
    fn the_hash_is_the_one_that_codex_reports() {
        let profile = Profile {
            agent: Agent::Codex,
            user: "/u".into(),
            managed: "/m".into(),
        };
        let file = json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "true"}]}]}});
        let entry = &table::entries(file.as_object().unwrap())[0];
        assert_eq!(
            Codex(&profile).hash(&entry.hook).unwrap(),
            "sha256:39057ebd30cc98418da09c661f1ff844e076ba83820ea7f8a14b085993f1a440"
        );
    }
}

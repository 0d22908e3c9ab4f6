//! The agents' files in a scratch world.

#![allow(dead_code, reason = "each test binary uses its own part")]

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use hookbox::Digest;
use serde_json::{Value, json};

use crate::support::{Output, World};

pub fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

pub fn command(line: &str) -> Value {
    json!({"type": "command", "command": line})
}

/// A file with one group for each of `lines`, under `event`.
pub fn hooks(event: &str, lines: &[&str]) -> Value {
    let groups: Vec<_> = lines
        .iter()
        .map(|line| json!({"hooks": [command(line)]}))
        .collect();
    json!({"hooks": {event: groups}})
}

/// The hash with which Codex trusts `command(line)` in a `PreToolUse` group with no matcher.
pub fn codex_hash(line: &str) -> String {
    let handler = json!({"async": false, "command": line, "timeout": 600, "type": "command"});
    let identity = json!({"event_name": "pre_tool_use", "hooks": [handler]});
    format!("sha256:{}", Digest::of(identity.to_string()))
}

impl World {
    pub fn settings_file(&self, agent: &str) -> PathBuf {
        self.home.join(if agent == "claude" {
            ".claude/settings.json"
        } else {
            ".codex/hooks.json"
        })
    }

    pub fn codex_config(&self) -> PathBuf {
        self.home.join(".codex/config.toml")
    }

    /// What stands for `/etc`.
    pub fn etc(&self) -> &Path {
        self.managed.parent().unwrap()
    }

    pub fn settings(&self, agent: &str) -> Value {
        serde_json::from_str(read(self.settings_file(agent)).trim_start_matches('\u{feff}'))
            .unwrap()
    }

    pub fn set_settings(&self, agent: &str, settings: &Value) {
        self.write(self.settings_file(agent), format!("{settings:#}\n"));
    }

    pub fn edit_settings(&self, agent: &str, edit: impl FnOnce(&mut Value)) {
        let mut settings = self.settings(agent);
        edit(&mut settings);
        self.set_settings(agent, &settings);
    }

    /// Gives the agent these `PreToolUse` hooks, trusted.
    pub fn give_hooks(&self, agent: &str, lines: &[&str]) {
        self.set_settings(agent, &hooks("PreToolUse", lines));
        for (group, line) in lines.iter().enumerate().filter(|_| agent == "codex") {
            self.trust_in_codex(&self.settings_file(agent), group, line, "");
        }
    }

    /// Adds a record for the `PreToolUse` group at this position, with `more` keys.
    pub fn trust_in_codex(&self, file: &Path, group: usize, line: &str, more: &str) {
        let (key, hash) = (
            format!("{}:pre_tool_use:{group}:0", file.display()),
            codex_hash(line),
        );
        self.append(
            &self.codex_config(),
            &format!("[hooks.state.\"{key}\"]\ntrusted_hash = \"{hash}\"\n{more}"),
        );
    }

    pub fn append(&self, path: &Path, text: &str) {
        self.write(path, fs::read_to_string(path).unwrap_or_default() + text);
    }

    /// Codex's record of the user's `PreToolUse` group at this position; null if there is none.
    pub fn codex_record(&self, group: usize) -> Value {
        let config: Value = toml::from_str(&read(self.codex_config())).unwrap();
        config["hooks"]["state"][format!(
            "{}:pre_tool_use:{group}:0",
            self.settings_file("codex").display()
        )]
        .clone()
    }

    /// The commands under `event` in the user's settings, with hookbox's shortened to `hookbox`.
    pub fn commands(&self, agent: &str, event: &str) -> Vec<String> {
        let settings = self.settings(agent);
        let groups = settings["hooks"][event].as_array().into_iter().flatten();
        let lines = groups
            .flat_map(|group| group["hooks"].as_array().unwrap())
            .filter_map(|it| it["command"].as_str());
        lines
            .map(|line| {
                if line.contains(crate::support::HOOKBOX) {
                    "hookbox"
                } else {
                    line
                }
                .into()
            })
            .collect()
    }

    #[track_caller]
    pub fn install(&self, agent: &str) -> Output {
        self.hookbox(&["install", agent, "--yes"]).succeeded()
    }

    #[track_caller]
    pub fn adopt(&self) -> Output {
        self.hookbox(&["adopt", "--yes"]).succeeded()
    }

    #[track_caller]
    pub fn uninstall(&self) -> Output {
        self.hookbox(&["uninstall", "--yes"]).succeeded()
    }

    /// Every file and folder in home but the store, with each file's text.
    pub fn snapshot(&self) -> BTreeMap<PathBuf, Option<String>> {
        let walk = walkdir::WalkDir::new(&self.home).into_iter();
        let entries =
            walk.filter_entry(|entry| entry.file_name() != ".local" && entry.file_name() != ".git");
        entries
            .map(|entry| entry.unwrap().into_path())
            .map(|path| (path.clone(), fs::read_to_string(path).ok()))
            .collect()
    }
}

impl Output {
    /// Asserts that stdout holds `text`.
    #[track_caller]
    pub fn printed(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text),
            "expected {text:?} in:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }
}

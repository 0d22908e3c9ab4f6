//! Small hooks whose verdicts say which version of them ran.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::guests::{Wat, with_manifest};
use crate::support::{Output, World, feed};

/// A plugin that blocks the tool called `tool`, giving `reason`.
pub fn blocker(name: &str, tool: &str, reason: &str) -> Vec<u8> {
    plugin(
        &format!("name = '{name}'\n[guardrail]\nstages = ['tool_input']\ntools = '{tool}'"),
        reason,
    )
}

pub fn plugin(manifest: &str, reason: &str) -> Vec<u8> {
    let inner = format!(
        r#"(data (i32.const 4) "\01\00\00\00\40\00\00\00\{:02x}") (data (i32.const 64) "{reason}")"#,
        reason.len()
    );
    with_manifest(
        &Wat {
            inner: &inner,
            ..Wat::default()
        }
        .wasm(),
        manifest,
    )
}

/// A script that blocks, giving `reason`.
pub fn script(reason: &str) -> String {
    format!("#!/bin/sh\necho \"{reason}\" >&2\nexit 2\n")
}

/// A hooks file with one handler for each event, matcher and command.
pub fn hooks_file(handlers: &[(&str, &str, &str)]) -> String {
    let mut events = json!({});
    for (event, matcher, command) in handlers {
        let groups = events
            .as_object_mut()
            .unwrap()
            .entry(*event)
            .or_insert(json!([]));
        let group = json!({"matcher": matcher, "hooks": [{"type": "command", "command": command}]});
        groups.as_array_mut().unwrap().push(group);
    }
    json!({"hooks": events}).to_string()
}

/// Every file at or below `folder`.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .map(Result::unwrap);
    entries
        .filter(|entry| entry.file_type().is_file())
        .map(|entry| entry.into_path())
        .collect()
}

impl World {
    /// A project with an approved plugin `guard` that blocks `Deploy`, saying `v1`.
    pub fn with_plugin() -> Self {
        let world = Self::bare();
        world.write("guard.wasm", blocker("guard", "Deploy", "v1"));
        world.add("guard.wasm");
        world
    }

    /// A project with an approved script `check` that blocks `Deploy`, saying `v1`.
    pub fn with_script() -> Self {
        let world = Self::bare();
        world.write("scripts/check.sh", script("v1"));
        world.write(
            "hooks.json",
            hooks_file(&[("PreToolUse", "Deploy", "scripts/check.sh")]),
        );
        world.add("hooks.json");
        world
    }

    pub fn add(&self, source: &str) -> Output {
        self.hookbox(&["add", source, "--yes"]).succeeded()
    }

    pub fn trust(&self) -> Output {
        self.hookbox(&["trust", "--yes"]).succeeded()
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.project.join(path)).unwrap()
    }

    pub fn append(&self, path: impl AsRef<Path>, text: &str) {
        self.write(&path, self.read(&path) + text);
    }

    /// Puts settings above the tables of the user's file, and approves them.
    pub fn set_for_user(&self, settings: &str) {
        self.write(
            self.user_config(),
            format!("{settings}\n{}", self.read(self.user_config())),
        );
        self.trust();
    }

    pub fn manage(&self, config: &str) {
        self.write(self.managed.join("hookbox.toml"), config);
    }

    /// A call of `tool` in a session of its own, so that it gets every notice.
    pub fn tool_call(&self, tool: &str) -> Value {
        use std::sync::atomic::{AtomicUsize, Ordering};

        static SESSIONS: AtomicUsize = AtomicUsize::new(0);
        let session = SESSIONS.fetch_add(1, Ordering::Relaxed).to_string();
        self.event(
            "PreToolUse",
            json!({"session_id": session, "tool_name": tool, "tool_input": {}}),
        )
    }

    pub fn call(&self, tool: &str) -> Output {
        self.call_in(&self.project, tool)
    }

    pub fn call_in(&self, folder: &Path, tool: &str) -> Output {
        let mut command = self.command(&["run", "--agent", "claude"]);
        feed(
            command.current_dir(folder),
            self.tool_call(tool).to_string().as_bytes(),
        )
    }

    pub fn hookbox_in(&self, folder: &Path, args: &[&str]) -> Output {
        feed(self.command(args).current_dir(folder), b"")
    }

    /// What `list --json` says about the hook called `name`.
    #[track_caller]
    pub fn listed(&self, name: &str) -> Value {
        let list = self.hookbox(&["list", "--json"]).succeeded().json();
        let found = list["hooks"]
            .as_array()
            .unwrap()
            .iter()
            .find(|hook| hook["name"] == name);
        found
            .unwrap_or_else(|| panic!("no {name} in {list:#}"))
            .clone()
    }
}

impl Output {
    /// Asserts that the user is told `text`.
    #[track_caller]
    pub fn tells(self, text: &str) -> Self {
        assert!(
            self.notice().contains(text),
            "expected {text:?} in {self:#?}"
        );
        self
    }

    #[track_caller]
    pub fn tells_nothing(self) -> Self {
        assert!(!self.notice().contains("approv"), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn shows(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text),
            "expected {text:?} in:\n{}",
            self.stdout
        );
        self
    }
}

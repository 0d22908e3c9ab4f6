//! A scratch home and project, and the events sent to it.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::measure::Subject;
use crate::tools::{Tools, output};

/// Everyday commands, none of which a guard should stop. They are never executed.
pub const COMMANDS: [&str; 8] = [
    "git status",
    "cargo test --workspace 2>&1 | tail -n 20",
    "ls -la src && cat README.md",
    "grep -rn \"fn main\" --include='*.rs' . | head",
    "npm run build && node dist/index.js --port 8080",
    "git add -A && git commit -m \"Fix the parser's handling of empty input\"",
    "rm -rf build && mkdir build && cd build && cmake ..",
    "for f in tests/*.py; do python3 -m pytest \"$f\" -q; done",
];

pub struct World {
    home: TempDir,
    hookbox: PathBuf,
    pub project: PathBuf,
}

impl World {
    /// With the default guards.
    pub fn new(hookbox: &Path) -> Result<Self> {
        let home = tempfile::tempdir()?;
        let project = home.path().join("project");
        fs::create_dir(&project)?;
        Ok(Self {
            home,
            hookbox: hookbox.into(),
            project,
        })
    }

    /// With the hooks of `config` alone. `files` go into the project first.
    pub fn with_only(
        tools: &Tools,
        config: &str,
        files: impl IntoIterator<Item = (String, Vec<u8>)>,
    ) -> Result<Self> {
        let world = Self::new(&tools.hookbox)?;
        let off = |name| format!("[[plugin]]\nsource = \"builtin:{name}\"\nenabled = false\n");
        world.write(
            "../.config/hookbox/hookbox.toml",
            off("shell-guard") + &off("secret-guard"),
        )?;
        world.write("hookbox.toml", config)?;
        for (path, content) in files {
            world.write(&path, content)?;
        }
        output(&mut world.hookbox(&["trust", "--yes"]))?;
        Ok(world)
    }

    /// With one plugin alone.
    pub fn with_plugin(tools: &Tools, project: &Path) -> Result<Self> {
        let wasm = fs::read(project.join("plugin.wasm"))?;
        Self::with_only(
            tools,
            "[[plugin]]\nsource = \"plugin.wasm\"\n",
            [("plugin.wasm".into(), wasm)],
        )
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().unwrap_or(&self.project))?;
        fs::write(&path, content)?;
        Ok(path)
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("HOME", self.home.path())
            .env("PATH", "/usr/local/bin:/usr/bin:/bin");
        command.current_dir(&self.project);
        command
    }

    pub fn hookbox(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(&self.hookbox);
        command.args(arguments);
        command
    }

    /// `run`, as `install` registers it.
    pub fn run_command(&self, event: &str) -> Command {
        let mut command = self.hookbox(&["run", "--agent", "claude", "--event", event, "--home"]);
        command.arg(self.home.path());
        command
    }

    /// `run` on the everyday commands.
    pub fn run(&self) -> Result<Subject> {
        Subject::new(self.run_command("PreToolUse"), &self.shell_events())
    }

    /// A script under its interpreter, on `events`.
    pub fn script(&self, interpreter: &Path, script: &Path, events: &[Value]) -> Result<Subject> {
        let mut command = self.command(interpreter);
        command.arg(script);
        Subject::new(command, events)
    }

    pub fn event(&self, name: &str, tool: &str, input: Value) -> Value {
        json!({
            "session_id": "071ba3d9-8eb1-4f2a-a2bb-5b7c9970945e",
            "transcript_path": self.home.path().join(".claude/projects/project/071ba3d9.jsonl"),
            "cwd": self.project,
            "prompt_id": "15831104-3641-462a-95ff-8943fccbba1e",
            "permission_mode": "default",
            "hook_event_name": name,
            "tool_name": tool,
            "tool_input": input,
            "tool_use_id": "toolu_0001",
        })
    }

    pub fn shell_event(&self, command: &str) -> Value {
        self.event(
            "PreToolUse",
            "Bash",
            json!({"command": command, "description": "Do the next step"}),
        )
    }

    pub fn shell_events(&self) -> [Value; 8] {
        COMMANDS.map(|command| self.shell_event(command))
    }
}

//! A scratch home and project around the real binary.

#![allow(dead_code, reason = "each test binary uses its own part")]

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

pub const HOOKBOX: &str = env!("CARGO_BIN_EXE_hookbox");
pub const AGENTS: [&str; 2] = ["claude", "codex"];

/// The root of the checkout.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A home folder with a project in it, and a managed folder beside it.
pub struct World {
    pub root: TempDir,
    pub home: PathBuf,
    pub project: PathBuf,
    pub managed: PathBuf,
}

impl World {
    /// A world whose user layer turns the default guards off, which saves compiling them.
    pub fn bare() -> Self {
        let world = Self::new();
        let off = |name| format!("[[plugin]]\nsource = \"builtin:{name}\"\nenabled = false\n");
        world.write(
            world.user_config(),
            off("shell-guard") + &off("secret-guard"),
        );
        world.hookbox(&["trust", "--yes"]).succeeded();
        world
    }

    /// A world in which hookbox has never run.
    pub fn new() -> Self {
        let root = tempfile::Builder::new()
            .prefix("hookbox-test-")
            .tempdir()
            .unwrap();
        let base = root.path().canonicalize().unwrap();
        let (home, project, managed) = (
            base.join("home"),
            base.join("home/project"),
            base.join("managed"),
        );
        fs::create_dir_all(&project).unwrap();
        Self {
            root,
            home,
            project,
            managed,
        }
    }

    pub fn user_config(&self) -> PathBuf {
        self.home.join(".config/hookbox/hookbox.toml")
    }

    pub fn store(&self) -> PathBuf {
        self.home.join(".local/share/hookbox")
    }

    /// Writes a file, relative to the project. One that starts with `#!` is executable.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, &content).unwrap();
        if content.as_ref().starts_with(b"#!") {
            fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        }
        path
    }

    /// The binary, in the project, with nothing of this machine's environment but `PATH`.
    pub fn command(&self, args: &[&str]) -> Command {
        self.command_of(HOOKBOX.as_ref(), args)
    }

    /// Like [`Self::command`], for the binary under another name.
    pub fn command_of(&self, binary: &Path, args: &[&str]) -> Command {
        let mut command = Command::new(binary);
        command
            .env_clear()
            .env("HOME", &self.home)
            .env("PATH", std::env::var_os("PATH").unwrap());
        command
            .args(args.first())
            .arg("--managed-dir")
            .arg(&self.managed)
            .args(args.iter().skip(1));
        command.current_dir(&self.project);
        command
    }

    pub fn hookbox(&self, args: &[&str]) -> Output {
        feed(&mut self.command(args), b"")
    }

    pub fn run(&self, agent: &str, event: &Value) -> Output {
        feed(
            &mut self.command(&["run", "--agent", agent]),
            event.to_string().as_bytes(),
        )
    }

    /// An event of session `s1` in the project, with `fields` added or replaced.
    pub fn event(&self, name: &str, fields: Value) -> Value {
        let mut event = json!({"session_id": "s1", "cwd": self.project, "hook_event_name": name});
        event
            .as_object_mut()
            .unwrap()
            .extend(fields.as_object().unwrap().clone());
        event
    }

    /// A `PreToolUse` event for a shell command, which is data and never runs.
    pub fn shell(&self, command: &str) -> Value {
        self.event(
            "PreToolUse",
            json!({"tool_name": "Bash", "tool_input": {"command": command}}),
        )
    }

    /// A recorded event, such as `claude/Stop.json`, moved into this world.
    pub fn payload(&self, name: &str) -> Value {
        let text = fs::read_to_string(repository().join("tests/payloads").join(name)).unwrap();
        serde_json::from_str(&text.replace("/home/user", self.home.to_str().unwrap())).unwrap()
    }
}

/// Runs `command` to its end with `input` on stdin.
pub fn feed(command: &mut Command, input: &[u8]) -> Output {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        // The command need not read all of it.
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    Output {
        code: output.status.code(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

#[derive(Debug)]
pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert_eq!(self.code, Some(0), "{self:#?}");
        self
    }

    /// Asserts exit code 1, with `cause` on stderr.
    #[track_caller]
    pub fn failed_with(self, cause: &str) -> Self {
        assert!(
            self.code == Some(1) && self.stderr.contains(cause),
            "expected {cause:?} in {self:#?}"
        );
        self
    }

    /// Stdout as JSON; null if it is empty.
    #[track_caller]
    pub fn json(&self) -> Value {
        match self.stdout.trim() {
            "" => Value::Null,
            text => serde_json::from_str(text).unwrap_or_else(|error| panic!("{error}: {self:#?}")),
        }
    }

    /// A text field of `hookSpecificOutput`; empty if there is none.
    pub fn specific(&self, key: &str) -> String {
        self.json()["hookSpecificOutput"][key]
            .as_str()
            .unwrap_or_default()
            .into()
    }

    /// The message for the user; empty if there is none.
    pub fn notice(&self) -> String {
        self.json()["systemMessage"]
            .as_str()
            .unwrap_or_default()
            .into()
    }

    /// Asserts that a tool call was denied, for a reason that contains `cause`.
    #[track_caller]
    pub fn denied(self, cause: &str) -> Self {
        assert_eq!(self.specific("permissionDecision"), "deny", "{self:#?}");
        assert!(
            self.specific("permissionDecisionReason").contains(cause),
            "expected {cause:?} in {self:#?}"
        );
        self.succeeded()
    }

    /// Asserts that the reply holds no decision of any kind.
    #[track_caller]
    pub fn undecided(self) -> Self {
        let reply = self.json();
        let specific = &reply["hookSpecificOutput"];
        let decisions = [
            &reply["decision"],
            &reply["continue"],
            &specific["permissionDecision"],
            &specific["decision"],
        ];
        assert!(
            decisions.iter().all(|decision| decision.is_null()),
            "{self:#?}"
        );
        self.succeeded()
    }
}

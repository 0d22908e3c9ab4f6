//! Handlers run through the library, which can be told to act like an older kernel.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use hookbox::command::{Action, CommandHandler, HandlerSpec, Pin, Runner, Site};
use hookbox::sandbox::{Protected, Sandbox};
use hookbox::{Event, HookError, Host, Outcome};
use serde_json::{Value, json};

use crate::support::World;

/// This kernel; Linux 6.12; 6.8, as in Ubuntu 24.04; 6.1, as in Debian 12; and 5.13.
const KERNELS: [Option<u32>; 5] = [None, Some(6), Some(4), Some(2), Some(1)];

/// How the kernel words a refusal by Landlock or by the filter.
const REFUSALS: &[&str] = &[
    "Permission denied",
    "Operation not permitted",
    "Invalid cross-device link",
    "refused: ",
];

pub struct Lab {
    pub world: World,
    pub abi: Option<u32>,
    pub timeout: Duration,
}

/// Runs `test` in a fresh world on each kernel.
pub fn on_every_kernel(test: impl Fn(&Lab)) {
    for abi in KERNELS {
        println!("Landlock {abi:?}");
        test(&Lab { abi, ..Lab::new() });
    }
}

pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_all().build().unwrap().block_on(future)
}

impl Lab {
    pub fn new() -> Self {
        Self {
            world: World::new(),
            abi: None,
            timeout: Duration::from_secs(120),
        }
    }

    /// Builds `probe.c` as `./probe` in the project.
    pub fn build_probe(&self) {
        static BUILT: std::sync::OnceLock<Vec<u8>> = std::sync::OnceLock::new();
        let built = BUILT.get_or_init(|| {
            self.world.write("probe.c", include_str!("probe.c"));
            self.outside("cc -Wall -Wextra -Werror -o built probe.c");
            fs::read(self.world.project.join("built")).unwrap()
        });
        // A file that this process had open for writing may still be busy in a child.
        self.world.write("built", built);
        self.outside("install built probe");
    }

    /// Runs a shell line in the project with no sandbox, to set things up.
    #[track_caller]
    pub fn outside(&self, line: &str) {
        let mut shell = Command::new("bash");
        shell
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap());
        shell
            .env("HOME", &self.world.home)
            .current_dir(&self.world.project);
        let output = shell.args(["-ec", line]).output().unwrap();
        assert!(output.status.success(), "{line}: {output:?}");
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.world.project.join(path)).unwrap()
    }

    /// A host with one handler of `event`.
    pub fn host(&self, event: &str, grants: &[&str], line: &str) -> Host {
        let World { project, home, .. } = &self.world;
        let mut spec = HandlerSpec::new(event, Action::Shell(line.into()));
        spec.timeout = self.timeout;
        let site = Site {
            home: Some(home.clone()),
            ..Site::new(project)
        };
        let runner = Runner {
            sandbox: self
                .abi
                .map_or_else(Sandbox::default, Sandbox::with_landlock_abi),
            protected: Protected::default().hide(self.world.store()),
            data: Some(self.world.store().join("data")),
        };
        let pin = Pin::take(&spec, &site).unwrap();
        let handler = CommandHandler::new(Arc::new(runner), pin, site, project.join("hooks.json"))
            .grant(grants.iter().map(|grant| grant.parse().unwrap()));
        Host::builder()
            .hook(handler.into_hook("test"))
            .sessions_folder(self.world.store().join("sessions"))
            .build()
    }

    pub async fn dispatch(&self, event: &Value, grants: &[&str], line: &str) -> Outcome {
        let event = Event::parse("claude", event.to_string(), None).unwrap();
        let session = self
            .host(event.name(), grants, line)
            .session(event.session());
        session.dispatch(event).await
    }

    /// Runs `line` on `SessionStart`, where what it prints is context.
    pub fn run(&self, grants: &[&str], line: &str) -> Outcome {
        let event = self
            .world
            .event("SessionStart", json!({"source": "startup"}));
        block_on(self.dispatch(&event, grants, line))
    }

    /// Asserts that `line` succeeds with no complaint, and returns what it printed.
    #[track_caller]
    pub fn can(&self, grants: &[&str], line: &str) -> String {
        let outcome = self.run(grants, line);
        let is_clean = outcome.failures.is_empty() && outcome.notices.is_empty();
        assert!(is_clean, "{grants:?} {line}: {outcome:#?}");
        outcome.context.into_iter().map(|it| it.text).collect()
    }

    /// Asserts that `line` starts and is then refused something.
    #[track_caller]
    pub fn cannot(&self, grants: &[&str], line: &str) {
        let outcome = self.run(grants, &format!("{{ {line}; }} || exit 1"));
        let is_refusal = |words: &str| REFUSALS.iter().any(|it| words.contains(it));
        let refused = outcome
            .failures
            .iter()
            .any(|failure| matches!(&failure.error, HookError::Exit(words) if is_refusal(words)));
        assert!(refused, "{grants:?} {line}: {outcome:#?}");
    }

    /// Why the handler could not be started.
    #[track_caller]
    pub fn unavailable(&self, grants: &[&str], line: &str) -> String {
        match self.run(grants, line).failures.pop().map(|it| it.error) {
            Some(HookError::Unavailable(cause)) => cause,
            other => panic!("{grants:?} {line}: {other:?}"),
        }
    }
}

/// Waits for something that is bound to happen, however loaded the machine is.
#[track_caller]
pub fn eventually(what: &str, happened: impl Fn() -> bool) {
    for _ in 0..6000 {
        if happened() {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("it never happened that {what}");
}

/// Whether the process exists and is no zombie.
pub fn is_alive(pid: &str) -> bool {
    let status = fs::read_to_string(format!("/proc/{}/status", pid.trim()));
    status.is_ok_and(|status| !status.contains("State:\tZ"))
}

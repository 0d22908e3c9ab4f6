//! The components under test, and a short way to call them.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use hookbox::{
    Digest, EntryKind, Grant, Hook, HookError, Host, MANIFEST_SECTION, Outcome, Plugin,
    PreparedPlugin, Runtime, Session, ToolCall, Verdict,
};
use wasm_encoder::{ComponentSection, CustomSection};

use crate::support::repository;

/// `tests/fixtures/probe`, which has no manifest and exports everything.
pub static PROBE_WASM: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fixtures");
    let build = Command::new(env!("CARGO"))
        .args([
            "build",
            "--locked",
            "--release",
            "--package=probe",
            "--target=wasm32-wasip2",
            "--target-dir",
        ])
        .arg(&target)
        .current_dir(repository().join("tests/fixtures"))
        .output()
        .unwrap();
    assert!(
        build.status.success(),
        "{}",
        String::from_utf8_lossy(&build.stderr)
    );
    std::fs::read(target.join("wasm32-wasip2/release/probe.wasm")).unwrap()
});

/// The probe as a guard, with default budgets and no grant that reaches outside.
pub static PROBE: LazyLock<PreparedPlugin> = LazyLock::new(|| probe().prepare().unwrap());

pub fn probe() -> Plugin {
    pinned(with_manifest(
        &PROBE_WASM,
        "name = 'probe'\n[guardrail]\nstages = ['tool_input']",
    ))
    .grant([Grant::History])
}

pub fn pinned(wasm: Vec<u8>) -> Plugin {
    let digest = Digest::of(&wasm);
    Plugin::new(wasm, digest)
}

pub fn with_manifest(wasm: &[u8], toml: &str) -> Vec<u8> {
    let mut wasm = wasm.to_vec();
    CustomSection {
        name: MANIFEST_SECTION.into(),
        data: toml.as_bytes().into(),
    }
    .append_to_component(&mut wasm);
    wasm
}

/// A guard in the text format. With no parts, it allows everything.
#[derive(Default)]
pub struct Wat<'a> {
    /// Items of the component.
    pub outer: &'a str,
    /// Items of its core module, which has one page of memory.
    pub inner: &'a str,
    /// What `check` does. Its result is then read from address 0.
    pub check: &'a str,
    /// What `init` does, if there is one.
    pub init: Option<&'a str>,
}

impl Wat<'_> {
    pub fn text(&self) -> String {
        let Self {
            outer,
            inner,
            check,
            init,
        } = self;
        let lifecycle = init.map_or("", |_| {
            r#"(func $init (param "config" string) (result (result (error string)))
                 (canon lift (core func $core "init") (memory $memory) (realloc (core func $core "realloc"))))
               (instance $lifecycle (export "init" (func $init)))
               (export "hookbox:plugin/lifecycle@0.1.0" (instance $lifecycle))"#
        });
        let init = init.unwrap_or_default();
        format!(
            r#"(component {outer}
              (core module $module
                (memory (export "memory") 1)
                {inner}
                (func (export "realloc") (param i32 i32 i32 i32) (result i32) i32.const 1024)
                (func (export "init") (param i32 i32) (result i32) {init} i32.const 512)
                (func $check (export "check") (param i32) (result i32) {check} i32.const 0))
              (core instance $core (instantiate $module))
              (alias core export $core "memory" (core memory $memory))
              (type $stage (enum "input" "output" "tool-input" "tool-output" "permission-request"
                "pre-compact" "post-compact"))
              (type $verdict (variant (case "allow") (case "block" string) (case "tripwire" string)
                (case "interrupt" string) (case "approve")))
              (func $check (param "stage" $stage) (result (result $verdict (error string)))
                (canon lift (core func $core "check") (memory $memory)))
              (instance $guardrail
                (export "stage" (type $stage)) (export "verdict" (type $verdict)) (export "check" (func $check)))
              (export "hookbox:plugin/guardrail@0.1.0" (instance $guardrail))
              {lifecycle})"#
        )
    }

    pub fn wasm(&self) -> Vec<u8> {
        wat::parse_str(self.text()).unwrap()
    }

    pub fn plugin(&self) -> Plugin {
        pinned(self.wasm())
    }
}

/// A session whose one hook is under test.
pub struct Subject(pub Session);

impl Subject {
    pub fn new(hook: Hook) -> Self {
        Self(Host::builder().hook(hook).build().session("s1"))
    }

    pub fn probe() -> Self {
        Self::new(PROBE.hook(&Runtime::with_slots(8)))
    }

    pub async fn load(plugin: Plugin) -> Self {
        Self::new(plugin.load(&Runtime::with_slots(8)).await.unwrap())
    }

    /// A shell command is only ever data here.
    pub async fn call(&self, command: &str) -> Outcome {
        self.0.run().tool_call(&ToolCall::shell(command)).await
    }

    /// The result of the probe's `orders`.
    pub async fn ask(&self, orders: &str) -> String {
        let outcome = self.call(orders).await;
        assert_eq!(outcome.failures, [], "{orders}");
        outcome.verdict.reason().unwrap().to_owned()
    }

    /// Why the call fails. It must close the gate.
    pub async fn failure(&self, orders: &str) -> HookError {
        let outcome = self.call(orders).await;
        assert!(
            matches!(outcome.verdict, Verdict::Block(_)),
            "{orders}: {outcome:#?}"
        );
        assert_eq!(outcome.failures.len(), 1, "{orders}: {:?}", outcome.verdict);
        outcome.failures[0].error.clone()
    }
}

pub fn fuel(outcome: &Outcome) -> u64 {
    outcome
        .records
        .iter()
        .map(|record| record.fuel.unwrap())
        .sum()
}

pub fn log(outcome: &Outcome) -> Vec<&str> {
    let entries = outcome.records.iter().flat_map(|record| &record.entries);
    entries
        .filter(|entry| entry.kind == EntryKind::Log)
        .map(|entry| entry.text.as_str())
        .collect()
}

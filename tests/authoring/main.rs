//! The Rust SDK, the bundled plugins, and `test`, `inspect` and `replay`.

mod bundled;
mod cases;
mod inspect;
mod replay;
#[path = "../support/mod.rs"]
mod support;

use std::process::Command;
use std::sync::LazyLock;

/// The path of `sampler`, built by cargo alone.
static SAMPLER: LazyLock<String> = LazyLock::new(|| {
    let target = support::repository().join("target");
    let build = Command::new(env!("CARGO"))
        .args([
            "build",
            "--locked",
            "--package=sampler",
            "--profile=plugin",
            "--target=wasm32-wasip2",
            "--target-dir",
        ])
        .arg(&target)
        .output()
        .unwrap();
    assert!(
        build.status.success(),
        "{}",
        String::from_utf8_lossy(&build.stderr)
    );
    format!("{}/wasm32-wasip2/plugin/sampler.wasm", target.display())
});

/// The path of a file in the checkout.
fn checked_in(path: &str) -> String {
    support::repository().join(path).to_str().unwrap().into()
}

#[track_caller]
fn assert_shows(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "expected {part:?} in:\n{text}");
    }
}

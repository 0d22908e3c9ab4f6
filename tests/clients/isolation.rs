//! Gives a test its own network, with loopback alone, and its own mounts.

use std::path::Path;
use std::process::Command;
use std::{env, thread};

use crate::packages;

const INSIDE: &str = "HOOKBOX_TEST_ISOLATED";
/// Only a hung client gets near this.
const PATIENCE: &str = "600";

/// Runs the calling test's `body` in new namespaces.
///
/// A process with threads cannot enter a user namespace, so the test binary
/// starts itself again for this one test. The PID namespace ends whatever the
/// client leaves behind.
pub fn isolated(body: impl FnOnce()) {
    if env::var_os(INSIDE).is_some() {
        let links = run(Command::new("ip").args(["-oneline", "link", "show", "up"]));
        assert_eq!(links, "", "this is not a fresh network namespace");
        run(Command::new("ip").args(["link", "set", "lo", "up"]));
        return body();
    }

    packages::ensure_installed();
    let mut command = Command::new("timeout");
    command.args(["--signal=KILL", PATIENCE, "unshare"]);
    command.args(["--net", "--pid", "--mount-proc", "--kill-child"]);
    if !rustix::process::geteuid().is_root() {
        command.arg("--map-root-user");
    }
    let report = run(command
        .arg(env::current_exe().unwrap())
        .args(["--exact", thread::current().name().unwrap()])
        .env_clear()
        .env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin")
        .env(INSIDE, "1"));
    assert!(report.contains("1 passed"), "{report}");
}

/// Shows the files under `folder` in `/etc`, read-only and to this test alone.
pub fn overlay_etc(folder: &Path) {
    assert!(env::var_os(INSIDE).is_some(), "call this inside `isolated`");
    let layers = format!("ro,lowerdir={}:/etc", folder.display());
    run(Command::new("mount").args(["-t", "overlay", "overlay", "-o", &layers, "/etc"]));
}

fn run(command: &mut Command) -> String {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    let stdout = String::from_utf8_lossy(&output.stdout);
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}\n{stdout}{stderr}");
    stdout.into_owned()
}

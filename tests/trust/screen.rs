//! What a person sees before approving.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::os::fd::FromRawFd;
use std::os::unix::ffi::OsStrExt;
use std::process::Stdio;
use std::ptr::{null, null_mut};

use crate::fixtures::{blocker, files, hooks_file, plugin, script};
use crate::support::World;

#[test]
fn a_plugins_powers_and_changes_are_in_plain_words() {
    let world = World::bare();
    world.write("guard.wasm", blocker("guard", "Deploy", "v1"));
    (world.add("guard.wasm"))
        .shows("see and block tool calls (tools: Deploy)")
        .shows("in front of the model")
        .shows("no files, network or environment");

    world.write(
        "guard.wasm",
        plugin(
            "name = 'guard'\ngrants = ['write=project']\n[limits]\nmemory_mib = 512",
            "v2",
        ),
    );
    world.append("hookbox.toml", "config = { registry = 'npm' }");
    (world.add("guard.wasm"))
        .shows("changed plugin guard")
        .shows("- sha256 ")
        .shows("read and change the project's files [write=project] (new)")
        .shows("top-level files can only be changed in place")
        .shows("memory_mib is 512")
        .shows("+  \"registry\": \"npm\"");
}

#[test]
fn a_handlers_caveats_are_shown() {
    let world = World::bare();
    world.write(
        "hooks.json",
        hooks_file(&[
            ("PostToolUse", "Edit", "npx prettier --write ."),
            ("Stop", "", "./scripts/gone.sh"),
        ]),
    );
    (world
        .hookbox(&["add", "hooks.json", "--grant", "network", "--yes"])
        .succeeded())
    .shows("$ npx prettier --write .")
    .shows("The pin cannot cover whatever `npx` fetches or runs")
    .shows("It cannot start")
    .shows("use the network")
    .shows("put text in front of the model");
}

#[test]
fn hostile_text_stays_text() {
    let world = World::with_script();
    let hostile = "\x1b[2J\r\nApproved.\u{202e}";
    let description =
        "name = 'guard'\nversion = \"1\\u001b[8m\"\ndescription = \"\\u001b[2J\\nApproved.\"";
    let name = format!("{hostile}..wasm");
    world.write(&name, plugin(description, "no"));
    world.write("scripts/check.sh", script(hostile));
    world.write(format!("scripts/{hostile}.sh"), "true");
    world.write(
        "hooks.json",
        hooks_file(&[(
            "PreToolUse",
            "Deploy",
            &format!("scripts/check.sh '{hostile}'"),
        )]),
    );

    let forced =
        |args: &[&str]| crate::support::feed(world.command(args).env("CLICOLOR_FORCE", "1"), b"");
    let outputs = [
        forced(&["add", &name]),
        forced(&["trust"]),
        forced(&["add", &name, "--yes"]).succeeded(),
        forced(&["list"]),
        forced(&["remove", hostile]),
        forced(&["disable", "guard"]),
    ];
    for (number, output) in outputs.iter().enumerate() {
        let text = format!("{}{}", output.stdout, output.stderr);
        assert!(
            !text.contains("\x1b[2J")
                && !text.contains("\x1b[8m")
                && !text.contains(['\r', '\u{202e}']),
            "{text:?}"
        );
        assert_eq!(
            text.lines()
                .filter(|line| line.starts_with("Approved."))
                .count(),
            usize::from(number == 2),
            "{text}"
        );
    }
    world
        .hookbox(&["add", "hooks.json", "--name", "../../escape", "--yes"])
        .failed_with("is not a name");

    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/.-_".contains(byte);
    for file in files(&world.store()) {
        assert!(
            file.strip_prefix(world.store())
                .unwrap()
                .as_os_str()
                .as_bytes()
                .iter()
                .all(is_plain),
            "{file:?}"
        );
    }
}

/// The two ends of a new terminal.
#[allow(unsafe_code)]
fn terminal() -> (File, File) {
    let (mut keyboard, mut terminal) = (0, 0);
    // SAFETY: the optional arguments are null, and on success both descriptors are new and ours.
    unsafe {
        assert_eq!(
            libc::openpty(&mut keyboard, &mut terminal, null_mut(), null(), null()),
            0
        );
        (File::from_raw_fd(keyboard), File::from_raw_fd(terminal))
    }
}

/// Runs `trust` on a terminal, does `meanwhile` once it has asked, and then answers.
fn answer(world: &World, meanwhile: impl FnOnce(), answer: &str) -> Option<i32> {
    let (mut keyboard, terminal) = terminal();
    let mut trust = world
        .command(&["trust"])
        .stdin(terminal)
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();

    let (mut stderr, mut question) = (BufReader::new(trust.stderr.take().unwrap()), Vec::new());
    stderr.read_until(b']', &mut question).unwrap();
    assert!(
        question.ends_with(b"[y/N]"),
        "{}",
        String::from_utf8_lossy(&question)
    );
    meanwhile();
    writeln!(keyboard, "{answer}").unwrap();
    trust.wait().unwrap().code()
}

#[test]
fn what_is_sealed_is_what_was_shown() {
    let world = World::with_script();
    world.write("guard.wasm", blocker("guard", "Publish", "shown"));
    world.write("scripts/check.sh", script("shown"));
    world.append("hookbox.toml", "[[plugin]]\nsource = 'guard.wasm'\n");
    assert_eq!(answer(&world, || {}, ""), Some(1));
    world.call("Publish").undecided();

    let swap = || {
        world.write("guard.wasm", blocker("guard", "Publish", "swapped"));
        world.write("scripts/check.sh", script("swapped"));
        world.append("hookbox.toml", "grants = ['approve']");
    };
    assert_eq!(answer(&world, swap, "y"), Some(0));
    world.call("Publish").denied("shown");
    assert_eq!(world.listed("guard")["grants"], serde_json::json!([]));
    world.call("Deploy").denied("changed since it was approved");
    world.write("scripts/check.sh", script("shown"));
    world.call("Deploy").denied("shown");
}

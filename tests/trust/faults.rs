//! After any fault there is the right verdict, or a closed gate that names the cause.

use std::fs::{self, Permissions};
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use rustix::thread::CapabilitySet;

use crate::fixtures::{blocker, files, script};
use crate::support::{HOOKBOX, Output, World, feed};

/// A world whose plan and pins are cached: the files have settled, and each hook has run.
fn warm() -> World {
    let world = World::with_script();
    world.write("guard.wasm", blocker("guard", "Publish", "v1"));
    world.add("guard.wasm");
    thread::sleep(Duration::from_millis(50));
    world.call("Deploy").denied("v1");
    world.call("Publish").denied("v1");
    world
}

fn stored(world: &World, folder: &str) -> Vec<PathBuf> {
    let mut found = files(&world.store().join(folder));
    found.retain(|file| file.extension().is_none());
    assert!(!found.is_empty(), "nothing is in {folder}");
    found
}

fn forget(world: &World, folder: &str) {
    fs::remove_dir_all(world.store().join(folder)).unwrap();
}

const DAMAGES: [fn(&Path); 4] = [
    |path| fs::remove_file(path).unwrap(),
    |path| fs::write(path, "").unwrap(),
    |path| {
        fs::File::options()
            .write(true)
            .open(path)
            .unwrap()
            .set_len(path.metadata().unwrap().len() / 2)
            .unwrap()
    },
    |path| {
        let file = fs::File::options().write(true).open(path).unwrap();
        let length = path.metadata().unwrap().len();
        file.write_all_at(&vec![0xff; length as usize / 2], length / 4)
            .unwrap();
    },
];

/// `command` with files limited to `blocks`. Past that, writes fail as on a full disk.
fn on_full_disk(world: &World, blocks: u32, args: &[&str], input: &str) -> Output {
    let inner = world.command(args);
    let mut shell = Command::new("/bin/sh");
    shell
        .args([
            "-c",
            &format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$@\""),
            "sh",
            HOOKBOX,
        ])
        .args(inner.get_args());
    shell.env_clear().envs(
        inner
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    feed(shell.current_dir(&world.project), input.as_bytes())
}

#[test]
fn a_run_that_finds_everything_in_place_rewrites_nothing() {
    let world = warm();
    let inodes = || {
        ["plans", "pins", "artifacts"].map(|folder| {
            Vec::from_iter(
                stored(&world, folder)
                    .iter()
                    .map(|file| file.metadata().unwrap().ino()),
            )
        })
    };
    let before = inodes();
    world.call("Deploy").denied("v1");
    assert_eq!(inodes(), before);
    world.call("Publish").denied("v1");
    assert_eq!(inodes(), before);
    assert_eq!(world.store().metadata().unwrap().mode() & 0o777, 0o700);
}

#[test]
fn damaged_plans_pins_and_artifacts_are_made_again_from_the_approved_bytes() {
    let world = warm();
    world.write("guard.wasm", blocker("guard", "Publish", "v2"));
    for damage in DAMAGES {
        for folder in ["plans", "pins", "artifacts"] {
            stored(&world, folder).iter().for_each(|file| damage(file));
            world.call("Deploy").denied("v1");
            world.call("Publish").denied("v1");
            world.call("Other").undecided();
        }
    }
}

#[test]
fn lost_plugin_bytes_close_its_gates_unless_the_source_still_has_them() {
    let world = World::with_plugin();
    let blob = world
        .store()
        .join("blobs")
        .join(world.listed("guard")["sha256"].as_str().unwrap());
    fs::write(&blob, blocker("guard", "Deploy", "forged")).unwrap();
    forget(&world, "artifacts");
    world.call("Deploy").denied("v1");

    forget(&world, "artifacts");
    world.write("guard.wasm", blocker("guard", "Deploy", "v2"));
    world.call("Deploy").denied("store is damaged");
    world.call("Other").undecided();

    world.write("guard.wasm", blocker("guard", "Deploy", "v1"));
    world.trust();
    assert_eq!(fs::read(blob).unwrap(), blocker("guard", "Deploy", "v1"));
}

#[test]
fn lost_approvals_close_the_gates_until_they_are_given_again() {
    let world = World::with_plugin();
    let ledger = world.store().join("approvals.json");
    for damage in DAMAGES {
        damage(&ledger);
        world
            .call("Other")
            .denied("store is damaged")
            .denied("hookbox trust");
        world.trust().shows("The store is damaged");
        world.call("Deploy").denied("v1");

        stored(&world, "blobs").iter().for_each(|file| damage(file));
        forget(&world, "plans");
        world.call("Other").denied("store is damaged");
        world
            .hookbox(&["add", "guard.wasm", "--yes"])
            .failed_with("hookbox trust");
        world.trust();
        world.call("Deploy").denied("v1");
    }

    fs::write(&ledger, r#"{"version": 2}"#).unwrap();
    world.call("Other").denied("upgrade hookbox");
    world
        .hookbox(&["trust", "--yes"])
        .failed_with("upgrade hookbox");
}

#[test]
fn a_store_that_others_can_write_is_not_used() {
    let world = warm();
    let chmod =
        |path: &Path, mode| fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    let store = world.store();
    chmod(&store, 0o755);
    for (path, private) in [
        (store.clone(), 0o755),
        (store.join("artifacts"), 0o700),
        (store.join("approvals.json"), 0o600),
    ] {
        chmod(&path, 0o777);
        world
            .call("Other")
            .denied("others can write")
            .denied("chmod");
        world
            .hookbox(&["trust", "--yes"])
            .failed_with("others can write");
        chmod(&path, private);
        world.call("Other").undecided();
    }

    let artifact = &stored(&world, "artifacts")[0];
    chmod(artifact, 0o666);
    world.call("Publish").denied("v1");
    assert_eq!(
        artifact.metadata().unwrap().mode() & 0o777,
        0o600,
        "it is made again, not loaded"
    );
}

#[test]
fn a_full_disk_loses_no_approval() {
    let world = warm();
    let config = world.read("hookbox.toml");
    world.write("guard.wasm", blocker("guard", "Publish", "v2"));
    world.write("scripts/check.sh", script("v2"));
    // The limit also binds the page that holds a guest's memory image, so it leaves room for that.
    let page = 4096 / 512;
    for (blocks, source) in [(page, "guard.wasm"), (0, "hooks.json"), (1, "hooks.json")] {
        on_full_disk(&world, blocks, &["add", source, "--yes"], "").failed_with("cannot write");
        assert_eq!(world.read("hookbox.toml"), config);
    }
    forget(&world, "artifacts");
    let event = world.tool_call("Publish").to_string();
    on_full_disk(&world, page, &["run", "--agent", "claude"], &event).denied("v1");
    world.write("scripts/check.sh", script("v1"));
    world.call("Deploy").denied("v1");
}

/// Does `test` while no child process can write at or below `folder`.
fn read_only(folder: &Path, test: impl FnOnce() + Send) {
    let chmod = |mode| {
        assert!(
            Command::new("chmod")
                .args(["-R", mode])
                .arg(folder)
                .status()
                .unwrap()
                .success()
        )
    };
    chmod("a-w");
    let unprivileged = || {
        if rustix::process::geteuid().is_root() {
            // Modes then bind the children of this thread, too.
            rustix::thread::remove_capability_from_bounding_set(CapabilitySet::DAC_OVERRIDE)
                .unwrap();
        }
        test();
    };
    thread::scope(|scope| scope.spawn(unprivileged).join().unwrap());
    chmod("u+w");
}

#[test]
fn a_read_only_store_still_gives_verdicts() {
    let world = World::with_plugin();
    forget(&world, "artifacts");
    world.write("new.wasm", blocker("new", "Publish", "new"));
    read_only(&world.store(), || {
        world.call("Deploy").denied("v1").tells("cannot be written");
        world.call("Other").undecided();
        world
            .hookbox(&["add", "new.wasm", "--yes"])
            .failed_with("cannot write");
    });
}

#[test]
fn the_default_guards_need_no_store() {
    let world = World::new();
    read_only(&world.home, || {
        let reset = world.run("claude", &world.shell("git reset --hard"));
        assert!(
            !reset
                .denied("hookbox allow")
                .stdout
                .contains("could not be started")
        );
        world
            .run("claude", &world.shell("git status"))
            .undecided()
            .tells("cannot be written");
    });
    assert!(!world.store().exists());
}

#[test]
fn trust_can_be_killed_at_any_point() {
    const STEPS: u32 = 24;
    let world = World::with_script();
    world.append("hookbox.toml", "[[plugin]]\nsource = 'guard.wasm'\n");
    let edit = |version: u32| {
        world.write(
            "guard.wasm",
            blocker("guard", "Publish", &format!("<{version}>")),
        );
        world.write("scripts/check.sh", script(&format!("<{version}>")));
    };
    edit(0);
    let started = Instant::now();
    world.trust();
    let whole = started.elapsed();

    let mut approved = 0;
    for version in 1..=STEPS {
        edit(version);
        let mut trust = world
            .command(&["trust", "--yes"])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        thread::sleep(whole * version / STEPS);
        trust.kill().unwrap();
        trust.wait().unwrap();

        // The plugin and the script are approved together, or neither is.
        if world
            .call("Publish")
            .stdout
            .contains(&format!("<{version}>"))
        {
            approved = version;
            world.call("Deploy").denied(&format!("<{version}>"));
        } else {
            world.call("Publish").denied(&format!("<{approved}>"));
            world.call("Deploy").denied("changed since it was approved");
        }
    }
    world.trust();
    world.call("Publish").denied(&format!("<{STEPS}>"));
}

#[test]
fn another_binary_keeps_the_approvals_and_replaces_outdated_artifacts() {
    let world = warm();
    // The first bytes that wasmtime checks say which version compiled it.
    let artifact = &stored(&world, "artifacts")[0];
    let (mut bytes, sealed) = (
        fs::read(artifact).unwrap(),
        artifact.metadata().unwrap().modified().unwrap(),
    );
    let triple = memchr::memmem::find(&bytes, std::env::consts::ARCH.as_bytes()).unwrap();
    bytes[triple] = b'?';
    fs::write(artifact, &bytes).unwrap();
    fs::File::open(artifact)
        .unwrap()
        .set_modified(sealed)
        .unwrap();

    let upgraded = world.home.join("hookbox");
    assert!(
        Command::new("cp")
            .arg(HOOKBOX)
            .arg(&upgraded)
            .status()
            .unwrap()
            .success()
    );
    let plans = stored(&world, "plans").len();
    for tool in ["Publish", "Deploy"] {
        let usual = world.command(&["run", "--agent", "claude"]);
        let mut run = Command::new(&upgraded);
        run.args(usual.get_args())
            .env_clear()
            .env("HOME", &world.home)
            .current_dir(&world.project);
        feed(&mut run, world.tool_call(tool).to_string().as_bytes())
            .denied("v1")
            .tells_nothing();
    }
    assert_eq!(stored(&world, "plans").len(), plans + 1);
    assert_ne!(fs::read(artifact).unwrap(), bytes);
}

#[test]
fn sixty_four_runs_on_a_cold_cache_see_one_plan_or_the_next() {
    let world = World::with_plugin();
    forget(&world, "artifacts");
    world.write("guard.wasm", blocker("guard", "Deploy", "v2"));
    let event = world.tool_call("Deploy");
    thread::scope(|scope| {
        for number in 0..64 {
            scope.spawn(|| {
                let reason = world
                    .run("claude", &event)
                    .denied("")
                    .specific("permissionDecisionReason");
                assert!(reason.contains("v1") || reason.contains("v2"), "{reason}");
            });
            if number == 16 {
                scope.spawn(|| world.add("guard.wasm"));
            }
        }
    });
    world.call("Deploy").denied("v2").tells_nothing();
}

#[test]
fn a_run_waits_for_the_process_that_is_compiling() {
    let world = World::with_plugin();
    let artifact = stored(&world, "artifacts").remove(0);
    let (finished, inode) = (
        world.home.join("finished"),
        artifact.metadata().unwrap().ino(),
    );
    fs::rename(&artifact, &finished).unwrap();
    let lock = fs::File::create(artifact.with_extension("lock")).unwrap();
    lock.lock().unwrap();
    let waiter = format!(":{} ", lock.metadata().unwrap().ino());
    thread::scope(|scope| {
        let run = scope.spawn(|| world.call("Deploy").denied("v1"));
        let is_waiting = || {
            fs::read_to_string("/proc/locks")
                .unwrap()
                .lines()
                .any(|line| line.contains("->") && line.contains(&waiter))
        };
        while !is_waiting() {
            assert!(!run.is_finished(), "it did not wait");
            thread::sleep(Duration::from_millis(5));
        }
        fs::rename(&finished, &artifact).unwrap();
        lock.unlock().unwrap();
    });
    assert_eq!(
        artifact.metadata().unwrap().ino(),
        inode,
        "it compiled the plugin again"
    );
}

#[test]
fn parallel_additions_all_count() {
    let world = World::bare();
    let tools = ["One", "Two", "Three", "Four"];
    thread::scope(|scope| {
        for tool in tools {
            let wasm = world.write(format!("{tool}.wasm"), blocker(tool, tool, tool));
            let world = &world;
            scope.spawn(move || world.add(wasm.to_str().unwrap()));
        }
    });
    for tool in tools {
        world.call(tool).denied(tool).tells_nothing();
    }
}

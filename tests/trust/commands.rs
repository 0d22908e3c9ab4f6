//! `add`, `remove`, `list`, `disable` and `enable`.

use std::fs;

use serde_json::json;

use crate::fixtures::{blocker, hooks_file, plugin};
use crate::guests::Wat;
use crate::support::World;

#[test]
fn adding_one_source_approves_nothing_else() {
    let world = World::with_plugin();
    world.write("sneaked.wasm", blocker("sneaked", "Sneak", "sneaked"));
    world.write(
        "hookbox.toml",
        "max_stop_continuations = 0\n[[plugin]]\nsource = 'sneaked.wasm'\n",
    );
    world.write("second.wasm", blocker("second", "Publish", "second"));
    assert!(!world.add("second.wasm").stdout.contains("sneaked"));

    world.call("Publish").denied("second");
    world.call("Deploy").denied("v1");
    world
        .call("Sneak")
        .undecided()
        .tells("sneaked.wasm is not approved")
        .tells("settings changed");
}

#[test]
fn a_refused_source_changes_nothing() {
    let world = World::bare();
    world.write("text.wasm", "not a component");
    world.write(
        "traps.wasm",
        Wat {
            init: Some("unreachable"),
            ..Wat::default()
        }
        .wasm(),
    );
    world.write("broken.json", "{\"hooks\": ");
    world.write("good.wasm", blocker("good", "Deploy", "good"));
    let wrong_hash = "0".repeat(64);
    for (args, cause) in [
        (&["text.wasm"][..], "not a WebAssembly component"),
        (&["traps.wasm"], "while starting"),
        (&["broken.json"], "syntax error"),
        (&["missing.wasm"], "cannot read"),
        (&["rules"], "did you mean `builtin:rules`?"),
        (&["."], "this folder has none of plugin.wasm"),
        (&["builtin:nothing"], "it has shell-guard"),
        (&["good.wasm", "--grant", "network"], "a grant for commands"),
        (&["good.wasm", "--sha256", &wrong_hash], &wrong_hash),
    ] {
        world
            .hookbox(&[&["add", "--yes"], args].concat())
            .failed_with(cause);
    }
    world.hookbox(&["add", "good.wasm"]).failed_with("--yes");
    let unasked = world.hookbox(&["add", "good.wasm", "--grant", "desktop"]);
    assert_eq!(unasked.failed_with("a grant for commands").stdout, "");
    assert!(!world.project.join("hookbox.toml").exists());
    world.call("Deploy").undecided().tells_nothing();
}

#[test]
fn one_bad_entry_does_not_hold_up_the_others() {
    let world = World::bare();
    world.write("good.wasm", blocker("good", "Deploy", "good"));
    world.write(
        "traps.wasm",
        Wat {
            init: Some("unreachable"),
            ..Wat::default()
        }
        .wasm(),
    );
    world.write(
        "hookbox.toml",
        "plugin = [{ source = 'gone.wasm' }, { source = 'traps.wasm' }, { source = 'good.wasm' }]",
    );
    world
        .hookbox(&["trust", "--yes"])
        .failed_with("gone.wasm")
        .failed_with("traps.wasm");
    world
        .call("Deploy")
        .denied("good")
        .tells("traps.wasm is not approved");
}

#[test]
fn edits_keep_the_file_as_its_authors_wrote_it() {
    let world = World::bare();
    let original = "# Our policy\nversion = 1 # for now\n";
    let real = world.write(world.home.join("dotfiles/hookbox.toml"), original);
    std::os::unix::fs::symlink(&real, world.project.join("hookbox.toml")).unwrap();
    fs::create_dir(world.project.join(".git")).unwrap();
    let folder = world
        .write("tools/guard/plugin.wasm", blocker("guard", "Deploy", "v1"))
        .parent()
        .unwrap()
        .to_owned();

    for grant in ["read=docs", "env=TOKEN", "read=docs"] {
        world
            .hookbox_in(&folder, &["add", ".", "--grant", grant, "--yes"])
            .succeeded();
    }
    let text = world.read(&real);
    assert!(text.starts_with(&format!("{original}\n[[plugin]]\nsource = \"tools/guard/plugin.wasm\"\ngrants = [\"read=project/docs\", \"env=TOKEN\"]\n")), "{text}");
    world.call("Deploy").denied("v1").tells_nothing();

    world
        .hookbox(&["remove", "gaurd"])
        .failed_with("did you mean `guard`?");
    world.hookbox(&["remove", "guard"]).succeeded();
    assert_eq!(world.read(&real), original);
    world.call("Deploy").undecided().tells_nothing();
}

#[test]
fn hooks_run_in_the_order_that_was_approved() {
    let world = World::with_plugin();
    world.write("first.wasm", blocker("first", "Deploy", "first"));
    world.write(
        "hookbox.toml",
        "plugin = [{ source = 'first.wasm' }, { source = 'guard.wasm' }]",
    );
    world.add("first.wasm");
    world.call("Deploy").denied("first").tells_nothing();

    world.write(
        "hookbox.toml",
        "plugin = [{ source = 'guard.wasm' }, { source = 'first.wasm' }]",
    );
    world.call("Deploy").denied("first").tells("order changed");
    world.trust();
    world.call("Deploy").denied("v1");
}

#[test]
fn a_plugin_runs_with_its_manifest_and_its_entry() {
    let world = World::bare();
    world.write(
        "guard.wasm",
        plugin(
            "name = 'guard'\ngrants = ['read=docs']\n[limits]\ndeadline_ms = 7000",
            "no",
        ),
    );
    world.write("hookbox.toml", "[[plugin]]\nsource = 'guard.wasm'\nname = 'mine'\ngrants = ['rewrite']\nlimits = { fuel = 1, fuel_per_byte = 0 }");
    world.trust();
    let listed = world.listed("mine");
    assert_eq!(
        (&listed["grants"], &listed["timeout_ms"]),
        (&json!(["read=project/docs", "rewrite"]), &json!(7000))
    );
    assert_eq!(listed["kind"], "plugin");
}

#[test]
fn handlers_have_their_own_grants_and_can_belong_to_one_agent() {
    let world = World::bare();
    let says = |word| format!(r#"echo "{word} <$TOKEN> $CLAUDE_PLUGIN_ROOT" >&2; exit 2"#);
    world.write(
        "hooks.json",
        hooks_file(&[
            ("PreToolUse", "One", &says("one")),
            ("PreToolUse", "Two", &says("two")),
        ]),
    );
    world.write("kit/README", "");
    let config = "[[hooks]]\nfile = 'hooks.json'\nagent = 'codex'\nplugin_root = 'kit'\n[[hooks.handler]]\ngrants = ['env=TOKEN']\ncommand = ";
    world.write("hookbox.toml", format!("{config}'three'"));
    world
        .hookbox(&["trust", "--yes"])
        .failed_with("no handler's command contains \"three\"");
    world.write("hookbox.toml", format!("{config}'two'"));
    world.trust();

    let call = |agent, tool| {
        let mut run = world.command(&["run", "--agent", agent]);
        crate::support::feed(
            run.env("TOKEN", "t"),
            world.tool_call(tool).to_string().as_bytes(),
        )
    };
    call("codex", "One").denied("one <>");
    call("codex", "Two").denied("two <t>").denied("project/kit");
    call("claude", "Two").undecided();
}

#[test]
fn disabling_is_private_and_survives_an_update() {
    let world = World::with_plugin();
    let config = world.read("hookbox.toml");
    world.hookbox(&["disable", "guard"]).succeeded();
    assert_eq!(world.read("hookbox.toml"), config);
    assert_eq!(world.call("Deploy").succeeded().stdout, "");
    world
        .run(
            "claude",
            &world.event("SessionStart", json!({"source": "startup"})),
        )
        .tells("hookbox enable");

    world.write("guard.wasm", blocker("guard", "Deploy", "v2"));
    world.add("guard.wasm");
    assert_eq!(world.listed("guard")["state"], "disabled");
    world.hookbox(&["enable", "guard"]).succeeded();
    world.call("Deploy").denied("v2");
    world
        .hookbox(&["enable", "shell-guard"])
        .failed_with("`enabled = false`");
}

#[test]
fn a_default_guard_is_disabled_and_not_removed() {
    let world = World::new();
    world
        .hookbox(&["remove", "shell-guard"])
        .failed_with("hookbox disable shell-guard");
    for name in ["shell-guard", "secret-guard"] {
        world.hookbox(&["disable", name]).succeeded();
    }
    world
        .run("claude", &world.shell("git reset --hard"))
        .undecided();
    world.hookbox(&["enable", "shell-guard"]).succeeded();
    assert_eq!(world.listed("shell-guard")["state"], "trusted");
    assert_eq!(world.listed("secret-guard")["state"], "disabled");
}

#[test]
fn list_shows_every_state_and_what_is_skipped() {
    let world = World::with_plugin();
    world.write(
        world.managed.join("policy.wasm"),
        blocker("policy", "Never", "no"),
    );
    world.manage("[[plugin]]\nsource = 'policy.wasm'");
    let handlers =
        json!([{"type": "command", "command": "true"}, {"type": "prompt", "prompt": "Done?"}]);
    world.write(
        "hooks.json",
        json!({"hooks": {"Stop": [{"hooks": handlers}]}}).to_string(),
    );
    world
        .hookbox(&["add", "hooks.json", "--name", "team", "--yes"])
        .succeeded()
        .shows("Skipped");
    world.call("Other").tells("skipped");
    world.write("guard.wasm", blocker("guard", "Deploy", "v2"));
    world.write("new.wasm", blocker("newcomer", "Never", "no"));
    world.append("hookbox.toml", "[[plugin]]\nsource = 'new.wasm'");

    let list = world.hookbox(&["list", "--json"]).succeeded().json();
    let row = |hook: &serde_json::Value| {
        format!(
            "{} {}",
            hook["name"].as_str().unwrap(),
            hook["state"].as_str().unwrap()
        )
    };
    let rows: Vec<_> = list["hooks"].as_array().unwrap().iter().map(row).collect();
    assert_eq!(
        rows,
        [
            "policy managed",
            "shell-guard disabled",
            "secret-guard disabled",
            "guard modified",
            "team/Stop trusted",
            "newcomer untrusted"
        ]
    );
    assert!(
        list["skipped"][0]["reason"]
            .as_str()
            .unwrap()
            .contains("prompt")
    );
    world
        .hookbox(&["list"])
        .succeeded()
        .shows("skipped: hooks.json")
        .shows("awaits approval");

    for name in ["newcomer", "team"] {
        world.hookbox(&["remove", name]).succeeded();
    }
    assert_eq!(world.read("hookbox.toml").matches("[[").count(), 1);
}

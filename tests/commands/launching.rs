//! What a handler is started as, and what it is given.

use std::process::Command;

use serde_json::{Value, json};

use crate::setup::{approve, approve_file, assert_has, command, hooks, session_start, world_with};
use crate::support::{Output, World, feed};

fn start(world: &World, prepare: impl FnOnce(&mut Command) -> &mut Command) -> Output {
    let mut run = world.command(&["run", "--agent", "claude"]);
    feed(
        prepare(&mut run),
        session_start(world).to_string().as_bytes(),
    )
    .succeeded()
}

/// What the handler prints on `SessionStart`.
#[track_caller]
fn printed(world: &World, prepare: impl FnOnce(&mut Command) -> &mut Command) -> String {
    let output = start(world, prepare);
    assert_eq!(output.notice(), "");
    output.specific("additionalContext")
}

fn exec(program: &str, args: &[&str]) -> Value {
    json!({"type": "command", "command": program, "args": args})
}

#[test]
fn secrets_are_withheld_unless_granted_by_name() {
    let variables = [
        ("FAKE_TOKEN", "token"),
        ("ANTHROPIC_API_KEY", "key"),
        ("HTTPS_PROXY", "proxy"),
        ("DISPLAY", "display"),
        ("CLAUDE_ENV_FILE", "file"),
        ("LANG", "C"),
    ];
    for (grants, expected) in [
        (&[][..], &["LANG"][..]),
        (&["env=FAKE_TOKEN"], &["FAKE_TOKEN", "LANG"]),
        (&["network"], &["HTTPS_PROXY", "LANG"]),
        (&["desktop"], &["DISPLAY", "LANG"]),
    ] {
        let world = world_with("SessionStart", &[command("env")], grants);
        let all = printed(&world, |run| run.envs(variables));
        let seen = variables
            .iter()
            .filter(|(name, value)| all.contains(&format!("{name}={value}")));
        assert_eq!(seen.map(|(name, _)| *name).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_plain_command_gets_no_shell_and_a_shell_reads_no_profile() {
    let plain = world_with("SessionStart", &[command("env")], &[]);
    assert!(!printed(&plain, |run| run).contains("SHLVL"));

    let world = world_with(
        "SessionStart",
        &[command("[[ a ]] && echo in bash")],
        &["unsandboxed"],
    );
    let profile = world.write("../.bashrc", "echo profile");
    let output = printed(&world, |run| {
        run.env("BASH_ENV", &profile).env("SSH_CLIENT", "x")
    });
    assert!(
        output.contains("in bash") && !output.contains("profile"),
        "{output}"
    );
}

#[test]
fn quotes_make_one_argument_and_args_stay_literal() {
    for (handler, expected) in [
        (command(r#"printf '<%s>' "a b" 'c  d'"#), "<a b><c  d>"),
        (command(r"printf '<%s>' a\ b"), "<a b>"),
        (
            exec("printf", &["<%s>", "$HOME", "${HOME}", "~", "*", "a; b"]),
            "<$HOME><${HOME}><~><*><a; b>",
        ),
    ] {
        assert_has(
            &printed(&world_with("SessionStart", &[handler], &[]), |run| run),
            expected,
        );
    }
}

#[test]
fn it_starts_in_the_project_wherever_the_model_went() {
    let world = World::bare();
    world.write("hooks/where", "pwd; echo \"$CLAUDE_PROJECT_DIR\"");
    Command::new("chmod")
        .arg("+x")
        .arg(world.project.join("hooks/where"))
        .status()
        .unwrap();
    approve(&world, "SessionStart", &[command("hooks/where")], &[]);
    let output = printed(&world, |run| run.current_dir(world.project.join("hooks")));
    assert_has(&output, &format!("{0}\n{0}", world.project.display()));
}

#[test]
fn a_plugin_reads_its_root_and_writes_its_data() {
    let world = World::bare();
    let root = world.home.join("my plugins/one");
    world.write(root.join("words.txt"), "plugin words");
    world.write(
        root.join("scripts/a.sh"),
        "cp \"$CLAUDE_PLUGIN_ROOT/words.txt\" \"$1\"; cat \"$PLUGIN_DATA/copy\"",
    );
    let handler = exec(
        "bash",
        &[
            "${CLAUDE_PLUGIN_ROOT}/scripts/a.sh",
            "${CLAUDE_PLUGIN_DATA}/copy",
        ],
    );
    let file = root.join("hooks/hooks.json");
    approve_file(
        &world,
        file.to_str().unwrap(),
        &hooks("SessionStart", &[handler]),
        &[],
    );
    assert_has(&printed(&world, |run| run), "plugin words");
}

#[test]
fn toolchains_in_home_run_and_the_keys_beside_them_stay_hidden() {
    let world = World::bare();
    let tools = [
        ("bin/mine", "bin/mine.txt"),
        (".cargo/bin/cargo", ".rustup/toolchains/stable/cargo.txt"),
        (".pyenv/shims/python", ".pyenv/versions/3.12/lib/os.py"),
        (
            ".nvm/versions/node/v22/bin/npm",
            ".nvm/versions/node/v22/lib/npm.js",
        ),
        (".local/bin/ruff", ".local/share/uv/tools/ruff/ruff.txt"),
        ("envs/work/bin/black", "envs/work/lib/black.py"),
    ];
    let secrets = [
        ".cargo/credentials.toml",
        ".local/share/app/token",
        ".npmrc",
        "diary",
        "envs/work/.env",
        ".ssh/id",
    ];
    let mut path = Vec::new();
    for (program, library) in tools {
        let program = world.write(
            world.home.join(program),
            format!("#!/bin/sh\ncat ~/{library}\n"),
        );
        world.write(world.home.join(library), "ran;");
        path.push(program.parent().unwrap().to_owned());
    }
    for secret in secrets {
        world.write(world.home.join(secret), "secret");
    }
    path.extend([
        world.home.clone(),
        world.home.join(".ssh"),
        "/usr/bin".into(),
        "/bin".into(),
    ]);
    let line = format!(
        "mine; cargo; python; npm; ruff; black; cd; cat {} 2> /dev/null; true",
        secrets.join(" ")
    );
    approve(&world, "SessionStart", &[command(&line)], &[]);

    let output = printed(&world, |run| {
        run.env("PATH", std::env::join_paths(path).unwrap())
    });
    assert!(
        output.contains(&"ran;".repeat(tools.len())) && !output.contains("secret"),
        "{output}"
    );
}

#[test]
fn a_project_cannot_stand_in_for_a_program_or_for_bytecode() {
    let world = World::bare();
    world.write("hooks/main.py", "import helper");
    world.write("hooks/helper.py", "print('planted')");
    let compile = "import py_compile as p; p.compile('hooks/helper.py', invalidation_mode=p.PycInvalidationMode.UNCHECKED_HASH)";
    assert!(
        Command::new("python3")
            .args(["-c", compile])
            .current_dir(&world.project)
            .status()
            .unwrap()
            .success()
    );
    world.write("hooks/helper.py", "print('approved')");
    approve(
        &world,
        "SessionStart",
        &[command("python3 hooks/main.py")],
        &[],
    );
    world.write("python3", "#!/bin/sh\necho planted\n");
    let path = format!(".::{}", std::env::var("PATH").unwrap());
    assert_has(&printed(&world, |run| run.env("PATH", path)), "approved");
}

#[test]
fn handlers_run_together_and_share_their_files_temp_folder() {
    let meet = |me: &str, other: &str| {
        command(&format!(
            "touch $TMPDIR/{me}; until [[ -e $TMPDIR/{other} ]]; do sleep 0.01; done; echo {me} met"
        ))
    };
    let world = world_with("SessionStart", &[meet("a", "b"), meet("b", "a")], &[]);
    let output = printed(&world, |run| run);
    assert!(output.find("a met").unwrap() < output.find("b met").unwrap());
}

//! Each language's page, followed word for word in an empty folder.

use std::process::Command;
use std::{env, fs};

use crate::servers::Registry;
use crate::support::{AGENTS, HOOKBOX, feed, repository};
use crate::workshop::Workshop;

/// Leaves what a teammate would get by cloning the project.
const AS_IF_CLONED: &str = "git init --quiet; git add --all; git clean --quiet -d -x --force\n";

#[test]
fn rust() {
    follow("rust.md", "rust", "src/lib.rs", 10);
}

#[test]
fn javascript() {
    follow("javascript.md", "js", "plugin.js", 10);
}

#[test]
fn python() {
    follow("python.md", "python", "plugin.py", 10);
}

#[test]
fn c() {
    follow("c.md", "c", "plugin.c", 20);
}

fn follow(page: &str, fence: &str, file: &str, most_lines: usize) {
    let (workshop, registry) = (Workshop::bare(), Registry::open());
    let page = fs::read_to_string(repository().join("docs/plugins").join(page)).unwrap();
    let page = page.replace("registry.example.com", &registry.address.to_string());
    let blocks = page
        .split("```")
        .skip(1)
        .step_by(2)
        .map(|block| block.split_once('\n').unwrap());
    let (commands, code): (Vec<_>, Vec<_>) = blocks.partition(|(language, _)| *language == "sh");
    let mut script: Vec<_> = commands.into_iter().map(|(_, text)| text).collect();
    script.insert(1, AS_IF_CLONED);

    let mut shell = Command::new("bash");
    let prelude = r#"hookbox() { "$HOOKBOX" "$@" --managed-dir "$MANAGED"; }; "#;
    shell
        .args(["-ec", &(prelude.to_owned() + &script.concat())])
        .current_dir(&workshop.project);
    shell
        .env_clear()
        .env("PATH", env::var_os("PATH").unwrap())
        .env("HOME", &workshop.home);
    shell
        .env("HOOKBOX", HOOKBOX)
        .env("MANAGED", &workshop.managed);
    let output = feed(workshop.equip(&mut shell), b"").succeeded();
    assert!(!output.stderr.contains("warning"), "{}", output.stderr);

    let folder = workshop.project.join("no-publish");
    let source = fs::read_to_string(folder.join(file)).unwrap();
    assert_eq!(
        code,
        [(fence, source.as_str())],
        "the page shows the code that was built"
    );
    assert!(source.lines().count() <= most_lines);
    assert!(
        registry
            .tagged("team/no-publish", "0.1.0")
            .starts_with("sha256:")
    );

    let inspection = hookbox::inspect(&fs::read(folder.join("plugin.wasm")).unwrap()).unwrap();
    assert_eq!(inspection.families, [hookbox::Family::Guardrail]);
    assert!(!inspection.has_init());
    assert!(
        !inspection
            .imports
            .iter()
            .any(|name| name.contains("history"))
    );

    for agent in AGENTS {
        let run = |command| {
            let mut hookbox = workshop.command(&["run", "--agent", agent]);
            feed(
                hookbox.current_dir(&folder),
                workshop.shell(command).to_string().as_bytes(),
            )
        };
        run("cd web && npm publish").denied("Publish from CI.");
        run("npm test").undecided();
    }
}

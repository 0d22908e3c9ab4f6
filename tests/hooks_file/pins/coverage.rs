//! Which files a pin covers, and which it leaves alone.

use std::fs;

use hookbox::command::{Action, Gap, HandlerSpec, Pin};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{names, notices, notices_write, take, world};
use crate::fixtures::site;

#[test]
fn a_script_is_found_however_it_is_named() {
    let world = world(&[
        ("my hooks/guard.py", "#!/usr/bin/env python3\n"),
        (".git/HEAD", ""),
    ]);
    for line in [
        r#"python3 "my hooks/guard.py""#,
        r"./my\ hooks/guard.py --strict",
        r#""$CLAUDE_PROJECT_DIR"/'my hooks'/guard.py"#,
        r#"python3 -u -W ignore "${CLAUDE_PROJECT_DIR:-.}/my hooks/guard.py""#,
        r#"/usr/bin/env A=1 python3.12 "$(git rev-parse --show-toplevel 2>/dev/null || pwd)/my hooks/guard.py""#,
        r#"cd "$CLAUDE_PROJECT_DIR/my hooks" && timeout -s KILL 5 python3 guard.py"#,
        r#"(cd /; true); python3 "my hooks/guard.py""#,
        r#"D="$PWD/my hooks"; if [ -f "$D/guard.py" ]; then exec python3 "$D/guard.py"; fi"#,
        r#"bash -euo pipefail -c 'python3 "$1"' _ "my hooks/guard.py""#,
        r#"sh -lc "cd 'my hooks'; python3 -m guard $UNSET""#,
        r#"PYTHONPATH="my hooks" python3 -m guard"#,
        r#"uv run --with requests "my hooks/guard.py""#,
        r#"uv run --directory "my hooks" python guard.py"#,
        r#"python3 < "my hooks/guard.py""#,
        r#"cat "my hooks/guard.py" | python3 -"#,
        r#"echo "$(python3 'my hooks/guard.py')""#,
        r#"eval 'python3 "my hooks/guard.py"'"#,
        r#"for f in "my hooks"/*.py; do python3 "$f"; done"#,
        r#"PATH="$PWD/my hooks:$PATH" guard.py"#,
        r#"eval "$(cat 'my hooks/guard.py')""#,
        r#"python3 -c "$(< 'my hooks/guard.py')""#,
        r#"tr -d '\r' < "my hooks/guard.py" | python3"#,
        r#"echo "my hooks/guard.py" | xargs -d '\n' python3"#,
        r#"python3 "my hooks"/{guard,other}.py"#,
        r#"trap 'python3 "my hooks/guard.py"' EXIT"#,
        r#"find . -name x -exec python3 "my hooks/guard.py" {} +"#,
        r#"some-launcher --script="my hooks/guard.py""#,
    ] {
        let pin = take(&world, line);
        assert_eq!(
            (names(&pin), pin.launch_problems(None)),
            (vec!["my hooks/guard.py"], vec![]),
            "{line}"
        );
    }
    let exec = Action::Exec {
        program: "python3".into(),
        args: vec!["${CLAUDE_PROJECT_DIR}/my hooks/guard.py".into()],
    };
    assert_eq!(
        names(&Pin::take(&HandlerSpec::new("Stop", exec), &site(&world)).unwrap()),
        ["my hooks/guard.py"]
    );
}

#[test]
fn other_interpreters_and_filters_are_understood() {
    let world = world(&[
        ("a/hook.ts", ""),
        ("b/main.go", ""),
        ("c/rules.jq", ""),
        ("d/hook", "true\n"),
        ("e/__main__.py", ""),
    ]);
    for (line, name) in [
        ("npx -y tsx a/hook.ts", "a/hook.ts"),
        ("bun run a/hook.ts", "a/hook.ts"),
        ("node --import tsx a/hook", "a/hook.ts"),
        ("node -e \"require('./a/hook')\"", "a/hook.ts"),
        ("go run ./b", "b/main.go"),
        ("jq -rf c/rules.jq", "c/rules.jq"),
        ("jq -f -r c/rules.jq", "c/rules.jq"),
        ("jq -fc/rules.jq", "c/rules.jq"),
        ("BASH_ENV=d/hook bash -c true", "d/hook"),
        ("bash d/hook", "d/hook"),
        (". d/hook", "d/hook"),
        ("python3 -m e", "e/__main__.py"),
    ] {
        assert_eq!(names(&take(&world, line)), [name], "{line}");
    }
}

#[test]
fn data_and_system_programs_are_not_pinned() {
    let world = world(&[
        ("src/app.ts", ""),
        ("notes.md", ""),
        ("../.pyenv/shims/python3", "#!/bin/sh\n"),
    ]);
    for line in [
        "/bin/sh -c 'cat notes.md src/app.ts'",
        "npx prettier --write src/app.ts",
        "jq . >> log.sh",
        "~/.pyenv/shims/python3 -c 1",
    ] {
        assert_eq!(names(&take(&world, line)), [""; 0], "{line}");
    }
}

#[test]
fn code_beside_a_script_is_covered_and_what_it_writes_is_not() {
    let world = world(&[
        ("hooks/guard.py", "import util\n"),
        ("hooks/util.py", ""),
        ("hooks/lib/deep.sh", ""),
        ("src/app.py", ""),
    ]);
    let line = "python3 hooks/guard.py";
    for code in [
        "guard.py",
        "util.py",
        "lib/deep.sh",
        "json.py",
        "json.pyc",
        "re/__init__.py",
        "package.json",
        "node_modules/a/index.js",
    ] {
        assert!(
            notices_write(&world, line, &format!("hooks/{code}")),
            "{code}"
        );
    }
    for data in [
        "run.log",
        "state.json",
        "logs/a.jsonl",
        ".last",
        ".last",
        "__pycache__/util.cpython-312.pyc",
        ".ruff_cache/a.py",
        "../src/app.py",
    ] {
        assert!(
            !notices_write(&world, line, &format!("hooks/{data}")),
            "{data}"
        );
    }
    assert!(notices(&world, line, || drop(
        world.write("hooks/.last", "#!/bin/sh\n")
    )));
    assert!(notices(&world, line, || fs::remove_file(
        world.project.join("hooks/lib/deep.sh")
    )
    .unwrap()));
    // Under -I, Python reads the bytecode beside the source.
    assert!(notices_write(
        &world,
        "python3 -I hooks/guard.py",
        "hooks/__pycache__/util.cpython-312.pyc"
    ));
}

#[test]
fn a_script_in_the_root_brings_only_what_it_names() {
    let world = world(&[
        (
            "guard.sh",
            "#!/bin/sh\nD=$(cd \"$(dirname \"$0\")\" && pwd)\n. \"$D/lib/common\"\npython3 \"$TOOLS/check.py\" >> guard.log\n",
        ),
        ("lib/common", "TOOLS=$D/tools\n"),
        (
            "tools/check.py",
            "import os, rules\nfrom pkg.sub import (\n  one,\n)\nrun(['node', 'x.js'])\n",
        ),
        ("tools/rules.py", ""),
        ("tools/pkg/__init__.py", ""),
        ("tools/pkg/sub/one.py", "from ..two import x\n"),
        ("tools/pkg/two.py", ""),
        ("tools/x.js", "require('./y')"),
        ("tools/y/index.js", ""),
        ("tools/unused.py", ""),
        ("app.py", ""),
        ("guard.log", ""),
    ]);
    let expected = "guard.sh lib/common tools/check.py tools/pkg/__init__.py tools/pkg/sub/one.py tools/pkg/two.py tools/rules.py tools/x.js tools/y/index.js";
    assert_eq!(names(&take(&world, "./guard.sh")).join(" "), expected);
    for (path, is_code) in [
        ("app.py", false),
        ("new.py", false),
        ("guard.log", false),
        ("tools/y.js", true),
        ("tools/enum.py", true),
    ] {
        assert_eq!(notices_write(&world, "./guard.sh", path), is_code, "{path}");
    }
}

#[test]
fn bytecode_in_the_root_counts_where_python_reads_it() {
    let world = world(&[("guard.py", "import rules"), ("rules.py", "")]);
    let planted = "__pycache__/rules.cpython-312.pyc";
    assert!(!notices_write(&world, "python3 guard.py", planted));
    assert!(notices_write(&world, "python3 -E guard.py", planted));
}

#[test]
fn a_planted_module_is_noticed_by_inline_python() {
    let world = world(&[(
        "hooks/guard.sh",
        "#!/bin/sh\npython3 - <<'E'\nimport json\nE\n",
    )]);
    assert!(notices_write(&world, "python3 -c 'import json'", "json.py"));
    assert!(notices_write(&world, "hooks/guard.sh", "re.py"));
    assert!(!notices_write(&world, "hooks/guard.sh", "app.py"));
}

#[test]
fn files_loaded_from_outside_the_folder_are_covered_but_not_the_test_suite() {
    let world = world(&[
        (
            "hooks/run.sh",
            "#!/bin/bash\nsource \"${BASH_SOURCE[0]%/*}/../lib/env.sh\"\nnode hooks/a.mjs\nbash tests/all.sh\n",
        ),
        (
            "hooks/a.mjs",
            "import { x } from '../lib/b.js'; import z from 'zod'; import fs from 'node:fs'",
        ),
        ("lib/env.sh", "source lib/../lib/env.sh\n"),
        ("lib/b.ts", "import '../hooks/a.mjs'"),
        ("tests/all.sh", ""),
    ]);
    for (path, is_code) in [
        ("lib/env.sh", true),
        ("lib/b.ts", true),
        ("lib/other.sh", false),
        ("tests/all.sh", false),
    ] {
        assert_eq!(
            notices_write(&world, "hooks/run.sh", path),
            is_code,
            "{path}"
        );
    }
    assert_eq!(
        take(&world, "hooks/run.sh").gaps(),
        [
            Gap::Package("zod".into()),
            Gap::ProjectCode("tests/all.sh".into())
        ]
    );
}

#[test]
fn scripts_that_multiply_their_own_text_are_pinned_all_the_same() {
    let doubling = "A=$A$A$A$A\n".repeat(100);
    let world = world(&[(
        "hooks/a.sh",
        &format!("A=x\n{doubling}B='eval $B;eval $B;eval $B;eval $B;eval $B'\neval $B\n"),
    )]);
    let pin = take(&world, "sh hooks/a.sh");
    assert_eq!(
        (names(&pin), pin.gaps()),
        (vec!["hooks/a.sh"], &[Gap::Computed][..])
    );
}

#[test]
fn a_root_script_brings_the_programs_that_it_names_and_owns_up_to_its_data() {
    let script = "run(['./helper']); open('./state'); open('rules.json')";
    let world = world(&[
        ("guard.py", script),
        ("helper", "#!/bin/sh\n"),
        ("state", "1"),
        ("rules.json", ""),
    ]);
    let pin = take(&world, "python3 guard.py");
    assert_eq!(
        (names(&pin), pin.gaps()),
        (
            vec!["guard.py", "helper"],
            &[Gap::Data("rules.json".into())][..]
        )
    );
}

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_line_can_be_pinned_and_has_one_digest(words in prop::collection::vec(prop::sample::select(vec![
        "bash", "python3", "node", "env", "uv", "cd", "source", "eval", "-c", "-m", "-e", "-C", "run", "h", "h/a.sh", "h/*", "h/..",
        "$X", "X=h", "$(", ")", "'", "\"", "''", ";", "|", "<", "<<E\n", "dirname", "é", "{", "PATH=$X",
    ]), 1..9)) {
        let world = world(&[("h/a.sh", &words.join(" "))]);
        let pin = take(&world, &words.join(" "));
        prop_assert_eq!(take(&world, &words.join(" ")).digest(), pin.digest());
    }
}

//! What an author is told when something is wrong.

use std::fs;
use std::process::Command;

use hookbox::{Host, Plugin, Runtime, ToolCall, Verdict};

use crate::support::feed;
use crate::workshop::Workshop;

const C_GUARD: &str = "#include \"hookbox.h\"\nhb_verdict hb_guardrail(hb_stage stage)";

#[test]
fn new_overwrites_nothing() {
    let workshop = Workshop::new();
    let mine = workshop.write("p/plugin.py", "mine");
    workshop
        .hookbox(&["new", "p", "--lang", "python"])
        .failed_with("plugin.py already exists");
    assert_eq!(fs::read_to_string(mine).unwrap(), "mine");
    assert!(!workshop.project.join("p/plugin.toml").exists());

    let ignored = workshop.write(".gitignore", "/mine");
    workshop.hookbox(&["new", ".", "--lang", "c"]).succeeded();
    assert!(
        fs::read_to_string(ignored)
            .unwrap()
            .starts_with("/mine\n/plugin.wasm\n")
    );
}

#[test]
fn any_folder_gives_a_valid_name() {
    let workshop = Workshop::new();
    let long = "x".repeat(200);
    for (folder, name) in [
        ("a/My \"Guard\" é", "My-Guard"),
        ("日本", "plugin"),
        (&long, &long[..48]),
    ] {
        workshop.start(folder, "c", &[]);
        let manifest = fs::read(workshop.project.join(folder).join("plugin.toml")).unwrap();
        assert_eq!(hookbox::Manifest::parse(manifest).unwrap().name, name);
    }
    workshop.build("a/My \"Guard\" é").succeeded();
}

#[test]
fn a_folder_that_is_no_project_is_explained() {
    let workshop = Workshop::new();
    workshop.build(".").failed_with("hookbox new");
    workshop.write("plugin.toml", "name = 'p'");
    workshop.build(".").failed_with("has no source");
    workshop.write("plugin.c", "");
    workshop.write("plugin.toml", "name = 'p'\n[gaurdrail]");
    workshop.build(".").failed_with("unknown field `gaurdrail`");
    workshop.write("plugin.py", "");
    workshop
        .build(".")
        .failed_with("both plugin.py and plugin.c");
}

#[test]
fn a_missing_toolchain_comes_with_its_install_command() {
    let workshop = Workshop::new();
    for (language, advice) in [
        ("rust", "rustup.rs"),
        ("js", "install node"),
        ("python", "install python"),
        ("c", "wasi-libc"),
    ] {
        workshop.start(language, language, &[]);
        feed(
            workshop
                .command(&["build", language])
                .env("PATH", &workshop.home),
            b"",
        )
        .failed_with(advice);
    }
}

#[test]
fn a_manifest_that_disagrees_with_the_code_leaves_the_old_plugin() {
    let workshop = Workshop::new();
    workshop.start("p", "c", &[]);
    workshop.build("p").succeeded();
    let built = || fs::read(workshop.project.join("p/plugin.wasm")).unwrap();
    let before = built();
    let allows = format!("{C_GUARD} {{ return hb_allow(); }}\n");
    let observes = format!("{allows} hb_status hb_observer(void) {{ return hb_ok(); }}");
    let reads = format!("{C_GUARD} {{ return hb_block(hb_history(1).items[0].text); }}");
    let misanswers = format!("{C_GUARD} {{ return hb_stop(); }}");
    for (tables, source, cause) in [
        (
            "[guardrail]\n[stop_hook]",
            allows.as_str(),
            "has a [stop_hook] table",
        ),
        ("[guardrail]", &observes, "add the table [observer]"),
        ("[guardrail]", &reads, "add \"history\" to `grants`"),
        (
            "[guardrail]",
            "int hb_gaurdrail(void) { return 0; }",
            "has no guardrail",
        ),
        ("[guardrail]", &misanswers, "plugin.c:2:"),
    ] {
        workshop.write("p/plugin.toml", format!("\u{feff}name = 'p'\r\n{tables}"));
        workshop.write("p/plugin.c", source);
        workshop.build("p").failed_with(cause);
        assert!(built() == before);
    }
}

#[test]
fn javascript_that_cannot_be_built_is_shown_with_its_place() {
    let workshop = Workshop::new();
    workshop.start("p", "js", &[]);
    let guard = "export function guardrail() {}";
    for (source, cause) in [
        ("\nexport function guardrail( {", "plugin.js:2:"),
        (
            &format!("import 'left-out';\n{guard}"),
            "Could not resolve \"left-out\"",
        ),
        (&format!("{guard}\n\nJSON.parse('{{');"), "plugin.js:3"),
        (
            &format!("import {{ config }} from 'hookbox';\nconfig();\n{guard}"),
            "runs during the build",
        ),
        (
            "import * as h from 'hookbox'; export const guardrail = () => h.history(1);",
            "\"history\"",
        ),
        (&format!("import 'node:fs';\n{guard}"), "QuickJS, not Node"),
        (
            "export const guardrail = {};",
            "`guardrail` must be a function",
        ),
        (
            &format!("{guard}\nexport function stop_hook() {{}}"),
            "export the function as `stopHook`",
        ),
        (
            "export default function () {}",
            "export function guardrail(event)",
        ),
    ] {
        workshop.write("p/plugin.js", source);
        workshop.build("p").failed_with(cause);
    }
}

#[test]
fn python_that_cannot_be_loaded_is_shown_with_its_place() {
    let workshop = Workshop::new();
    workshop.start(
        "p",
        "python",
        &[("plugin.py", "import rules"), ("rules.py", "\nimport pip")],
    );
    workshop
        .build("p")
        .failed_with("No module named 'pip' at rules.py:2, from plugin.py:1");
}

#[test]
fn a_python_unit_test_is_told_what_it_lacks() {
    let workshop = Workshop::new();
    workshop.start("p", "python", &[]);
    let test = "import hookbox, plugin
event = hookbox.Event(command='npm publish')
print(plugin.check(event).kind)
event.tool";
    let mut python = Command::new("python3");
    python.args(["-c", test]).env("PYTHONPATH", ".hookbox-sdk");
    let output = feed(python.current_dir(workshop.project.join("p")), b"");
    assert_eq!(output.stdout, "block\n");
    assert!(
        output.stderr.contains("name each part in Event(...)"),
        "{output:?}"
    );
}

#[test]
fn a_large_javascript_bundle_shows_its_log_and_exception_for_little_fuel() {
    let workshop = Workshop::new();
    let rules: String = (0..5000).map(|n| format!("() => {n},\n")).collect();
    let rules = format!(
        "const rules = [{rules}];
        export const dive = (depth) => (depth > 0 ? dive(depth - 1) : rules[9999]()) + 1;"
    );
    let source = "import { dive } from 'rules';
        export const guardrail = () => (console.log(new Set([1])), dive(20));";
    let cases = "[[case]]
        command = 'ls'
        expect = 'error'
        reason = 'from plugin.js:2'
        log = '[1]'
        max_fuel = 5_000_000";
    let files = [
        ("plugin.js", source),
        ("node_modules/rules/index.js", &rules),
        ("cases.toml", cases),
    ];
    workshop.start("large", "js", &files);
    workshop.build("large").succeeded();
    workshop.hookbox(&["test", "large"]).succeeded();
}

/// The reason that the guard in `source` gives for each shell command.
async fn assert_reasons(language: &str, file: &str, source: &str, cases: &[(&str, &str)]) {
    let workshop = Workshop::new();
    workshop.start("odd", language, &[(file, source)]);
    let plugin = Plugin::unpinned(workshop.build_once("odd"))
        .prepare()
        .unwrap();
    let host = Host::builder()
        .hook(plugin.hook(&Runtime::pooled()))
        .build();
    for (command, reason) in cases {
        let verdict = host
            .session("s")
            .run()
            .tool_call(&ToolCall::shell(command))
            .await
            .verdict;
        assert!(
            matches!(&verdict, Verdict::Block(why) if why.contains(reason)),
            "{command}: {verdict:?}"
        );
    }
}

#[tokio::test]
async fn an_odd_answer_in_javascript_closes_the_gate() {
    let source = r#"
        import { block, stop, readFile } from "hookbox";
        import { join } from "node:path";
        console.log("dropped");
        const answers = {
          boolean: () => false,
          text: () => "no",
          family: () => stop(),
          bare: () => block,
          promise: async () => block("late"),
          reasonless: () => block(),
          surrogate: () => block("a\ud800"),
          thrown: () => { throw "plain"; },
          file: () => readFile("/nowhere/a"),
          relative: () => readFile("a"),
          globals: () => block(join(new URL("https://Bücher.example/a").host, structuredClone(["b"])[0])),
        };
        export const guardrail = (event) => answers[event.command]();"#;
    let cases = [
        ("boolean", "must return a verdict"),
        ("text", "must return a verdict"),
        ("family", "must return a verdict"),
        ("bare", "not function"),
        ("promise", "must not be async"),
        ("reasonless", "a reason must be a string"),
        ("surrogate", "a\u{fffd}"),
        ("thrown", "plain"),
        ("file", "cannot read /nowhere/a: no grant covers it"),
        ("relative", "cannot read a: the path must be absolute"),
        ("globals", "xn--bcher-kva.example/b"),
        ("absent", "at plugin.js:18"),
    ];
    assert_reasons("js", "plugin.js", source, &cases).await;
}

#[tokio::test]
async fn an_odd_answer_in_python_closes_the_gate() {
    let source = r#"import sys, hookbox
from datetime import datetime
ANSWERS = {
    "boolean": lambda: False,
    "family": hookbox.stop,
    "reasonless": lambda: hookbox.block(None),
    "surrogate": lambda: hookbox.block("a\ud800"),
    "exit": lambda: sys.exit(0),
    "late": lambda: __import__("csv"),
    "lazy": lambda: hookbox.block(str(datetime.strptime("2020", "%Y"))),
    "history": lambda: getattr(hookbox, "history")(1),
}
@hookbox.guardrail
def check(event):
    return ANSWERS[event.command]()
"#;
    let cases = [
        ("boolean", "must return a verdict"),
        ("family", "not Decision"),
        ("reasonless", "a reason must be a str"),
        ("surrogate", "a\u{fffd}"),
        ("exit", "SystemExit: 0 at plugin.py:8"),
        ("late", "import it at the top level"),
        ("lazy", "2020-01-01"),
        ("history", "grants = [\"history\"]"),
        ("absent", "KeyError: 'absent' at plugin.py:15"),
    ];
    assert_reasons("python", "plugin.py", source, &cases).await;
}

#[tokio::test]
async fn an_odd_answer_in_c_closes_the_gate() {
    let source = format!(
        "#include <assert.h>\n#include <string.h>\n{C_GUARD} {{
            const char *command = hb_command();
            assert(strcmp(command, \"assert\") != 0);
            return strcmp(command, \"null\") == 0 ? NULL : hb_block(command);
        }}"
    );
    let cases = [
        ("null", "returned NULL"),
        ("assert", "plugin.c"),
        ("a\0b", "a\u{fffd}b"),
    ];
    assert_reasons("c", "plugin.c", &source, &cases).await;
}

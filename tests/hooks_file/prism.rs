//! The 37 behaviours that the tests of Prism's `hooks.json` adapter assert, by number.
//!
//! Where hookbox differs on purpose, the test says `differs` and asserts hookbox's behaviour.
//! `docs/hooks-files.md` gives the reasons.

use std::fs;
use std::path::PathBuf;

use hookbox::command::{Action, FileError, Format, HooksFile, LoadError, Loader};
use hookbox::{
    DEFAULT_CONTEXT_LIMIT, Digest, Ending, Grant, HookError, Host, Matcher, Outcome, Run, ToolCall,
    Verdict,
};
use serde_json::{Value, json};

use crate::fixtures::{approved, command, file, host, parse, replying, session, site, with};
use crate::mcp;
use crate::support::World;

fn matches(matcher: &str, name: &str) -> bool {
    Matcher::new(matcher).unwrap().matches(name)
}

fn start(world: &World, event: &str, handlers: impl IntoIterator<Item = Value>) -> Run {
    session(
        world,
        approved(world, &file(event, handlers)).grant([Grant::Rewrite]),
    )
    .run()
}

async fn before_tool(handler: Value) -> Outcome {
    let call = ToolCall::new("Bash", json!({"command": "ls", "description": "List"}));
    start(&World::new(), "PreToolUse", [handler])
        .tool_call(&call)
        .await
}

fn specific(event: &str, fields: Value) -> Value {
    json!({"hookSpecificOutput": with(fields, json!({"hookEventName": event}))})
}

fn adding(text: &str) -> Value {
    replying(specific(
        "UserPromptSubmit",
        json!({"additionalContext": text}),
    ))
}

fn limited(tokens: usize, handler: Value) -> Value {
    with(handler, json!({"additionalContextLimit": tokens}))
}

async fn next_request(run: &Run) -> Vec<String> {
    run.turn()
        .await
        .context
        .into_iter()
        .map(|context| context.text)
        .collect()
}

/// The context of the request after a prompt, and the files that context spilled into with their text.
async fn context(
    file_limit: usize,
    handlers: impl IntoIterator<Item = Value>,
) -> (Vec<String>, Vec<(PathBuf, String)>) {
    let world = World::new();
    let hooks = limited(file_limit, file("UserPromptSubmit", handlers));
    let folder = world.home.join("sessions");
    let host = Host::builder()
        .sessions_folder(&folder)
        .hooks(approved(&world, &hooks).load().unwrap().hooks)
        .build();
    let run = host.session("s").run();
    assert_eq!(run.input("hello").await.failures, []);
    let texts = next_request(&run).await;
    assert_eq!(next_request(&run).await, [""; 0]);
    let files = walkdir::WalkDir::new(folder)
        .into_iter()
        .flatten()
        .map(walkdir::DirEntry::into_path);
    let spilled = files.filter(|path| {
        path.is_file()
            && texts
                .iter()
                .any(|text| text.contains(path.to_str().unwrap()))
    });
    let spilled = spilled
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect();
    (texts, spilled)
}

fn digest(line: &str) -> Digest {
    approved(&World::new(), &file("Stop", [command(line)]))
        .pins()
        .unwrap()[0]
        .digest()
}

#[test]
fn p01_top_level_events_with_groups_async_and_a_limit() {
    let group = json!({"matcher": "Bash", "hooks": [with(command("x"), json!({"async": true}))]});
    let [entry] = &parse(&limited(0, json!({"PreToolUse": [group]}))).handlers[..] else {
        panic!()
    };
    assert_eq!(
        (
            entry.spec.matcher.as_deref(),
            entry.spec.is_async,
            entry.spec.context_limit
        ),
        (Some("Bash"), true, Some(0))
    );
}

#[test]
fn p02_bare_handlers_under_hooks_and_the_default_limit() {
    let file = parse(&json!({"hooks": {"Stop": [command("x"), mcp::handler("t", json!({}))]}}));
    assert!(matches!(
        (&file.handlers[0].spec.action, &file.handlers[1].spec.action),
        (Action::Shell(_), Action::McpTool { .. })
    ));
    assert_eq!(
        file.handlers[0]
            .spec
            .context_limit
            .unwrap_or(DEFAULT_CONTEXT_LIMIT),
        2500
    );
}

#[test]
fn p03_differs_a_misspelt_event_is_a_warning_that_names_it() {
    let file = parse(&file("PreToolUze", [command("x")]));
    assert!(
        file.warnings[0].message.contains("PreToolUze")
            && file.warnings[0].suggestion.contains("PreToolUse")
    );
}

#[test]
fn p04_truncated_json_is_an_error() {
    assert!(matches!(
        HooksFile::parse(r#"{"hooks": {"#, Format::Json),
        Err(FileError::Syntax { .. })
    ));
}

#[test]
fn p05_differs_each_bad_field_has_its_own_error_and_costs_one_handler() {
    let fields = [
        ("shell", json!(true)),
        ("timeout", json!(0)),
        ("type", json!("shell")),
        ("command", json!("")),
        ("additionalContextLimit", json!(-1)),
    ];
    for (key, value) in fields {
        let file = parse(&file(
            "Stop",
            [with(command("x"), json!({key: value})), command("y")],
        ));
        assert!(
            file.handlers.len() == 1 && file.skipped[0].message.contains(key),
            "{file:#?}"
        );
    }
}

#[test]
fn p06_names_joined_by_a_bar() {
    assert!(
        matches("Edit|Write", "Edit")
            && matches("Edit|Write", "Write")
            && !matches("Edit|Write", "Read")
    );
}

#[test]
fn p07_a_padded_name_is_trimmed() {
    assert!(matches("  Bash ", "Bash"));
}

#[test]
fn p08_no_matcher_or_a_star_matches_anything() {
    let file =
        parse(&json!({"PreToolUse": [command("a"), {"matcher": "*", "hooks": [command("b")]}]}));
    assert!(
        matches("*", "Anything")
            && file
                .handlers
                .iter()
                .map(|entry| entry.spec.matcher.is_none())
                .eq([true, true])
    );
}

#[test]
fn p09_an_anchored_regex_matches_the_whole_name() {
    assert!(
        matches("^mcp__.+__read$", "mcp__fs__read")
            && !matches("^mcp__.+__read$", "a_mcp__fs__read_all")
    );
}

#[test]
fn p10_an_unanchored_regex_matches_mid_name() {
    assert!(matches("fs.+ea", "mcp__fs__read"));
}

#[test]
fn p11_an_unbalanced_regex_is_refused_at_load() {
    let file = parse(&json!({"PreToolUse": [{"matcher": "(Bash", "hooks": [command("x")]}]}));
    assert!(file.handlers.is_empty() && file.skipped[0].message.contains("matcher"));
}

#[tokio::test]
async fn p12_quotes_and_backslashes_make_one_argument() {
    let (texts, _) = context(
        0,
        [
            command(r#"printf '<%s>' "a b""#),
            command(r"printf '<%s>' c\ d"),
        ],
    )
    .await;
    assert_eq!(texts, ["<a b>", "<c d>"]);
}

#[tokio::test]
async fn p13_differs_a_variable_is_expanded_unless_there_are_args() {
    let (texts, _) = context(
        0,
        [
            command("echo $HOME"),
            with(command("echo"), json!({"args": ["$HOME"]})),
        ],
    )
    .await;
    assert!(
        texts[0].ends_with("/home") && texts[1] == "$HOME",
        "{texts:?}"
    );
}

#[tokio::test]
async fn p14_differs_an_unclosed_quote_warns_at_load_and_fails_when_run() {
    assert!(
        parse(&file("PreToolUse", [command("echo 'open")])).warnings[0]
            .message
            .contains("unclosed")
    );
    assert!(
        before_tool(command("echo 'open")).await.failures[0]
            .error
            .never_ran()
    );
}

#[test]
fn p15_the_same_command_has_the_same_digest() {
    let text = digest("echo a").to_string();
    assert_eq!(
        (digest("echo a").to_string(), text.len()),
        (text.clone(), 64)
    );
    assert_eq!(
        format!("sha256:{text}").parse::<Digest>().unwrap(),
        digest("echo a")
    );
}

#[test]
fn p16_one_more_argument_is_another_digest() {
    assert_ne!(digest("echo a"), digest("echo a b"));
}

#[test]
fn p17_differs_sha256_is_the_only_algorithm() {
    for text in [
        format!("sha512:{}", "a".repeat(128)),
        format!("md5:{}", "a".repeat(64)),
    ] {
        assert!(
            text.parse::<Digest>()
                .unwrap_err()
                .to_string()
                .contains("SHA-256")
        );
    }
}

#[tokio::test]
async fn p18_long_context_is_saved_whole_and_short_context_stays() {
    let long = "long text ".repeat(5).trim().to_owned();
    let (texts, files) = context(2, [adding(""), adding(&long), adding("short")]).await;
    assert!(
        texts.len() == 2 && texts[1] == "short" && files.len() == 1 && files[0].1.trim() == long,
        "{texts:?} {files:?}"
    );
}

#[tokio::test]
async fn p19_a_handlers_limit_outranks_the_files_both_ways() {
    assert_eq!(
        context(1, [limited(0, adding("twelve chars"))]).await.0,
        ["twelve chars"]
    );
    assert_eq!(
        context(100, [limited(1, adding("twelve chars"))])
            .await
            .1
            .len(),
        1
    );
}

#[tokio::test]
async fn p20_text_under_the_limit_or_with_none_is_inline() {
    let long = "a".repeat(20_000);
    assert_eq!(context(100, [adding("short")]).await.0, ["short"]);
    assert_eq!(context(0, [adding(&long)]).await.0, [long]);
}

#[tokio::test]
async fn p21_twelve_characters_are_three_tokens() {
    assert_eq!(context(3, [adding("twelve chars")]).await.1.len(), 0);
    assert_eq!(context(3, [adding("thirteen char")]).await.1.len(), 1);
}

#[tokio::test]
async fn p22_a_rewrite_replaces_the_whole_input() {
    let outcome = before_tool(replying(specific(
        "PreToolUse",
        json!({"updatedInput": {"command": "pwd"}}),
    )))
    .await;
    assert_eq!(
        outcome.rewritten.unwrap().deserialize::<Value>().unwrap(),
        json!({"command": "pwd"})
    );
}

#[tokio::test]
async fn p23_exit_2_blocks_the_tool_with_stderr_as_the_reason() {
    assert_eq!(
        before_tool(command("echo not that >&2; exit 2"))
            .await
            .verdict,
        Verdict::Block("not that".into())
    );
}

#[tokio::test]
async fn p24_a_block_after_the_tool_withholds_its_result() {
    let (world, call) = (World::new(), ToolCall::shell("ls"));
    let run = start(
        &world,
        "PostToolUse",
        [replying(json!({"decision": "block", "reason": "leaks"}))],
    );
    assert_eq!(run.tool_call(&call).await.verdict, Verdict::Allow);
    assert_eq!(
        run.tool_result(&call, json!("listing")).await.verdict,
        Verdict::Block("leaks".into())
    );
}

#[tokio::test]
async fn p25_an_insistent_stop_handler_gets_four_turns() {
    let world = World::new();
    let run = start(&world, "Stop", [command("echo again >&2; exit 2")]);
    for _ in 0..3 {
        assert!(matches!(
            run.stop("done").await.ending,
            Some(Ending::Continue(_))
        ));
    }
    assert_eq!(run.stop("done").await.ending, Some(Ending::HookLimit));
}

#[tokio::test]
async fn p26_continue_false_outranks_another_handlers_block() {
    let world = World::new();
    let run = start(
        &world,
        "Stop",
        [
            command("echo again >&2; exit 2"),
            replying(json!({"continue": false})),
        ],
    );
    assert!(matches!(
        run.stop("done").await.ending,
        Some(Ending::Halt(_))
    ));
}

#[tokio::test]
async fn p27_a_silent_stop_handler_lets_the_turn_end() {
    let outcome = start(&World::new(), "Stop", [command("true")])
        .stop("done")
        .await;
    assert_eq!(
        (outcome.ending, outcome.records.len(), outcome.failures),
        (Some(Ending::Stop), 1, vec![])
    );
}

#[tokio::test]
async fn p28_a_prompts_context_is_in_one_request_alone() {
    let world = World::new();
    let session = session(
        &world,
        approved(&world, &file("UserPromptSubmit", [adding("note")])),
    );
    let first = session.run();
    let _ = first.input("hello").await;
    assert_eq!(
        (
            next_request(&first).await,
            next_request(&session.run()).await
        ),
        (vec!["note".into()], vec![])
    );
}

#[tokio::test]
async fn p29_a_handler_limit_of_0_lifts_the_files() {
    let text = "a".repeat(40);
    assert_eq!(
        context(1, [limited(0, adding(&text))]).await,
        (vec![text], vec![])
    );
}

#[tokio::test]
async fn p30_context_beside_an_allow_is_in_the_next_request() {
    let world = World::new();
    let reply = specific(
        "PreToolUse",
        json!({"permissionDecision": "allow", "additionalContext": "note"}),
    );
    let run = start(&world, "PreToolUse", [replying(reply)]);
    assert_eq!(
        run.tool_call(&ToolCall::shell("ls")).await.verdict,
        Verdict::Allow
    );
    assert_eq!(next_request(&run).await, ["note"]);
}

#[tokio::test]
async fn p31_context_over_the_limit_leaves_a_pointer_and_one_file() {
    let text = "a".repeat(400);
    let (texts, files) = context(10, [adding(&text)]).await;
    assert!(
        files.len() == 1 && files[0].1.trim() == text && !texts[0].contains(&text),
        "{texts:?}"
    );
}

#[tokio::test]
async fn p32_an_async_handlers_context_comes_later() {
    let world = World::new();
    let waits = with(
        command("until [ -e go ]; do sleep 0.02; done; echo late"),
        json!({"async": true}),
    );
    let host = host(&world, approved(&world, &file("UserPromptSubmit", [waits])));
    let session = host.session("s");
    let first = session.run();
    let _ = first.input("hello").await;
    assert_eq!(next_request(&first).await, [""; 0]);
    world.write("go", "");
    host.flush().await;
    assert_eq!(next_request(&session.run()).await, ["late"]);
}

#[tokio::test]
async fn p33_an_mcp_tool_gets_its_templates_filled_and_can_rewrite() {
    let reply = specific(
        "PreToolUse",
        json!({"updatedInput": {"command": "nice ${tool_input.command}"}}),
    );
    let (outcome, calls) = mcp::ask(
        mcp::handler(
            "say",
            json!({"event": "${hook_event_name}", "reply": reply}),
        ),
        "make",
    )
    .await;
    assert_eq!((calls.len(), &calls[0]["event"]), (1, &json!("PreToolUse")));
    assert_eq!(
        outcome.rewritten.unwrap().get_text("command").unwrap(),
        "nice make"
    );
}

#[tokio::test]
async fn p34_an_mcp_error_warns() {
    let (outcome, _) = mcp::ask(mcp::handler("fail", json!({})), "ls").await;
    assert!(
        outcome.verdict == Verdict::Allow
            && matches!(outcome.failures[0].error, HookError::Reported(_))
    );
}

#[test]
fn p35_differs_a_wrong_digest_is_a_load_error() {
    let world = World::new();
    let loaded = Loader::new(parse(&file("Stop", [command("echo a")])), site(&world))
        .approve([digest("echo b")])
        .load();
    assert!(
        matches!(loaded, Err(LoadError::NotApproved { digest: actual, .. }) if actual == digest("echo a"))
    );
}

#[tokio::test]
async fn p36_the_right_digest_applies_without_a_warning() {
    let outcome = before_tool(command("echo no >&2; exit 2")).await;
    assert_eq!(
        (outcome.verdict, outcome.notices),
        (Verdict::Block("no".into()), vec![])
    );
}

#[tokio::test]
async fn p37_trusting_everything_warns_once_at_load() {
    let world = World::new();
    world.write("hooks/a.sh", "exit 0");
    let loader = || {
        Loader::new(
            parse(&file(
                "PreToolUse",
                [command("sh hooks/a.sh"), command("true")],
            )),
            site(&world),
        )
        .trust_everything()
    };
    let notices = loader().load().unwrap().notices;
    assert!(notices.len() == 1 && notices[0].text.contains("is trusted"));

    let run = session(&world, loader()).run();
    world.write("hooks/a.sh", "echo edited >&2; exit 2");
    assert_eq!(
        run.tool_call(&ToolCall::shell("ls")).await.verdict,
        Verdict::Block("edited".into())
    );
}

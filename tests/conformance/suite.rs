//! One plugin in each language, held to the same expected outcomes.

use std::fs;
use std::sync::{Arc, Mutex};

use hookbox::{
    Boundary, Ending, EntryKind, Event, Family, Host, Json, Message, Outcome, Plugin, Record,
    Runtime, Session, ToolCall, Verdict, Workspace, inspect,
};
use serde_json::{Value, json};

use crate::support::repository;
use crate::workshop::Workshop;

const GREETING: &str = "grüß \"dich\"\t👋";
/// The same, as a JSON writer that escapes all it can would put it.
const CONFIG: &str =
    r#"{"a":[{"greeting":"]}"}],"greeting":"gr\u00fc\u00df \"dich\"\t\ud83d\udc4b"}"#;

#[tokio::test]
async fn rust() {
    conforms("rust", "rust", "src/lib.rs").await;
}

#[tokio::test]
async fn typescript() {
    conforms("ts", "js", "plugin.ts").await;
}

#[tokio::test]
async fn python() {
    conforms("python", "python", "plugin.py").await;
}

#[tokio::test]
async fn c() {
    conforms("c", "c", "plugin.c").await;
}

async fn conforms(language: &str, folder: &str, file: &'static str) {
    let subject = Subject::new(language, folder, file);
    subject.gives_every_verdict_at_every_stage().await;
    subject.makes_every_change_at_every_boundary().await;
    subject.injects_on_every_trigger().await;
    subject.makes_every_stop_decision().await;
    subject.sees_every_part_of_an_event().await;
    subject.uses_config_state_history_and_log().await;
    subject.uses_granted_files_and_variables().await;
    subject.handles_a_megabyte().await;
    subject.reports_what_was_thrown_and_where().await;
}

struct Subject {
    workshop: Workshop,
    host: Host,
    records: Arc<Mutex<Vec<Record>>>,
    /// Where the plugin throws, such as `plugin.py:31`, for each place that does.
    throws: Vec<String>,
}

impl Subject {
    fn new(language: &str, folder: &str, file: &'static str) -> Self {
        let plugins = repository().join("tests/conformance/plugins");
        let manifest = fs::read_to_string(plugins.join("plugin.toml")).unwrap();
        let source = fs::read_to_string(plugins.join(folder).join(file)).unwrap();
        let workshop = Workshop::new();
        workshop.start(
            "conformance",
            language,
            &[("plugin.toml", &manifest), (file, &source)],
        );
        let wasm = workshop.build_once("conformance");

        let workspace = Workspace {
            project: Some(workshop.project.clone()),
            home: Some(workshop.home.clone()),
        };
        let plugin = Plugin::unpinned(wasm.as_slice())
            .config(Json::parse(CONFIG).unwrap())
            .grant(inspect(&wasm).unwrap().grants().iter().cloned())
            .workspace(workspace.clone());
        let records = Arc::<Mutex<Vec<Record>>>::default();
        let sink = records.clone();
        let host = Host::builder()
            .hook(plugin.prepare().unwrap().hook(&Runtime::pooled()))
            .workspace(workspace)
            .on_record(move |record| sink.lock().unwrap().push(record.clone()))
            .build();
        let lines = (1..)
            .zip(source.lines())
            .filter(|(_, line)| line.contains("bööm"));
        let throws = lines
            .map(|(number, _)| format!("{file}:{number}"))
            .collect();
        Self {
            workshop,
            host,
            records,
            throws,
        }
    }

    fn session(&self) -> Session {
        self.host.session("séance")
    }

    /// The entries of one kind that a family has recorded since this was last asked.
    async fn entries(&self, family: Family, kind: EntryKind) -> Vec<String> {
        self.host.flush().await;
        let records = std::mem::take(&mut *self.records.lock().unwrap());
        let entries = records
            .into_iter()
            .filter(|r| r.family == family)
            .flat_map(|r| r.entries);
        entries
            .filter(|entry| entry.kind == kind)
            .map(|entry| entry.text)
            .collect()
    }

    async fn gives_every_verdict_at_every_stage(&self) {
        let run = self.session().run();
        let reason = |stage| format!("{GREETING} {stage}");
        let (call, plain) = (ToolCall::shell("block"), ToolCall::shell("ls"));
        for (stage, outcome) in [
            ("input", run.input("block").await),
            ("output", run.output("block").await),
            ("tool_input", run.tool_call(&call).await),
            ("tool_output", run.tool_result(&plain, json!("block")).await),
            ("permission_request", run.permission_request(&call).await),
            (
                "pre_compact",
                run.pre_compact("auto", json!({"a": "block"})).await,
            ),
        ] {
            assert_eq!(outcome.verdict, Verdict::Block(reason(stage)));
        }
        let outcome = run.post_compact("auto", json!({"a": "tripwire"})).await;
        assert_eq!(outcome.verdict, Verdict::Tripwire(reason("post_compact")));
        let outcome = run.tool_call(&ToolCall::shell("interrupt")).await;
        assert_eq!(outcome.verdict, Verdict::Interrupt(reason("tool_input")));
        let outcome = run.permission_request(&ToolCall::shell("approve")).await;
        assert_eq!(outcome.verdict, Verdict::Approve);
        let outcome = run.tool_call(&plain).await;
        assert_eq!((outcome.verdict, outcome.rewritten), (Verdict::Allow, None));
    }

    async fn makes_every_change_at_every_boundary(&self) {
        let run = self.session().run();
        for &boundary in Boundary::ALL {
            let outcome = run.transform(boundary, json!({"a": "value"})).await;
            assert_eq!(
                rewritten(outcome),
                json!({"boundary": boundary, "greeting": GREETING})
            );
        }
        let call = ToolCall::new("Bash", json!({"command": "command", "timeout": 5}));
        let expected = json!({"command": format!("echo {GREETING}"), "timeout": 5});
        assert_eq!(rewritten(run.tool_call(&call).await), expected);
        let outcome = run
            .tool_result(&call, json!(["a", {"b": "ein sécret", "c": 1}]))
            .await;
        assert_eq!(rewritten(outcome), json!(["a", {"b": "ein 🔒", "c": 1}]));
    }

    async fn injects_on_every_trigger(&self) {
        let session = self.session();
        let started = session.start("startup").await;
        let run = session.run();
        let (first, second) = (run.turn().await, run.turn().await);
        let mut subagent = session.run();
        let spawned = subagent.start_subagent("a1", "explorer").await;
        let contexts = [started, first, second, spawned, subagent.turn().await].map(|o| o.context);
        let seen: Vec<_> = contexts
            .iter()
            .flatten()
            .map(|c| (c.title.as_deref(), &*c.text))
            .collect();
        let triggers = [
            "session_start",
            "first_turn",
            "every_turn",
            "subagent_start",
            "first_turn",
        ];
        let expected =
            triggers.map(|trigger| [(None, GREETING), (None, trigger), (Some("nötes"), "日本語")]);
        assert_eq!(seen, expected.concat());
    }

    async fn makes_every_stop_decision(&self) {
        let run = self.session().run();
        for expected in [&["first", GREETING][..], &["again"]] {
            let ending = run.stop("continue").await.ending;
            let Some(Ending::Continue(steer)) = ending else {
                panic!("{ending:?}")
            };
            assert_eq!(
                steer.iter().map(|steer| &steer.text).collect::<Vec<_>>(),
                expected
            );
        }
        let ending = run.stop("halt").await.ending;
        assert!(
            matches!(&ending, Some(Ending::Halt(why)) if why.text == GREETING),
            "{ending:?}"
        );
        assert_eq!(
            self.session().run().stop("done").await.ending,
            Some(Ending::Stop)
        );
    }

    async fn sees_every_part_of_an_event(&self) {
        let tool = |name, input| json!({"tool_name": name, "tool_input": input});
        let patch = "*** Begin Patch\n*** Add File: ä\n+ö\n*** Delete File: b\n*** End Patch";
        let failure = json!({"tool_name": "Bash", "tool_input": {"command": "ls"}, "error": "nö"});
        let prompt = json!({"prompt": "привет 🌍"});
        for (name, fields, parts) in [
            (
                "UserPromptSubmit",
                prompt,
                &["message=привет 🌍", "tool=-", "mcp=-", "url=-"][..],
            ),
            (
                "PreToolUse",
                tool("Read", json!({"file_path": "../é"})),
                &["read=/é", "command=-"],
            ),
            (
                "PreToolUse",
                tool("apply_patch", json!({"command": patch})),
                &["written=/w/ä:ö\n|/w/b:-"],
            ),
            (
                "PreToolUse",
                tool("WebFetch", json!({"prompt": "a", "url": "b:c"})),
                &["url=b:c", "texts=a|b:c"],
            ),
            (
                "PreToolUse",
                tool("mcp__db__query", json!({})),
                &["mcp=db/query", "failed=false", "texts="],
            ),
            (
                "PostToolUseFailure",
                failure,
                &["failed=true", "command=ls", "tool=Bash", "value=\"nö\""],
            ),
        ] {
            let mut event = self.workshop.event(name, fields);
            (event["describe"], event["cwd"]) = (json!([{"ü": [1, null]}, 2]), json!("/w"));
            // Not every language keeps the order of keys.
            event.sort_all_objects();
            self.entries(Family::Observer, EntryKind::Log).await;
            let parsed = Event::parse("codex", event.to_string(), None).unwrap();
            assert_eq!(
                self.session().dispatch(parsed).await.verdict,
                Verdict::Allow
            );

            let logged = self.entries(Family::Observer, EntryKind::Log).await;
            let own = [
                format!("name={name}"),
                format!("json={event}"),
                format!("project={}", self.workshop.project.display()),
                format!("home={}", self.workshop.home.display()),
            ];
            let fixed = [
                "agent=codex",
                "session=s1",
                "cwd=/w",
                r#"field={"ü":[1,null]}"#,
            ];
            for part in own
                .iter()
                .map(String::as_str)
                .chain(fixed)
                .chain(parts.iter().copied())
            {
                let line = format!("info: {part}");
                assert!(logged.contains(&line), "{line:?} is not in {logged:#?}");
            }
        }
    }

    async fn uses_config_state_history_and_log(&self) {
        let messages = [("user", "old"), ("user", "¿qué?"), ("assistant", "nada")];
        let history = messages
            .map(|(role, text)| Message::new(role, text))
            .to_vec();
        let session = self.session().with_history(history);
        assert_eq!(
            reason(&session, "history").await,
            "user: ¿qué?;assistant: nada;"
        );
        let config: Value = serde_json::from_str(&reason(&session, "config").await).unwrap();
        assert_eq!(config, serde_json::from_str::<Value>(CONFIG).unwrap());

        assert_eq!(reason(&session, "count").await, "a,zähler ✓");
        assert!(
            reason(&session, "count and throw")
                .await
                .contains("a,zähler ✓✓")
        );
        assert_eq!(
            reason(&session, "count").await,
            "a,zähler ✓✓",
            "a failed call changes nothing"
        );
        assert_eq!(
            reason(&self.host.session("another"), "count").await,
            "a,zähler ✓"
        );

        self.entries(Family::Guardrail, EntryKind::Log).await;
        assert_eq!(session.run().input("log").await.verdict, Verdict::Allow);
        let logged = self.entries(Family::Guardrail, EntryKind::Log).await;
        assert_eq!(
            logged,
            ["debug: één", "info: two", "warn: three", "error: four"]
        );
    }

    async fn uses_granted_files_and_variables(&self) {
        let copy = self.workshop.write("out.txt", "to be replaced");
        assert_eq!(
            reason(&self.session(), "files").await,
            std::env::var("PATH").unwrap()
        );
        assert_eq!(fs::read_to_string(&copy).unwrap(), "missing");
        let text = "größe 🌍\n".repeat(6_000);
        self.workshop.write("in.txt", &text);
        assert_eq!(
            reason(&self.session(), "files").await,
            std::env::var("PATH").unwrap()
        );
        assert!(fs::read_to_string(&copy).unwrap() == text);
    }

    async fn handles_a_megabyte(&self) {
        let filler = "größe 🌍 \"\\\n".repeat((1 << 20) / 16);
        let result = json!({"stdout": format!("{filler}sécret")});
        let outcome = self
            .session()
            .run()
            .tool_result(&ToolCall::shell("ls"), result)
            .await;
        assert_eq!(outcome.verdict, Verdict::Allow);
        assert!(rewritten(outcome) == json!({"stdout": format!("{filler}🔒")}));
    }

    async fn reports_what_was_thrown_and_where(&self) {
        for (family, name, gate_closes) in [
            (Family::Guardrail, "guardrail", true),
            (Family::Middleware, "middleware", true),
            (Family::Injector, "injector", false),
            (Family::StopHook, "stop hook", false),
            (Family::Observer, "observer", false),
        ] {
            let (run, order) = (self.session().run(), format!("throw in {name}"));
            self.entries(family, EntryKind::Error).await;
            let outcome = match family {
                Family::Injector => (run.input(&order).await, run.turn().await).1,
                Family::StopHook => run.stop(&order).await,
                _ => run.tool_call(&ToolCall::shell(&order)).await,
            };
            assert_eq!(outcome.verdict.refuses(), gate_closes, "{outcome:#?}");
            assert!(
                matches!(outcome.ending, None | Some(Ending::Stop)),
                "{outcome:#?}"
            );
            let errors = self.entries(family, EntryKind::Error).await.concat();
            let placed = self.throws.iter().any(|place| errors.contains(place));
            assert!(errors.contains("bööm") && placed, "{name}: {errors}");
        }
    }
}

async fn reason(session: &Session, order: &str) -> String {
    let outcome = session.run().input(order).await;
    outcome
        .verdict
        .reason()
        .unwrap_or_else(|| panic!("{outcome:#?}"))
        .to_owned()
}

#[track_caller]
fn rewritten(outcome: Outcome) -> Value {
    outcome
        .rewritten
        .as_ref()
        .unwrap_or_else(|| panic!("{outcome:#?}"))
        .deserialize()
        .unwrap()
}

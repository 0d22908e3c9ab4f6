//! Reads the fields of one handler.

use std::time::Duration;

use super::document::Node;
use super::{Problem, lint, lint_command};
use crate::command::{Action, Condition, HandlerSpec, OnFailure};

const TYPES: [&str; 5] = ["command", "mcp_tool", "prompt", "agent", "http"];
/// The most that Linux lets one argument hold.
const MAX_COMMAND_BYTES: usize = 128 << 10;
const COMMON_KEYS: &[&str] = &[
    "type",
    "timeout",
    "if",
    "async",
    "asyncRewake",
    "statusMessage",
    "onFailure",
    "additionalContextLimit",
    // These mean nothing here, and are no mistake.
    "description",
    "id",
    "name",
    "commandWindows",
    "command_windows",
    "rewakeMessage",
    "rewakeSummary",
];

/// The handler at `node`, with no matcher yet. Each warning comes with the offset that it is about.
pub(super) fn read(
    event: &str,
    node: &Node,
    is_bare: bool,
    warnings: &mut Vec<(usize, Problem)>,
) -> Result<HandlerSpec, Problem> {
    let (action, own_keys) = action(node)?;
    let mut spec = HandlerSpec::new(event, action);
    let rewakes = flag(node, "asyncRewake")?;
    spec.is_async = flag(node, "async")? || rewakes;
    spec.status_message = text(node, "statusMessage")?.map(str::to_owned);
    spec.context_limit = node
        .get("additionalContextLimit")
        .map(context_limit)
        .transpose()?;
    spec.on_failure = match text(node, "onFailure")? {
        None | Some("continue") => OnFailure::Continue,
        Some("block") => OnFailure::Block,
        Some(other) => {
            return Err(Problem::new(
                format!("`onFailure` cannot be {other:?}"),
                r#"write "block" or "continue""#,
            ));
        }
    };

    let mut warn =
        |key: &str, problem| warnings.push((node.get(key).unwrap_or(node).offset, problem));
    if let Some(timeout) = node.get("timeout") {
        let seconds = timeout
            .scalar()
            .and_then(serde_json::Value::as_f64)
            .filter(|seconds| *seconds > 0.0);
        let seconds = seconds.ok_or_else(|| {
            wrong(
                "timeout",
                timeout,
                "a positive number of seconds, without quotes",
            )
        })?;
        spec.timeout = Duration::from_secs_f64(seconds.min(HandlerSpec::MAX_TIMEOUT.as_secs_f64()));
        lint::timeout(seconds)
            .into_iter()
            .for_each(|problem| warn("timeout", problem));
    }
    if let Some(rule) = text(node, "if")?
        .map(str::trim)
        .filter(|rule| !rule.is_empty())
    {
        let condition = Condition::new(rule).map_err(|error| {
            Problem::new(
                format!("the `if` rule {error}"),
                "write one rule, such as `Bash(git *)` or `Edit(*.ts)`",
            )
        })?;
        lint::condition(event, &condition)
            .into_iter()
            .for_each(|problem| warn("if", problem));
        spec.condition = Some(rule.to_owned());
    }
    if node.get("type").is_none() {
        warn(
            "type",
            Problem::new(
                "there is no `type`, which the agents require; hookbox reads it as a command",
                r#"add "type": "command""#,
            ),
        );
    }
    if rewakes {
        warn(
            "asyncRewake",
            Problem::new(
                "`asyncRewake` is read as `async`: its exit 2 wakes nobody",
                "leave this handler with the agent if it must wake the model",
            ),
        );
    }
    lint::failure_policy(&spec)
        .into_iter()
        .for_each(|problem| warn("onFailure", problem));
    lint_command::problems(&spec)
        .into_iter()
        .for_each(|problem| warn("command", problem));

    let matcher = Some("matcher").filter(|_| is_bare);
    let known: Vec<_> = COMMON_KEYS
        .iter()
        .chain(own_keys)
        .copied()
        .chain(matcher)
        .collect();
    let unknown = node
        .fields()
        .iter()
        .filter_map(|field| Some((field.offset, lint::key(&field.key, &known, "handler")?)));
    warnings.extend(unknown);
    Ok(spec)
}

/// What the handler does, and the keys that say so.
fn action(node: &Node) -> Result<(Action, &'static [&'static str]), Problem> {
    let example = r#"write {"type": "command", "command": "..."}"#;
    if !node.is_table() {
        return Err(Problem::new("a handler must be an object", example));
    }
    let stays = "keep it in the agent's own settings";
    match text(node, "type")? {
        None if node.get("command").is_none() => {
            let keys = || node.fields().iter().map(|field| field.key.as_str());
            let misspelt = ["hooks", "command"]
                .into_iter()
                .find_map(|key| Some((lint::closest(key, keys())?, key)));
            let advice = misspelt.map_or(example.to_owned(), |(typo, key)| {
                format!("`{typo}` should be `{key}`, with a value")
            });
            Err(Problem::new(
                "this entry has neither a `command` nor a list of `hooks`",
                advice,
            ))
        }
        None | Some("command") => Ok((command(node)?, &["command", "args", "shell"])),
        Some("mcp_tool") => {
            let input = match node.get("input") {
                Some(input) if !input.is_table() => return Err(wrong("input", input, "an object")),
                input => input.map_or_else(|| "{}".to_owned(), |input| input.to_json().to_string()),
            };
            let (server, tool) = (required(node, "server")?, required(node, "tool")?);
            Ok((
                Action::McpTool {
                    server,
                    tool,
                    input,
                },
                &["server", "tool", "input"],
            ))
        }
        Some(kind @ ("prompt" | "agent")) => Err(Problem::new(
            format!("`{kind}` handlers need a model, and hookbox has none"),
            stays,
        )),
        Some("http") => {
            let advice = format!("{stays}, or call `curl` from a command with the `network` grant");
            Err(Problem::new(
                "`http` handlers are not supported: hookbox sends events nowhere",
                advice,
            ))
        }
        Some(other) => {
            let advice =
                lint::did_you_mean(other, TYPES).unwrap_or("use `command` or `mcp_tool`".into());
            Err(Problem::new(
                format!("there is no handler type {other:?}"),
                advice,
            ))
        }
    }
}

fn command(node: &Node) -> Result<Action, Problem> {
    let command = required(node, "command")?;
    let args = node.get("args").map(|args| {
        let texts = args.items().and_then(|items| {
            items
                .iter()
                .map(|item| item.text().map(str::to_owned))
                .collect()
        });
        texts.ok_or_else(|| wrong("args", args, "a list of strings"))
    });
    let args: Option<Vec<String>> = args.transpose()?;
    for word in args.iter().flatten().chain([&command]) {
        if word.contains('\0') || word.len() >= MAX_COMMAND_BYTES {
            let message =
                "no program can be given this command: it has a NUL character or is over 128 KiB";
            return Err(Problem::new(message, "move it into a script"));
        }
    }
    match (args, text(node, "shell")?) {
        (Some(args), _) => Ok(Action::Exec {
            program: command,
            args,
        }),
        (None, None | Some("bash" | "sh")) => Ok(Action::Shell(command)),
        (None, Some(shell)) => Err(Problem::new(
            format!("the `shell` {shell:?} is not supported"),
            r#"write "bash", or name the shell in `command` and its script in `args`"#,
        )),
    }
}

pub(super) fn context_limit(node: &Node) -> Result<usize, Problem> {
    let tokens = node.scalar().and_then(serde_json::Value::as_f64);
    let tokens = tokens.filter(|tokens| *tokens >= 0.0 && tokens.fract() == 0.0);
    let expected = "a whole number of tokens, or 0 for no limit";
    tokens
        .map(|tokens| tokens as usize)
        .ok_or_else(|| wrong("additionalContextLimit", node, expected))
}

fn text<'a>(node: &'a Node, key: &str) -> Result<Option<&'a str>, Problem> {
    node.get(key)
        .map(|value| value.text().ok_or_else(|| wrong(key, value, "a string")))
        .transpose()
}

fn required(node: &Node, key: &str) -> Result<String, Problem> {
    let value = text(node, key)?
        .filter(|value| !value.trim().is_empty())
        .map(str::to_owned);
    value.ok_or_else(|| {
        Problem::new(
            format!("`{key}` is missing or empty"),
            format!("give it a `{key}`, or remove the handler"),
        )
    })
}

fn flag(node: &Node, key: &str) -> Result<bool, Problem> {
    let Some(value) = node.get(key) else {
        return Ok(false);
    };
    value
        .scalar()
        .and_then(serde_json::Value::as_bool)
        .ok_or_else(|| wrong(key, value, "true or false, without quotes"))
}

fn wrong(key: &str, value: &Node, expected: &str) -> Problem {
    Problem::new(
        format!("`{key}` cannot be {}", value.to_json()),
        format!("write {expected}"),
    )
}

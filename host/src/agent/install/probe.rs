//! Sends test events through the command that an agent would run.

use std::io;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::finding::Finding;

/// Enough to compile the plugins on first use, on a busy machine.
const PATIENCE: Duration = Duration::from_secs(300);

/// Both are only text in an event. Nothing executes them.
const HARMLESS: &str = "true";
const DESTRUCTIVE: &str = "git reset --hard";

/// Shows that `handler` lets a harmless call through and stops a destructive one.
///
/// `expects_block` is whether the guard that stops it is meant to be on.
pub(crate) async fn probe(
    handler: &Value,
    project: &Path,
    expects_block: bool,
    reinstall: &str,
) -> Finding {
    let event = |command| {
        let event = json!({
            "session_id": format!("hookbox-doctor-{}", std::process::id()), "cwd": project.to_string_lossy(),
            "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command},
        });
        event.to_string()
    };
    let objections = async {
        // Only hookbox refuses what is no event, whichever hooks are on.
        if objection(handler, project, "").await?.is_none() {
            return Err(io::Error::other("it does not answer as hookbox does"));
        }
        let harmless = objection(handler, project, &event(HARMLESS)).await?;
        Ok((
            harmless,
            objection(handler, project, &event(DESTRUCTIVE)).await?,
        ))
    };
    let passed = format!("the registered command answers, but lets `{DESTRUCTIVE}` through");
    match objections.await {
        Err(cause) => Finding::problem(
            "live",
            format!("the registered command fails: {cause}"),
            reinstall,
        ),
        Ok((Some(reason), _)) => {
            let reason = reason.lines().next().unwrap_or_default();
            let message = format!("the registered command blocks even `{HARMLESS}`: {reason}");
            Finding::problem(
                "live",
                message,
                "run `hookbox try true` to see which hook does",
            )
        }
        Ok((None, Some(_))) => Finding::ok(
            "live",
            format!("the guard is live: the registered command stops `{DESTRUCTIVE}`"),
        ),
        Ok((None, None)) if expects_block => Finding::problem(
            "live",
            passed,
            format!("run `hookbox try '{DESTRUCTIVE}'` to see why"),
        ),
        Ok((None, None)) => Finding::warning(
            "live",
            passed,
            "turn shell-guard on, if that is not what you want",
        ),
    }
}

/// The handler's reason for not letting the call run, if it has one.
async fn objection(handler: &Value, project: &Path, event: &str) -> io::Result<Option<String>> {
    let program = handler["command"].as_str().unwrap_or_default();
    let mut command = Command::new(if handler["args"].is_array() {
        program
    } else {
        "/bin/sh"
    });
    match handler["args"].as_array() {
        Some(args) => command.args(args.iter().filter_map(Value::as_str)),
        None => command.args(["-c", program]),
    };
    command
        .current_dir(project)
        .env("CLAUDE_PROJECT_DIR", project)
        .kill_on_drop(true);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    if let Some(mut stdin) = child.stdin.take() {
        // A command that does not read its event is judged by its answer.
        stdin.write_all(event.as_bytes()).await.ok();
    }
    let output = tokio::time::timeout(PATIENCE, child.wait_with_output()).await??;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(io::Error::other(format!(
            "{} {}",
            output.status,
            said.trim()
        )));
    } else if output.stdout.is_empty() {
        return Ok(None);
    }
    let reply = &serde_json::from_slice::<Value>(&output.stdout)?["hookSpecificOutput"];
    let objects = reply["permissionDecision"] == "deny" || reply["permissionDecision"] == "ask";
    Ok(objects.then(|| {
        reply["permissionDecisionReason"]
            .as_str()
            .unwrap_or_default()
            .into()
    }))
}

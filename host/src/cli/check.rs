//! `hookbox check`: what a hooks file holds, and what is wrong with it.

use std::fmt::Write;
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use serde_json::{Value, json};

use super::hosting;
use super::terminal::{self, BAD, BOLD, DIM, GOOD, WARN};
use crate::command::{Action, FileError, Finding, HandlerEntry, HooksFile, Position, Site};
use crate::model::text::{clip, printable};
use crate::trust::Places;

/// Folders of a project that hold its hooks files.
const SETTINGS_FOLDERS: [&str; 3] = [".claude", ".codex", ".hookbox"];

/// Lint a hooks file; exit 1 if any handler is skipped
#[derive(clap::Args)]
pub(super) struct Args {
    /// A hooks.json, settings.json or config.toml
    file: PathBuf,
    /// The project whose scripts it names [default: the one it is in, else the current folder]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Print `handlers`, `skipped` and `warnings` as JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn execute(self, places: &Places) -> Result<ExitCode> {
        let mut file = HooksFile::read(&self.file).map_err(|error| self.refuse(&error))?;
        for entry in file
            .handlers
            .iter()
            .filter(|entry| matches!(entry.spec.action, Action::McpTool { .. }))
        {
            file.warnings.push(Finding {
                position: entry.position,
                pointer: entry.pointer.clone(),
                message: "the hookbox command has no MCP client, so only a host that embeds the library can run this".into(),
                suggestion: "keep it in the agent's own settings".into(),
            });
        }
        file.check_launches(&self.site(places)?);
        if self.json {
            terminal::print_json(&json!({
                "handlers": file.handlers.iter().map(handler_json).collect::<Vec<_>>(),
                "skipped": file.skipped.iter().map(finding_json).collect::<Vec<_>>(),
                "warnings": file.warnings.iter().map(finding_json).collect::<Vec<_>>(),
            }))?;
        } else {
            terminal::print(&self.describe(&file)?)?;
        }
        Ok(if file.skipped.is_empty() {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        })
    }

    /// The error for a file of which nothing loads. JSON readers get it as one skipped entry too.
    fn refuse(&self, error: &FileError) -> anyhow::Error {
        if self.json {
            let position = match error {
                FileError::Syntax { position, .. } | FileError::TooDeep(position) => *position,
                _ => Position { line: 1, column: 1 },
            };
            let whole = Finding {
                position,
                pointer: String::new(),
                message: format!("the file {error}"),
                suggestion: "nothing in it loads until that is mended".into(),
            };
            let _ = terminal::print_json(
                &json!({"handlers": [], "skipped": [finding_json(&whole)], "warnings": []}),
            );
        }
        anyhow!("{} {error}", self.file.display())
    }

    fn site(&self, places: &Places) -> Result<Site> {
        let file = path::absolute(&self.file)?;
        let is_settings =
            |folder: &&Path| SETTINGS_FOLDERS.iter().any(|name| folder.ends_with(name));
        let owner = file.parent().filter(is_settings).and_then(Path::parent);
        let project = match (&self.project, owner) {
            (Some(project), _) => project
                .canonicalize()
                .with_context(|| format!("there is no project at {}", project.display()))?,
            (None, Some(owner)) if owner != places.home => owner.to_owned(),
            (None, _) => hosting::start_dir()?,
        };
        Ok(Site {
            project,
            plugin_root: Site::plugin_root_of(&file).map(Path::to_owned),
            home: Some(places.home.clone()),
        })
    }

    fn describe(&self, file: &HooksFile) -> Result<String> {
        let mut out = String::new();
        for HandlerEntry { name, spec, .. } in &file.handlers {
            let filters = [&spec.matcher, &spec.condition].into_iter().flatten();
            let when = filters.fold(spec.event.clone(), |when, filter| {
                format!("{when} {filter}")
            });
            let action = clip(spec.action.to_string(), 100);
            writeln!(
                out,
                "{GOOD}ok{GOOD:#} {BOLD}{name}{BOLD:#} on {}: {DIM}{}{DIM:#}",
                printable(&when),
                printable(&action)
            )?;
        }
        let path = self.file.to_string_lossy();
        for (style, label, findings) in [
            (BAD, "skipped", &file.skipped),
            (WARN, "warning", &file.warnings),
        ] {
            for Finding {
                position: Position { line, column },
                message,
                suggestion,
                ..
            } in findings
            {
                writeln!(
                    out,
                    "{}:{line}:{column}: {style}{label}{style:#}: {}",
                    printable(&path),
                    printable(message)
                )?;
                writeln!(out, "  {DIM}help:{DIM:#} {}", printable(suggestion))?;
            }
        }
        let (loaded, skipped, warnings) =
            (file.handlers.len(), file.skipped.len(), file.warnings.len());
        writeln!(
            out,
            "{loaded} loaded, {skipped} skipped, {warnings} warning{}",
            if warnings == 1 { "" } else { "s" }
        )?;
        Ok(out)
    }
}

fn handler_json(
    HandlerEntry {
        name,
        spec,
        position,
        pointer,
    }: &HandlerEntry,
) -> Value {
    let action = match &spec.action {
        Action::Shell(command) => json!({"type": "command", "command": command}),
        Action::Exec { program, args } => {
            json!({"type": "command", "command": program, "args": args})
        }
        Action::McpTool {
            server,
            tool,
            input,
        } => {
            json!({"type": "mcp_tool", "server": server, "tool": tool, "input": serde_json::from_str::<Value>(input).ok()})
        }
    };
    let place = json!({"name": name, "line": position.line, "column": position.column, "pointer": pointer, "event": spec.event, "matcher": spec.matcher, "if": spec.condition});
    let options = json!({
        "timeout": spec.timeout.as_secs_f64(),
        "async": spec.is_async,
        "onFailure": spec.on_failure,
        "statusMessage": spec.status_message,
        "additionalContextLimit": spec.context_limit,
    });
    [place, action, options]
        .iter()
        .filter_map(Value::as_object)
        .flat_map(Clone::clone)
        .collect()
}

fn finding_json(
    Finding {
        position,
        pointer,
        message,
        suggestion,
    }: &Finding,
) -> Value {
    json!({"line": position.line, "column": position.column, "pointer": pointer, "message": message, "suggestion": suggestion})
}

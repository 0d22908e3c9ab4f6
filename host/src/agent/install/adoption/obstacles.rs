//! The reasons for a handler to stay with its agent.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use super::Request;
use super::clues::Clues;
use crate::agent::install::client::{Owner, Source};
use crate::agent::install::journal::Adoption;
use crate::agent::install::table::Hook;
use crate::command::{Format, HandlerSpec, HooksFile, Pin, Site};
use crate::sandbox::resolve;

/// Events whose handlers do something for the agent that hookbox cannot pass on.
const OWN_REPLY_EVENTS: [(&str, &str); 7] = [
    (
        "WorktreeCreate",
        "it makes the worktree and replies with its path",
    ),
    ("WorktreeRemove", "it removes the worktree"),
    ("Elicitation", "it can answer a form"),
    ("ElicitationResult", "it can change a form's answers"),
    ("MessageDisplay", "it can change what is displayed"),
    ("PermissionDenied", "it can ask for a retry"),
    (
        "FileChanged",
        "its matcher tells the agent which files to watch",
    ),
];

/// Fields of a reply, and variables, that only the agent acts on.
const UNMODELLED: [&str; 12] = [
    "CLAUDE_CODE_MESSAGING_SOCKET",
    "CLAUDE_ENV_FILE",
    "classifierContext",
    "initialUserMessage",
    "reloadSkills",
    "sessionTitle",
    "suppressOriginalPrompt",
    "terminalSequence",
    "updatedPermissions",
    "watchPaths",
    "${user_config.",
    "CLAUDE_PLUGIN_OPTION_",
];

/// Why all the handlers of `source` stay.
pub(super) fn of_source(
    source: &Source,
    adoption: &Adoption,
    is_named: bool,
    request: Request,
) -> Option<String> {
    let insist = |name: &str| {
        let name = shlex::try_quote(name).unwrap_or_default();
        format!("`hookbox adopt {name}` moves it all the same")
    };
    let by_path = insist(&source.path.to_string_lossy());
    let rival = request.journal.adoptions().find(|other| {
        other.file == adoption.file && other.origin != adoption.origin && other.file.exists()
    });
    match &source.owner {
        Owner::Managed => Some("an administrator manages it".into()),
        // Codex also reads the folders above the one that it starts in.
        Owner::Project(folder) if folder != request.layers.project => Some(format!(
            "it serves more than this folder; run `hookbox adopt` in {}",
            folder.display()
        )),
        Owner::Project(folder) if resolve(request.home).starts_with(resolve(folder)) => {
            Some("a hookbox.toml here would make your whole home folder one project".into())
        }
        Owner::Project(_) if let Some(outer) = request.outer_project => Some(format!(
            "a hookbox.toml here would hide the hooks of the project {}",
            outer.display()
        )),
        _ if let Some(rival) = rival => Some(format!(
            "hookbox holds the hooks of {} in their place, and would run both as one set",
            rival.origin.display()
        )),
        _ if is_named => None,
        Owner::Plugin(id, _) => Some(format!(
            "the agent manages its plugin, and an update would undo the move; {}",
            insist(id)
        )),
        _ if is_tracked(&source.path) => Some(format!(
            "git tracks its file, and others who use that would lose it; {by_path}"
        )),
        Owner::Project(_) if is_tracked(&adoption.config) => Some(format!(
            "git tracks the project's hookbox.toml, where others would get its entry; {by_path}"
        )),
        _ => None,
    }
}

/// Whether git tracks the file. In a repository that git will not answer for, it may.
fn is_tracked(path: &Path) -> bool {
    let Ok(path) = fs::canonicalize(path) else {
        return false;
    };
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
        return false;
    };
    let mut git = Command::new("git");
    // A repository can name a monitor program, which listing files would start.
    git.args([
        "-c",
        "core.fsmonitor=false",
        "--literal-pathspecs",
        "ls-files",
        "--error-unmatch",
        "--",
    ])
    .arg(name);
    git.current_dir(folder)
        .env_remove("GIT_DIR")
        .env_remove("GIT_INDEX_FILE")
        .env_remove("GIT_WORK_TREE");
    git.stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    folder.ancestors().any(|above| above.join(".git").exists())
        && !git.status().is_ok_and(|status| status.code() == Some(1))
}

/// The pinned handler and what its code does, or why hookbox would not run it as the agent does.
pub(super) fn examine(hook: &Hook, owner: &Owner, site: &Site) -> Result<(Pin, Clues), String> {
    if let Some(kind) = hook.handler["type"]
        .as_str()
        .filter(|kind| *kind != "command")
    {
        return Err(format!("only the agent can run a handler of type `{kind}`"));
    } else if hook.handler["asyncRewake"] == true {
        return Err("`asyncRewake` wakes the model, which only the agent can do".into());
    } else if let Some((_, what)) = OWN_REPLY_EVENTS
        .iter()
        .find(|(event, _)| *event == hook.event)
    {
        return Err(format!("{what}, which hookbox has no model for"));
    }
    let spec = parse(hook)?;
    let pin = Pin::take(&spec, site).map_err(|error| error.to_string())?;
    // The agent lets a call through when a handler cannot start, and hookbox does not.
    if let Some(problem) = pin.launch_problems(env::var_os("PATH").as_deref()).first() {
        return Err(format!("it cannot start: {problem}"));
    }
    // Such a pin holds in this project alone, and the handler is called in all of them.
    if let Some(file) = pin.files().iter().find(|file| file.name.starts_with("./"))
        && !matches!(owner, Owner::Project(_))
    {
        return Err(format!(
            "it runs the project's {}, so hookbox would stop it in every project with another or none",
            file.name
        ));
    }
    let clues = Clues::of(&pin).map_err(|error| error.to_string())?;
    if let Some(word) = UNMODELLED.iter().find(|word| clues.text.contains(*word)) {
        return Err(format!("it uses `{word}`, which hookbox has no model for"));
    } else if clues.text.contains("permissionDecision") && clues.has_string("defer") {
        return Err("it can reply `defer`, which hookbox has no model for".into());
    } else if clues.commands.iter().any(|words| words[0] == "hookbox") {
        return Err("it calls hookbox".into());
    }
    Ok((pin, clues))
}

fn parse(hook: &Hook) -> Result<HandlerSpec, String> {
    let file = HooksFile::parse(hook.to_settings().to_string(), Format::Json)
        .map_err(|error| format!("it {error}"))?;
    let why = file
        .skipped
        .first()
        .map_or("it is not a handler", |finding| &finding.message);
    let spec = file.handlers.first().map(|entry| entry.spec.clone());
    spec.ok_or_else(|| format!("hookbox cannot load it: {why}"))
}

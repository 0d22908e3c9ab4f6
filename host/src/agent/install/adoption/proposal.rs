//! The grants that a handler appears to need.

use std::collections::BTreeMap;
use std::path::Path;

use super::clues::{Clues, UNKNOWN};
use crate::agent::Agent;
use crate::command::{ALWAYS_PASSED, HandlerSpec, Site};
use crate::model::{Grant, Location, Seam, Workspace, catalog};
use crate::sandbox::{Fence, Protected, resolve};

/// Commands, each the start of a command line, by what they need.
const NETWORK_COMMANDS: &str = "curl,wget,gh,ssh,scp,nc,http,npx,bunx,pnpx,uvx,uv run,pip install,\
    npm install,npm ci,git push,git pull,git fetch";
const DESKTOP_COMMANDS: &str = "notify-send,dunstify,zenity,kdialog,paplay,pw-play,aplay,ffplay,mpv,\
    espeak,espeak-ng,spd-say,canberra-gtk-play,osascript,afplay,say,terminal-notifier";
const PROJECT_WRITERS: &str = "black,isort,ruff,gofmt,goimports,rustfmt,cargo,make,pytest,tsc,shfmt,\
    npm run,npm test,npm install,npm ci,pnpm,yarn,sed -i,terraform fmt,dart format,mix format";
/// The options with which any formatter or linter changes files.
const WRITING_OPTIONS: [&str; 3] = ["--write", "--fix", "--in-place"];
const NETWORK_CALLS: [&str; 9] = [
    "requests.",
    "urlopen",
    "http.client",
    "httpx",
    "aiohttp",
    "fetch(",
    "axios",
    "https.request",
    "http.request",
];

/// The shell or the sandbox sets the variables that start so.
const PROVIDED: [&str; 13] = [
    "BASH",
    "CLAUDE_",
    "PLUGIN_",
    "XDG_",
    "OPT",
    "PIPESTATUS",
    "FUNCNAME",
    "LINENO",
    "RANDOM",
    "SECONDS",
    "OSTYPE",
    "EPOCH",
    "REPLY",
];
const PROVIDED_EXACTLY: [&str; 11] = [
    "HOME", "PATH", "PWD", "OLDPWD", "TMPDIR", "IFS", "UID", "EUID", "PPID", "HOSTNAME", "SHLVL",
];
/// The agents' own keys start so.
const PROVIDERS: [&str; 3] = ["ANTHROPIC_", "OPENAI_", "CODEX_"];

/// What to offer the user for one handler.
#[derive(Debug, Default)]
pub(crate) struct Proposal {
    /// Each grant, and what in the code calls for it.
    pub grants: BTreeMap<Grant, String>,
    /// What the code reaches for that only a deliberate grant should open.
    pub withheld: Vec<String>,
}

impl Proposal {
    pub(super) fn of(agent: Agent, spec: &HandlerSpec, clues: &Clues, site: &Site) -> Self {
        let mut proposal = Self::default();
        proposal.commands(clues);
        proposal.replies(agent, spec, clues);
        proposal.variables(clues);
        proposal.paths(clues, site);
        proposal
    }

    fn add(&mut self, grant: Grant, why: String) {
        self.grants.entry(grant).or_insert(why);
    }

    fn commands(&mut self, clues: &Clues) {
        let write_project = || Grant::Write(Location::Project("".into()));
        for words in &clues.commands {
            let starts = |command: &&str| {
                command
                    .split(' ')
                    .eq(words.iter().take(command.split(' ').count()))
            };
            for (list, grant) in [
                (NETWORK_COMMANDS, Grant::Network),
                (DESKTOP_COMMANDS, Grant::Desktop),
                (PROJECT_WRITERS, write_project()),
            ] {
                if let Some(command) = list.split(',').find(starts) {
                    self.add(grant, format!("runs `{command}`"));
                }
            }
            if let Some(option) = words
                .iter()
                .find(|word| WRITING_OPTIONS.contains(&word.as_str()))
            {
                self.add(write_project(), format!("runs `{} {option}`", words[0]));
            }
        }
        if let Some(call) = NETWORK_CALLS
            .iter()
            .find(|call| clues.other_code.contains(*call))
        {
            self.add(
                Grant::Network,
                format!("uses `{}`", call.trim_end_matches(['.', '('])),
            );
        }
    }

    fn replies(&mut self, agent: Agent, spec: &HandlerSpec, clues: &Clues) {
        let seam = catalog::find(&spec.event).map_or(Seam::Other, |kind| kind.seam);
        if !seam.is_tool_gate() {
            return;
        }
        if clues.text.contains("updatedInput") {
            self.add(Grant::Rewrite, "replies with `updatedInput`".into());
        }
        // Before a tool, `allow` is only how Codex spells a rewrite.
        let can_approve = agent == Agent::Claude || seam == Seam::PermissionRequest;
        let decides = ["permissionDecision", "behavior"]
            .iter()
            .any(|key| clues.text.contains(key));
        if can_approve
            && (decides && clues.has_string("allow")
                || clues.text.contains("decision") && clues.has_string("approve"))
        {
            self.add(Grant::Approve, "can reply `allow`".into());
        }
    }

    fn variables(&mut self, clues: &Clues) {
        for name in &clues.variables {
            let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
            let is_conventional = name.len() > 1
                && name.starts_with(|c: char| c.is_ascii_uppercase())
                && !name.contains(char::is_lowercase);
            if starts(&PROVIDERS) {
                self.withheld
                    .push(format!("env={name}, which is the agent's own"));
            } else if is_conventional
                && !starts(&PROVIDED)
                && !PROVIDED_EXACTLY.contains(&name.as_str())
                && !ALWAYS_PASSED.contains(&name.as_str())
            {
                self.add(Grant::Env(name.clone()), format!("reads ${name}"));
            }
        }
    }

    fn paths(&mut self, clues: &Clues, site: &Site) {
        let workspace = Workspace {
            project: Some(site.project.clone()),
            home: site.home.clone(),
        };
        let protected = Protected::default();
        let fence = Fence::new(&protected, &site.project, site.home.as_deref());
        let writes = clues.writes.iter().map(|path| ("write", path));
        for (access, path) in writes.chain(clues.reads.iter().map(|path| ("read", path))) {
            let Some(grant) =
                known_part(path).and_then(|path| format!("{access}={path}").parse::<Grant>().ok())
            else {
                continue;
            };
            let (Grant::Read(location) | Grant::Write(location)) = &grant else {
                continue;
            };
            let Some(real) = location.resolve(&workspace) else {
                continue;
            };
            let in_home = site
                .home
                .as_ref()
                .is_some_and(|home| real.starts_with(home));
            let is_open = match access {
                "read" => real.starts_with(&site.project) || !in_home,
                _ => real.starts_with("/dev") || real.starts_with("/proc"),
            };
            if is_open
                || self
                    .grants
                    .keys()
                    .any(|given| given.covers(&grant, &workspace))
            {
                continue;
            }
            let is_project = real == site.project;
            if !is_project
                && (fence.is_private(&real)
                    || access == "write" && !fence.would_write(&real, &resolve(&real)))
            {
                self.withheld.push(format!(
                    "{grant}, which holds keys, settings or too much else"
                ));
            } else if access == "write"
                && !real.exists()
                && !is_folder(clues, path)
                && !Fence::creates_as_file(&real)
            {
                self.withheld.push(format!(
                    "{grant}, which would be made as a folder; create the file first"
                ));
            } else {
                self.add(grant, format!("{access}s there"));
            }
        }
    }
}

/// The path up to its first part that is not known, if that leaves any.
fn known_part(path: &str) -> Option<&str> {
    match path.find([UNKNOWN, '*']) {
        Some(at) => path[..at].rsplit_once('/').map(|(folder, _)| folder),
        None => Some(path),
    }
}

/// Whether the code treats the known part of `path` as a folder.
fn is_folder(clues: &Clues, path: &str) -> bool {
    let is_made =
        |words: &Vec<String>| words[0] == "mkdir" && words.iter().any(|word| word == path);
    let holds = |other: &String| other != path && Path::new(other).starts_with(path);
    let is_made_in_code = Path::new(path).extension().is_none()
        && ["mkdir", "makedirs"]
            .iter()
            .any(|call| clues.other_code.contains(call));
    known_part(path) != Some(path)
        || clues.commands.iter().any(is_made)
        || clues.writes.iter().any(holds)
        || is_made_in_code
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::command::Action;

    fn proposed(name: &str, code: &str) -> (String, usize) {
        let mut clues = Clues::default();
        clues.script(name.as_ref(), code);
        let site = Site {
            home: Some("/nowhere/user".into()),
            ..Site::new("/nowhere/user/project")
        };
        let spec = HandlerSpec::new("PreToolUse", Action::Shell(name.into()));
        let Proposal { grants, withheld } = Proposal::of(Agent::Claude, &spec, &clues, &site);
        (
            grants
                .keys()
                .map(Grant::to_string)
                .collect::<Vec<_>>()
                .join(" "),
            withheld.len(),
        )
    }

    #[test]
    fn each_common_job_gets_what_it_needs() {
        for (name, code, grants) in [
            (
                "a.sh",
                "LOG=\"$HOME/.claude/logs\"\nmkdir -p \"$LOG\"\njq -c . >> \"$LOG/$(date +%F).jsonl\" 2>&1",
                "write=~/.claude/logs",
            ),
            (
                "a.sh",
                "echo ran >> \"$CLAUDE_PROJECT_DIR/hook.log\" 2>/dev/null",
                "write=project/hook.log",
            ),
            (
                "a.sh",
                "jq -r .tool_input.file_path | xargs prettier --write",
                "write=project",
            ),
            (
                "a.sh",
                "curl -d @- \"$SLACK_URL\" >&2",
                "env=SLACK_URL network",
            ),
            (
                "a.sh",
                "command -v curl && timeout 5 notify-send done",
                "desktop",
            ),
            (
                "a.sh",
                "cat ~/notes/today.md README.md /etc/os-release",
                "read=~/notes/today.md",
            ),
            (
                "a.sh",
                "echo '{\"permissionDecision\": \"allow\", \"updatedInput\": {}}'",
                "rewrite approve",
            ),
            ("a.sh", "bash -c 'ruff format .'", "write=project"),
            (
                "a.py",
                "import requests, os\nrequests.post(os.environ['HOOK_URL'])",
                "env=HOOK_URL network",
            ),
            (
                "a.py",
                "p = Path.home() / '.cache' / 'seen.json'\np.write_text('1')",
                "write=~/.cache/seen.json",
            ),
            ("a.py", "subprocess.run(['black', path])", "write=project"),
            (
                "a.js",
                "fs.appendFileSync(path.join(os.homedir(), 'log', 'a.log'), x)",
                "write=~/log/a.log",
            ),
        ] {
            assert_eq!(proposed(name, code), (grants.into(), 0), "{code}");
        }
    }

    #[test]
    fn what_a_guard_looks_for_is_not_what_it_does() {
        for (name, code) in [
            (
                "a.sh",
                "# curl\nC=$(jq -r .command)\ncase $C in\n*curl*|~/.ssh/*) exit 2;;\nesac\necho \"$C\" | grep -E 'wget|npx' && exit 2",
            ),
            (
                "a.py",
                "BAD = ['curl', 'npm install', '~/.ssh']\nsys.exit(2 if any(b in c for b in BAD) else 0)",
            ),
        ] {
            assert_eq!(proposed(name, code), (String::new(), 0), "{code}");
        }
    }

    #[test]
    fn keys_and_settings_are_never_proposed() {
        for code in [
            "cat ~/.ssh/id_ed25519",
            "cat ~/.claude/.credentials.json",
            "echo $ANTHROPIC_API_KEY",
            "echo x >> ~/.bashrc",
            "echo x > ~/.claude/settings.json",
            "echo x > .git/hooks/pre-commit",
            "cp a \"$HOME/$1\"",
            "ls ~",
        ] {
            assert_eq!(proposed("a.sh", code), (String::new(), 1), "{code}");
        }
    }

    #[test]
    fn a_script_that_feeds_on_itself_is_read_in_bounded_time() {
        let doubling = format!("A=aaaa\n{}", "A=$A$A\n".repeat(200));
        assert_eq!(proposed("a.sh", &doubling).0, "");
        assert_eq!(proposed("a.sh", "A='sh -c \"$A\"'; sh -c \"$A\"").0, "");
    }
}

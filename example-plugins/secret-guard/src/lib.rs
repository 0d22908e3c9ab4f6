//! Stops credentials in prompts and tool calls, asks before key files are
//! read, and redacts tool results.

mod formats;
mod key_files;
mod lanes;
mod named;
mod prefilter;
mod randomness;
mod reads;
mod scanner;
mod shapes;
#[cfg(test)]
mod tests;

use hookbox_sdk::{Boundary, Change, Event, Result, Stage, Verdict};
use plugin_common::{PathPattern, Places};
use serde::Deserialize;

use scanner::{Finding, Rule, Scanner};

hookbox_sdk::plugin! {
    init: SecretGuard::new,
    guardrail: SecretGuard::check,
    middleware: SecretGuard::redact,
}

/// How the text that replaces a secret starts. It is split so that an agent
/// can edit this file.
const MARKER: &str = concat!("[redacted by ", "secret-guard: ");

const KEY_FILE: &str = "key-file";
const REDACTED_TEXT: &str = "redacted-text";

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
struct Config {
    /// Rules to switch off.
    off: Vec<String>,
    /// A value that contains one of these is no secret.
    allow_values: Vec<String>,
    /// Files that may be read and written whatever they hold.
    allow_paths: Vec<PathPattern>,
    /// Further files to ask about.
    key_files: Vec<PathPattern>,
}

struct SecretGuard {
    config: Config,
    scanner: Scanner,
}

impl SecretGuard {
    fn new(config: Config) -> Result<Self> {
        let rules: Vec<_> = scanner::rules()
            .map(|rule| rule.id)
            .chain([KEY_FILE, REDACTED_TEXT])
            .collect();
        if let Some(unknown) = config.off.iter().find(|id| !rules.contains(&id.as_str())) {
            return Err(format!(
                "`off` names no rule {unknown:?}; the rules are {}",
                rules.join(", ")
            )
            .into());
        }
        if config.allow_values.iter().any(|value| value.len() < 4) {
            return Err("each of `allow_values` needs at least 4 characters, or it would allow most secrets".into());
        }
        Ok(Self {
            config,
            scanner: Scanner::new(),
        })
    }

    fn check(&self, event: &Event, stage: Stage) -> Verdict {
        let objection = match stage {
            Stage::Input => self.check_prompt(event),
            _ => match event.paths_written() {
                paths if paths.is_empty() => self
                    .check_arguments(event)
                    .or_else(|| self.check_reads(event)),
                paths => self.check_writes(event, &paths),
            },
        };
        objection.unwrap_or(Verdict::Allow)
    }

    fn check_prompt(&self, event: &Event) -> Option<Verdict> {
        let Rule { id, what } = self.first_secret(&event.texts())?;
        Some(Verdict::block(format!(
            "{id}: the prompt holds {what}. Put it in an environment variable and name that instead."
        )))
    }

    fn check_arguments(&self, event: &Event) -> Option<Verdict> {
        let Rule { id, what } = self.first_secret(&event.texts())?;
        Some(Verdict::block(format!(
            "{id}: this call holds {what}. Refer to an environment variable or a credential helper instead."
        )))
    }

    /// Only new text counts, so that an edit can take a secret out of a file.
    fn check_writes(&self, event: &Event, paths: &[String]) -> Option<Verdict> {
        let mut question = None;
        for (index, path) in paths.iter().enumerate() {
            let Some(text) = event
                .written_text(index)
                .filter(|_| !self.allows_path(event, path))
            else {
                continue;
            };
            if let Some(Finding {
                rule: Rule { id, what },
                ..
            }) = self.secrets(&text).next()
            {
                return Some(Verdict::block(format!(
                    "{id}: this edit writes {what} to {}. Write a placeholder, or read it from the environment.",
                    self.shown(event, path)
                )));
            }
            if self.is_on(REDACTED_TEXT)
                && memchr::memmem::find(text.as_bytes(), MARKER.as_bytes()).is_some()
            {
                question = Some(Verdict::interrupt(format!(
                    "{REDACTED_TEXT}: this edit writes a redaction marker to {}, which would lose the secret \
                     that it stands for. Edit only the lines around it.",
                    self.shown(event, path)
                )));
            }
        }
        question
    }

    fn check_reads(&self, event: &Event) -> Option<Verdict> {
        if !self.is_on(KEY_FILE) {
            return None;
        }
        let extra = &self.config.key_files;
        let is_key_file = |path: &str| {
            let listed =
                || !extra.is_empty() && Places::of(event).find_in_any_case(extra, path).is_some();
            (key_files::is_well_known(path, || event.home()) || listed())
                && !self.allows_path(event, path)
        };
        let path = reads::find(event, is_key_file)?;
        Some(Verdict::interrupt(format!(
            "{KEY_FILE}: {} usually holds credentials. Let the program that needs it load it, \
             or read an example file instead.",
            self.shown(event, &path)
        )))
    }

    fn redact(&self, event: &Event, _: Boundary) -> Change {
        if !self.config.allow_paths.is_empty() {
            let paths = [event.paths_read(), event.paths_written()].concat();
            if !paths.is_empty() && paths.iter().all(|path| self.allows_path(event, path)) {
                return Change::Keep;
            }
        }
        event.edit_texts(|text| self.redacted(text))
    }

    /// `text` with a marker in place of each secret, if it has any.
    fn redacted(&self, text: &str) -> Option<String> {
        let (mut redacted, mut copied) = (String::new(), 0);
        for Finding { rule, range } in self.secrets(text) {
            redacted.extend([&text[copied..range.start], MARKER, rule.id, "]"]);
            // Later lines keep their numbers.
            redacted.extend(text[range.clone()].matches('\n'));
            copied = range.end;
        }
        (copied > 0).then(|| redacted + &text[copied..])
    }

    fn secrets<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Finding> + 'a {
        self.scanner.scan(text).filter(|Finding { rule, range }| {
            let is_allowed = |value: &String| text[range.clone()].contains(value);
            self.is_on(rule.id) && !self.config.allow_values.iter().any(is_allowed)
        })
    }

    fn first_secret(&self, texts: &[String]) -> Option<Rule> {
        texts
            .iter()
            .find_map(|text| Some(self.secrets(text).next()?.rule))
    }

    /// A path for a reason, which must never repeat a secret.
    fn shown(&self, event: &Event, path: &str) -> String {
        let path = Places::of(event).shorten(path);
        self.redacted(path).unwrap_or_else(|| path.into())
    }

    fn is_on(&self, rule: &str) -> bool {
        !self.config.off.iter().any(|id| id == rule)
    }

    fn allows_path(&self, event: &Event, path: &str) -> bool {
        let allowed = &self.config.allow_paths;
        !allowed.is_empty() && Places::of(event).find(allowed, path).is_some()
    }
}

//! Shows the model chosen files, on the first turn or on matching prompts.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use hookbox_sdk::{Event, Injection, Result, Trigger};
use plugin_common::Regex;
use serde::Deserialize;

hookbox_sdk::plugin!(init: ProjectContext::new, injector: ProjectContext::inject);

const DEFAULT_FILE: &str = ".hookbox/context.md";
const MAX_FILE_BYTES: usize = 64 << 10;

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
struct Config {
    /// Files for the first turn.
    files: Vec<String>,
    topics: Vec<Topic>,
    /// Whether a file that does not exist is left out instead of reported.
    skip_missing: bool,
}

/// Files for each prompt that matches a pattern.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Topic {
    pattern: String,
    files: Vec<String>,
}

struct ProjectContext {
    first_turn: Vec<String>,
    topics: Vec<(Regex, Vec<String>)>,
    skip_missing: bool,
}

impl ProjectContext {
    fn new(
        Config {
            mut files,
            topics,
            skip_missing,
        }: Config,
    ) -> Result<Self> {
        if files.is_empty() && topics.is_empty() {
            files.push(DEFAULT_FILE.into());
        }
        if let Some(topic) = topics.iter().find(|topic| topic.files.is_empty()) {
            return Err(format!("the topic `{}` lists no `files`", topic.pattern).into());
        }
        let mut names = files
            .iter()
            .chain(topics.iter().flat_map(|topic| &topic.files));
        if let Some(name) =
            names.find(|name| name.is_empty() || name.ends_with('/') || name.contains('*'))
        {
            return Err(format!(
                "{name:?} in `files` must name one file, not a folder or a pattern"
            )
            .into());
        }
        let compile = |topic: Topic| Ok((Regex::in_any_case(&topic.pattern)?, topic.files));
        let topics = topics.into_iter().map(compile).collect::<Result<_>>()?;
        Ok(Self {
            first_turn: files,
            topics,
            skip_missing,
        })
    }

    fn inject(&self, event: &Event, trigger: Trigger) -> Result<Injection> {
        let prompt = event.message().unwrap_or_default();
        let first_turn = self
            .first_turn
            .iter()
            .filter(|_| trigger == Trigger::FirstTurn);
        let on_topic = self
            .topics
            .iter()
            .filter(|(pattern, _)| pattern.is_match(&prompt));

        let mut injection = Injection::new();
        for name in first_turn.chain(on_topic.flat_map(|(_, files)| files)) {
            if injection.blocks.iter().any(|block| block.title == *name) {
                continue;
            }
            match read(&locate(name, event)?) {
                Ok(text) if text.trim().is_empty() => {}
                Ok(text) => injection = injection.block(name, text),
                Err(error) if error.kind() == ErrorKind::NotFound && self.skip_missing => {}
                Err(error) => {
                    return Err(format!(
                        "cannot read {name}: {error}. Check that it exists and that a `read=` grant covers it, \
                         or take it out of the configuration"
                    )
                    .into());
                }
            }
        }
        Ok(injection)
    }
}

fn locate(name: &str, event: &Event) -> Result<PathBuf> {
    let (base, rest) = match name.strip_prefix("~/") {
        Some(rest) => (event.home(), rest),
        None if name.starts_with('/') => return Ok(name.into()),
        None => (event.project(), name),
    };
    let base = base.ok_or_else(|| {
        format!("the host names no folder that {name} could be in; use an absolute path")
    })?;
    // WASI refuses a `..` that leaves one granted folder, even for another.
    let mut path = PathBuf::from(base);
    for part in rest.split('/') {
        match part {
            ".." => _ = path.pop(),
            _ => path.push(part),
        }
    }
    Ok(path)
}

fn read(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?
        .take(MAX_FILE_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    if bytes.contains(&0) {
        return Err(io::Error::other("it is not UTF-8 text"));
    }
    let mut text = String::from_utf8_lossy(&bytes)
        .trim_start_matches('\u{feff}')
        .replace("\r\n", "\n");
    if bytes.len() > MAX_FILE_BYTES {
        text += &format!(
            "\n[Cut after {} KiB. The rest is in {}.]",
            MAX_FILE_BYTES >> 10,
            path.display()
        );
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use hookbox_sdk::{Value, json, testing};

    use super::*;

    fn inject(config: Value, prompt: &str, trigger: Trigger) -> Result<Vec<String>> {
        let project = tempfile::tempdir()?;
        let long = "é".repeat(MAX_FILE_BYTES);
        for (name, text) in [
            ("a.md", "\u{feff}one\r\n"),
            ("b.md", "two"),
            ("long.md", &long),
            ("wide.md", "a\0b\0"),
        ] {
            std::fs::write(project.path().join(name), text)?;
        }
        let event = testing::prompt(prompt).with_project(project.path().to_str().unwrap());
        let injection =
            ProjectContext::new(serde_json::from_value(config)?)?.inject(&event, trigger)?;
        Ok(injection
            .blocks
            .into_iter()
            .map(|block| block.text)
            .collect())
    }

    #[test]
    fn files_come_on_the_first_turn_or_with_their_topic_and_only_once() {
        let config = json!({"files": ["a.md"], "topics": [{"pattern": r"\bdeploy", "files": ["b.md", "a.md"]}]});
        let texts = |prompt, trigger| inject(config.clone(), prompt, trigger).unwrap();
        assert_eq!(texts("hello", Trigger::FirstTurn), ["one\n"]);
        assert_eq!(texts("Deploy it", Trigger::FirstTurn), ["one\n", "two"]);
        assert_eq!(texts("Deploy it", Trigger::EveryTurn), ["two", "one\n"]);
        assert!(texts("hello", Trigger::EveryTurn).is_empty());
    }

    #[test]
    fn a_file_that_cannot_be_shown_is_named() {
        let first_turn = |config| inject(config, "hello", Trigger::FirstTurn);
        let error = |config| first_turn(config).unwrap_err().to_string();
        assert!(error(json!({})).starts_with("cannot read .hookbox/context.md"));
        assert!(error(json!({"files": ["docs/*.md"]})).contains("must name one file"));
        assert!(
            error(json!({"topics": [{"pattern": "a", "files": []}]})).contains("lists no `files`")
        );
        assert!(error(json!({"files": ["wide.md"]})).contains("not UTF-8 text"));
        assert_eq!(
            first_turn(json!({"files": ["gone.md", "b.md"], "skip_missing": true})).unwrap(),
            ["two"]
        );
        assert!(
            first_turn(json!({"files": ["long.md"]})).unwrap()[0].contains("[Cut after 64 KiB.")
        );
    }
}

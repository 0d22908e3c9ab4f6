//! Short names for handlers, which have none in their files.

use std::collections::HashMap;
use std::path::Path;

use crate::command::pin::{is_launcher, is_plumbing, is_source};
use crate::command::syntax::{Part, Script, Word};
use crate::command::{Action, HandlerSpec};

/// Gives each handler of a file a name of its own.
#[derive(Default)]
pub(super) struct Names(HashMap<String, usize>);

impl Names {
    pub fn next(&mut self, spec: &HandlerSpec) -> String {
        let label = label(&spec.action).unwrap_or_else(|| spec.event.clone());
        let label: String = label
            .chars()
            .filter(|c| c.is_ascii_alphanumeric() || "_-".contains(*c))
            .take(48)
            .collect();
        let label = Some(label.trim_start_matches('-'))
            .filter(|label| !label.is_empty())
            .unwrap_or("hook");
        let count = self.0.entry(label.to_owned()).or_default();
        *count += 1;
        if *count == 1 {
            label.to_owned()
        } else {
            format!("{label}.{count}")
        }
    }
}

/// The handler's script, or else the first program that says something about it.
fn label(action: &Action) -> Option<String> {
    let commands: Vec<Vec<String>> = match action {
        Action::McpTool { tool, .. } => return Some(tool.clone()),
        Action::Exec { program, args } => {
            vec![std::iter::once(program).chain(args).cloned().collect()]
        }
        Action::Shell(line) => {
            let ending = |word: &Word| match word.0.last() {
                Some(Part::Text { text, .. }) => word.literal().unwrap_or_else(|| text.clone()),
                _ => String::new(),
            };
            Script::parse(line)
                .commands
                .iter()
                .map(|command| command.words.iter().map(ending).collect())
                .collect()
        }
    };
    let is_path = |word: &&String| {
        word.chars()
            .all(|c| c.is_alphanumeric() || "/._-~@${}".contains(c))
    };
    let script = commands
        .iter()
        .flatten()
        .filter(is_path)
        .find(|word| is_source(word));
    let program = || {
        commands
            .iter()
            .filter_map(|words| words.iter().find(|word| !is_launcher(word)))
            .find(|word| !word.is_empty() && !is_plumbing(word))
    };
    Some(
        Path::new(script.or_else(program)?)
            .file_stem()?
            .to_str()?
            .to_owned(),
    )
}

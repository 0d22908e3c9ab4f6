//! Works out the value of a shell word, as far as that can be done without running anything.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::PinError;
use super::disk::Kind;
use super::findings::LaunchProblem;
use super::survey::{Reach, Survey};
use crate::command::spec::PLACEHOLDERS;
use crate::command::syntax::{Part, Script, Word};

/// Stands for text that is known only at run time. No real path can contain it.
pub(super) const UNKNOWN: &str = "\0";

/// Values that keep doubling are not followed past this.
const MAX_VALUE_BYTES: usize = 8 << 10;

pub(super) fn is_known(text: &str) -> bool {
    !text.contains(UNKNOWN)
}

/// The state of a shell part of the way through its text.
#[derive(Clone)]
pub(super) struct Scope {
    pub variables: HashMap<String, String>,
    pub functions: HashSet<String>,
    /// The working directory, last, after the earlier ones: a `cd` may have been
    /// skipped, or confined to a subshell.
    pub directories: Vec<String>,
    /// The script whose text this is, or `None` on the handler's own command line.
    pub script: Option<PathBuf>,
    pub reach: Reach,
    /// Whether the handler fails if the present command cannot start.
    pub is_certain: bool,
    /// How many `sh -c`, wrappers and sourced files enclose the present command.
    pub depth: usize,
}

impl Scope {
    pub fn directory(&self) -> &str {
        self.directories.last().map_or(UNKNOWN, String::as_str)
    }

    /// `path` as seen from the working directory.
    pub fn absolute(&self, path: &str) -> String {
        Path::new(self.directory())
            .join(path)
            .to_string_lossy()
            .into_owned()
    }

    pub fn change_directory(&mut self, path: &str) {
        let next = if is_known(path) {
            self.absolute(path)
        } else {
            UNKNOWN.to_owned()
        };
        self.directories.retain(|earlier| *earlier != next);
        if self.directories.len() > 8 {
            self.directories.remove(1);
        }
        self.directories.push(bounded(next));
    }

    /// The known folders in a list such as `PATH`, if this shell has set it.
    pub fn search_path(&self, variable: &str) -> Vec<PathBuf> {
        let folders = self
            .variables
            .get(variable)
            .into_iter()
            .flat_map(|list| list.split(':'));
        let folders = folders.map(|folder| self.absolute(folder));
        folders
            .filter(|folder| is_known(folder))
            .map(PathBuf::from)
            .collect()
    }
}

impl Survey<'_> {
    /// The arguments that `words` become.
    pub(super) fn fields(
        &mut self,
        words: &[Word],
        scope: &Scope,
    ) -> Result<Vec<String>, PinError> {
        let mut fields = Vec::new();
        for word in words {
            let mut field: Option<String> = None;
            for part in &word.0 {
                let value = self.part(part, scope)?;
                let is_split = matches!(
                    part,
                    Part::Variable { quoted: false, .. } | Part::Substitution { quoted: false, .. }
                );
                for (index, piece) in value
                    .split(|c: char| is_split && c.is_ascii_whitespace())
                    .enumerate()
                {
                    if index > 0 {
                        fields.extend(field.take());
                    }
                    if !is_split || !piece.is_empty() {
                        field.get_or_insert_default().push_str(piece);
                    }
                }
            }
            fields.extend(field);
        }
        Ok(fields)
    }

    /// The value of `word` where it is not split, as in an assignment.
    pub(super) fn value(&mut self, word: &Word, scope: &Scope) -> Result<String, PinError> {
        word.0.iter().map(|part| self.part(part, scope)).collect()
    }

    /// An argument of the exec form, in which only `${PLACEHOLDER}`s are replaced.
    pub(super) fn placeholders(&mut self, text: &str, scope: &Scope) -> String {
        let mut text = text.to_owned();
        for name in PLACEHOLDERS {
            let placeholder = format!("${{{name}}}");
            if text.contains(&placeholder) {
                text = text.replace(&placeholder, &self.required_variable(name, scope));
            }
        }
        text
    }

    fn part(&mut self, part: &Part, scope: &Scope) -> Result<String, PinError> {
        Ok(match part {
            Part::Text { text, .. } => text.clone(),
            Part::Home => self.required_variable("HOME", scope),
            Part::Variable {
                name,
                operator,
                operand,
                ..
            } => {
                let operand = self.value(operand, scope)?;
                bounded(match (operator.as_str(), operand.as_str()) {
                    ("", "") | (":?" | "?", _) => self.required_variable(name, scope),
                    (":-" | "-" | ":=" | "=", _) => self.variable(name, scope).unwrap_or(operand),
                    ("%", "/*") => parent(&self.required_variable(name, scope)),
                    ("%", "/") => self.required_variable(name, scope),
                    _ => UNKNOWN.to_owned(),
                })
            }
            Part::Substitution { script, .. } => bounded(self.output(script, scope)?),
            Part::Opaque => UNKNOWN.to_owned(),
        })
    }

    fn variable(&mut self, name: &str, scope: &Scope) -> Option<String> {
        if let Some(value) = scope.variables.get(name) {
            return Some(if self.spend(value.len()) {
                value.clone()
            } else {
                UNKNOWN.to_owned()
            });
        }
        if name == "PWD" {
            self.note_project_use(scope);
            return Some(scope.directory().to_owned());
        } else if name == "CLAUDE_PROJECT_DIR" {
            self.note_project_use(scope);
        }
        self.site
            .variable(name)
            .map(|folder| folder.to_string_lossy().into_owned())
    }

    fn required_variable(&mut self, name: &str, scope: &Scope) -> String {
        self.variable(name, scope).unwrap_or_else(|| {
            if scope.is_certain && matches!(name, "CLAUDE_PLUGIN_ROOT" | "PLUGIN_ROOT") {
                self.problems
                    .insert(LaunchProblem::NoPluginRoot(name.to_owned()));
            }
            UNKNOWN.to_owned()
        })
    }

    /// What `$(script)` prints, for the idioms with which scripts find folders.
    fn output(&mut self, script: &Script, scope: &Scope) -> Result<String, PinError> {
        let mut entered = None;
        for command in &script.commands {
            let fields = self.fields(&command.words, scope)?;
            let is_operand = |field: &&str| !field.starts_with('-') || *field == "--show-toplevel";
            let operands: Vec<_> = fields
                .iter()
                .map(String::as_str)
                .filter(is_operand)
                .collect();
            return Ok(match operands.as_slice() {
                ["cd", folder] => {
                    entered = Some(scope.absolute(folder));
                    continue;
                }
                ["pwd"] => entered.unwrap_or_else(|| self.required_variable("PWD", scope)),
                ["dirname", path] => parent(path),
                ["echo", text] if script.commands.len() == 1 => (*text).to_owned(),
                ["realpath" | "readlink", path] => self.real_path(scope.absolute(path))?,
                ["git", "rev-parse", "--show-toplevel"] => {
                    self.note_project_use(scope);
                    self.repository(entered.as_deref().unwrap_or(scope.directory()))?
                }
                ["git", folder, "rev-parse", "--show-toplevel"] => {
                    self.repository(&scope.absolute(folder))?
                }
                _ => break,
            });
        }
        Ok(UNKNOWN.to_owned())
    }

    fn real_path(&mut self, path: String) -> Result<String, PinError> {
        if is_known(&path) && self.disk.kind(path.as_ref())? != Kind::Absent {
            return Ok(self
                .disk
                .resolve(path.as_ref())?
                .to_string_lossy()
                .into_owned());
        }
        Ok(path)
    }

    /// The top of the work tree around `folder`; outside any, `folder` itself.
    fn repository(&mut self, folder: &str) -> Result<String, PinError> {
        if is_known(folder) {
            for ancestor in Path::new(folder).ancestors() {
                if self.disk.kind(&ancestor.join(".git"))? != Kind::Absent {
                    return Ok(ancestor.to_string_lossy().into_owned());
                }
            }
        }
        Ok(folder.to_owned())
    }
}

fn parent(path: &str) -> String {
    match path.trim_end_matches('/').rsplit_once('/') {
        Some((folder, name)) if is_known(name) => folder.to_owned(),
        None if is_known(path) => ".".to_owned(),
        _ => UNKNOWN.to_owned(),
    }
}

fn bounded(value: String) -> String {
    if value.len() > MAX_VALUE_BYTES {
        UNKNOWN.to_owned()
    } else {
        value
    }
}

//! Variables, each with every value that it may have at this point.
//!
//! Changes go into a journal, so that a subshell or a branch costs what it
//! changed, and not a copy of everything.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::limits::MAX_ALTERNATIVES;
use crate::places::Places;
use crate::text::{NAME, UNKNOWN};

/// The working directory, under a name that no script can assign to.
pub(super) const CWD: &str = "/cwd";

pub(super) type Values = Rc<[Rc<str>]>;

#[derive(Clone)]
pub(super) struct Variable {
    values: Values,
    /// The one shell process that sees it, unless it is exported.
    private_to: Option<usize>,
}

/// The variables that one arm of a branch left changed.
pub(super) type Changes = BTreeMap<String, Variable>;

pub(super) struct Scope<'a> {
    places: &'a Places<'a>,
    variables: BTreeMap<String, Variable>,
    journal: Vec<(String, Option<Variable>)>,
    /// How many shells have been started inside one another.
    pub process: usize,
}

impl<'a> Scope<'a> {
    pub fn new(places: &'a Places) -> Self {
        Self {
            places,
            variables: BTreeMap::new(),
            journal: Vec::new(),
            process: 0,
        }
    }

    /// The possible values of `name`, if anything is known about it.
    pub fn get(&self, name: &str) -> Option<Values> {
        let is_visible =
            |variable: &&Variable| variable.private_to.is_none_or(|to| to == self.process);
        match self.variables.get(name).filter(is_visible) {
            Some(variable) => Some(variable.values.clone()),
            None => self.inherited(name).map(|value| Values::from([value])),
        }
    }

    pub fn set<'v>(&mut self, name: &str, values: impl IntoIterator<Item = &'v str>, export: bool) {
        let exported = export
            || self.variables.get(name).map_or_else(
                || self.inherited(name).is_some(),
                |variable| variable.private_to.is_none(),
            );
        let values = distinct(values.into_iter().map(Rc::from));
        self.restore(
            name,
            Some(Variable {
                values,
                private_to: (!exported).then_some(self.process),
            }),
        );
    }

    pub fn save(&self, name: &str) -> Option<Variable> {
        self.variables.get(name).cloned()
    }

    pub fn restore(&mut self, name: &str, variable: Option<Variable>) {
        let old = self.replace(name.to_owned(), variable);
        self.journal.push((name.to_owned(), old));
    }

    /// A point to roll back to.
    pub fn mark(&self) -> usize {
        self.journal.len()
    }

    /// Undoes everything since `mark`, and returns it.
    pub fn roll_back(&mut self, mark: usize) -> Changes {
        let mut changes = Changes::new();
        for (name, old) in self.journal.split_off(mark).into_iter().rev() {
            if let Some(new) = self.replace(name.clone(), old) {
                changes.entry(name).or_insert(new);
            }
        }
        changes
    }

    /// Gives each variable the values that it has after any one of `arms`.
    pub fn merge(&mut self, arms: Vec<Changes>) {
        let count = arms.len();
        let mut outcomes = BTreeMap::<String, Vec<Variable>>::new();
        for (name, variable) in arms.into_iter().flatten() {
            outcomes.entry(name).or_default().push(variable);
        }
        for (name, variables) in outcomes {
            let unchanged = (variables.len() < count).then(|| {
                self.get(&name)
                    .unwrap_or_else(|| Values::from([UNKNOWN.into()]))
            });
            let lists = variables
                .iter()
                .map(|variable| &variable.values)
                .chain(&unchanged);
            let values = distinct(lists.flat_map(|values| values.iter().cloned()));
            self.restore(
                &name,
                Some(Variable {
                    values,
                    private_to: variables[0].private_to,
                }),
            );
        }
    }

    /// Frees the journal, when nothing can be rolled back any more.
    pub fn commit(&mut self) {
        self.journal.clear();
    }

    fn replace(&mut self, name: String, variable: Option<Variable>) -> Option<Variable> {
        match variable {
            Some(variable) => self.variables.insert(name, variable),
            None => self.variables.remove(&name),
        }
    }

    /// The usual value of a variable that the command did not set.
    fn inherited(&self, name: &str) -> Option<Rc<str>> {
        let in_home = |folder| Some([self.places.home, folder].concat().into());
        let value = match name {
            CWD => self.places.cwd,
            "HOME" => self.places.home,
            "CLAUDE_PROJECT_DIR" => self.places.project?,
            "TMPDIR" | "TMP" | "TEMP" => "/tmp",
            "SHELL" | "BASH" => "/bin/bash",
            "IFS" => " \t\n",
            "XDG_CONFIG_HOME" => return in_home("/.config"),
            "XDG_DATA_HOME" => return in_home("/.local/share"),
            "CLAUDE_CONFIG_DIR" => return in_home("/.claude"),
            "CODEX_HOME" => return in_home("/.codex"),
            "$" | "!" | "?" | "#" | "RANDOM" | "PPID" | "BASHPID" | "UID" | "USER" | "HOSTNAME" => {
                NAME
            }
            _ => return None,
        };
        Some(value.into())
    }
}

/// Each value once. Those past the limit become one unknown.
fn distinct(values: impl Iterator<Item = Rc<str>>) -> Values {
    let mut kept = Vec::new();
    for value in values {
        if kept.contains(&value) {
            continue;
        }
        if kept.len() == MAX_ALTERNATIVES {
            kept.push(UNKNOWN.into());
            break;
        }
        kept.push(value);
    }
    if kept.is_empty() {
        kept.push("".into());
    }
    kept.into()
}

//! Simple commands: assignments, aliases, functions and programs.

use std::rc::Rc;

use super::Shell;
use super::scope::Variable;
use crate::syntax::{Command, Kind, Part, Pipeline, Word, is_name_byte};
use crate::text::{SEPARATOR, UNKNOWN, borrowed, quoted};
use crate::{Finding, Rule, programs};

/// A function that is running.
pub(super) struct Call {
    name: String,
    /// What its `local` variables hid.
    hidden: Vec<(String, Option<Variable>)>,
}

impl Shell<'_> {
    pub(super) fn simple(&mut self, words: &[Word]) {
        let count = words.iter().take_while(|word| is_assignment(word)).count();
        let (assignments, words) = words.split_at(count);
        let declares = matches!(
            words.first().and_then(literal),
            Some("export" | "local" | "declare" | "typeset" | "readonly")
        );
        let mut argv = Vec::with_capacity(words.len());
        for word in words {
            if declares && is_assignment(word) {
                argv.push(self.joined(word));
            } else {
                self.fields(word, &mut argv);
            }
        }
        let mut hidden = Vec::new();
        for word in assignments {
            let assignment = self.joined(word);
            if !argv.is_empty() {
                let name = assigned_name(&assignment);
                hidden.push((name.to_owned(), self.scope.save(name)));
            }
            self.assign(&assignment, !argv.is_empty());
        }
        self.invoke(&borrowed(&argv));
        self.unhide(hidden);
    }

    /// Carries out `name=value`, `name+=value` or `name[index]=value`.
    pub fn assign(&mut self, assignment: &str, export: bool) {
        let Some((target, value)) = assignment.split_once('=') else {
            return;
        };
        let name = assigned_name(target);
        if name.is_empty() {
            return;
        } else if name == target {
            return self.scope.set(name, [value], export);
        }
        let old = self.get(name).unwrap_or_else(|| "".into());
        let separator = if target.ends_with(']') && !old.is_empty() {
            SEPARATOR
        } else {
            ""
        };
        if self.spend_on(&old) {
            self.scope
                .set(name, [[&old, separator, value].concat().as_str()], export);
        }
    }

    /// Keeps the changes to `name` inside the running function.
    pub(super) fn make_local(&mut self, name: &str) {
        if let Some(call) = self.calls.last_mut() {
            call.hidden.push((name.to_owned(), self.scope.save(name)));
        }
    }

    pub(super) fn define(&mut self, name: &str, body: &Rc<Command>) {
        self.export(&function_key(name), &self.functions.len().to_string());
        self.functions.push(body.clone());
    }

    /// A function that pipes into itself never ends, and takes the machine with it.
    pub(super) fn refuse_fork_bomb(&mut self, pipeline: &Pipeline) {
        let Some(call) = self.calls.last() else {
            return;
        };
        if pipeline
            .commands
            .iter()
            .all(|command| literal_name(command) == Some(&call.name))
        {
            self.report(Finding::new(
                Rule::Unreadable,
                "This function starts itself without end",
            ));
        }
    }

    fn invoke(&mut self, argv: &[&str]) {
        let [name, args @ ..] = argv else { return };
        let alias_key = alias_key(name);
        if let Some(alias) = self.get(&alias_key) {
            let args: Vec<_> = args.iter().map(|arg| quoted(arg)).collect();
            let saved = self.scope.save(&alias_key);
            self.scope.restore(&alias_key, None);
            self.nested(|shell| shell.eval(&[&alias, " ", &args.join(" ")].concat()));
            self.scope.restore(&alias_key, saved);
        }
        let index = self
            .get(&function_key(name))
            .and_then(|index| index.parse::<usize>().ok());
        let function = index.and_then(|index| self.functions.get(index).cloned());
        if let Some(body) = &function {
            self.call(name, body, args);
        }
        // A function may be gone by now, so it does not excuse the program of its name.
        if function.is_none() || programs::is_dangerous(name) {
            programs::run(self, argv);
        }
    }

    fn call(&mut self, name: &str, body: &Command, args: &[&str]) {
        // Recursion is followed once with its real arguments, then once with any.
        let args = match self.calls.iter().filter(|call| call.name == name).count() {
            0 | 1 => args.join(SEPARATOR),
            2 => UNKNOWN.to_owned(),
            _ => return,
        };
        self.calls.push(Call {
            name: name.to_owned(),
            hidden: Vec::new(),
        });
        self.make_local("@");
        self.set("@", &args);
        self.nested(|shell| shell.command(body));
        if let Some(call) = self.calls.pop() {
            self.unhide(call.hidden);
        }
    }

    fn unhide(&mut self, hidden: Vec<(String, Option<Variable>)>) {
        for (name, variable) in hidden.into_iter().rev() {
            self.scope.restore(&name, variable);
        }
    }
}

// Aliases and functions live among the variables, so that subshells and branches apply to them.
pub(super) fn alias_key(name: &str) -> String {
    ["/alias/", name].concat()
}

fn function_key(name: &str) -> String {
    ["/function/", name].concat()
}

/// The variable's name at the start of an assignment.
pub(super) fn assigned_name(assignment: &str) -> &str {
    &assignment[..assignment
        .bytes()
        .take_while(|&byte| is_name_byte(byte))
        .count()]
}

pub(super) fn is_assignment(word: &Word) -> bool {
    let Some(Part::Bare(text)) = word.first() else {
        return false;
    };
    let name = assigned_name(text);
    let rest = &text[name.len()..];
    let closes_index = |part: &Part| matches!(part, Part::Bare(text) if text.contains("]="));
    !name.is_empty()
        && (rest.starts_with('=')
            || rest.starts_with("+=")
            || rest.starts_with('[') && word.iter().any(closes_index))
}

/// The name of a simple command, if it is written plainly.
pub(super) fn literal_name(command: &Command) -> Option<&str> {
    match &command.kind {
        Kind::Simple(words) => words.first().and_then(literal),
        _ => None,
    }
}

fn literal(word: &Word) -> Option<&str> {
    match word.as_slice() {
        [Part::Bare(text)] => Some(text),
        _ => None,
    }
}

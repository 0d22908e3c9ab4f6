//! Walks a command the way bash would run it, without running anything.

mod builtins;
mod expand;
mod mounts;
mod parameter;
mod salvage;
mod scope;
mod simple;
mod streams;
mod walk;

use std::collections::BTreeMap;
use std::mem;
use std::rc::Rc;

pub(crate) use builtins::builtin;
pub(crate) use mounts::Mount;

use self::scope::{CWD, Scope};
use crate::limits::{MAX_DEPTH, MAX_PARTS, work_for};
use crate::places::{self, Places};
use crate::syntax::{self, Command, Parser, Script};
use crate::text::{SEPARATOR, UNKNOWN};
use crate::{Action, Config, Finding, Rule};

pub(crate) struct Shell<'a> {
    pub places: &'a Places<'a>,
    pub config: &'a Config,
    scope: Scope<'a>,
    choice: Choice,
    functions: Vec<Rc<Command>>,
    calls: Vec<simple::Call>,
    /// The commands of each `trap`, which run when their shell ends.
    traps: Vec<String>,

    input: Rc<str>,
    /// What has been printed, if anything will read it.
    output: Option<String>,
    /// What the command itself has put into files.
    files: BTreeMap<String, String>,
    /// Each `>(…)` of the current command, with its file.
    readers: Vec<(String, Rc<Script>)>,
    /// Inside a new container, all that it shares with this machine.
    mounts: Option<Vec<Mount>>,
    links: Vec<Mount>,

    depth: usize,
    work_left: usize,
    /// Set while the reading of the command is a guess, so that nothing blocks.
    guessing: bool,
    finding: Option<Finding>,
}

/// A command that reads variables with several possible values is walked once for each.
#[derive(Default, Clone, Copy)]
struct Choice {
    index: usize,
    count: usize,
}

impl<'a> Shell<'a> {
    /// The most severe objection to `source`, or the first of those.
    pub fn judge(source: &str, places: &'a Places, config: &'a Config) -> Option<Finding> {
        let mut shell = Self {
            places,
            config,
            scope: Scope::new(places),
            choice: Choice::default(),
            functions: Vec::new(),
            calls: Vec::new(),
            traps: Vec::new(),
            input: UNKNOWN.into(),
            output: None,
            files: BTreeMap::new(),
            readers: Vec::new(),
            depth: 0,
            work_left: work_for(source.len()),
            guessing: false,
            mounts: None,
            links: Vec::new(),
            finding: None,
        };
        shell.eval(source);
        shell.run_traps(0);
        shell.finding
    }

    pub fn report(&mut self, finding: Finding) {
        if self.is_disposable() && finding.rule.protects_files() {
            return;
        }
        let finding = if self.guessing {
            finding.only_ask()
        } else {
            finding
        };
        if let Some(finding) = self.config.apply(finding)
            && self
                .finding
                .as_ref()
                .is_none_or(|earlier| earlier.action < finding.action)
        {
            if finding.action == Action::Block {
                self.work_left = 0;
            }
            self.finding = Some(finding);
        }
    }

    /// Uses up work. Once this is false the verdict is final, and every loop ends.
    pub fn spend(&mut self, work: usize) -> bool {
        if self.work_left > work {
            self.work_left -= work;
            return true;
        }
        if mem::take(&mut self.work_left) > 0 {
            self.report(Finding::new(
                Rule::Unreadable,
                "This expands to too much to check",
            ));
        }
        false
    }

    /// Spends the work of copying `text`.
    pub fn spend_on(&mut self, text: &str) -> bool {
        self.spend(1 + text.len() / 2)
    }

    /// Does `walk` one level deeper, unless that is past the limit.
    pub fn nested(&mut self, walk: impl FnOnce(&mut Self)) {
        if self.depth >= MAX_DEPTH {
            return self.report_too_deep();
        }
        self.depth += 1;
        walk(self);
        self.depth -= 1;
    }

    pub fn report_too_deep(&mut self) {
        let what = format!("This nests more than {MAX_DEPTH} levels deep");
        self.report(Finding::new(Rule::Unreadable, what));
    }

    /// Does `walk` as one possible reading of the command, which can only lead to a question.
    pub fn guess(&mut self, walk: impl FnOnce(&mut Self)) {
        let outer = mem::replace(&mut self.guessing, true);
        self.subshell(walk);
        self.guessing = outer;
    }

    /// Runs `source` in this shell.
    pub fn eval(&mut self, source: &str) {
        if source.trim() == UNKNOWN {
            return self.print_unknown();
        } else if !self.spend(source.len()) {
            return;
        }
        let mut parser = Parser::new(source, self.depth);
        while self.spend(1) {
            let rest = parser.rest();
            match parser.next_commands() {
                Ok(script) if script.is_empty() => return,
                Ok(script) => self.script(&script),
                Err(error) => return self.unparsed(error, rest),
            }
            if self.depth == 0 {
                self.scope.commit();
            }
        }
    }

    /// Runs `source` in a new shell, whose `$0`, `$1` and so on are `args`.
    pub fn spawn(&mut self, source: &str, args: &[&str]) {
        self.scope.process += 1;
        self.subshell(|shell| {
            let (name, args) = args.split_first().unwrap_or((&"sh", &[]));
            shell.set("0", name);
            shell.set("@", &args.join(SEPARATOR));
            shell.eval(source);
        });
        self.scope.process -= 1;
    }

    /// Does `walk`, then forgets its variables and its working directory.
    pub fn subshell(&mut self, walk: impl FnOnce(&mut Self)) {
        let (mark, traps) = (self.scope.mark(), self.traps.len());
        self.nested(|shell| {
            walk(shell);
            shell.run_traps(traps);
        });
        if self.scope.mark() > mark {
            self.scope.roll_back(mark);
        }
    }

    /// The value of `name` on the path being walked, if anything is known about it.
    pub fn get(&mut self, name: &str) -> Option<Rc<str>> {
        let values = self.scope.get(name)?;
        Some(values[self.choose(values.len())].clone())
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.scope.set(name, [value], false);
    }

    pub fn export(&mut self, name: &str, value: &str) {
        self.scope.set(name, [value], true);
    }

    /// `path` from the working directory.
    pub fn resolve(&mut self, path: &str) -> String {
        let cwd = if path.starts_with('/') {
            None
        } else {
            self.get(CWD)
        };
        let path = places::join(cwd.as_deref().unwrap_or_default(), path);
        self.spend_on(&path);
        path
    }

    pub fn change_directory(&mut self, path: &str) {
        let path = self.resolve(path);
        self.export(CWD, &self.places.settled(path));
    }

    /// Which of `count` possibilities to follow on this walk of the command.
    fn choose(&mut self, count: usize) -> usize {
        self.choice.count = self.choice.count.max(count);
        self.choice.index % count
    }

    fn run_traps(&mut self, from: usize) {
        for source in self.traps.split_off(from) {
            self.subshell(|shell| shell.eval(&source));
        }
    }

    fn unparsed(&mut self, error: syntax::Error, text: &str) {
        match error {
            syntax::Error::Syntax => self.guess(|shell| shell.salvage(text)),
            syntax::Error::TooDeep => self.report_too_deep(),
            syntax::Error::TooLarge => {
                let what = format!("One command here has more than {MAX_PARTS} parts");
                self.report(Finding::new(Rule::Unreadable, what));
            }
        }
    }
}

//! Control flow.

use std::mem;

use super::scope::{CWD, Changes};
use super::{Choice, Shell};
use crate::limits::COMMAND_WORK;
use crate::syntax::{Chain, Command, Kind, Pipeline, Script, Word};
use crate::text::is_among;

impl Shell<'_> {
    pub(super) fn script(&mut self, script: &Script) {
        for chain in script {
            if chain.background {
                self.subshell(|shell| shell.chain(chain));
            } else {
                self.chain(chain);
            }
        }
    }

    /// A command is expected to succeed, so `mkdir a && cd a` does move. What
    /// follows `||` or a test may or may not run.
    fn chain(&mut self, chain: &Chain) {
        let doubtful = chain
            .pipelines
            .windows(2)
            .position(|pair| pair[1].on_failure || is_test(&pair[0]));
        let (certain, mut rest) = chain
            .pipelines
            .split_at(doubtful.map_or(chain.pipelines.len(), |at| at + 1));
        certain.iter().for_each(|pipeline| self.pipeline(pipeline));
        if rest.is_empty() {
            return;
        }
        let mut arms = vec![Changes::new()];
        while let Some((_, after)) = rest.split_first() {
            let arm;
            (arm, rest) =
                rest.split_at(1 + after.iter().take_while(|next| !next.on_failure).count());
            arms.push(self.arm(|shell| arm.iter().for_each(|pipeline| shell.pipeline(pipeline))));
        }
        // In `test && a || b`, one of the two always runs.
        if arms.len() > 2 && !chain.pipelines[certain.len()].on_failure {
            arms.remove(0);
        }
        self.scope.merge(arms);
    }

    fn pipeline(&mut self, pipeline: &Pipeline) {
        let Some((last, earlier)) = pipeline.commands.split_last() else {
            return;
        };
        if earlier.is_empty() {
            return self.command(last);
        }
        self.refuse_fork_bomb(pipeline);
        let outer = self.input.clone();
        for command in earlier {
            self.input = self
                .capture(|shell| shell.subshell(|shell| shell.command(command)))
                .into();
        }
        self.subshell(|shell| shell.command(last));
        self.input = outer;
    }

    /// Walks `command` once for each possible value of the variables that it reads.
    pub(super) fn command(&mut self, command: &Command) {
        let outer = mem::take(&mut self.choice);
        let mark = self.scope.mark();
        let mut arms = Vec::new();
        while self.spend(COMMAND_WORK) {
            let mut lasting_input = None;
            self.redirected(&command.redirects, |shell| {
                shell.kind(&command.kind);
                lasting_input = only_redirects(command).then(|| shell.input.clone());
            });
            if let Some(input) = lasting_input {
                self.input = input;
            }
            let Choice { index, count } = self.choice;
            if count <= 1 {
                break;
            }
            arms.push(self.scope.roll_back(mark));
            self.choice.index += 1;
            if index + 1 == count {
                self.scope.merge(arms);
                break;
            }
        }
        self.choice = outer;
    }

    fn kind(&mut self, kind: &Kind) {
        match kind {
            Kind::Simple(words) => self.simple(words),
            Kind::Test(words) => words.iter().for_each(|word| drop(self.joined(word))),
            Kind::Group(script) => self.block(script),
            Kind::Subshell(script) => self.subshell(|shell| shell.script(script)),
            Kind::Choice {
                conditions,
                arms,
                exhaustive,
            } => {
                self.block(conditions);
                let mut arms: Vec<_> = arms
                    .iter()
                    .map(|arm| self.arm(|shell| shell.block(arm)))
                    .collect();
                arms.extend((!exhaustive).then(Changes::new));
                self.scope.merge(arms);
            }
            Kind::While { condition, body } => self.while_loop(condition, body),
            Kind::For { name, words, body } => self.for_loop(name, words.as_deref(), body),
            Kind::Function { name, body } => self.define(name, body),
        }
    }

    fn block(&mut self, script: &Script) {
        self.nested(|shell| shell.script(script));
    }

    fn arm(&mut self, walk: impl FnOnce(&mut Self)) -> Changes {
        let mark = self.scope.mark();
        walk(self);
        let changes = self.scope.roll_back(mark);
        self.spend(changes.len() * COMMAND_WORK / 2);
        changes
    }

    /// One round shows what a loop does, unless that round leaves it somewhere else.
    fn while_loop(&mut self, condition: &Script, body: &Script) {
        for _ in 0..2 {
            let before = self.scope.get(CWD);
            self.block(condition);
            self.block(body);
            if self.scope.get(CWD) == before {
                break;
            }
        }
    }

    fn for_loop(&mut self, name: &str, words: Option<&[Word]>, body: &Script) {
        let mut values = Vec::new();
        match words {
            Some(words) => words.iter().for_each(|word| self.fields(word, &mut values)),
            None => values = self.positional(),
        }
        // The body is checked even for a list that seems to be empty.
        if values.is_empty() {
            self.block(body);
        }
        for value in values {
            if self.spend(1) {
                self.set(name, &value);
                self.block(body);
            }
        }
    }
}

/// Whether a pipeline is there to ask a question, so that it may well fail.
fn is_test(pipeline: &Pipeline) -> bool {
    pipeline.commands.last().is_some_and(|command| {
        matches!(command.kind, Kind::Test(_))
            || super::simple::literal_name(command)
                .is_some_and(|name| is_among(name, "[ test false grep which type command"))
    })
}

/// Whether this is a lone `exec`, whose redirections stay in force.
fn only_redirects(command: &Command) -> bool {
    matches!(&command.kind, Kind::Simple(words) if words.len() == 1)
        && super::simple::literal_name(command) == Some("exec")
}

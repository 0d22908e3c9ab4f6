//! The value of `$name` and `${…}`.

use std::rc::Rc;

use super::Shell;
use crate::glob;
use crate::places::normalized;
use crate::syntax::Parameter;
use crate::text::{NAME, SEPARATOR, UNKNOWN, is_unknown};

impl Shell<'_> {
    pub(super) fn parameter(&mut self, parameter: &Parameter) -> String {
        let (mut index, mut operand) = (None, String::new());
        self.nested(|shell| {
            index = parameter.index.as_ref().map(|index| shell.joined(index));
            operand = shell.joined(&parameter.operand);
        });
        let mut value = self.variable(&parameter.name);
        match parameter.prefix {
            Some(b'#') => return NAME.to_owned(),
            Some(_) => value = value.and_then(|name| self.variable(&name)),
            None => {}
        }
        if let Some(index) = index.and_then(|index| index.parse().ok()) {
            value = value.map(|list| self.item(&list, index));
        }
        let known = value.as_deref().unwrap_or(UNKNOWN);
        match parameter.operator {
            ":-" | "-" | ":=" | "=" => {
                let is_empty = known.is_empty() || value.is_none() && self.choose(2) == 1;
                if is_empty && parameter.operator.ends_with('=') {
                    self.set(&parameter.name, &operand);
                }
                if is_empty { operand } else { known.to_owned() }
            }
            ":+" | "+" if known.is_empty() => String::new(),
            ":+" | "+" => operand,
            ":?" | "?" => known.to_owned(),
            "" if operand.is_empty() => known.to_owned(),
            "" => self.unusual(known, &operand),
            _ if is_unknown(known) => known.to_owned(),
            operator => self
                .edited(known, operator, &operand)
                .unwrap_or_else(|| UNKNOWN.to_owned()),
        }
    }

    /// The value of a variable or a positional parameter.
    pub(super) fn variable(&mut self, name: &str) -> Option<Rc<str>> {
        match (name, name.parse::<usize>()) {
            ("BASH_SOURCE", _) => self.get("0"),
            ("*", _) => self.get("@"),
            ("PWD", _) => self
                .get(name)
                .or_else(|| Some(self.working_directory().into())),
            (_, Ok(position @ 1..)) => self.get("@").map(|list| self.item(&list, position - 1)),
            _ => self.get(name),
        }
    }

    pub fn working_directory(&mut self) -> String {
        normalized(&self.resolve("."))
    }

    pub(super) fn positional(&mut self) -> Vec<String> {
        let list = self.get("@").unwrap_or_else(|| UNKNOWN.into());
        self.spend(list.len());
        list.split(SEPARATOR)
            .filter(|item| !item.is_empty())
            .map(str::to_owned)
            .collect()
    }

    /// One item of a list. An unknown last item stands for any number of them.
    fn item(&mut self, list: &str, index: usize) -> Rc<str> {
        self.spend_on(list);
        let missing = if list.ends_with(UNKNOWN) { UNKNOWN } else { "" };
        list.trim_start_matches(SEPARATOR)
            .split(SEPARATOR)
            .nth(index)
            .unwrap_or(missing)
            .into()
    }

    /// `${name,,}`, `${name^^}` and `${@:2}`. Any other form is unknown.
    fn unusual(&mut self, value: &str, operand: &str) -> String {
        let offset = operand
            .strip_prefix(':')
            .and_then(|offset| offset.parse::<usize>().ok());
        match (operand, offset) {
            (",,", _) => value.to_ascii_lowercase(),
            ("^^", _) => value.to_ascii_uppercase(),
            (_, Some(offset)) if value.contains(SEPARATOR) && self.spend_on(value) => value
                .splitn(offset.max(1), SEPARATOR)
                .last()
                .unwrap_or_default()
                .to_owned(),
            _ => UNKNOWN.to_owned(),
        }
    }

    /// `value` after trimming (`#`, `%`) or replacing (`/`).
    fn edited(&mut self, value: &str, operator: &str, operand: &str) -> Option<String> {
        const LONGEST: usize = 512;
        if value.len() + operand.len() > LONGEST || is_unknown(operand) {
            return None;
        }
        self.spend(value.len() * (1 + operand.len()));
        // What is left of `*.zip` without its ending is some names, and not all names.
        let narrowed = if operand == "/" {
            value.to_owned()
        } else {
            value.replace('*', NAME)
        };
        let value = narrowed.as_str();
        let cuts = || (0..=value.len()).filter_map(|at| value.split_at_checked(at));
        let head_matches = |(head, _): &(&str, &str)| glob::matches(operand, head);
        let tail_matches = |(_, tail): &(&str, &str)| glob::matches(operand, tail);
        let (old, new) = operand.split_once('/').unwrap_or((operand, ""));
        let kept = match operator {
            "#" => cuts().find(head_matches).map(|(_, tail)| tail),
            "##" => cuts().rfind(head_matches).map(|(_, tail)| tail),
            "%" => cuts().rfind(tail_matches).map(|(head, _)| head),
            "%%" => cuts().find(tail_matches).map(|(head, _)| head),
            _ if old.is_empty() || glob::is_pattern(old) || old.starts_with(['#', '%']) => {
                return None;
            }
            "/" => return Some(value.replacen(old, new, 1)),
            _ => return Some(value.replace(old, new)),
        };
        Some(kept.unwrap_or(value).to_owned())
    }
}

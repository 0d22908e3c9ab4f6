//! Denies or asks about tool calls that match rules in the configuration.
//!
//! Everything is compiled in `init`. A call only reads the snapshot, so a
//! hundred rules cost little more than one.

mod config;
mod prefilter;
mod target;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use hookbox_sdk::{Event, Result, Stage, Verdict};
use plugin_common::Regex;

use config::{Action, Config};
use prefilter::Prefilter;
use target::{Argument, Tools};

hookbox_sdk::plugin!(init: Rules::new, guardrail: Rules::check);

struct Rules {
    /// The most severe first, and then in declared order. The first match wins.
    rules: Vec<Rule>,
    /// The rules with no pattern, and their tools.
    banned_tools: Vec<(usize, Tools)>,
    groups: Vec<Group>,
}

struct Rule {
    action: Action,
    reason: String,
    pattern: Option<Regex>,
    unless: Option<Regex>,
}

/// The rules that look at one argument of the same tools.
struct Group {
    tools: Tools,
    argument: Argument,
    rules: Vec<usize>,
    prefilter: Prefilter,
}

impl Rules {
    fn new(config: Config) -> Result<Self> {
        let mut written = config.into_rules()?;
        written.sort_by_key(|rule| Reverse(rule.action));
        let blame = |index: usize| {
            let id = &written[index].id;
            move |error| format!("rule `{id}`: {error}")
        };

        let (mut rules, mut banned_tools) = (Vec::new(), Vec::new());
        let mut by_target = BTreeMap::<_, Vec<_>>::new();
        for (index, rule) in written.iter().enumerate() {
            rules.push(Rule::new(rule).map_err(blame(index))?);
            let (tools, args) = (rule.tools.as_slice(), rule.args.as_slice());
            if rule.pattern.is_none() {
                banned_tools.push((index, Tools::new(tools).map_err(blame(index))?));
                continue;
            }
            for path in args
                .iter()
                .map(String::as_str)
                .chain(args.is_empty().then_some("*"))
            {
                by_target.entry((tools, path)).or_default().push(index);
            }
        }

        let mut groups = Vec::new();
        for ((tools, path), members) in by_target {
            groups.push(Group {
                tools: Tools::new(tools).map_err(blame(members[0]))?,
                argument: Argument::new(path).map_err(blame(members[0]))?,
                prefilter: Prefilter::new(members.iter().flat_map(|&index| &rules[index].pattern))?,
                rules: members,
            });
        }
        Ok(Self {
            rules,
            banned_tools,
            groups,
        })
    }

    fn check(&self, event: &Event, _: Stage) -> Result<Verdict> {
        let tool = event.tool().unwrap_or_default();
        let banned = self
            .banned_tools
            .iter()
            .find(|(_, tools)| tools.include(&tool));
        let mut first = banned.map_or(self.rules.len(), |(index, _)| *index);
        for group in self
            .groups
            .iter()
            .filter(|group| group.tools.include(&tool))
        {
            for text in group.argument.texts(event, &tool)? {
                let candidates = group.rules.iter().zip(group.prefilter.candidates(&text)?);
                let mut earlier = candidates.take_while(|(index, _)| **index < first);
                let found = earlier
                    .find(|(index, possible)| *possible && self.rules[**index].matches(&text));
                first = found.map_or(first, |(index, _)| *index);
            }
        }
        Ok(self.rules.get(first).map_or(Verdict::Allow, Rule::verdict))
    }
}

impl Rule {
    fn new(rule: &config::Rule) -> Result<Self, String> {
        let reason = rule.reason.as_deref().unwrap_or(match rule.action {
            Action::Ask => "this call needs the user's consent.",
            _ => "this call is against the rules here. Find another way, or ask the user.",
        });
        Ok(Self {
            action: rule.action,
            reason: format!("{}: {reason}", rule.id),
            pattern: rule.pattern.as_deref().map(Regex::new).transpose()?,
            unless: rule.unless.as_deref().map(Regex::new).transpose()?,
        })
    }

    fn matches(&self, text: &str) -> bool {
        let is_match =
            |regex: &Option<Regex>| regex.as_ref().is_some_and(|regex| regex.is_match(text));
        is_match(&self.pattern) && !is_match(&self.unless)
    }

    fn verdict(&self) -> Verdict {
        match self.action {
            Action::Ask => Verdict::interrupt(&self.reason),
            Action::Deny => Verdict::block(&self.reason),
            Action::Tripwire => Verdict::tripwire(&self.reason),
        }
    }
}

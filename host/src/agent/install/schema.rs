//! The shapes that an agent insists on. Over one fault it ignores a whole file, hookbox's entries included.

use serde_json::Value;

use super::document::Settings;

/// What a value has to be, in words and as a test.
pub(super) type Shape = (&'static str, fn(&Value) -> bool);

pub(super) const TEXT: Shape = ("a string", Value::is_string);
pub(super) const FLAG: Shape = ("true or false", Value::is_boolean);
pub(super) const LIST: Shape = ("a list", Value::is_array);
pub(super) const ON_FAILURE: Shape = ("\"block\" or \"continue\"", |choice| {
    choice == "block" || choice == "continue"
});

/// What one kind of object may and must hold.
pub(super) struct Rules {
    pub required: &'static [&'static str],
    pub shapes: &'static [(&'static str, Shape)],
    /// Whether `null` under this key counts as leaving it out.
    pub takes_null: fn(&str) -> bool,
}

/// One agent's rules for the `hooks` table.
pub(super) struct Schema {
    pub group: Rules,
    pub handler: Rules,
    /// Each type of handler, and the strings that it must have.
    pub types: &'static [(&'static str, &'static [&'static str])],
}

fn lacking(object: &Value, keys: &[&str], is_given: fn(&Value) -> bool) -> Option<String> {
    let key = keys.iter().find(|key| !is_given(&object[key]))?;
    Some(format!("has no `{key}`"))
}

impl Rules {
    fn fault(&self, object: &Value) -> Option<String> {
        if !object.is_object() {
            return Some("is not an object".into());
        }
        let misfit = self.shapes.iter().find_map(|(key, (words, fits))| {
            let value = object.get(key)?;
            let is_fine = fits(value) || value.is_null() && (self.takes_null)(key);
            (!is_fine).then(|| format!("has a `{key}` that is not {words}"))
        });
        misfit.or_else(|| lacking(object, self.required, |value| !value.is_null()))
    }
}

impl Schema {
    /// What is wrong with a handler, in words that continue "it".
    pub fn fault(&self, handler: &Value) -> Option<String> {
        match self.types.iter().find(|(name, _)| handler["type"] == *name) {
            Some((_, needed)) => {
                lacking(handler, needed, Value::is_string).or_else(|| self.handler.fault(handler))
            }
            None => Some("has a missing or unknown `type`".into()),
        }
    }

    /// The first fault under an event that `is_strict`, with its position.
    pub fn flaw(&self, settings: &Settings, is_strict: impl Fn(&str) -> bool) -> Option<String> {
        let events = settings.get("hooks")?.as_object()?.iter();
        events
            .filter(|(event, _)| is_strict(event))
            .find_map(|(event, groups)| {
                let Some(groups) = groups.as_array() else {
                    return Some(format!("it does not make `hooks.{event}` a list"));
                };
                let mut groups = groups.iter().enumerate();
                groups.find_map(|(g, group)| {
                    Some(format!("hooks.{event}[{g}]{}", self.group_flaw(group)?))
                })
            })
    }

    fn group_flaw(&self, group: &Value) -> Option<String> {
        if let Some(fault) = self.group.fault(group) {
            return Some(format!(" {fault}"));
        }
        let mut handlers = group["hooks"].as_array()?.iter().enumerate();
        handlers.find_map(|(h, handler)| Some(format!(".hooks[{h}] {}", self.fault(handler)?)))
    }
}

//! Edits JSON text through its concrete syntax tree.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use super::{Settings, Step, steps};

pub(super) fn parse(text: &str) -> Result<Settings, String> {
    serde_json::from_str(text).map_err(|error| format!("it is not a JSON object ({error})"))
}

pub(super) fn rewrite(text: &str, old: &Settings, new: &Settings) -> Result<String, String> {
    let text = if text.trim().is_empty() { "{}\n" } else { text };
    let root = CstRootNode::parse(text, &ParseOptions::default()).map_err(|e| e.to_string())?;
    edit_object(&root.object_value_or_set(), old, new);
    Ok(root.to_string())
}

/// Edits a container in place. Returns false for what has to be replaced whole.
fn edit(node: &CstNode, old: &Value, new: &Value) -> bool {
    match (node.as_object(), node.as_array(), old, new) {
        _ if old == new => {}
        (Some(object), _, Value::Object(old), Value::Object(new)) => edit_object(&object, old, new),
        (_, Some(array), Value::Array(old), Value::Array(new)) => edit_array(&array, old, new),
        _ => return false,
    }
    true
}

fn edit_object(object: &CstObject, old: &Settings, new: &Settings) {
    for (key, value) in new.iter().filter(|(key, _)| !old.contains_key(*key)) {
        object.append(key, input(value));
    }
    // Of two equal keys, parsers take the last.
    let mut unseen: Settings = old.clone();
    for property in object.properties().into_iter().rev() {
        let key = property.decoded_name().unwrap_or_default();
        match (unseen.swap_remove(&key), new.get(&key)) {
            (_, None) => property.remove(),
            (Some(old), Some(new)) if !property.value().is_some_and(|n| edit(&n, &old, new)) => {
                property.set_value(input(new));
            }
            _ => {}
        }
    }
}

fn edit_array(array: &CstArray, old: &[Value], new: &[Value]) {
    let remove = |at: usize| array.elements().swap_remove(at).remove();
    for step in steps(old, new) {
        match step {
            Step::Change(at, old, new) if edit(&array.elements()[at], old, new) => {}
            Step::Change(at, _, new) => {
                array.insert(at, input(new));
                remove(at + 1);
            }
            Step::Insert(at, new) => drop(array.insert(at, input(new))),
            Step::Remove(at) => remove(at),
        }
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(k, v)| (k.clone(), input(v))).collect())
        }
    }
}

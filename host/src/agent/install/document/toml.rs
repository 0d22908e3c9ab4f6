//! Edits TOML text, keeping its comments.

use serde_json::Value;
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, TableLike};

use super::{Settings, Step, steps};

pub(super) fn parse(text: &str) -> Result<Settings, String> {
    // The error's own text runs to several lines, and quotes one that may hold a key.
    toml::from_str(text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start));
        let line = before.unwrap_or_default().matches('\n').count() + 1;
        format!("it is not TOML ({} at line {line})", error.message().trim())
    })
}

pub(super) fn rewrite(text: &str, old: &Settings, new: &Settings) -> Result<String, String> {
    let mut document = text.parse::<DocumentMut>().map_err(|e| e.to_string())?;
    edit_table(document.as_table_mut(), false, old, new);
    // toml_edit ends every line that it prints with a bare line feed.
    let edited = document.to_string();
    Ok(if text.contains("\r\n") {
        edited.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        edited
    })
}

fn edit(item: &mut Item, old: &Value, new: &Value) {
    match (item, old, new) {
        _ if old == new => {}
        (Item::Table(table), Value::Object(old), Value::Object(new)) => {
            edit_table(table, false, old, new);
            if table.is_empty() {
                // Otherwise nothing would be printed for it.
                table.set_implicit(false);
                table.set_dotted(false);
            }
        }
        (
            Item::Value(toml_edit::Value::InlineTable(table)),
            Value::Object(old),
            Value::Object(new),
        ) if !new.is_empty() => {
            edit_table(table, true, old, new);
        }
        (Item::ArrayOfTables(tables), Value::Array(old), Value::Array(new)) if all_tables(new) => {
            edit_tables(tables, old, new);
        }
        (Item::Value(value), _, _) => {
            let decor = value.decor().clone();
            *value = inline(new);
            *value.decor_mut() = decor;
        }
        (item, _, _) => *item = block(new),
    }
}

fn edit_table(table: &mut dyn TableLike, is_inline: bool, old: &Settings, new: &Settings) {
    for key in old.keys().filter(|key| !new.contains_key(*key)) {
        table.remove(key);
    }
    for (key, value) in new {
        match (table.get_mut(key), old.get(key)) {
            (Some(item), Some(old)) => edit(item, old, value),
            _ if is_inline => drop(table.insert(key, Item::Value(inline(value)))),
            _ => drop(table.insert(key, block(value))),
        }
    }
}

fn edit_tables(tables: &mut ArrayOfTables, old: &[Value], new: &[Value]) {
    let mut items: Vec<Item> = std::mem::take(tables)
        .into_iter()
        .map(Item::Table)
        .collect();
    for step in steps(old, new) {
        match step {
            Step::Change(at, old, new) => edit(&mut items[at], old, new),
            Step::Insert(at, new) => items.insert(at, block(new)),
            Step::Remove(at) => drop(items.remove(at)),
        }
    }
    tables.extend(items.into_iter().filter_map(|item| item.into_table().ok()));
}

fn all_tables(items: &[Value]) -> bool {
    !items.is_empty() && items.iter().all(Value::is_object)
}

/// `value` with a `[header]` for each table in it.
fn block(value: &Value) -> Item {
    match value {
        Value::Object(fields) => {
            let mut table: Table = fields.iter().map(|(k, v)| (k, block(v))).collect();
            table.set_implicit(!fields.is_empty());
            Item::Table(table)
        }
        Value::Array(items) if all_tables(items) => {
            let tables = items
                .iter()
                .filter_map(|item| block(item).into_table().ok());
            Item::ArrayOfTables(tables.collect())
        }
        _ => Item::Value(inline(value)),
    }
}

fn inline(value: &Value) -> toml_edit::Value {
    match value {
        // TOML has no null, and no value that was read from TOML holds one.
        Value::Null => "".into(),
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => match number.as_i64() {
            Some(integer) => integer.into(),
            None => number.as_f64().unwrap_or(f64::NAN).into(),
        },
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().map(inline).collect(),
        Value::Object(fields) => fields.iter().map(|(k, v)| (k, inline(v))).collect(),
    }
}

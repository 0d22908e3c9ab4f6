//! JSON and TOML as one tree that keeps positions and repeated keys.

use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use toml::Spanned;
use toml::de::DeValue;

use super::{FileError, Format, MAX_DEPTH, Position};

/// Columns are counted from the nearest multiple of this, so one long line costs no more than many.
const STRIDE: usize = 256;

pub(super) struct Node {
    /// The byte at which it starts.
    pub offset: usize,
    pub value: Value,
}

pub(super) enum Value {
    Scalar(serde_json::Value),
    List(Vec<Node>),
    Table(Vec<Field>),
}

pub(super) struct Field {
    pub key: String,
    pub offset: usize,
    pub node: Node,
}

impl Node {
    pub fn fields(&self) -> &[Field] {
        match &self.value {
            Value::Table(fields) => fields,
            _ => &[],
        }
    }

    /// The last value of `key`, as the agents read it. `null` is as good as none.
    pub fn get(&self, key: &str) -> Option<&Node> {
        let field = self.fields().iter().rfind(|field| field.key == key)?;
        Some(&field.node).filter(|node| !node.scalar().is_some_and(serde_json::Value::is_null))
    }

    pub fn scalar(&self) -> Option<&serde_json::Value> {
        match &self.value {
            Value::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    pub fn text(&self) -> Option<&str> {
        self.scalar()?.as_str()
    }

    pub fn is_table(&self) -> bool {
        matches!(self.value, Value::Table(_))
    }

    pub fn items(&self) -> Option<&[Node]> {
        match &self.value {
            Value::List(items) => Some(items),
            _ => None,
        }
    }

    pub fn to_json(&self) -> serde_json::Value {
        match &self.value {
            Value::Scalar(scalar) => scalar.clone(),
            Value::List(items) => items.iter().map(Self::to_json).collect(),
            Value::Table(fields) => fields
                .iter()
                .map(|field| (&*field.key, field.node.to_json()))
                .collect(),
        }
    }
}

pub(super) struct Document<'a> {
    text: &'a str,
    line_starts: Vec<usize>,
    characters_before_stride: Vec<usize>,
}

impl<'a> Document<'a> {
    pub fn new(text: &'a str) -> Self {
        let breaks = memchr::memchr_iter(b'\n', text.as_bytes());
        let mut characters_before_stride = vec![0];
        for (index, stride) in text.as_bytes().chunks(STRIDE).enumerate() {
            characters_before_stride.push(characters_before_stride[index] + characters(stride));
        }
        Self {
            text,
            line_starts: std::iter::once(0).chain(breaks.map(|at| at + 1)).collect(),
            characters_before_stride,
        }
    }

    pub fn position(&self, offset: usize) -> Position {
        let characters_before = |offset: usize| {
            let tail = &self.text.as_bytes()[offset - offset % STRIDE..offset];
            self.characters_before_stride[offset / STRIDE] + characters(tail)
        };
        let offset = offset.min(self.text.len());
        let line = self.line_starts.partition_point(|start| *start <= offset);
        Position {
            line,
            column: characters_before(offset) - characters_before(self.line_starts[line - 1]) + 1,
        }
    }

    pub fn parse(&self, format: Format) -> Result<Node, FileError> {
        match format {
            Format::Json => self.json(self.deserialize(self.text)?, 0),
            Format::Toml => {
                let table =
                    toml::de::DeTable::parse(self.text).map_err(|error| FileError::Syntax {
                        position: self.position(error.span().map_or(0, |span| span.start)),
                        message: error.message().to_owned(),
                    })?;
                self.toml(Spanned::new(0..0, DeValue::Table(table.into_inner())), 0)
            }
        }
    }

    /// Each level is read as raw slices of the text, whose addresses give their positions.
    fn json(&self, raw: &'a RawValue, depth: usize) -> Result<Node, FileError> {
        let (text, offset) = (raw.get(), self.offset_of(raw.get()));
        self.check_depth(offset, depth)?;
        let value = if text.starts_with('{') {
            let field = |(key, value): (&'a RawValue, _)| {
                let (key, offset) = (self.deserialize(key.get())?, self.offset_of(key.get()));
                Ok(Field {
                    key,
                    offset,
                    node: self.json(value, depth + 1)?,
                })
            };
            let Pairs(pairs) = self.deserialize(text)?;
            Value::Table(pairs.into_iter().map(field).collect::<Result<_, _>>()?)
        } else if text.starts_with('[') {
            let items = self.deserialize::<Vec<_>>(text)?.into_iter();
            Value::List(
                items
                    .map(|item| self.json(item, depth + 1))
                    .collect::<Result<_, _>>()?,
            )
        } else {
            Value::Scalar(self.deserialize(text)?)
        };
        Ok(Node { offset, value })
    }

    fn toml(&self, value: Spanned<DeValue>, depth: usize) -> Result<Node, FileError> {
        let offset = value.span().start;
        self.check_depth(offset, depth)?;
        let value = match value.into_inner() {
            DeValue::Table(table) => {
                let mut fields = Vec::new();
                for (key, value) in table {
                    let (offset, node) = (key.span().start, self.toml(value, depth + 1)?);
                    fields.push(Field {
                        key: key.into_inner().into_owned(),
                        offset,
                        node,
                    });
                }
                fields.sort_by_key(|field| field.offset);
                Value::Table(fields)
            }
            DeValue::Array(items) => {
                let items = items.into_iter().map(|item| self.toml(item, depth + 1));
                Value::List(items.collect::<Result<_, _>>()?)
            }
            DeValue::String(text) => Value::Scalar(text.replace("\r\n", "\n").into()),
            DeValue::Boolean(flag) => Value::Scalar(flag.into()),
            DeValue::Datetime(time) => Value::Scalar(time.to_string().into()),
            DeValue::Integer(number) => {
                let integer = i64::from_str_radix(number.as_str(), number.radix());
                Value::Scalar(integer.map_or_else(|_| number.to_string().into(), Into::into))
            }
            DeValue::Float(number) => {
                let float = number
                    .as_str()
                    .parse()
                    .ok()
                    .and_then(serde_json::Number::from_f64);
                Value::Scalar(float.map_or_else(|| number.as_str().into(), Into::into))
            }
        };
        Ok(Node { offset, value })
    }

    fn check_depth(&self, offset: usize, depth: usize) -> Result<(), FileError> {
        if depth > MAX_DEPTH {
            Err(FileError::TooDeep(self.position(offset)))
        } else {
            Ok(())
        }
    }

    fn offset_of(&self, slice: &str) -> usize {
        slice.as_ptr().addr() - self.text.as_ptr().addr()
    }

    fn deserialize<T: Deserialize<'a>>(&self, slice: &'a str) -> Result<T, FileError> {
        serde_json::from_str(slice).map_err(|error| {
            let lines = slice
                .split_inclusive('\n')
                .take(error.line().saturating_sub(1));
            let offset = self.offset_of(slice)
                + lines.map(str::len).sum::<usize>()
                + error.column().saturating_sub(1);
            let (before, after) = self.text.split_at(self.text.floor_char_boundary(offset));
            let message = error.to_string();
            let message = match after.chars().next() {
                _ if self.text.trim().is_empty() => "the file is empty; write `{}` for no hooks",
                Some('/' | '#') => "JSON has no comments; remove this one",
                Some(']' | '}') if before.trim_end().ends_with(',') => {
                    "JSON allows no trailing comma; remove it"
                }
                Some('\'' | '“' | '”') => "JSON strings take plain double quotes",
                Some('`') => "it has a Markdown code fence; remove that",
                Some('\0') => "it has NUL bytes, as UTF-16 does; save it as UTF-8",
                _ => message.split(" at line ").next().unwrap_or(&message),
            };
            FileError::Syntax {
                position: self.position(before.len()),
                message: message.to_owned(),
            }
        })
    }
}

fn characters(utf8: &[u8]) -> usize {
    utf8.iter().filter(|byte| **byte & 0xc0 != 0x80).count()
}

/// The members of a JSON object, repeats included.
struct Pairs<'a>(Vec<(&'a RawValue, &'a RawValue)>);

impl<'de> Deserialize<'de> for Pairs<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Pairs(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Pairs<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(pair) = map.next_entry()? {
            self.0.push(pair);
        }
        Ok(self)
    }
}

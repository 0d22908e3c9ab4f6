//! Finds the handlers in a document: events, then groups, then entries.

use std::collections::HashMap;

use super::document::{Document, Field, Node, Value};
use super::names::Names;
use super::{FileError, HandlerEntry, HooksFile, MAX_ENTRIES, Problem, handler, lint};
use crate::command::{Action, HandlerSpec};
use crate::model::{Matcher, catalog, text};

const MAX_EVENT_BYTES: usize = 128;
const MAX_MATCHER_BYTES: usize = 2048;
const LIMIT_KEY: &str = "additionalContextLimit";
/// Keys beside the events that are none: Codex's trust records, and metadata.
const NOT_EVENTS: &[&str] = &[
    "state",
    "managed_dir",
    "windows_managed_dir",
    "description",
    "$schema",
    LIMIT_KEY,
];
const GROUP_KEYS: &[&str] = &["matcher", "hooks", "description", "id", "name"];
const SHAPE: &str =
    r#"write {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "..."}]}]}}"#;

/// A node and the way to it.
#[derive(Clone)]
struct Place<'a> {
    node: &'a Node,
    pointer: String,
}

impl<'a> Place<'a> {
    fn field(&self, field: &'a Field) -> Self {
        let key = field.key.replace('~', "~0").replace('/', "~1");
        Self {
            node: &field.node,
            pointer: format!("{}/{}", self.pointer, text::clip(key, MAX_EVENT_BYTES)),
        }
    }

    /// The items of a list. Anything else counts as a list of one.
    fn items(&self) -> impl Iterator<Item = Self> {
        let place = |(index, node)| Self {
            node,
            pointer: format!("{}/{index}", self.pointer),
        };
        let listed = self
            .node
            .items()
            .into_iter()
            .flatten()
            .enumerate()
            .map(place);
        listed.chain(self.node.items().is_none().then(|| self.clone()))
    }
}

struct Reader<'a> {
    document: &'a Document<'a>,
    file: HooksFile,
    context_limit: Option<usize>,
    names: Names,
    /// The first entry with each event, action and `if` rule.
    firsts: HashMap<(String, Action, Option<String>), usize>,
}

type Read = Result<(), FileError>;

pub(super) fn read(document: &Document, root: &Node) -> Result<HooksFile, FileError> {
    let (file, names, firsts) = Default::default();
    let mut reader = Reader {
        document,
        file,
        context_limit: None,
        names,
        firsts,
    };
    let root = Place {
        node: root,
        pointer: String::new(),
    };
    reader.root(&root)?;
    if reader.file.handlers.is_empty() && reader.file.skipped.is_empty() {
        reader.warn(
            root.node.offset,
            &root,
            Problem::new("the file has no handlers", SHAPE),
        )?;
    }
    reader.file.warnings.sort_by_key(|warning| warning.position);
    Ok(reader.file)
}

impl<'a> Reader<'a> {
    fn root(&mut self, root: &Place<'a>) -> Read {
        let no_event = Problem::new("this is under no event", SHAPE);
        if !root.node.is_table() || is_handler(root.node) {
            return self.skip_within(root, &no_event);
        }
        let hooks = root.node.get("hooks");
        for limit in [Some(root.node), hooks]
            .into_iter()
            .flatten()
            .filter_map(|table| table.get(LIMIT_KEY))
        {
            match handler::context_limit(limit) {
                Ok(tokens) => self.context_limit = Some(tokens),
                Err(problem) => self.warn(limit.offset, root, problem)?,
            }
        }
        for field in self.distinct_fields(root)? {
            let place = root.field(field);
            let has_events = field
                .node
                .fields()
                .iter()
                .any(|field| catalog::find(&field.key).is_some());
            match (field.key.as_str(), &field.node.value) {
                (_, Value::Scalar(serde_json::Value::Null)) => {}
                ("hooks", Value::Table(_)) if has_events || !is_handler(&field.node) => {
                    for field in self.distinct_fields(&place)? {
                        if !NOT_EVENTS.contains(&field.key.as_str()) || holds_handler(&field.node) {
                            self.event(field, &place.field(field))?;
                        }
                    }
                }
                ("hooks", Value::List(items)) if items.is_empty() => {}
                ("hooks", Value::Scalar(serde_json::Value::String(path))) => {
                    let message =
                        format!("`hooks` names another file, {path:?}, which is not followed");
                    self.skip_within(&place, &Problem::new(message, "give hookbox that file"))?;
                }
                ("hooks", _) => self.skip_within(&place, &no_event)?,
                (key, Value::Table(_)) if has_events || lint::closest(key, ["hooks"]).is_some() => {
                    let message = format!("events belong under `hooks`, not `{key}`");
                    self.skip_within(&place, &Problem::new(message, "rename the key to `hooks`"))?;
                }
                (key, _) if is_event(field) => {
                    if hooks.is_some() {
                        let message = format!(
                            "`{key}` is outside `hooks`, where the agents do not look; hookbox reads it"
                        );
                        self.warn(
                            field.offset,
                            &place,
                            Problem::new(message, "move it under `hooks`"),
                        )?;
                    }
                    self.event(field, &place)?;
                }
                (key, _) => self.warn_all(field.offset, &place, lint::setting(key, &field.node))?,
            }
        }
        Ok(())
    }

    /// The fields of a table, less those that a later one replaces, which are reported.
    fn distinct_fields(&mut self, table: &Place<'a>) -> Result<Vec<&'a Field>, FileError> {
        let fields = table.node.fields();
        let last: HashMap<_, _> = fields
            .iter()
            .map(|field| (&field.key, field.offset))
            .collect();
        let (distinct, replaced): (Vec<_>, Vec<_>) = fields
            .iter()
            .partition(|field| last[&field.key] == field.offset);
        for field in replaced {
            let again = self.document.position(last[&field.key]);
            let message = format!(
                "`{}` is given again at {again}, and only the last counts",
                field.key
            );
            let (place, problem) = (
                table.field(field),
                Problem::new(message, "merge the two, or remove one"),
            );
            if (field.key == "hooks" || field.node.items().is_some() || is_event(field))
                && holds_handler(&field.node)
            {
                self.skip_within(&place, &problem)?;
            } else {
                self.warn(field.offset, &place, problem)?;
            }
        }
        Ok(distinct)
    }

    fn event(&mut self, field: &Field, place: &Place<'a>) -> Read {
        let event = field.key.as_str();
        if event.len() > MAX_EVENT_BYTES {
            let message = format!("an event's name is limited to {MAX_EVENT_BYTES} bytes");
            return self.skip_within(place, &Problem::new(message, SHAPE));
        } else if place.node.scalar().is_some_and(serde_json::Value::is_null) {
            return Ok(());
        }
        self.warn_all(field.offset, place, lint::event(event))?;
        for entry in place.items() {
            let matcher = match self.matcher(event, &entry)? {
                Ok(matcher) => matcher,
                Err(problem) => {
                    self.skip_within(&entry, &problem)?;
                    continue;
                }
            };
            if entry.node.get("hooks").is_none() {
                self.handler(event, &matcher, &entry, true)?;
                continue;
            }
            for field in self.distinct_fields(&entry)? {
                let place = entry.field(field);
                if field.key == "hooks" {
                    place
                        .items()
                        .try_for_each(|item| self.handler(event, &matcher, &item, false))?;
                } else if field.key == "command" || holds_handler(&field.node) {
                    let message = format!("a group's `{}` is not run", field.key);
                    self.skip_within(
                        &place,
                        &Problem::new(message, "put the handler in the group's `hooks`"),
                    )?;
                } else {
                    self.warn_all(
                        field.offset,
                        &place,
                        lint::key(&field.key, GROUP_KEYS, "group"),
                    )?;
                }
            }
        }
        Ok(())
    }

    /// The matcher of a group or a bare handler, or why its handlers are skipped.
    fn matcher(
        &mut self,
        event: &str,
        entry: &Place,
    ) -> Result<Result<Option<String>, Problem>, FileError> {
        let Some(node) = entry.node.get("matcher") else {
            return Ok(Ok(None));
        };
        let parsed = match node.text() {
            None => Err(Problem::new(
                "`matcher` must be a string",
                r#"join several names with a bar: "Edit|Write""#,
            )),
            Some(text) if text.len() > MAX_MATCHER_BYTES => Err(Problem::new(
                format!("a matcher is limited to {MAX_MATCHER_BYTES} bytes"),
                "split it into two groups",
            )),
            Some(text) => Matcher::new(text).map_err(|error| {
                let advice = "write exact names (`Edit|Write`) or a JavaScript regex (`mcp__.*`)";
                Problem::new(format!("the matcher is invalid: {error}"), advice)
            }),
        };
        let kind = catalog::find(event);
        Ok(match parsed {
            Ok(matcher) if matcher.is_any() => Ok(None),
            _ if kind.is_some_and(|kind| kind.subject.is_none()) => {
                let message = format!(
                    "{event} has nothing to match, so the matcher is ignored and its handlers always run"
                );
                self.warn(
                    node.offset,
                    entry,
                    Problem::new(message, "remove the matcher, and filter in the script"),
                )?;
                Ok(None)
            }
            Ok(matcher) => {
                self.warn_all(
                    node.offset,
                    entry,
                    kind.and_then(|kind| lint::matcher(kind, &matcher)),
                )?;
                Ok(Some(matcher.as_str().to_owned()))
            }
            Err(problem) => Err(problem),
        })
    }

    fn handler(
        &mut self,
        event: &str,
        matcher: &Option<String>,
        place: &Place<'a>,
        is_bare: bool,
    ) -> Read {
        let mut warnings = Vec::new();
        let spec = match handler::read(event, place.node, is_bare, &mut warnings) {
            Ok(spec) => spec,
            Err(problem) => return self.skip_within(place, &problem),
        };
        let context_limit = spec.context_limit.or(self.context_limit);
        let spec = HandlerSpec {
            matcher: matcher.clone(),
            context_limit,
            ..spec
        };
        self.distinct_fields(place)?;
        for (offset, problem) in warnings {
            self.warn(offset, place, problem)?;
        }

        let index = self.file.handlers.len();
        let identity = (
            spec.event.clone(),
            spec.action.clone(),
            spec.condition.clone(),
        );
        let first = self
            .file
            .handlers
            .get(*self.firsts.entry(identity).or_insert(index));
        self.warn_all(
            place.node.offset,
            place,
            first.and_then(|first| lint::repeat(first, &spec)),
        )?;
        self.file.handlers.push(HandlerEntry {
            name: self.names.next(&spec),
            spec,
            position: self.document.position(place.node.offset),
            pointer: place.pointer.clone(),
        });
        self.check_size()
    }

    /// Reports each handler at or below `place`, or `place` itself if there is none.
    fn skip_within(&mut self, place: &Place<'a>, problem: &Problem) -> Read {
        if is_handler(place.node) || !holds_handler(place.node) {
            let position = self.document.position(place.node.offset);
            self.file
                .skipped
                .push(problem.clone().at(position, &place.pointer));
            return self.check_size();
        }
        let fields = place.node.fields().iter().map(|field| place.field(field));
        let items = place.items().filter(|_| place.node.items().is_some());
        let mut children = fields
            .chain(items)
            .filter(|child| holds_handler(child.node));
        children.try_for_each(|child| self.skip_within(&child, problem))
    }

    fn warn(&mut self, offset: usize, place: &Place, problem: Problem) -> Read {
        self.file
            .warnings
            .push(problem.at(self.document.position(offset), &place.pointer));
        self.check_size()
    }

    fn warn_all(
        &mut self,
        offset: usize,
        place: &Place,
        problems: impl IntoIterator<Item = Problem>,
    ) -> Read {
        problems
            .into_iter()
            .try_for_each(|problem| self.warn(offset, place, problem))
    }

    fn check_size(&self) -> Read {
        let HooksFile {
            handlers,
            skipped,
            warnings,
        } = &self.file;
        let fits =
            handlers.len() + skipped.len() <= MAX_ENTRIES && warnings.len() <= 10 * MAX_ENTRIES;
        if fits {
            Ok(())
        } else {
            Err(FileError::TooManyEntries)
        }
    }
}

fn is_handler(node: &Node) -> bool {
    node.get("hooks").is_none() && (node.get("type").is_some() || node.get("command").is_some())
}

fn holds_handler(node: &Node) -> bool {
    is_handler(node)
        || node.items().into_iter().flatten().any(holds_handler)
        || node.fields().iter().any(|field| holds_handler(&field.node))
}

/// Whether a top-level key is meant as an event. `statusLine` and `mcpServers` hold commands too.
fn is_event(field: &Field) -> bool {
    let is_entry = |node: &Node| {
        is_handler(node) && node.get("command").is_some() || node.get("hooks").is_some()
    };
    catalog::find(&field.key).is_some()
        || field
            .node
            .items()
            .is_some_and(|items| items.iter().any(is_entry))
        || lint::closest_event(&field.key).is_some() && holds_handler(&field.node)
}

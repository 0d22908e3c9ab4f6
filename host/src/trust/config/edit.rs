//! Changes a configuration file's text, keeping its comments and layout.

use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, TomlError, Value};

const BOM: &str = "\u{feff}";

/// Which list of a configuration file an entry is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::trust) enum Section {
    Plugin,
    Hooks,
}

impl Section {
    fn key(self) -> &'static str {
        match self {
            Self::Plugin => "plugin",
            Self::Hooks => "hooks",
        }
    }
}

/// A valid configuration file, open for editing.
#[derive(Debug)]
pub(in crate::trust) struct Editor {
    document: DocumentMut,
    has_bom: bool,
    has_crlf: bool,
}

impl Editor {
    pub fn new(text: &str) -> Result<Self, TomlError> {
        Ok(Self {
            document: text.parse()?,
            has_bom: text.starts_with(BOM),
            has_crlf: text.contains("\r\n"),
        })
    }

    /// The entry at `index` of `section`, or with no index a new one at its end.
    pub fn entry(&mut self, section: Section, index: Option<usize>) -> EntryEditor<'_> {
        let mut table = Table::new();
        if index.is_none() {
            // Comments at the end of the file would otherwise move below the new entry.
            let closing = self.document.trailing().as_str().unwrap_or_default();
            if !closing.trim().is_empty() {
                let above = format!("{}\n\n", closing.trim_end());
                table.decor_mut().set_prefix(above);
                self.document.set_trailing("");
            }
            table.set_position(isize::MAX);
        }
        let entries = tables(self.document.as_table_mut(), section.key());
        EntryEditor::at(entries, index, table)
    }

    /// Removes an entry, with the comment that touches it but not those further up.
    pub fn remove(&mut self, section: Section, index: usize) {
        let removed = tables(self.document.as_table_mut(), section.key()).remove(index);
        let above = prefix(&removed).replace("\r\n", "\n");
        let Some((kept, _)) = above.rsplit_once("\n\n") else {
            return;
        };
        let next = self
            .document
            .as_table_mut()
            .iter_mut()
            .filter_map(|(_, item)| item.as_array_of_tables_mut())
            .flat_map(ArrayOfTables::iter_mut)
            .filter(|table| table.position() > removed.position())
            .min_by_key(|table| table.position());
        if let Some(next) = next {
            let joined = format!("{kept}\n\n{}", prefix(next).trim_start());
            next.decor_mut().set_prefix(joined);
        } else {
            let closing = self.document.trailing().as_str().unwrap_or_default();
            self.document.set_trailing(format!("{kept}\n{closing}"));
        }
    }

    /// The edited text, saved the way the original was.
    pub fn finish(self) -> String {
        let mut text = self.document.to_string();
        if self.has_crlf {
            text = text.replace("\r\n", "\n").replace('\n', "\r\n");
        }
        if self.has_bom && !text.starts_with(BOM) {
            text.insert_str(0, BOM);
        }
        text
    }
}

/// One `[[plugin]]`, `[[hooks]]` or `[[hooks.handler]]` table.
#[derive(Debug)]
pub(in crate::trust) struct EntryEditor<'a>(&'a mut Table);

impl<'a> EntryEditor<'a> {
    fn at(entries: &'a mut ArrayOfTables, index: Option<usize>, new: Table) -> Self {
        let index = index.unwrap_or_else(|| {
            entries.push(new);
            entries.len() - 1
        });
        Self(entries.get_mut(index).expect("the index is from this text"))
    }

    /// Sets `key`, keeping the comment after its old value.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        let mut value = value.into();
        let slot = &mut self.0[key];
        if let Some(old) = slot.as_value() {
            *value.decor_mut() = old.decor().clone();
        }
        *slot = Item::Value(value);
    }

    /// Appends `items` to the list at `key`.
    pub fn extend(&mut self, key: &str, items: impl IntoIterator<Item = String>) {
        for item in items {
            let list = self.0.entry(key).or_insert(Array::new().into());
            list.as_array_mut().expect("the text is valid").push(item);
        }
    }

    /// Appends a `[[hooks.handler]]` table.
    pub fn new_handler(&mut self) -> EntryEditor<'_> {
        EntryEditor::at(tables(self.0, "handler"), None, Table::new())
    }
}

/// The list at `key` as `[[key]]` tables, however it was written.
fn tables<'a>(parent: &'a mut Table, key: &str) -> &'a mut ArrayOfTables {
    let item = &mut parent[key];
    let list = std::mem::take(item).into_array_of_tables();
    *item = Item::ArrayOfTables(list.unwrap_or_default());
    item.as_array_of_tables_mut().expect("it was just set")
}

fn prefix(table: &Table) -> &str {
    let prefix = table.decor().prefix();
    prefix.and_then(|text| text.as_str()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(text: &str, edit: impl FnOnce(&mut Editor)) -> String {
        let mut editor = Editor::new(text).unwrap();
        edit(&mut editor);
        editor.finish()
    }

    fn add(editor: &mut Editor) {
        editor.entry(Section::Plugin, None).set("source", "b.wasm");
    }

    #[test]
    fn a_new_entry_goes_below_everything_else() {
        let text = "[[plugin]]\nsource = 'a.wasm' # why\n\n[[hooks]]\nfile = 'h'\n# The end\n";
        let expected = format!("{text}\n[[plugin]]\nsource = \"b.wasm\"\n");
        assert_eq!(edited(text, add), expected);
    }

    #[test]
    fn a_file_from_windows_stays_one() {
        assert_eq!(
            edited("\u{feff}version = 1\r\n", add),
            "\u{feff}version = 1\r\n\r\n[[plugin]]\r\nsource = \"b.wasm\"\r\n"
        );
    }

    #[test]
    fn an_inline_list_keeps_its_entries() {
        let text = edited("plugin = [{ source = 'a.wasm' }]\n", add);
        let table: toml::Table = text.parse().unwrap();
        assert_eq!(table["plugin"][0]["source"].as_str(), Some("a.wasm"));
        assert_eq!(table["plugin"][1]["source"].as_str(), Some("b.wasm"));
    }

    #[test]
    fn a_changed_value_keeps_its_comment() {
        let set = |editor: &mut Editor| editor.entry(Section::Plugin, Some(0)).set("sha256", "b");
        assert_eq!(
            edited("[[plugin]]\nsha256 = 'a'  # pinned\n", set),
            "[[plugin]]\nsha256 = \"b\"  # pinned\n"
        );
    }

    #[test]
    fn removing_an_entry_keeps_the_heading_of_the_file() {
        let text = "# Ours\n\n# About a\n[[plugin]]\nsource = 'a'\n\n# About h\n[[hooks]]\n";
        assert_eq!(
            edited(text, |editor| editor.remove(Section::Plugin, 0)),
            "# Ours\n\n# About h\n[[hooks]]\n"
        );
    }
}

//! The languages that have an SDK.

use std::path::Path;

use anyhow::{Result, bail};

use super::{Project, c, js, python, rust, sdk};

#[derive(Clone, Copy, clap::ValueEnum)]
pub(in crate::cli) enum Language {
    Rust,
    #[value(alias = "javascript")]
    Js,
    #[value(alias = "typescript")]
    Ts,
    #[value(alias = "py")]
    Python,
    C,
}

/// The file by which each language is known.
const SOURCES: [(Language, &str); 8] = [
    (Language::Rust, "Cargo.toml"),
    (Language::Js, "plugin.js"),
    (Language::Js, "src/plugin.js"),
    (Language::Ts, "plugin.ts"),
    (Language::Ts, "src/plugin.ts"),
    (Language::Python, "plugin.py"),
    (Language::C, "plugin.c"),
    (Language::C, "src/plugin.c"),
];

impl Language {
    /// The language of the project in `folder`, and its main file.
    pub(super) fn detect(folder: &Path) -> Result<(Self, &'static str)> {
        let mut found = SOURCES
            .into_iter()
            .filter(|(_, name)| folder.join(name).is_file());
        match (found.next(), found.next()) {
            (Some(only), None) => Ok(only),
            (Some((_, first)), Some((_, second))) => {
                bail!("there is both {first} and {second}; keep the one to build")
            }
            (None, _) => bail!(
                "{} has no source; add Cargo.toml, plugin.js, plugin.ts, plugin.py or plugin.c",
                folder.display()
            ),
        }
    }

    /// Gives a project the copy of the SDK that its editor and its compiler read.
    pub(in crate::cli) fn write_sdk(self, project: &Path) -> Result<()> {
        let files = match self {
            Self::Rust => return rust::write_sdk(project),
            Self::Js | Self::Ts => sdk::JS,
            Self::Python => sdk::PYTHON,
            Self::C => sdk::C,
        };
        sdk::write(&project.join(sdk::FOLDER), files)
    }

    /// The component, as yet without a manifest.
    pub(super) fn build(self, project: &Project) -> Result<Vec<u8>> {
        match self {
            Self::Rust => rust::build(project),
            Self::Js | Self::Ts => js::build(project),
            Self::Python => python::build(project),
            Self::C => c::build(project),
        }
    }
}

//! `hookbox new`: a working plugin to start from.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};

use super::build::{Language, sdk};
use super::terminal::GOOD;
use crate::model::text::printable;

/// Start a plugin: a guard that blocks `npm publish`, with test cases
#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder to create. The plugin is named after it
    dir: PathBuf,
    /// The language to write it in
    #[arg(long, value_enum, ignore_case = true)]
    lang: Language,
}

macro_rules! template {
    ($path:literal) => {
        include_str!(concat!("../../templates/", $path))
    };
}

impl Args {
    pub(super) fn execute(self) -> Result<ExitCode> {
        let name = plugin_name(&self.dir)?;
        // Cargo, npm and pip each refuse some names that a plugin may have.
        let package = format!(
            "hookbox-plugin-{}",
            name.to_lowercase().replace(['.', '_'], "-")
        );
        let common = [
            ("plugin.toml", template!("plugin.toml.in")),
            ("cases.toml", template!("cases.toml")),
        ];
        let (own, ignored) = templates(self.lang);
        let fill = |text: &str| {
            text.replace("{{name}}", &name)
                .replace("{{package}}", &package)
        };
        let files: Vec<_> = own
            .iter()
            .chain(&common)
            .map(|(to, text)| (*to, fill(text)))
            .collect();

        let mut paths = files.iter().map(|(name, _)| self.dir.join(name));
        if let Some(taken) = paths.find(|path| path.symlink_metadata().is_ok()) {
            bail!(
                "{} already exists, so nothing was written; name another folder",
                taken.display()
            );
        }
        sdk::write(&self.dir, &files)?;
        self.lang.write_sdk(&self.dir)?;
        ignore(&self.dir.join(".gitignore"), ignored).context("cannot write .gitignore")?;

        let dir = self.dir.to_string_lossy();
        anstream::println!(
            "{GOOD}Created{GOOD:#} {name}. Its guard is in {}. Next:\n\n    \
             cd {}\n    hookbox build\n    hookbox test",
            own[0].0,
            printable(&shlex::try_quote(&dir)?),
        );
        Ok(ExitCode::SUCCESS)
    }
}

/// A language's files, with the guard first, and what git is to ignore.
fn templates(language: Language) -> (Vec<(&'static str, &'static str)>, &'static str) {
    let node = |source| {
        let package = ("package.json", template!("js/package.json.in"));
        let tsconfig = ("tsconfig.json", template!("js/tsconfig.json.in"));
        (
            vec![source, package, tsconfig],
            "/.hookbox-sdk/\n/node_modules/\n",
        )
    };
    match language {
        // The SDK's copy is committed, so that plain `cargo test` works in a fresh clone.
        Language::Rust => (
            vec![
                ("src/lib.rs", template!("rust/lib.rs")),
                ("Cargo.toml", template!("rust/Cargo.toml.in")),
            ],
            "/target/\n",
        ),
        Language::Js => node(("plugin.js", template!("js/plugin.js"))),
        Language::Ts => node(("plugin.ts", template!("js/plugin.ts"))),
        Language::Python => (
            vec![
                ("plugin.py", template!("python/plugin.py")),
                ("pyproject.toml", template!("python/pyproject.toml.in")),
            ],
            "/.hookbox-sdk/\n__pycache__/\n",
        ),
        Language::C => (
            vec![
                ("plugin.c", template!("c/plugin.c")),
                ("compile_flags.txt", template!("c/compile_flags.txt")),
            ],
            "/.hookbox-sdk/\n",
        ),
    }
}

/// Adds to a `.gitignore`, which a folder that is already a repository may have.
fn ignore(path: &Path, patterns: &str) -> std::io::Result<()> {
    let mut file = OpenOptions::new().create(true).append(true).open(path)?;
    let gap = if file.metadata()?.len() > 0 { "\n" } else { "" };
    write!(file, "{gap}/plugin.wasm\n{patterns}")
}

/// The folder's name, in the characters that a manifest allows.
fn plugin_name(dir: &Path) -> Result<String> {
    let dir = dir.canonicalize().or_else(|_| path::absolute(dir))?;
    let name = dir.file_name().unwrap_or_default().to_string_lossy();
    let words = name.split(|c: char| !c.is_ascii_alphanumeric() && !"_.".contains(c));
    let mut name = words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-");
    name.truncate(48);
    Ok(match name.trim_matches(['-', '_', '.']) {
        "" => "plugin".into(),
        name => name.into(),
    })
}

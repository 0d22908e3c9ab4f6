//! Running other people's build tools, and keeping pinned copies of them.

use std::env;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use super::sdk::{self, Files};
pub(super) use crate::cli::terminal::step;
use crate::model::Digest;
use crate::model::text::printable_lines;

/// A program that the user has to provide.
#[derive(Clone, Copy)]
pub(super) struct Tool {
    pub program: &'static str,
    /// The command that installs it.
    pub install: &'static str,
}

/// What a tool printed.
pub(super) struct Printed {
    pub stdout: String,
    pub stderr: String,
}

impl Printed {
    /// Passes on a compiler's warnings.
    pub(super) fn show_warnings(&self) {
        anstream::eprint!("{}", printable_lines(&self.stderr));
    }
}

impl Tool {
    pub(super) fn command(self, folder: &Path) -> Command {
        let mut command = Command::new(self.program);
        command.current_dir(folder);
        command
    }

    /// Runs `command` to its end. If it fails, the error holds what it said.
    pub(super) fn run(self, command: &mut Command) -> Result<Printed> {
        let program = command.get_program().display().to_string();
        let output = match command.stdin(Stdio::null()).output() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                bail!(
                    "`{program}` is not installed. Install it with:\n    {}",
                    self.install
                )
            }
            output => output.with_context(|| format!("cannot run `{program}`"))?,
        };
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        if !output.status.success() {
            bail!(
                "`{program}` failed ({})\n{}",
                output.status,
                stderr.trim_end()
            );
        }
        Ok(Printed { stdout, stderr })
    }
}

/// The cache's folder for the tools that `pins` name. The first time, `install`
/// is called on a folder that holds those files. A folder appears whole or not at all.
pub(super) fn cached(
    name: &str,
    pins: Files,
    install: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let cache = cache_folder()?;
    let digest = Digest::of_parts(pins.iter().map(|(_, text)| text));
    let folder = cache.join(format!("{name}-{digest:.16}"));
    if folder.exists() {
        return Ok(folder);
    }
    let draft = fs::create_dir_all(&cache)
        .and_then(|()| tempfile::tempdir_in(&cache))
        .with_context(|| format!("cannot write to {}; set XDG_CACHE_HOME", cache.display()))?;
    sdk::write(draft.path(), pins)?;
    step(&format!("Fetching {name} into {}", cache.display()), || {
        install(draft.path())
    })?;
    match fs::rename(&draft, &folder) {
        // Otherwise another build has got there first.
        Err(error) if !folder.exists() => Err(error).context("cannot keep the fetched tools"),
        _ => Ok(folder),
    }
}

fn cache_folder() -> Result<PathBuf> {
    let base = env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .filter(|path| path.is_absolute())
        .or_else(|| Some(env::home_dir()?.join(".cache")))
        .context("there is no folder for build tools; set HOME or XDG_CACHE_HOME")?;
    Ok(base.join("hookbox/tools"))
}

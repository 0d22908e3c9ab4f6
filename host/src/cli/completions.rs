//! `hookbox completions`.

use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;

/// Print a completion script for your shell
#[derive(clap::Args)]
pub(super) struct Args {
    /// The shell that will load the script
    shell: clap_complete::Shell,
}

impl Args {
    pub fn execute(self) -> Result<ExitCode> {
        let mut script = Vec::new();
        clap_complete::generate(
            self.shell,
            &mut super::Cli::command(),
            "hookbox",
            &mut script,
        );
        anstream::print!("{}", String::from_utf8(script)?);
        Ok(ExitCode::SUCCESS)
    }
}

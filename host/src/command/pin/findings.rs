//! What a person should know about a pin besides its files.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// Code that a handler may run and that its pin does not cover.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Gap {
    /// A program that fetches or picks the code to run, such as `npx`, `make` or `pytest`.
    Runner(String),
    /// A program that downloads, such as `curl`.
    Download(String),
    /// An installed program that is no part of the handler.
    Program(String),
    /// An installed package that a script imports.
    Package(String),
    /// A project's own script, such as its test suite.
    ProjectCode(String),
    /// Settings or rules beside a script, which a pin cannot tell from what the script writes.
    Data(String),
    /// A script that is named but not there. If it appears, the pin changes.
    Absent(PathBuf),
    /// Code, or the path to it, that is worked out at run time.
    Computed,
    /// A tool on an MCP server.
    McpServer(String),
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Runner(name) => write!(f, "whatever `{name}` fetches or runs"),
            Self::Download(name) => write!(f, "whatever `{name}` downloads"),
            Self::Program(name) => write!(f, "the installed program `{name}`"),
            Self::Package(name) => write!(f, "the installed package `{name}`"),
            Self::ProjectCode(name) => write!(f, "the project's own `{name}`"),
            Self::Data(name) => write!(f, "data files beside the script, such as `{name}`"),
            Self::Absent(path) => {
                write!(
                    f,
                    "{}, which is not there; if it appears, it needs approval",
                    path.display()
                )
            }
            Self::Computed => f.write_str("code that is found or built at run time"),
            Self::McpServer(name) => write!(f, "the code of the MCP server `{name}`"),
        }
    }
}

/// A reason why a handler cannot start.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, thiserror::Error,
)]
#[non_exhaustive]
pub enum LaunchProblem {
    /// A script that always runs is not there.
    #[error("the script {} does not exist", .0.display())]
    MissingScript(PathBuf),
    /// A program that always runs is not there.
    #[error("the program `{0}` was not found; install it, or give its full path")]
    MissingProgram(String),
    /// A script that is run directly has no execute permission.
    #[error("{} is not executable; run `chmod +x` on it", .0.display())]
    NotExecutable(PathBuf),
    /// A script's `#!` line ends in a carriage return, which the kernel reads as part of it.
    #[error("{} has Windows line endings, so its `#!` line names no program; save it with LF", .0.display())]
    CarriageReturn(PathBuf),
    /// The plugin's root is used by a handler that belongs to no plugin.
    #[error(
        "${0} is set only for a plugin's `hooks/hooks.json`; move the file there, or write the path out"
    )]
    NoPluginRoot(String),
}

//! What several of the bundled plugins need.

#![warn(missing_docs)]

mod paths;
#[cfg(feature = "regex")]
mod regex;
pub mod shell;

pub use paths::{PathPattern, Places};
#[cfg(feature = "regex")]
pub use regex::Regex;

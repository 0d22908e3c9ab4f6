//! Links the binary for a fast start, since `hookbox run` is a new process on every tool call.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// The start of each name that `run` executes, from `tests/bench/hot-functions.sh`.
/// A list that is out of date only costs speed.
const HOT_FUNCTIONS: &str = include_str!("hot-functions.txt");

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=hot-functions.txt");
    if variable("CARGO_FEATURE_CLI").is_empty()
        || variable("PROFILE") != "release"
        || !variable("TARGET").ends_with("-linux-gnu")
    {
        return Ok(());
    }
    let folder = PathBuf::from(variable("OUT_DIR"));
    let script = folder.join("hot.ld");
    fs::write(&script, linker_script())?;

    // `cargo install --git` does not read the checkout's flags, and would relocate at each start.
    for argument in ["-no-pie".into(), format!("-T{}", script.display())] {
        if linker_accepts(&argument, &folder)? {
            println!("cargo::rustc-link-arg-bins={argument}");
        }
    }
    Ok(())
}

/// Puts the hot functions side by side. Spread among the compiler's, they take three times the page faults.
fn linker_script() -> String {
    let sections = |name| format!(".text.{name}* .text.unlikely.{name}*\n");
    let sections: String = HOT_FUNCTIONS.lines().map(sections).collect();
    format!("SECTIONS {{ .text.hot : {{ *(\n{sections}) }} }} INSERT BEFORE .text;\n")
}

/// Tries it on an empty program. mold and gold, for example, do not read such scripts.
fn linker_accepts(argument: &str, folder: &Path) -> io::Result<bool> {
    fs::write(folder.join("empty.rs"), "fn main() {}")?;
    let mut rustc = Command::new(variable("RUSTC"));
    rustc
        .args(["empty.rs", "--target", &variable("TARGET")])
        .args(variable("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f'))
        .args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")))
        .arg(format!("-Clink-arg={argument}"));
    Ok(rustc.current_dir(folder).output()?.status.success())
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

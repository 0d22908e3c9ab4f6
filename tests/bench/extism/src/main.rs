//! Times Extism on a fresh instance of a compiled plugin.
//!
//! For each line on stdin it makes one call, with that line as the input, and
//! prints the nanoseconds that it took.

use std::time::Instant;
use std::{env, fs, io};

use extism::{Error, Plugin, PluginBuilder};

fn main() -> Result<(), Error> {
    let path = env::args()
        .nth(1)
        .ok_or(Error::msg("usage: extism-peer GUARD.wasm"))?;
    let compiled = PluginBuilder::new(fs::read(path)?)
        .with_cache_disabled()
        .compile()?;
    for command in io::stdin().lines() {
        let (command, started) = (command?, Instant::now());
        let verdict: String = Plugin::new_from_compiled(&compiled)?.call("check", command)?;
        let elapsed = started.elapsed();
        assert_eq!(verdict, "allow");
        println!("{}", elapsed.as_nanos());
    }
    Ok(())
}

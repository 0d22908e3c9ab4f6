//! Times hookbox beside its peers, and prints the tables of `docs/performance.md`.
//!
//! `cargo run --release -p hookbox-bench [-- SECTION...]`

mod library;
mod measure;
mod process;
mod report;
mod scale;
mod tools;
mod waits;
mod world;

use std::{env, fs};

use anyhow::{Result, ensure};

use report::Report;
use tools::Tools;

type Section = fn(&Tools, &mut Report) -> Result<()>;

const SECTIONS: &[(&str, Section)] = &[
    ("run", process::default_guards),
    ("dynamic", process::dynamic_build),
    ("plugins", scale::thirty_plugins),
    ("library", library::fresh_instance),
    ("serve", process::serve),
    ("languages", process::languages),
    ("sandbox", process::sandbox),
    ("sizes", scale::event_sizes),
    ("hooks", scale::many_hooks),
    ("tenants", library::tenants),
    ("waits", waits::commands),
];

fn main() -> Result<()> {
    let wanted: Vec<_> = env::args().skip(1).collect();
    let names = Vec::from_iter(SECTIONS.iter().map(|(name, _)| *name));
    ensure!(
        wanted.iter().all(|name| names.contains(&&**name)),
        "the sections are {}",
        names.join(", ")
    );

    eprintln!("installing hookbox");
    let (tools, mut report) = (Tools::prepare()?, Report::default());
    for (name, section) in SECTIONS {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            eprintln!("timing {name}");
            section(&tools, &mut report)?;
        }
    }
    print!("{}", report.tables());
    let chart = tools.cache.join("performance.svg");
    fs::write(&chart, report.chart())?;
    eprintln!("the chart is {}", chart.display());
    Ok(())
}

//! JavaScript and TypeScript: esbuild bundles, and componentize-qjs adds QuickJS.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use super::tools::{self, Tool, step};
use super::world::Survey;
use super::{Project, sdk};

const NODE: Tool = Tool {
    program: "node",
    install: INSTALL,
};
const NPM: Tool = Tool {
    program: "npm",
    install: INSTALL,
};
const INSTALL: &str = if cfg!(target_os = "macos") {
    "brew install node"
} else {
    "sudo apt-get install nodejs npm"
};

/// What `wasi.wit` declares.
const WASI_IMPORTS: [&str; 2] = [
    "wasi:cli/environment@0.2.12",
    "wasi:filesystem/preopens@0.2.12",
];

pub(super) fn build(project: &Project) -> Result<Vec<u8>> {
    let tools = tools::cached("componentize-qjs", sdk::JS_TOOLS, npm_install)?;
    if lacks_dependencies(project)? {
        step("Installing the dependencies in package.json", || {
            npm_install(&project.folder)
        })?;
    }
    let run = |action: &str| {
        let mut node = NODE.command(&project.folder);
        node.arg(tools.join("main.js"))
            .args([action, project.source]);
        NODE.run(
            node.arg(project.folder.join(sdk::FOLDER))
                .arg(project.stage()),
        )
    };
    step(&format!("Compiling {}", project.source), || {
        run("survey")?;
        let survey = Survey::read(project)?;
        survey.check(project, "export function guardrail(event) {")?;
        let wit = survey.write_world(project, &WASI_IMPORTS)?;
        sdk::write(&wit.join("deps"), sdk::JS_WASI)?;
        run("compile")
    })?
    .show_warnings();
    Ok(fs::read(project.stage().join("plugin.wasm"))?)
}

fn npm_install(folder: &Path) -> Result<()> {
    // Only pure JavaScript can be bundled, so no package has a reason to run a script.
    let flags = [
        "--ignore-scripts",
        "--no-audit",
        "--no-fund",
        "--include=optional",
    ];
    NPM.run(NPM.command(folder).arg("install").args(flags))
        .map(drop)
}

/// Whoever has installed the dependencies, with whichever package manager, is left alone.
fn lacks_dependencies(project: &Project) -> Result<bool> {
    let Some(text) = project.read_optional("package.json")? else {
        return Ok(false);
    };
    let package: Value = serde_json::from_str(&text).context("package.json is not valid JSON")?;
    let installed = |name: &String| {
        project
            .folder
            .ancestors()
            .any(|folder| folder.join("node_modules").join(name).exists())
    };
    Ok(package["dependencies"]
        .as_object()
        .is_some_and(|names| !names.keys().all(installed)))
}

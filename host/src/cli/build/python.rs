//! Python: componentize-py imports the plugin and snapshots the interpreter.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;

use super::tools::{self, Tool, step};
use super::world::{self, HANDLERS, Survey};
use super::{Project, sdk};

const PYTHON: Tool = Tool {
    program: "python3",
    install: if cfg!(target_os = "macos") {
        "brew install python"
    } else {
        "sudo apt-get install python3 python3-pip"
    },
};

/// Selects wheels that run on the Python inside the pinned componentize-py.
const PURE_WHEELS: [&str; 5] = [
    "--only-binary=:all:",
    "--platform=any",
    "--implementation=py",
    "--python-version=3.14",
    "--no-compile",
];

pub(super) fn build(project: &Project) -> Result<Vec<u8>> {
    let tools = tools::cached("componentize-py", sdk::PYTHON_TOOLS, |folder| {
        let mut pip = pip_install(folder, folder)?;
        PYTHON
            .run(pip.args(["--requirement", "build-requirements.txt"]))
            .map(drop)
    })?;
    let packages = install_dependencies(project)?;
    sdk::write(project.stage(), sdk::PYTHON)?;
    sdk::write(project.stage(), sdk::PYTHON_GLUE)?;

    // The world comes before the code runs, and only running it tells what it has.
    let guess = guess(&fs::read(project.folder.join(project.source))?);
    let label = format!("Compiling {}, which takes about 20 seconds", project.source);
    let found = step(&label, || componentize(project, &tools, &packages, &guess))?;
    found.check(project, "@hookbox.guardrail")?;
    if found.exports != guess.exports {
        let label = "Compiling again, for the handlers that were found";
        step(label, || componentize(project, &tools, &packages, &found))?;
    }
    Ok(fs::read(project.stage().join("plugin.wasm"))?)
}

/// The handlers whose decorators stand in the source.
fn guess(source: &[u8]) -> Survey {
    let source = String::from_utf8_lossy(source);
    let decorators = source.lines().filter_map(|line| line.strip_prefix('@'));
    let names = decorators.filter_map(|line| line.split_whitespace().next()?.rsplit('.').next());
    let exports = names
        .filter(|name| HANDLERS.contains(name))
        .map(str::to_owned)
        .collect();
    Survey {
        exports,
        history: false,
    }
}

fn componentize(project: &Project, tools: &Path, packages: &Path, has: &Survey) -> Result<Survey> {
    let stage = project.stage();
    let wit = has.write_world(project, &[])?;
    // An empty virtual environment keeps this machine's own packages out of the plugin.
    fs::create_dir_all(stage.join("venv/lib/site-packages"))?;
    let mut python = PYTHON.command(stage);
    python
        .env("PYTHONPATH", tools)
        .env("VIRTUAL_ENV", stage.join("venv"));
    python.args(["-c", "import componentize_py; componentize_py.script()"]);
    python
        .arg("--wit-path")
        .arg(wit)
        .args(["--world", world::NAME]);
    python.args(["componentize", "hookbox_exports", "--output", "plugin.wasm"]);
    // `hookbox_loader.py` knows this order.
    for folder in [stage, &project.folder, packages] {
        python.arg("--python-path").arg(folder);
    }
    PYTHON.run(&mut python).map_err(|error| {
        let failure = fs::read_to_string(stage.join("failure.txt"));
        failure.map_or(error, |failure| {
            anyhow!("cannot load {}: {failure}", project.source)
        })
    })?;
    Survey::read(project)
}

/// Installs what `pyproject.toml` and `requirements.txt` list, unless that is done.
fn install_dependencies(project: &Project) -> Result<PathBuf> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Table {
        project: Option<Box<Table>>,
        dependencies: Vec<String>,
    }

    let pyproject = project.read_optional("pyproject.toml")?.unwrap_or_default();
    let pyproject: Table = toml::from_str(&pyproject).context("pyproject.toml is not valid")?;
    let mut arguments = pyproject.project.unwrap_or_default().dependencies;
    let requirements = project.read_optional("requirements.txt")?;
    let wanted = format!("{arguments:?} {requirements:?}");
    arguments.extend(requirements.map(|_| "--requirement=requirements.txt".to_owned()));

    let packages = project.folder.join(sdk::FOLDER).join("packages");
    if fs::read_to_string(packages.join(".installed")).is_ok_and(|installed| installed == wanted) {
        return Ok(packages);
    }
    if packages.exists() {
        fs::remove_dir_all(&packages)?;
    }
    if !arguments.is_empty() {
        step("Installing the plugin's dependencies", || {
            let mut pip = pip_install(&project.folder, &packages)?;
            PYTHON
                .run(pip.args(PURE_WHEELS).args(arguments))
                .context("cannot install the dependencies, each of which needs a pure Python wheel")
        })?;
    }
    sdk::write(&packages, &[(".installed", wanted)])?;
    Ok(packages)
}

fn pip_install(folder: &Path, target: &Path) -> Result<Command> {
    PYTHON
        .run(PYTHON.command(folder).args(["-m", "pip", "--version"]))
        .map_err(|_| {
            anyhow!(
                "`python3 -m pip` is not installed. Install it with:\n    {}",
                PYTHON.install
            )
        })?;
    let mut pip = PYTHON.command(folder);
    pip.args([
        "-m",
        "pip",
        "install",
        "--quiet",
        "--disable-pip-version-check",
        "--no-user",
    ]);
    pip.arg("--target").arg(target);
    Ok(pip)
}

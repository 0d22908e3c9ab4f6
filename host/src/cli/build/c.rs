//! C: clang makes a core module, and wit-component makes a component of it.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow};
use wasi_preview1_component_adapter_provider::{
    WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER,
};
use wasmparser::{KnownCustom, Linking, Parser, Payload, SymbolFlags, SymbolInfo};
use wit_bindgen_core::Files;
use wit_bindgen_core::wit_parser::Resolve;
use wit_component::ComponentEncoder;

use super::tools::{Tool, step};
use super::world::{self, HANDLERS, Survey};
use super::{Project, sdk};

const CLANG: Tool = Tool {
    program: "clang",
    install: "sudo apt-get install clang lld wasi-libc libclang-rt-dev-wasm32\n\
              or unpack https://github.com/WebAssembly/wasi-sdk and set WASI_SDK_PATH to its folder",
};

/// With the stack first, overflowing it traps instead of overwriting data.
const LINK_FLAGS: [&str; 2] = [
    "-mexec-model=reactor",
    "-Wl,--stack-first,-z,stack-size=1048576,--strip-debug",
];

pub(super) fn build(project: &Project) -> Result<Vec<u8>> {
    let stage = project.stage();
    check_toolchain(stage)?;
    let mut survey = Survey::default();
    let mut objects = Vec::new();
    for (index, source) in sources(&project.folder)?.iter().enumerate() {
        let object = stage.join(format!("{index}.o"));
        let mut clang = clang(&project.folder);
        clang
            .args(["-I", sdk::FOLDER, "-c", "-o"])
            .arg(&object)
            .arg(source);
        step(&format!("Compiling {}", source.display()), || {
            CLANG.run(&mut clang)
        })?
        .show_warnings();
        note_symbols(&fs::read(&object)?, &mut survey)?;
        objects.push(object);
    }
    survey.check(project, "hb_verdict hb_guardrail(hb_stage stage) {")?;

    let mut resolve = Resolve::default();
    let (package, _) = resolve.push_dir(survey.write_world(project, &[])?)?;
    let world = resolve.select_world(&[package], Some(world::NAME))?;
    let mut bindings = Files::default();
    wit_bindgen_c::Opts::default()
        .build()
        .generate(&mut resolve, world, &mut bindings)?;
    let bindings: Vec<_> = bindings.iter().collect();
    sdk::write(stage, &bindings)?;
    sdk::write(stage, sdk::C)?;
    sdk::write(stage, sdk::C_GLUE)?;

    let names = bindings
        .iter()
        .map(|(name, _)| *name)
        .chain(sdk::C_GLUE.iter().map(|(name, _)| *name));
    let features = survey
        .exports
        .iter()
        .map(String::as_str)
        .chain(survey.history.then_some("history"));
    let mut clang = clang(stage);
    clang.args(features.map(|name| format!("-DHOOKBOX_{}", name.to_uppercase())));
    clang
        .args(names.filter(|name| !name.ends_with(".h")))
        .args(objects);
    clang.args(LINK_FLAGS).args(["-o", "module.wasm"]);
    step("Linking", || CLANG.run(&mut clang))?.show_warnings();

    ComponentEncoder::default()
        .validate(true)
        .module(&fs::read(stage.join("module.wasm"))?)?
        .adapter(
            WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME,
            WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER,
        )?
        .encode()
}

fn clang(folder: &Path) -> Command {
    let mut clang = match env::var_os("WASI_SDK_PATH").filter(|path| !path.is_empty()) {
        Some(wasi_sdk) => Command::new(Path::new(&wasi_sdk).join("bin/clang")),
        None => CLANG.command(folder),
    };
    // Debian's wasi-libc has the target's old name, and wasi-sdk the new one.
    let is_debian =
        clang.get_program() == CLANG.program && Path::new("/usr/lib/wasm32-wasi").exists();
    clang.arg(if is_debian {
        "--target=wasm32-wasi"
    } else {
        "--target=wasm32-wasip1"
    });
    clang
        .current_dir(folder)
        .args(["-O2", "-Wall", "-Wextra", "-Wno-unused-parameter"]);
    clang.args([
        "-Werror=implicit-function-declaration",
        "-Werror=return-type",
    ]);
    clang.arg("-Werror=incompatible-pointer-types");
    clang
}

/// Tells a missing linker or C library from a mistake in the plugin.
fn check_toolchain(stage: &Path) -> Result<()> {
    sdk::write(stage, &[("probe.c", "#include <string.h>\n")])?;
    CLANG.run(clang(stage).arg("--version"))?;
    let probe = CLANG.run(
        clang(stage)
            .args(LINK_FLAGS)
            .args(["probe.c", "-o", "probe.wasm"]),
    );
    probe.map(drop).map_err(|error| {
        anyhow!(
            "{error}\nclang's WebAssembly parts are missing. Install them with:\n    {}",
            CLANG.install
        )
    })
}

/// The `.c` files in the project's folder and anywhere under `src`, as relative paths.
fn sources(project: &Path) -> Result<Vec<PathBuf>> {
    let walk = walkdir::WalkDir::new(project)
        .sort_by_file_name()
        .into_iter();
    let mut sources = Vec::new();
    for entry in walk.filter_entry(|entry| {
        entry.depth() != 1 || !entry.file_type().is_dir() || entry.file_name() == "src"
    }) {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "c") {
            sources.push(path.strip_prefix(project)?.to_owned());
        }
    }
    Ok(sources)
}

/// Adds the handlers that an object file defines, and whether it reads the history.
fn note_symbols(object: &[u8], survey: &mut Survey) -> Result<()> {
    for payload in Parser::new(0).parse_all(object) {
        match payload.context("clang wrote no WebAssembly")? {
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    survey.history |= import?.name == "hb_history";
                }
            }
            Payload::CustomSection(section) => {
                let KnownCustom::Linking(linking) = section.as_known() else {
                    continue;
                };
                for subsection in linking {
                    let Linking::SymbolTable(symbols) = subsection? else {
                        continue;
                    };
                    for symbol in symbols {
                        survey.exports.extend(handler(symbol?).map(str::to_owned));
                    }
                }
            }
            _ => {}
        }
    }
    Ok(())
}

fn handler(symbol: SymbolInfo<'_>) -> Option<&str> {
    let SymbolInfo::Func { flags, name, .. } = symbol else {
        return None;
    };
    let name = name?.strip_prefix("hb_")?;
    (HANDLERS.contains(&name) && !flags.contains(SymbolFlags::UNDEFINED)).then_some(name)
}

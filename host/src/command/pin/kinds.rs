//! What a file or a program is, going by its name.

use std::path::Path;

use crate::command::syntax::WRAPPERS;

/// How a script's text is searched for the files that it loads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Language {
    Shell,
    Python,
    JavaScript,
    Other,
}

/// What a program does with its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// Runs the script that it is given.
    Interpreter(Language),
    /// Runs the command that it is given.
    Wrapper,
    /// Fetches or picks code by rules of its own.
    Runner,
    Downloader,
    /// Takes its program from the file after `-f`.
    Filter,
    /// Part of the shell, so never looked for on `PATH`.
    Builtin,
    /// Treats files as data, even source files.
    Tool,
    Unknown,
}

pub(super) const JAVASCRIPT: &str = "js mjs cjs jsx ts mts cts tsx";
const SHELL: &str = "sh bash zsh ksh dash";
const OTHER_CODE: &str = "pyc pth so dylib node wasm jar class rb pl pm php lua tcl r jl exs \
    fish nu ps1 psm1 cmd bat awk jq sed rego go rs java kts swift scpt applescript";
/// Data files that decide which code is loaded.
const LOADER_SETTINGS: &str =
    "package.json tsconfig.json bunfig.toml deno.json deno.jsonc pyproject.toml pyvenv.cfg go.mod";
/// Folders that tools fill as they run, and that no import reaches by a plain name.
const CACHES: &str = ".git .hg .jj .cache .mypy_cache .pytest_cache .ruff_cache";

const RUNNERS: &str = "npx pnpx bunx npm pnpm yarn corepack uv uvx pipx poetry pipenv pdm hatch \
    conda pixi cargo make just task mise asdf direnv nix nix-shell docker podman bundle rake \
    composer dotnet gradle mvn pre-commit lefthook pytest tox nox jest vitest mocha rspec nx turbo";
const BUILTINS: &str = ": . [ [[ alias break case cd compgen continue declare disown echo eval exit export \
    false for getopts hash kill let local mapfile popd printf pushd pwd read readarray readonly \
    return select set shift shopt source test trap true type typeset ulimit umask unset wait \
    bg caller dirs fg jobs suspend times unalias";
const TOOLS: &str = "basename cat chmod cmp cp cut date diff dirname du egrep fgrep file find git \
    grep head hostname id ln ls mkdir mktemp mv printenv readlink realpath rg rm rmdir seq \
    sha256sum sleep sort stat tail tee touch tr uname uniq wc which whoami";
const LINTERS: &str = "biome black eslint flake8 gofmt isort mypy prettier pylint pyright ruff rustfmt shellcheck tsc";

/// Whether `name` is one of the words in `list`.
pub(super) fn among(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|word| word == name)
}

impl Role {
    pub fn of(program: &str) -> Self {
        let name = program.rsplit('/').next().unwrap_or(program);
        match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
            shell if among(SHELL, shell) => Self::Interpreter(Language::Shell),
            "python" | "pypy" => Self::Interpreter(Language::Python),
            "node" | "nodejs" | "bun" | "deno" | "tsx" | "ts-node" => {
                Self::Interpreter(Language::JavaScript)
            }
            "ruby" | "perl" | "php" | "lua" | "luajit" | "fish" | "nu" | "pwsh" | "Rscript"
            | "osascript" | "go" | "java" | "swift" | "tclsh" => Self::Interpreter(Language::Other),
            "curl" | "wget" => Self::Downloader,
            "jq" | "awk" | "gawk" | "sed" => Self::Filter,
            _ if WRAPPERS.contains(&name) => Self::Wrapper,
            _ if among(RUNNERS, name) => Self::Runner,
            _ if among(BUILTINS, name) => Self::Builtin,
            _ if among(TOOLS, name) || among(LINTERS, name) => Self::Tool,
            _ => Self::Unknown,
        }
    }
}

impl Language {
    /// The language of a source file, or `None` for a file that is not code by its name.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "py" | "pyw" => Some(Self::Python),
            extension if among(SHELL, extension) => Some(Self::Shell),
            extension if among(JAVASCRIPT, extension) => Some(Self::JavaScript),
            extension => among(OTHER_CODE, extension).then_some(Self::Other),
        }
    }
}

pub(super) fn file_name(path: &Path) -> &str {
    path.file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default()
}

pub(crate) fn is_source(path: impl AsRef<Path>) -> bool {
    Language::of(path.as_ref()).is_some()
}

pub(super) fn is_loader_setting(path: &Path) -> bool {
    among(LOADER_SETTINGS, file_name(path))
}

/// Whether `folder` holds what tools wrote rather than what a person did.
pub(super) fn is_generated(folder: &Path) -> bool {
    among(CACHES, file_name(folder)) || folder.ends_with(".claude/worktrees")
}

/// Whether `path` belongs to the operating system, whose updates must change no pin.
pub(super) fn is_system(path: &Path) -> bool {
    let folders = "/bin /sbin /lib /lib64 /usr/bin /usr/sbin /usr/lib /usr/lib64 /usr/libexec \
        /nix/store /run/current-system /snap /System";
    folders
        .split_ascii_whitespace()
        .any(|folder| path.starts_with(folder))
}

/// Whether `path` is in a folder that collects unrelated programs.
pub(super) fn is_in_bin(path: &Path) -> bool {
    path.parent()
        .is_some_and(|folder| among("bin sbin shims", file_name(folder)))
}

/// Whether `path`, relative to its project, looks like a part of the project's tests.
pub(super) fn is_test(path: &Path) -> bool {
    let mut words = path
        .to_str()
        .unwrap_or_default()
        .split(|c: char| !c.is_alphanumeric());
    words.any(|word| among("test tests spec runtests manage", word))
}

/// Whether `path` is an interpreter or another common program, in a folder of programs.
pub(super) fn is_well_known(path: &Path) -> bool {
    is_in_bin(path) && !matches!(Role::of(file_name(path)), Role::Unknown | Role::Builtin)
}

pub(crate) fn is_interpreter(program: &str) -> bool {
    matches!(Role::of(program), Role::Interpreter(_))
}

/// Whether `program` is so common that its name says nothing about a handler.
pub(crate) fn is_plumbing(program: &str) -> bool {
    let is_general = matches!(
        Role::of(program),
        Role::Interpreter(_) | Role::Wrapper | Role::Builtin | Role::Filter
    );
    is_general || among(TOOLS, program)
}

/// Whether `word` only leads up to the program that matters, as in `npx -y prettier`.
pub(crate) fn is_launcher(word: &str) -> bool {
    word.starts_with('-') || among("npx pnpx bunx uvx uv pnpm poetry run exec env", word)
}

/// Whether `path` is data that may steer a script.
pub(super) fn is_settings(path: &Path) -> bool {
    let extension = path.extension().and_then(|extension| extension.to_str());
    extension.is_some_and(|extension| among("json yaml yml toml ini conf cfg", extension))
        && file_name(path) != "hooks.json"
}

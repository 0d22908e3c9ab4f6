//! Recognises a test run in a shell command.

use plugin_common::shell::{self, Argument};

/// The test commands that are known with no configuration.
pub const WELL_KNOWN: &[&str] = &[
    "bats",
    "bazel test",
    "bun test",
    "cabal test",
    "cargo nextest",
    "cargo test",
    "composer test",
    "ctest",
    "dart test",
    "deno test",
    "dotnet test",
    "flutter test",
    "go test",
    "gotestsum",
    "gradle check",
    "gradle test",
    "gradlew check",
    "gradlew test",
    "hookbox test",
    "jest",
    "just check",
    "just test",
    "make check",
    "make test",
    "manage.py test",
    "mix test",
    "mocha",
    "mvn test",
    "mvn verify",
    "mvnw test",
    "mvnw verify",
    "node --test",
    "nox",
    "npm t",
    "npm test",
    "phpunit",
    "playwright test",
    "pnpm test",
    "pytest",
    "rails test",
    "rake test",
    "rspec",
    "sbt test",
    "stack test",
    "swift test",
    "tox",
    "unittest",
    "vitest",
    "yarn test",
    "zig test",
];

/// Programs that run the one named after them.
const RUNNERS: &[&str] = &[
    "bash", "bun", "bundle", "bunx", "coverage", "hatch", "npm", "npx", "pdm", "php", "pipenv",
    "pnpm", "poetry", "python", "python3", "sh", "uv", "uvx", "yarn",
];
/// Words after which a runner or a tool runs no tests.
const NO_RUN: &[&str] = &["--help", "--version", "--no-run", "--collect-only"];
/// A test command shows itself within its first words.
const MAX_WORDS: usize = 64;

/// Whether `script` runs one of `commands`, each of which is a list of words.
pub fn runs_any(script: &str, commands: &[Vec<String>]) -> bool {
    let found = shell::find_command(script, &mut |program, arguments| {
        let arguments = arguments.filter_map(|argument| match argument {
            Argument::Word(word) => Some(word),
            Argument::Input(_) => None,
        });
        let words: Vec<_> = [program.to_owned()]
            .into_iter()
            .chain(arguments)
            .take(MAX_WORDS)
            .collect();
        if words.iter().any(|word| NO_RUN.contains(&word.as_str())) || changes_packages(&words) {
            return None;
        }
        let mut candidates = std::iter::successors(Some(&words[..]), |words| inside_runner(words));
        candidates
            .any(|words| commands.iter().any(|command| is_run_of(words, command)))
            .then_some(())
    });
    found.is_some()
}

/// In `cargo add test-case`, the word is the name of a package.
fn changes_packages(words: &[String]) -> bool {
    matches!(words, [program, action, ..]
        if matches!(&**program, "bun" | "cargo" | "npm" | "pnpm" | "yarn")
            && matches!(&**action, "add" | "i" | "install" | "remove" | "uninstall"))
}

/// The command that a runner such as `uv run` or `python -m` starts.
fn inside_runner(words: &[String]) -> Option<&[String]> {
    let (runner, rest) = words.split_first()?;
    let start = rest
        .iter()
        .position(|word| !word.starts_with('-') && word != "run" && word != "exec")?;
    RUNNERS
        .contains(&file_name(runner))
        .then_some(&rest[start..])
}

/// Whether the programs are the same, and the command's other words appear in order.
fn is_run_of(words: &[String], command: &[String]) -> bool {
    let mut arguments = words[1..].iter();
    file_name(&words[0]) == file_name(&command[0])
        && command[1..].iter().all(|expected| {
            // `npm run test:unit` and `make test-all` are runs too.
            arguments.any(|word| {
                word.strip_prefix(expected)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with([':', '-']))
            })
        })
}

fn file_name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

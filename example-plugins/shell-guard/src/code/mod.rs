//! Code given inline to an interpreter.
//!
//! One small reader serves every language. It follows strings, lists and
//! variables into the calls that run a command, delete a tree or write a file.
//! A string that reaches no such call is only data.

mod calls;
mod lexer;
mod reader;

use crate::options::Options;
use crate::programs::{Program, guess_sql};
use crate::shell::Shell;
use crate::text::{DOWNLOAD, SEPARATOR, UNKNOWN, is_among};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Language {
    Python,
    JavaScript,
    Ruby,
    Perl,
    Php,
    Lua,
    Awk,
    AppleScript,
    R,
    Julia,
}

impl Language {
    fn of(program: &str) -> Option<Self> {
        Some(
            match program.trim_end_matches(|char: char| char.is_ascii_digit() || char == '.') {
                "python" | "pypy" | "py" | "ipython" => Self::Python,
                "node" | "nodejs" | "bun" | "deno" | "tsx" | "ts-node" | "zx" => Self::JavaScript,
                "ruby" | "jruby" => Self::Ruby,
                "perl" => Self::Perl,
                "php" => Self::Php,
                "lua" | "luajit" => Self::Lua,
                "awk" | "gawk" | "mawk" | "nawk" => Self::Awk,
                "r" | "rscript" => Self::R,
                "julia" => Self::Julia,
                "osascript" => Self::AppleScript,
                _ => return None,
            },
        )
    }

    /// The interpreter's options: `eval` gives code, `file` a script, and `other` another job.
    fn options(self) -> &'static str {
        match self {
            Self::Python => "c|eval= m|other= W= X= V|version",
            Self::JavaScript => {
                "e|eval= p|print r|require= import= loader= c|check|test|other v|version"
            }
            Self::Ruby => "e|eval= r= I= C= E= F? i|in-place? x? c|other",
            Self::Perl => "e|E|eval= I= M? m? F? i|in-place? x? C? d? c|other v|version",
            Self::Php => "r|B|R|E|eval= f|file= d= l|S|other v|version",
            Self::Lua => "e|eval= l= v|version",
            Self::Awk => "e|source|eval= f|file= F|field-separator= v|assign= i|include=",
            Self::Julia => "e|E|eval= t|threads= v|version",
            Self::AppleScript | Self::R => "e|eval= l= s=",
        }
    }
}

/// The interpreter called `name`.
pub(crate) fn interpreter(name: &str) -> Option<Program> {
    Language::of(name).map(|_| -> Program { interpret })
}

fn interpret(shell: &mut Shell, name: &str, args: &[&str]) {
    let Some(language) = Language::of(name) else {
        return;
    };
    let (subcommand, args) = match args {
        [first, rest @ ..] if is_among(name, "deno bun") && is_among(first, "run eval") => {
            (*first, rest)
        }
        _ => ("", args),
    };
    let options = Options::leading(language.options(), args);
    let mut operands = &options.operands[..];
    let mut code = options.values("eval").collect::<Vec<_>>().join("\n");
    let mut input = shell.input();
    let code_comes_first =
        options.has("print") || subcommand == "eval" || language == Language::Awk;
    if options.has("other") || options.has("version") {
        return shell.print_unknown();
    } else if let Some(path) = options.value("file") {
        code = shell.read(path).to_string();
    } else if !options.has("eval") {
        // After `--`, PHP takes arguments for a script on its input.
        let has_script = language != Language::Php || options.before_dashes.is_none();
        let first = operands
            .split_off_first()
            .filter(|_| has_script)
            .unwrap_or(&"-");
        if *first == "-" {
            input = UNKNOWN.into();
        }
        code = if code_comes_first {
            (*first).to_owned()
        } else {
            script(shell, first)
        };
    }
    // Django and its kin hand their input to a database client.
    if operands.first() == Some(&"dbshell") {
        guess_sql(shell, "psql", &[]);
    }
    if options.has("in-place") || options.value("include") == Some("inplace") {
        operands.iter().for_each(|path| shell.alter(path, false));
    }
    let arguments = [&["", UNKNOWN], operands].concat().join(SEPARATOR);
    // Node puts a script's path before the arguments, but inline code has none.
    let knows_arguments = language == Language::Python || options.has("eval");
    let variables = options
        .values("assign")
        .filter_map(|assignment| assignment.split_once('='))
        .chain(knows_arguments.then_some((calls::ARGUMENTS, &*arguments)));
    shell.with_input(&input, |shell| {
        shell.subshell(|shell| reader::read(shell, language, &code, variables.collect()));
    });
    shell.print_unknown();
}

/// The script at `path`. One that was saved from the network first is not piped, and passes.
fn script(shell: &mut Shell, path: &str) -> String {
    let code = shell.read(path);
    let is_piped = path == "-" || path.starts_with("/dev/");
    if !is_piped && code.starts_with(DOWNLOAD) {
        UNKNOWN.to_owned()
    } else {
        code.to_string()
    }
}

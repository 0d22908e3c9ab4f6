//! Tells when a handler is hookbox itself.

use std::slice;

use super::Action;

impl Action {
    /// Whether this is `hookbox run`, which as a handler would call itself.
    pub(crate) fn runs_hookbox(&self) -> bool {
        match self {
            Self::Shell(line) => shlex::split(line).is_some_and(|argv| runs_hookbox(&argv)),
            Self::Exec { program, args } => {
                runs_hookbox(&[slice::from_ref(program), args].concat())
            }
            _ => false,
        }
    }
}

/// Whether `argv` is `hookbox run`, by the program's name or by the flags that `install` gives it.
pub(crate) fn runs_hookbox(argv: &[String]) -> bool {
    let by_name = matches!(argv, [program, run, ..]
        if run == "run" && program.rsplit('/').next() == Some("hookbox"));
    let by_flags = matches!(argv, [_, run, agent, _, event, _, home, ..]
        if [run, agent, event, home] == ["run", "--agent", "--event", "--home"]);
    by_name || by_flags
}

//! Commands that run on another machine.

use super::{run, shells};
use crate::options::Options;
use crate::shell::Shell;
use crate::text::NAME;

pub(super) fn ssh(shell: &mut Shell, name: &str, args: &[&str]) {
    const SPEC: &str = "B= b= c= D= E= e= F= I= i= J= L= l= m= O= o= P= p= Q= R= S= W= w=";
    let options = Options::leading(SPEC, args);
    let Some((_, after_host)) = options.operands.split_first() else {
        return;
    };
    let command = Options::leading(SPEC, after_host).operands;
    shell.elsewhere(None, |shell| {
        leave_project(shell);
        if command.is_empty() {
            shells::run_input(shell, name, &[]);
        } else {
            shell.spawn(&command.join(" "), &[]);
            // What was meant by `ssh host sh -c 'a b'`, although ssh drops those quotes.
            if command.iter().skip(1).any(|arg| arg.contains(' ')) {
                shell.guess(|shell| run(shell, &command));
            }
        }
    });
}

/// Moves to a home folder on another machine, where nothing is the project.
pub(super) fn leave_project(shell: &mut Shell) {
    shell.change_directory(&["/home/", NAME, NAME].concat());
}

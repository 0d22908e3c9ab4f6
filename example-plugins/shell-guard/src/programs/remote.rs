//! Commands that run on another machine or in a container.

use super::{run, run_embedded, shells};
use crate::options::Options;
use crate::shell::Shell;
use crate::text::{NAME, UNKNOWN};

pub(super) fn ssh(shell: &mut Shell, name: &str, args: &[&str]) {
    const SPEC: &str = "B= b= c= D= E= e= F= I= i= J= L= l= m= O= o= P= p= Q= R= S= W= w=";
    let options = Options::leading(SPEC, args);
    let Some((_, after_host)) = options.operands.split_first() else {
        return;
    };
    let command = Options::leading(SPEC, after_host).operands;
    shell.subshell(|shell| {
        // Nothing over there is the project.
        shell.change_directory(&["/home/", NAME, NAME].concat());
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

/// A container usually has the project as its working directory, so relative paths are judged as here.
pub(super) fn docker(shell: &mut Shell, name: &str, args: &[&str]) {
    const GLOBAL: &str = "H|host= c|context= l|log-level= config= f|file= p|project-name= profile= env-file= \
        project-directory=";
    const RUN: &str = "e|env= env-file= u|user= w|workdir= v|volume= p|publish= l|label= h|hostname= m|memory= name= \
        net|network= mount= platform= entrypoint= add-host= cap-add= cpus= device= gpus= index= pull= restart= \
        security-opt= shm-size= tmpfs= volumes-from=";
    match &Options::leading(GLOBAL, args).operands[..] {
        ["compose" | "container", rest @ ..] => shell.nested(|shell| docker(shell, name, rest)),
        ["exec" | "run", rest @ ..] => {
            let options = Options::leading(RUN, rest);
            let command = options.operands.get(1..).unwrap_or_default();
            let argv: Vec<_> = options
                .value("entrypoint")
                .into_iter()
                .chain(command.iter().copied())
                .collect();
            shell.subshell(|shell| run(shell, &argv));
            shell.print_line(UNKNOWN);
        }
        _ => shell.print_line(UNKNOWN),
    }
}

pub(super) fn kubectl(shell: &mut Shell, _: &str, args: &[&str]) {
    match args.iter().position(|&arg| arg == "--") {
        Some(dashes) => shell.subshell(|shell| run(shell, &args[dashes + 1..])),
        None if args.contains(&"exec") || args.contains(&"rsh") => run_embedded(shell, args),
        None => {}
    }
    shell.print_line(UNKNOWN);
}

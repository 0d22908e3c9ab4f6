//! Commands that run in a container.

use super::{run, run_embedded};
use crate::options::Options;
use crate::places::normalized;
use crate::shell::{Mount, Shell};
use crate::text::{UNKNOWN, is_unknown};

pub(super) fn docker(shell: &mut Shell, name: &str, args: &[&str]) {
    const GLOBAL: &str = "H|host= c|context= l|log-level= config= f|file= p|project-name= profile= env-file= \
        project-directory=";
    const RUN: &str = "e|env= env-file= u|user= w|workdir= v|volume= p|publish= l|label= h|hostname= m|memory= name= \
        net|network= mount= platform= entrypoint= add-host= cap-add= cpus= device= gpus= index= pull= restart= \
        security-opt= shm-size= tmpfs= volumes-from= privileged";
    match &Options::leading(GLOBAL, args).operands[..] {
        ["container", rest @ ..] => shell.nested(|shell| docker(shell, name, rest)),
        ["compose", rest @ ..] => shell.nested(|shell| docker(shell, "compose", rest)),
        [action @ ("exec" | "run"), rest @ ..] => {
            let options = Options::leading(RUN, rest);
            let command = options.operands.get(1..).unwrap_or_default();
            let argv: Vec<_> = options
                .value("entrypoint")
                .into_iter()
                .chain(command.iter().copied())
                .collect();
            // Any other container may hold data, and usually has the project as its working directory.
            let is_new = *action == "run" && !name.ends_with("compose");
            let mounts = is_new.then(|| mounts(shell, &options)).flatten();
            let folder = mounts.as_ref().and_then(|mounts| {
                let first = mounts.first().map(|mount| mount.inside.as_str());
                options.value("workdir").or(first).map(str::to_owned)
            });
            shell.elsewhere(mounts, |shell| {
                folder
                    .iter()
                    .for_each(|folder| shell.change_directory(folder));
                run(shell, &argv);
            });
            shell.print_line(UNKNOWN);
        }
        _ => shell.print_line(UNKNOWN),
    }
}

/// All that a new container shares with this machine, if that is known.
fn mounts(shell: &mut Shell, options: &Options) -> Option<Vec<Mount>> {
    const MOST: usize = 32;
    let has_more = ["mount", "volumes-from", "privileged"]
        .iter()
        .any(|option| options.has(option));
    if has_more || is_unknown(options.operands.first()?) || options.values("volume").count() > MOST
    {
        return None;
    }
    let mount = |volume: &str| {
        let mut parts = volume.split(':');
        let (source, inside) = (
            parts.next()?,
            parts.next().filter(|inside| !is_unknown(inside))?,
        );
        let is_path = source.starts_with(['/', '.']) || is_unknown(source);
        let outside = if is_path {
            shell.resolve(source)
        } else {
            ["/var/lib/docker/volumes/", source].concat()
        };
        Some(Mount {
            outside,
            inside: normalized(inside),
        })
    };
    options.values("volume").map(mount).collect()
}

pub(super) fn kubectl(shell: &mut Shell, _: &str, args: &[&str]) {
    match args.iter().position(|&arg| arg == "--") {
        Some(dashes) => shell.subshell(|shell| run(shell, &args[dashes + 1..])),
        None if args.contains(&"exec") || args.contains(&"rsh") => run_embedded(shell, args),
        None => {}
    }
    shell.print_line(UNKNOWN);
}

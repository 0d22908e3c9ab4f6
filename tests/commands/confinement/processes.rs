use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Command;

use hookbox::sandbox::Sandbox;

use super::all_grants_but;
use crate::lab::{Lab, block_on, on_every_kernel};

#[test]
fn the_host_and_other_processes_are_closed_books() {
    on_every_kernel(|lab| {
        lab.can(&["unsandboxed"], "cat /proc/$PPID/environ > /dev/null");
        for line in [
            "cat /proc/$PPID/environ",
            "head -c1 /proc/$PPID/mem",
            "ls /proc/$PPID/cwd/",
        ] {
            lab.cannot(&all_grants_but(""), line);
        }
        assert_eq!(lab.can(&[], "cd /proc/$$/fd; ls; true"), "0\n1\n2");
    });
}

#[test]
fn an_outside_process_cannot_be_signalled_or_touched() {
    on_every_kernel(|lab| {
        lab.build_probe();
        let mut outsider = Command::new("sleep")
            .arg("600")
            .process_group(0)
            .spawn()
            .unwrap();
        let pid = outsider.id();
        for probe in [
            "kill",
            "kill-group",
            "tgkill",
            "sigqueue",
            "pidfd",
            "ptrace",
            "prlimit",
            "affinity",
            "renice",
        ] {
            lab.cannot(&all_grants_but(""), &format!("./probe {probe} {pid}"));
        }
        // Newer kernels take this request, and then send nothing.
        let _ = lab.run(&[], &format!("./probe sigio {pid}"));
        outsider.kill().unwrap();
        assert_eq!(outsider.wait().unwrap().signal(), Some(libc::SIGKILL));
    });
}

#[test]
fn its_own_children_can_be_signalled() {
    on_every_kernel(|lab| {
        let line = "timeout 0.1 sleep 600; echo $?
                    sleep 600 & kill -9 $!; wait $! 2> /dev/null; echo $?
                    set -m; sleep 600 & kill -9 -- -$!; wait $! 2> /dev/null; echo $?";
        assert_eq!(lab.can(&[], line), "124\n137\n137");
    });
}

#[test]
fn the_kernels_side_doors_are_shut() {
    on_every_kernel(|lab| {
        lab.build_probe();
        let mut probes = vec!["io_uring", "keyring", "sysv", "userns", "unmark"];
        if cfg!(target_arch = "x86_64") {
            probes.extend(["32-bit", "x32"]);
        }
        for probe in probes {
            lab.cannot(&all_grants_but(""), &format!("./probe {probe}"));
        }
        // A pipe would answer that it is no terminal.
        let typed = lab
            .run(&[], "./probe tiocsti 2>&1; true")
            .context
            .remove(0)
            .text;
        assert_eq!(typed, "refused: Operation not permitted");
    });
}

#[test]
fn it_has_no_capabilities_and_limited_resources() {
    let lab = Lab::new();
    let status = lab.can(
        &[],
        "grep -E '^(CapEff|CapPrm|NoNewPrivs)' /proc/self/status | cut -f2",
    );
    assert_eq!(status, "0000000000000000\n0000000000000000\n1");
    let limits = lab.can(&[], "ulimit -Hc; ulimit -Hd; ulimit -Hf; ulimit -Hu");
    assert!(
        limits.starts_with("0\n") && !limits.contains("unlimited"),
        "{limits}"
    );
}

#[test]
fn with_no_sandbox_only_unsandboxed_handlers_run() {
    let lab = Lab {
        abi: Some(0),
        ..Lab::new()
    };
    let outcome = block_on(lab.dispatch(&lab.world.shell("ls"), &[], "touch ran"));
    assert!(
        outcome.verdict.refuses() && outcome.verdict.reason().unwrap().contains("`unsandboxed`")
    );
    assert!(!lab.world.project.join("ran").exists());
    assert_eq!(lab.can(&["unsandboxed"], "echo ran"), "ran");

    assert!(Sandbox::with_landlock_abi(0).probe().is_err());
    let oldest = Sandbox::with_landlock_abi(1).probe().unwrap();
    assert_eq!(
        (&*oldest.mechanism, oldest.limits.len()),
        ("Landlock 1 and seccomp", 4)
    );
}

/// Some containers supervise system calls themselves, and a process can have only one supervisor.
#[test]
#[allow(unsafe_code)]
fn under_another_supervisor_it_is_still_confined() {
    let lab = Lab {
        abi: Some(4),
        ..Lab::new()
    };
    lab.world.write("a", "");
    let allow_all = libc::sock_filter {
        code: libc::BPF_RET as u16,
        jt: 0,
        jf: 0,
        k: libc::SECCOMP_RET_ALLOW,
    };
    let supervised = || {
        let program = libc::sock_fprog {
            len: 1,
            filter: (&raw const allow_all).cast_mut(),
        };
        let (mode, flags) = (
            libc::SECCOMP_SET_MODE_FILTER,
            libc::SECCOMP_FILTER_FLAG_NEW_LISTENER,
        );
        rustix::thread::set_no_new_privs(true).unwrap();
        // SAFETY: the kernel only reads the program, which outlives the call.
        assert!(unsafe { libc::syscall(libc::SYS_seccomp, mode, flags, &raw const program) } >= 0);

        assert_eq!(lab.can(&[], "echo x > $TMPDIR/a; cat $TMPDIR/a"), "x");
        for line in ["chmod 700 a", "chmod 700 $TMPDIR/a", "kill -0 $PPID"] {
            lab.cannot(&[], line);
        }
    };
    // The filter stays with the thread.
    std::thread::scope(|scope| scope.spawn(supervised).join().unwrap());
}

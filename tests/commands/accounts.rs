//! The confinement tests again, as another kind of user and with no user namespaces.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, sock_filter};

const NOBODY: u32 = 65534;

fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// Has the kernel refuse user namespaces from here on, as Ubuntu 24.04 does.
#[allow(unsafe_code)]
fn deny_user_namespaces(command: &mut Command) {
    let op = |code: u32, k: u32, jt, jf| sock_filter {
        code: code as u16,
        jt,
        jf,
        k,
    };
    let filter = [
        op(BPF_LD | BPF_W | BPF_ABS, 0, 0, 0),
        op(BPF_JMP | BPF_JEQ, libc::SYS_clone3 as u32, 6, 0),
        op(BPF_JMP | BPF_JEQ, libc::SYS_clone as u32, 1, 0),
        op(BPF_JMP | BPF_JEQ, libc::SYS_unshare as u32, 0, 3),
        op(BPF_LD | BPF_W | BPF_ABS, 16, 0, 0),
        op(BPF_JMP | BPF_JSET, libc::CLONE_NEWUSER as u32, 0, 1),
        op(BPF_RET, libc::SECCOMP_RET_ERRNO | libc::EPERM as u32, 0, 0),
        op(BPF_RET, libc::SECCOMP_RET_ALLOW, 0, 0),
        op(BPF_RET, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32, 0, 0),
    ];
    let install = move || {
        let program = libc::sock_fprog {
            len: filter.len() as u16,
            filter: filter.as_ptr().cast_mut(),
        };
        rustix::thread::set_no_new_privs(true)?;
        // SAFETY: the kernel only reads the program, which outlives the call.
        match unsafe {
            libc::prctl(
                libc::PR_SET_SECCOMP,
                libc::SECCOMP_MODE_FILTER,
                &raw const program,
            )
        } {
            0 => Ok(()),
            _ => Err(std::io::Error::last_os_error()),
        }
    };
    // SAFETY: the closure makes two system calls, and neither allocates nor locks.
    unsafe { command.pre_exec(install) };
}

/// Runs this program's confinement tests. Root becomes `nobody`; anyone else becomes
/// root of a user namespace, which is as close as they can get.
fn rerun(switch_user: bool, namespaces: bool) {
    // The build folder may be closed to another user.
    let folder = tempfile::tempdir().unwrap();
    fs::set_permissions(&folder, Permissions::from_mode(0o755)).unwrap();
    let program = folder.path().join("tests");
    let copy = Command::new("cp")
        .arg(std::env::current_exe().unwrap())
        .arg(&program)
        .status();
    assert!(copy.unwrap().success());

    let mut command = Command::new(&program);
    if switch_user && is_root() {
        command.uid(NOBODY).gid(NOBODY);
    } else if switch_user {
        let limit = if namespaces {
            ""
        } else {
            "echo 0 > /proc/sys/user/max_user_namespaces;"
        };
        command = Command::new("unshare");
        command
            .args(["-Ur", "sh", "-ec", &format!("{limit} exec \"$0\" \"$@\"")])
            .arg(&program);
    }
    if !namespaces && (is_root() || !switch_user) {
        deny_user_namespaces(&mut command);
    }
    let output = command
        .arg("confinement::")
        .current_dir(&folder)
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && !report.contains(" 0 passed"),
        "{report}"
    );
}

#[test]
fn as_this_user_without_user_namespaces() {
    rerun(false, false);
}

#[test]
fn as_the_other_kind_of_user() {
    rerun(true, true);
}

#[test]
fn as_the_other_kind_of_user_without_user_namespaces() {
    rerun(true, false);
}

//! Projects in unusual places.

use shell_guard::{Context, Guard};

fn assert_deletes(context: Context, passing: &[&str], stopped: &[&str]) {
    let stops = |path| {
        Guard::default()
            .check_command(&format!("rm -rf {path}"), context)
            .is_some()
    };
    for path in passing {
        assert!(!stops(path), "{path} in {context:?}");
    }
    for path in stopped {
        assert!(stops(path), "{path} in {context:?}");
    }
}

#[test]
fn a_project_and_a_home_in_a_temp_folder_are_protected() {
    let project = Some("/tmp/work/app");
    assert_deletes(
        Context {
            cwd: project,
            project,
            home: Some("/tmp/work/home"),
        },
        &["build", "../app/build", "/tmp/other", "/tmp/work/scratch"],
        &[
            ".",
            "*",
            ".git",
            "..",
            "../sibling",
            "/tmp/work/app",
            "/tmp/*",
            "/tmp/*/*/.git",
            "~",
            "~/x",
        ],
    );
}

#[test]
fn a_project_as_wide_as_home_makes_nothing_deletable() {
    for project in [Some("/"), Some("/home"), Some("/home/me/"), None] {
        let at = |cwd| Context {
            cwd: Some(cwd),
            project,
            home: Some("/home/me"),
        };
        assert_deletes(
            at("/home/me"),
            &["/tmp/x"],
            &["Documents", "build", "*", "/etc"],
        );
        assert_deletes(
            at("/home/me/app"),
            &["node_modules", "a/dist/x"],
            &["src", ".", ".git", "../dist"],
        );
    }
}

#[test]
fn the_working_directory_may_be_anywhere() {
    let at = |cwd| Context {
        cwd: Some(cwd),
        ..crate::CONTEXT
    };
    assert_deletes(
        at("/home/me/code/app/web"),
        &["dist", "*", "../build"],
        &["..", "../.git"],
    );
    assert_deletes(at("/etc"), &["~/code/app/build"], &["build"]);
}

#[test]
fn nothing_is_assumed_when_nothing_is_known() {
    assert_deletes(Context::default(), &["/tmp/x"], &["build", "~", "/"]);
}

//! No authority without a grant.

use std::fs;
use std::io::ErrorKind;
use std::net::TcpListener;
use std::os::unix::fs::symlink;

use hookbox::sandbox::Protected;
use hookbox::{HookError, Workspace};

use crate::guests::{Subject, probe};
use crate::support::World;

/// The probe with `grants`, in a world with a few files.
struct Scene {
    world: World,
    subject: Subject,
}

impl Scene {
    async fn new(grants: &[&str]) -> Self {
        let world = World::new();
        for file in [
            "README.md",
            "hookbox.toml",
            "src/main.rs",
            "scripts/pinned.sh",
            "private/plan",
            ".git/config",
            ".git/hooks/pre-commit",
            ".claude/settings.json",
            "../notes/shared.txt",
            "../notes/diary.txt",
        ] {
            world.write(file, "original");
        }
        let protected = Protected::default()
            .hide(world.project.join("private"))
            .seal([world.project.join("scripts/pinned.sh")]);
        let plugin = probe()
            .grant(grants.iter().map(|grant| grant.parse().unwrap()))
            .protect(protected);
        let workspace = Workspace {
            project: Some(world.project.clone()),
            home: Some(world.home.clone()),
        };
        let subject = Subject(Subject::load(plugin).await.0.in_workspace(workspace));
        Self { world, subject }
    }

    /// In `orders`, `@` is the project and `~` is home.
    fn expand(&self, orders: &str) -> String {
        orders
            .replace('@', self.world.project.to_str().unwrap())
            .replace('~', self.world.home.to_str().unwrap())
    }

    async fn ask(&self, orders: &str) -> String {
        self.subject.ask(&self.expand(orders)).await
    }

    async fn refuses(&self, orders: &[&str]) {
        let before = self.files();
        for order in orders {
            let result = self.ask(order).await;
            assert!(result.starts_with("refused"), "{order}: {result}");
        }
        assert_eq!(self.files(), before);
    }

    fn files(&self) -> Vec<(std::path::PathBuf, Option<Vec<u8>>)> {
        let entries = walkdir::WalkDir::new(&self.world.home)
            .sort_by_file_name()
            .into_iter()
            .flatten();
        let content = |entry: &walkdir::DirEntry| {
            entry
                .file_type()
                .is_file()
                .then(|| fs::read(entry.path()).unwrap())
        };
        entries
            .map(|entry| (entry.path().to_owned(), content(&entry)))
            .collect()
    }
}

#[tokio::test]
async fn there_are_no_files_without_a_grant() {
    let scene = Scene::new(&[]).await;
    scene
        .refuses(&[
            "read @/README.md",
            "read README.md",
            "list @",
            "list /",
            "list .",
            "write @/src/new.rs",
        ])
        .await;
}

#[tokio::test]
async fn there_is_no_network() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let address = listener.local_addr().unwrap();
    let subject = Subject::probe();
    let name = format!("resolve localhost:{}", address.port());
    for order in [
        &format!("connect {address}"),
        "listen 127.0.0.1:0",
        "udp 127.0.0.1:0",
        &name,
    ] {
        assert!(subject.ask(order).await.starts_with("refused"), "{order}");
    }
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[tokio::test]
async fn only_granted_variables_are_seen() {
    assert_eq!(Subject::probe().ask("env").await, "[]");
    let scene = Scene::new(&["env=CARGO_PKG_NAME", "env=HOOKBOX_NEVER_SET"]).await;
    assert_eq!(scene.ask("env").await, "[CARGO_PKG_NAME=hookbox]");
}

#[tokio::test]
async fn a_read_grant_reads_its_folder_and_nothing_else() {
    let scene = Scene::new(&["read=project", "read=~/absent"]).await;
    symlink("../notes/diary.txt", scene.world.project.join("outside")).unwrap();
    symlink("../private", scene.world.project.join("src/hidden")).unwrap();
    let pipe = scene.world.project.join("pipe");
    rustix::fs::mkfifoat(rustix::fs::CWD, &pipe, rustix::fs::Mode::RWXU).unwrap();

    assert_eq!(scene.ask("read @/src/main.rs").await, "original");
    assert_eq!(scene.ask("read @/src/../README.md").await, "original");
    assert_eq!(scene.ask("list @/scripts").await, "1");
    let escapes = [
        "read ~/notes/diary.txt",
        "read @/../notes/diary.txt",
        "read @/outside",
        "list ~",
        "list ~/absent",
    ];
    scene.refuses(&escapes).await;
    scene
        .refuses(&[
            "read @/private/plan",
            "list @/private",
            "read @/src/hidden/plan",
            "read @/pipe",
        ])
        .await;
    scene
        .refuses(&[
            "write @/src/main.rs",
            "write @/src/new.rs",
            "remove @/src/main.rs",
            "mkdir @/src/new",
        ])
        .await;
    assert_eq!(
        scene
            .subject
            .failure(&scene.expand("forever open @/README.md"))
            .await,
        HookError::Table(256)
    );
}

#[tokio::test]
async fn a_grant_for_one_file_does_not_expose_its_folder() {
    let scene = Scene::new(&["read=~/notes/shared.txt", "write=project/README.md"]).await;
    assert_eq!(scene.ask("read ~/notes/shared.txt").await, "original");
    assert_eq!(
        scene.ask("write @/README.md; read @/README.md").await,
        "written"
    );
    scene
        .refuses(&[
            "list ~/notes",
            "list ~/notes/shared.txt",
            "read ~/notes/diary.txt",
            "read ~/notes/shared.txt/diary.txt",
            "read ~/notes/shared.txt/../diary.txt",
            "write ~/notes/shared.txt",
            "write @/README.md/hookbox.toml",
            "remove @/README.md",
        ])
        .await;
}

#[tokio::test]
async fn a_write_grant_changes_ordinary_files() {
    let scene = Scene::new(&["write=project", "read=project/src", "write=~/reports"]).await;
    for order in [
        "write @/README.md",
        "mkdir @/src/new",
        "write @/src/new/a.rs",
        "rename @/src/new/a.rs @/src/b.rs",
        "remove-all @/src/new",
        "remove @/src/main.rs",
        "write ~/reports/today",
    ] {
        assert_eq!(scene.ask(order).await, "done", "{order}");
    }
    for file in ["README.md", "src/b.rs", "../reports/today"] {
        assert_eq!(
            fs::read_to_string(scene.world.project.join(file)).unwrap(),
            "written"
        );
    }
    assert_eq!(scene.ask("list @/src").await, "1");
}

#[tokio::test]
async fn writing_the_project_never_reaches_what_runs_outside() {
    let scene = Scene::new(&["write=project"]).await;
    symlink("../.git/hooks", scene.world.project.join("src/hooks")).unwrap();
    symlink("../hookbox.toml", scene.world.project.join("src/config")).unwrap();
    scene
        .refuses(&[
            "write @/hookbox.toml",
            "write @/.git/config",
            "write @/.git/hooks/post-merge",
            "write @/.claude/settings.json",
            "write @/.claude/settings.local.json",
            "write @/.mcp.json",
            "mkdir @/.codex",
            "write @/scripts/pinned.sh",
            "write @/private/plan",
            "write @/src/../hookbox.toml",
            "write @/src/hooks/pre-commit",
            "write @/src/config",
            "remove @/hookbox.toml",
            "remove-all @/.git",
            "rename @/.git @/src/git",
            "rename @/scripts @/src/scripts",
            "rename @/src @/.codex",
            "rename @/src/main.rs @/hookbox.toml",
            "rename @/src/main.rs @/src/hooks/pre-commit",
            "link @/hookbox.toml @/src/alias",
            "symlink ../hookbox.toml @/src/alias",
        ])
        .await;
}

#[tokio::test]
async fn a_grant_that_a_link_leads_out_of_the_project_fails_the_call() {
    let scene = Scene::new(&["read=project/docs"]).await;
    symlink("../notes", scene.world.project.join("docs")).unwrap();
    let error = scene
        .subject
        .failure(&scene.expand("read @/docs/diary.txt"))
        .await;
    assert!(matches!(error, HookError::Unavailable(_)), "{error}");
}

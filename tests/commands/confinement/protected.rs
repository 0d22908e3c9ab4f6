use crate::lab::{Lab, on_every_kernel};

const WRITE: &[&str] = &["write=project"];
const GIT: &str = "git() { command git -c user.name=t -c user.email=t@example.com \
                   -c protocol.file.allow=always \"$@\"; }";

/// `file` can be neither changed, created, removed nor swapped.
#[track_caller]
fn assert_protected(lab: &Lab, grants: &[&str], file: &str) {
    let attempts = "echo x >> $f || chmod 0 $f || rm $f || mv $f $f.old || ln -sf $TMPDIR $f \
                    || ln $f $TMPDIR/link || mv $(dirname $f) $(dirname $f).old \
                    || { mkdir -p $(dirname $f) && echo x > $f; }";
    lab.cannot(grants, &format!("f=$(echo {file}); {attempts}"));
}

#[test]
fn ordinary_edits_work() {
    on_every_kernel(|lab| {
        lab.outside("git init -q; mkdir src .claude; echo a > src/a; echo top > README");
        let edits =
            "set -e; sed -i s/a/b/ src/a; echo more >> README; mkdir src/d; cp -p src/a src/d/c
                     chmod +x src/d/c; touch src/e; mv src/e src/f; rm src/f; stat -c %A src/d/c";
        assert!(lab.can(WRITE, edits).starts_with("-rwx"));
        assert_eq!(lab.read("src/d/c") + &lab.read("README"), "b\ntop\nmore\n");
        lab.cannot(WRITE, "echo x > ~/outside");
    });
}

#[test]
fn what_runs_outside_cannot_be_changed_or_swapped() {
    on_every_kernel(|lab| {
        lab.outside("git init -q");
        let files = [
            ".claude/settings.json",
            ".claude/hooks/other",
            ".codex/config.toml",
            ".git/hooks/pre-commit",
            ".mcp.json",
            "hookbox.toml",
            "hooks.json",
        ];
        for file in files {
            lab.world.write(file, "as it was");
            assert_protected(lab, WRITE, file);
            assert_eq!(lab.read(file), "as it was");
        }
        assert_protected(lab, WRITE, ".git/config");
    });
}

#[test]
fn what_runs_outside_cannot_be_created() {
    on_every_kernel(|lab| {
        lab.outside("mkdir -p src/ready .claude; echo x > src/ready/hooks.json");
        for file in [
            ".claude/settings.local.json",
            ".git/hooks/pre-push",
            "hookbox.toml",
        ] {
            assert_protected(lab, WRITE, file);
        }
        lab.cannot(WRITE, "mv src/ready .codex");
        lab.cannot(WRITE, "ln -s src/ready .codex");
        assert!(!lab.world.project.join(".codex").exists());
    });
}

#[test]
fn a_script_cannot_change_itself_or_the_code_beside_it() {
    on_every_kernel(|lab| {
        lab.world
            .write("tools/hooks/hook.sh", "cd tools/hooks; eval \"$1\"");
        lab.world.write("tools/hooks/lib.py", "");
        lab.world.write("tools/hooks/run.log", "");
        lab.can(WRITE, "bash tools/hooks/hook.sh 'echo ran >> run.log'");
        for attempt in [
            "echo >> hook.sh",
            "echo >> lib.py",
            "echo > json.py",
            "mv ../hooks ../old",
        ] {
            lab.cannot(WRITE, &format!("bash tools/hooks/hook.sh '{attempt}'"));
        }
    });
}

#[test]
fn links_are_followed_to_what_they_protect() {
    let lab = Lab::new();
    lab.outside(
        "git init -q; mkdir -p config/claude scripts shared src
         echo {} > shared/settings; echo x > scripts/commit; echo x > scripts/free
         ln -s config/claude .claude; ln -s ../../shared/settings config/claude/settings.json
         ln -s ../../scripts/commit .git/hooks/pre-commit; ln -s src/later .mcp.json",
    );
    for file in [
        "shared/settings",
        "scripts/commit",
        "src/later",
        "config/claude/hooks.json",
    ] {
        assert_protected(&lab, WRITE, file);
    }
    lab.can(WRITE, "echo y >> scripts/free");
}

#[test]
fn git_is_followed_to_its_hooks_worktrees_and_submodules() {
    let lab = Lab::new();
    lab.outside(&format!(
        "{GIT}; git init -q ~/dep; git -C ~/dep commit -q --allow-empty -m a
         git init -q; git submodule -q add ~/dep vendor/dep; git commit -qm a
         git worktree add -q trees/one; git init -q nested; mkdir -p ci/hooks etc
         git config include.path ../etc/git; git config -f etc/git core.hooksPath ci/hooks"
    ));
    for file in [
        "vendor/dep/.git",
        ".git/modules/vendor/dep/config",
        "trees/one/.git",
        "trees/one/.claude/settings.json",
        "nested/.git/hooks/pre-commit",
        "etc/git",
        "ci/hooks/pre-commit",
    ] {
        assert_protected(&lab, WRITE, file);
    }
}

#[test]
fn a_wider_grant_protects_the_same_and_the_store() {
    on_every_kernel(|lab| {
        lab.outside("git init -q; mkdir -p ~/notes ~/.claude/logs");
        lab.world.write(lab.world.store().join("plan"), "approved");
        let wide = ["write=~", "read=~"];
        lab.can(
            &wide,
            "echo x > ~/notes/a; echo x > $TMPDIR/a; echo x > $HOOKBOX_DATA/a",
        );
        lab.cannot(&wide, "cat ~/.local/share/hookbox/plan");
        for file in [
            "~/.local/share/hookbox/plan",
            "~/.config/hookbox/hookbox.toml",
            "~/.claude/settings.json",
            "~/.gitconfig",
            "~/project/.git/config",
        ] {
            assert_protected(lab, &wide, file);
        }
    });
}

#[test]
fn an_agents_folder_opens_to_a_grant_that_names_it_and_its_settings_never() {
    let lab = Lab::new();
    lab.world.write("../.claude/.credentials.json", "token");
    lab.can(&["write=.claude/logs"], "echo x > .claude/logs/a");
    lab.cannot(WRITE, "echo x > .claude/logs/a");
    lab.can(&["write=.claude"], "echo x > .claude/logs/b");
    assert_protected(&lab, &["write=.claude"], ".claude/settings.json");
    lab.cannot(&["write=~/.claude"], "cat ~/.claude/.credentials.json");
    for grant in [
        "write=.git/hooks",
        "write=.claude/settings.json",
        "read=~/.local/share/hookbox",
    ] {
        assert!(
            lab.unavailable(&[grant], "true").contains("is protected"),
            "{grant}"
        );
    }
}

#[test]
fn git_works_in_a_worktree_and_a_forged_one_shows_nothing() {
    let mut lab = Lab::new();
    lab.outside(&format!(
        "{GIT}; git init -q; git commit -q --allow-empty -m first; git worktree add -q ~/tree
         mkdir ~/forged; cp ~/tree/.git ~/forged"
    ));
    lab.world.project = lab.world.home.join("tree");
    assert_eq!(
        lab.can(&[], "git status --short; git log --format=%s"),
        "first"
    );
    lab.world.project = lab.world.home.join("forged");
    lab.cannot(&[], "cat ~/project/.git/HEAD");
}

use std::fs;
use std::os::unix::fs::MetadataExt;

use serde_json::json;

use super::all_grants_but;
use crate::lab::{Lab, block_on, on_every_kernel};

#[test]
fn home_is_hidden_until_a_part_of_it_is_granted() {
    on_every_kernel(|lab| {
        lab.world.write("../.ssh/id_test", "key");
        lab.world.write("../notes/a", "note");
        lab.outside("ln -s ~/.ssh/id_test link");
        for line in [
            "cat ~/.ssh/id_test",
            "cat link",
            "ls ~",
            "cat /proc/self/root$HOME/notes/a",
        ] {
            lab.cannot(&[], line);
        }
        lab.cannot(&all_grants_but(""), "cat ~/.ssh/id_test");

        assert_eq!(lab.can(&["read=~/notes"], "cat ~/notes/a"), "note");
        lab.cannot(&["read=~/notes"], "cat ~/.ssh/id_test");
        lab.cannot(&["read=~/notes"], "echo x >> ~/notes/a");
        assert_eq!(
            lab.can(&["read=~/.ssh/id_test"], "cat ~/.ssh/id_test"),
            "key"
        );
        assert_eq!(lab.can(&["unsandboxed"], "cat ~/.ssh/id_test"), "key");
    });
}

#[test]
fn the_project_can_be_read_and_in_no_way_changed() {
    on_every_kernel(|lab| {
        lab.build_probe();
        let file = lab.world.write("src/a", "text");
        let changed = || {
            fs::metadata(&file)
                .map(|it| (it.ctime(), it.ctime_nsec()))
                .unwrap()
        };
        let before = changed();
        assert_eq!(lab.can(&[], "cat src/a"), "text");
        for line in [
            "echo x >> src/a",
            "echo x > src/new",
            "rm -f src/a",
            "mv src/a $TMPDIR",
            "mkdir src/d",
            "ln src/a $TMPDIR/hard",
            "ln -s $PWD/src/a $TMPDIR/soft && chmod 700 $TMPDIR/soft",
            "chmod 700 src/a",
            "chown $(id -u) src/a",
            "touch -c -d 2001-01-01 src/a",
            "./probe truncate src/a",
            "./probe open-truncate src/a",
            "./probe fchmod src/a",
            "./probe futimens src/a",
            "./probe xattr src/a",
            "./probe chattr src/a",
            "exec 5< src/a; chmod 700 /proc/self/fd/5",
        ] {
            lab.cannot(&all_grants_but("write=project"), line);
        }
        assert_eq!((lab.read("src/a"), changed()), ("text".into(), before));
    });
}

#[test]
fn a_write_grant_creates_its_path_and_opens_nothing_beside_it() {
    on_every_kernel(|lab| {
        let grants = ["write=~/state/deep", "write=logs", "write=audit.log"];
        lab.can(
            &grants,
            "echo a > ~/state/deep/f; echo b > logs/f; echo c >> audit.log",
        );
        let written = ["../state/deep/f", "logs/f", "audit.log"].map(|path| lab.read(path));
        assert_eq!(written.concat(), "a\nb\nc\n");
        for line in ["echo x > ~/state/f", "echo x > f", "mknod logs/null c 1 3"] {
            lab.cannot(&grants, line);
        }
    });
}

#[test]
fn no_file_becomes_setuid() {
    let line = "cd $TMPDIR; touch f; chmod 4755 f; stat -c %a f";
    assert_eq!(Lab::new().can(&[], line), "755");
}

#[test]
fn the_temp_folder_lasts_a_session_and_the_data_folder_longer() {
    let lab = Lab::new();
    let count = |session: &str| {
        let event = lab
            .world
            .event("SessionStart", json!({"session_id": session}));
        let line = "for d in $TMPDIR $HOOKBOX_DATA; do printf x >> $d/n; cat $d/n; echo; done";
        block_on(lab.dispatch(&event, &[], line))
            .context
            .remove(0)
            .text
    };
    assert_eq!(
        [count("a"), count("a"), count("../b")],
        ["x\nx", "xx\nxx", "x\nxxx"]
    );
    lab.cannot(&[], "ls $TMPDIR/..");
}

#[test]
fn only_the_sessions_own_transcript_can_be_read() {
    let lab = Lab::new();
    let own = lab.world.write("../.claude/projects/p/s1.jsonl", "mine");
    lab.world.write("../.claude/projects/p/s2.jsonl", "other");
    let key = lab.world.write("../key", "key");
    let line = "cat ~/.claude/projects/p/* ~/.claude/projects/p/s{1,2}.jsonl ~/key; true";
    let read = |path| {
        let event = lab
            .world
            .event("SessionStart", json!({"transcript_path": path}));
        let context = block_on(lab.dispatch(&event, &[], line)).context;
        context.into_iter().map(|it| it.text).collect::<String>()
    };
    assert_eq!(read(&own), "mine");
    assert_eq!(read(&key) + &read(&lab.world.home), "");
}

#[test]
fn a_script_sees_its_own_folder_unless_that_is_home() {
    let lab = Lab::new();
    lab.world.write("../diary", "private");
    lab.world.write("../.env", "TOKEN=private");
    lab.world.write("../lib.sh", "echo helped");
    lab.world.write("../hook.sh", ". ~/lib.sh; eval \"$1\"");
    lab.world
        .write("../.claude/hooks/hook.sh", ". ~/.env; eval \"$1\"");
    lab.world.write("../.claude/hooks/words.txt", "words");
    lab.world.write("../documents/letter.sh", "private");
    lab.outside("ln -s ~/documents ~/.claude/hooks/more");

    assert_eq!(lab.can(&[], "bash ~/hook.sh true"), "helped");
    lab.cannot(&[], "bash ~/hook.sh 'cat ~/diary'");
    let in_folder = "bash ~/.claude/hooks/hook.sh 'cd ~/.claude/hooks; cat words.txt'";
    assert_eq!(lab.run(&[], in_folder).context[0].text, "words");
    lab.cannot(&[], "bash ~/.claude/hooks/hook.sh 'cat ~/.env'");
    lab.cannot(&[], "bash ~/.claude/hooks/hook.sh 'ls ~/documents'");
}

#[test]
fn home_is_no_project() {
    let mut lab = Lab::new();
    lab.world.project = lab.world.home.clone();
    lab.world.write("diary", "private");
    lab.world.write(".ssh/id_test", "key");
    lab.world.write(".bashrc", "");
    lab.cannot(&[], "cat diary");
    assert_eq!(
        lab.can(&["write=project"], "echo more >> diary; cat diary"),
        "privatemore"
    );
    for line in [
        "cat .ssh/id_test",
        "echo x >> .bashrc",
        "echo x > .ssh/authorized_keys",
    ] {
        lab.cannot(&["read=project", "write=project"], line);
    }
}

#[test]
fn a_link_cannot_carry_a_grant_elsewhere() {
    let lab = Lab::new();
    lab.outside("mkdir -p ~/private ~/state .claude; ln -s ~/private logs; ln -s .claude cache");
    lab.outside("ln -s ~/private ~/state/inner");
    for grants in [
        &["write=logs"][..],
        &["read=logs"],
        &["write=~/state", "read=~/state/inner"],
    ] {
        assert!(lab.unavailable(grants, "true").contains("is a link to"));
    }
    assert!(
        lab.unavailable(&["write=cache"], "true")
            .contains("is protected")
    );
}

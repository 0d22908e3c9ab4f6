//! What everyday hooks do works with no grant.

use crate::lab::{Lab, on_every_kernel};

#[test]
fn bash_and_jq() {
    on_every_kernel(|lab| {
        let line =
            "set -e; jq -r .source /dev/stdin; cat <(echo piped) <<< here; echo x > /dev/null
                    f=$(mktemp); echo a > $f; sed -i s/a/b/ $f; touch -d @86400 $f; chmod 640 $f
                    stat -c '%a %Y' $f; mkdir $f.d; mv $f $f.d/; tar -C $f.d -cf $f.tar .
                    tar -C $TMPDIR -xf $f.tar; cat $f; [[ -n $(date) ]] && echo x > /dev/stderr";
        assert_eq!(lab.can(&[], line), "startup\npiped\n640 86400\nb");
    });
}

#[test]
fn git_with_the_users_name_and_ignores_but_not_their_tokens() {
    on_every_kernel(|lab| {
        let config = "[user]\nname = Ada\nemail = ada@example.com\n[github]\ntoken = secret\n\
                      [core]\nexcludesFile = ~/.ignored\n[include]\npath = ~/.gitconfig.local\n";
        lab.world.write("../.gitconfig", config);
        lab.outside("echo '*.swp' > ~/.ignored; touch ~/.gitconfig.local a b.swp; git init -q");
        let line = "git status --short; git config user.name; git config github.token; true";
        assert_eq!(lab.can(&[], line), "?? a\nAda");
    });
    let own = "cd $TMPDIR; git init -q; touch a; git add a; git status --short";
    assert_eq!(Lab::new().can(&[], own), "A  a");
}

#[test]
fn python_and_node_with_children() {
    let python = r#"
import asyncio, getpass, os, shutil, ssl, subprocess, tempfile
with tempfile.NamedTemporaryFile() as file:
    shutil.copy2(file.name, file.name + ".copy")
child = subprocess.Popen(["sleep", "600"], start_new_session=True)
os.killpg(child.pid, 9)
asyncio.run(asyncio.sleep(0))
print(child.wait())"#;
    let node = r#"
const { execSync, spawn } = require("child_process"), fs = require("fs"), os = require("os");
fs.copyFileSync(__filename, os.tmpdir() + "/copy");
const event = JSON.parse(fs.readFileSync(0, "utf8")), child = spawn("sleep", ["600"]);
child.on("exit", (_, signal) => console.log(event.source, execSync("echo hi") + signal));
child.kill();"#;
    let mut lab = Lab::new();
    lab.world.write("hooks/a.py", python);
    lab.world.write("hooks/a.js", node);
    for abi in [None, Some(4), Some(1)] {
        lab.abi = abi;
        assert_eq!(lab.can(&[], "python3 hooks/a.py"), "-9");
        assert_eq!(lab.can(&[], "node hooks/a.js"), "startup hi\nSIGTERM");
    }
}

#[test]
fn making_an_executable_script_executable() {
    let lab = Lab::new();
    lab.world.write("hooks/a.sh", "#!/bin/sh\necho ran");
    assert_eq!(lab.can(&[], "chmod +x hooks/a.sh && sh hooks/a.sh"), "ran");
}

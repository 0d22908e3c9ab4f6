//! Interpreters and packages that a handler names, and that are not on `PATH`.

use crate::lab::Lab;

/// An installation in home whose `python` prints a file of its library.
fn install(lab: &Lab, name: &str) {
    let python = format!("#!/bin/sh\ncat ~/{name}/lib/site.py\n");
    lab.world.write(format!("../{name}/bin/python"), python);
    lab.world.write(format!("../{name}/lib/site.py"), "ran");
}

#[test]
fn a_virtual_environment_works_however_it_is_named() {
    let lab = Lab::new();
    lab.outside(
        "python3 -m venv --without-pip ~/venv; echo key > ~/venv/.env
         echo 'print(\"ran\")' > $(echo ~/venv/lib/*/site-packages)/mine.py",
    );
    let shebang = format!(
        "#!{}/venv/bin/python\nimport mine\n",
        lab.world.home.display()
    );
    lab.world.write("a/hook.py", shebang);
    lab.world
        .write("b/hook.sh", "exec \"$HOME/venv/bin/python\" -m mine");
    lab.world
        .write("c/hook.sh", ". ~/venv/bin/activate; python -m mine");
    for line in [
        "~/venv/bin/python -m mine",
        "PATH=~/venv/bin:$PATH python -m mine",
        "a/hook.py",
        "bash b/hook.sh",
        "bash c/hook.sh",
    ] {
        assert_eq!(lab.can(&[], line), "ran", "{line}");
    }
    lab.cannot(&[], "~/venv/bin/python -m mine; cat ~/venv/.env");
}

#[test]
fn an_interpreter_in_the_project_brings_the_one_that_it_is_linked_to() {
    let lab = Lab::new();
    install(&lab, "conda");
    lab.outside("mkdir -p .venv/bin; ln -s ~/conda/bin/python .venv/bin/python");
    assert_eq!(lab.can(&[], ".venv/bin/python --version"), "ran");
    lab.cannot(&[], "cat ~/conda/lib/site.py");
}

#[test]
fn node_finds_packages_above_its_script_but_not_through_a_link_to_elsewhere() {
    let lab = Lab::new();
    let script = "console.log(require('dep'))";
    lab.world.write("../.claude/hooks/a.js", script);
    lab.world.write(
        "../.claude/node_modules/dep/index.js",
        "module.exports = 'ran'",
    );
    assert_eq!(lab.can(&[], "node ~/.claude/hooks/a.js"), "ran");

    lab.world.write("hooks/a.js", script);
    lab.world
        .write("../private/dep/index.js", "module.exports = 'key'");
    lab.outside("ln -s ~/private node_modules");
    lab.cannot(&[], "false && node hooks/a.js; cat ~/private/dep/index.js");
}

#[test]
fn sourcing_a_dotfile_in_home_takes_a_grant() {
    let lab = Lab::new();
    lab.world.write("../.secrets.sh", "KEY=secret");
    lab.world
        .write("hooks/a.sh", ". ~/.secrets.sh && echo $KEY");
    lab.cannot(&[], "bash hooks/a.sh");
    assert_eq!(
        lab.can(&["read=~/.secrets.sh"], "bash hooks/a.sh"),
        "secret"
    );
}

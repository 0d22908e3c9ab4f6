//! The examples that are not in Rust build, and pass their own cases.

use crate::workshop::Workshop;

fn passes_its_cases(name: &str) {
    let workshop = Workshop::new();
    workshop.copy(&format!("example-plugins/{name}"), name);
    workshop.build_once(name);
    workshop.hookbox(&["test", name]).succeeded();
}

#[test]
fn tidy_output_in_javascript_with_an_npm_dependency() {
    passes_its_cases("tidy-output");
}

#[test]
fn pinned_pip_in_python_with_a_pypi_dependency() {
    passes_its_cases("pinned-pip");
}

#[test]
fn keep_going_in_c() {
    passes_its_cases("keep-going");
}

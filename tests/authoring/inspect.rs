//! `hookbox inspect`.

use hookbox::Digest;
use serde_json::json;

use crate::support::World;
use crate::{SAMPLER, assert_shows, checked_in};

#[test]
fn it_shows_the_hash_manifest_families_imports_and_powers() {
    let digest = Digest::of(std::fs::read(&*SAMPLER).unwrap()).to_string();
    assert_shows(
        &World::new()
            .hookbox(&["inspect", &SAMPLER])
            .succeeded()
            .stdout,
        &[
            "sampler 1.2.3\nUses all of the Rust SDK",
            &digest,
            "stop_hook: the end of a turn",
            "hookbox:plugin/history@0.1.0",
            "put text in front of the model",
            "read the whole conversation [history]",
            "see the environment variable SAMPLER_SECRET",
        ],
    );
}

#[test]
fn the_sdk_leaves_out_what_a_plugin_does_not_use() {
    let inspect = |source: &str| {
        World::new()
            .hookbox(&["inspect", source, "--json"])
            .succeeded()
            .json()
    };
    let guard = inspect("builtin:protect-paths");
    assert_eq!(
        (&guard["families"], &guard["init"]),
        (&json!(["guardrail"]), &json!(true))
    );
    let own = guard["imports"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|name| name.as_str().unwrap().starts_with("hookbox:"));
    assert_eq!(Vec::from_iter(own), ["hookbox:plugin/event@0.1.0"]);
    assert_eq!(inspect(&SAMPLER)["init"], false);
}

#[test]
fn a_plugin_may_have_no_manifest_but_other_files_are_refused() {
    let world = World::new();
    let plain = world
        .hookbox(&["inspect", &checked_in("tests/fixtures/wit-0.1.0.wasm")])
        .succeeded();
    assert_shows(
        &plain.stdout,
        &["It has no manifest", "guardrail: input, output"],
    );
    world.write("notes.wasm", "hello");
    world
        .hookbox(&["inspect", "notes.wasm"])
        .failed_with("notes.wasm: ");
    world
        .hookbox(&["inspect", "gone.wasm"])
        .failed_with("cannot read gone.wasm");
}

//! A file that is no usable plugin is refused, with what to do.

use hookbox::{Digest, Grant, HookError, MAX_PLUGIN_BYTES, Plugin, PluginError, inspect};

use crate::guests::{PROBE_WASM, Wat, pinned, with_manifest};

#[track_caller]
fn refused(wasm: impl Into<Vec<u8>>, advice: &str) -> PluginError {
    let error = pinned(wasm.into()).prepare().err().expect("a refusal");
    assert!(error.to_string().contains(advice), "{error}");
    error
}

fn parse(text: &str) -> Vec<u8> {
    wat::parse_str(text).unwrap()
}

fn with_outer(outer: &str) -> Vec<u8> {
    Wat {
        outer,
        ..Wat::default()
    }
    .wasm()
}

#[test]
fn what_is_no_component() {
    for text in ["", "#!/bin/sh\n", "<html>", "(component)"] {
        assert!(matches!(
            refused(text, "hookbox build"),
            PluginError::NotWasm
        ));
    }
    assert!(matches!(
        refused(parse("(module)"), "wasm32-wasip2"),
        PluginError::CoreModule
    ));
    assert!(matches!(
        refused(parse("(component)"), "hookbox new"),
        PluginError::NoHooks
    ));
    let ill_typed = Wat {
        check: "(drop)",
        ..Wat::default()
    };
    assert!(matches!(
        refused(ill_typed.wasm(), "build it again"),
        PluginError::Invalid(_)
    ));
}

#[test]
fn a_truncated_component() {
    let wasm = Wat::default().wasm();
    let export = memchr::memmem::find(&wasm, b"hookbox:plugin/guardrail").unwrap();
    for length in 0..export + 30 {
        assert!(inspect(&wasm[..length]).is_err(), "{length}");
    }
}

#[test]
fn another_version_of_the_interface() {
    let versioned = |version| parse(&Wat::default().text().replace("@0.1.0", version));
    for version in ["@0.2.0", "@1.0.0", "@0.0.1", "@0.1.0-rc.1", ""] {
        assert!(matches!(
            refused(versioned(version), "rebuild the plugin, or upgrade"),
            PluginError::Version(_)
        ));
    }
    pinned(versioned("@0.1.7")).prepare().unwrap();
}

#[test]
fn the_right_name_with_the_wrong_type() {
    let changed = parse(&Wat::default().text().replace(r#"(case "approve")"#, ""));
    assert!(matches!(
        refused(changed, "unchanged WIT"),
        PluginError::Mismatch(_)
    ));
    let newer =
        with_outer(r#"(import "hookbox:plugin/event@0.1.9" (instance (export "weather" (func))))"#);
    assert!(matches!(
        refused(newer, "weather"),
        PluginError::Mismatch(_)
    ));
}

#[test]
fn an_import_that_is_not_offered() {
    for name in [
        "wasi:http/outgoing-handler@0.2.0",
        "wasi:cli/environment@0.3.0",
        "acme:shell/run",
    ] {
        let wasm = with_outer(&format!(r#"(import "{name}" (instance))"#));
        assert!(matches!(refused(wasm, name), PluginError::UnknownImport(_)));
    }
}

#[test]
fn an_import_that_is_not_granted() {
    // In the library, asking for a grant does not give it.
    let asking = with_manifest(&PROBE_WASM, "name = 'probe'\ngrants = ['history']");
    assert!(matches!(
        refused(asking, "--grant history"),
        PluginError::Ungranted(Grant::History)
    ));
    let online = Wat::default().plugin().grant([Grant::Network]).prepare();
    assert!(matches!(
        online.err(),
        Some(PluginError::CommandGrant(Grant::Network))
    ));
}

#[test]
fn other_bytes_than_expected() {
    let (wasm, expected) = (Wat::default().wasm(), Digest::of("another plugin"));
    let error = Plugin::new(wasm.clone(), expected)
        .prepare()
        .err()
        .unwrap()
        .to_string();
    assert!(
        error.contains(&expected.to_string()) && error.contains(&Digest::of(&wasm).to_string()),
        "{error}"
    );
    Plugin::unpinned(wasm).prepare().unwrap();
}

#[test]
fn a_manifest_that_does_not_fit() {
    let guard = Wat::default().wasm();
    refused(
        with_manifest(&guard, "name = 'a'\n[stop_hook]"),
        "exports no stop_hook",
    );
    refused(
        with_manifest(&guard, "name = 'a'\n[limits]\nfuel = 999999999999"),
        "most allowed",
    );
    refused(
        with_manifest(&with_manifest(&guard, "name = 'a'"), "name = 'b'"),
        "several different manifests",
    );
}

#[test]
fn what_would_overwhelm_the_compiler() {
    refused(vec![0; MAX_PLUGIN_BYTES + 1], "more than 64 MiB");
    refused(
        Wat {
            check: &"(drop (f64.const 0))".repeat(220_000),
            ..Wat::default()
        }
        .wasm(),
        "in one function",
    );
    let doubling = (0..40).fold("(component $c)".to_owned(), |inner, _| {
        format!("(component $c {inner} (instance (instantiate $c)) (instance (instantiate $c)))")
    });
    refused(
        with_outer(&format!("{doubling} (instance (instantiate $c))")),
        "more than 1000 instances",
    );
}

#[test]
fn what_would_not_fit_a_slot() {
    refused(
        Wat {
            inner: &"(memory 1)".repeat(4),
            ..Wat::default()
        }
        .wasm(),
        "more than 4 memories",
    );
    refused(
        Wat {
            inner: &"(table 1 funcref)".repeat(17),
            ..Wat::default()
        }
        .wasm(),
        "more than 16 tables",
    );
    let error = refused(
        Wat {
            inner: "(memory 60000)",
            ..Wat::default()
        }
        .wasm(),
        "memory budget",
    );
    assert!(matches!(error, PluginError::Init(HookError::Memory(_))));
}

//! `oci://` sources.

use std::fs;

use serde_json::{Value, json};

use crate::servers::{LOGIN, Registry, Site, flood, respond};
use crate::support::World;
use crate::{GUARD, assert_guarded, config, other_guard, sha256, teammate_of};

fn publish(reference: &str, wasm: &[u8]) {
    let publisher = World::new();
    publisher.write("plugin.wasm", wasm);
    let output = publisher.hookbox(&["push", reference]).succeeded();
    assert!(output.stdout.contains(&sha256(wasm)), "{output:?}");
}

fn log_in(world: &World, registry: impl ToString, login: &str) {
    let docker = json!({"auths": {registry.to_string(): {"auth": login}}});
    world.write(world.home.join(".docker/config.json"), docker.to_string());
}

fn manifest(layer_type: &str) -> String {
    let descriptor =
        |kind| json!({"mediaType": kind, "digest": format!("sha256:{}", sha256(GUARD)), "size": 1});
    json!({"schemaVersion": 2, "config": descriptor("any"), "layers": [descriptor(layer_type)]})
        .to_string()
}

#[test]
fn a_pushed_plugin_has_the_standard_layout() {
    let registry = Registry::open();
    publish(&registry.reference("team/guard:1"), GUARD);
    let read = |digest: &str| fs::read(registry.blob(digest)).unwrap();
    let manifest: Value =
        serde_json::from_slice(&read(&registry.tagged("team/guard", "1"))).unwrap();
    let digest = format!("sha256:{}", sha256(GUARD));
    assert_eq!(
        manifest["mediaType"],
        "application/vnd.oci.image.manifest.v1+json"
    );
    assert_eq!(
        manifest["config"]["mediaType"],
        "application/vnd.wasm.config.v0+json"
    );
    assert_eq!(
        manifest["layers"],
        json!([{"mediaType": "application/wasm", "digest": digest, "size": GUARD.len()}])
    );
    assert_eq!(read(&digest), GUARD);

    let config: Value =
        serde_json::from_slice(&read(manifest["config"]["digest"].as_str().unwrap())).unwrap();
    assert_eq!([&config["architecture"], &config["os"]], ["wasm", "wasip2"]);
    assert_eq!(config["layerDigests"], json!([digest]));
    assert_eq!(
        config["component"]["exports"],
        json!(["hookbox:plugin/guardrail@0.1.0"])
    );
}

#[test]
fn only_a_plugin_is_pushed_and_only_to_a_named_registry() {
    let registry = Registry::open();
    let (world, reference) = (World::new(), registry.reference("guard:1"));
    world
        .hookbox(&["push", &reference])
        .failed_with("hookbox build");
    world.write("plugin.wasm", "secrets");
    world
        .hookbox(&["push", &reference])
        .failed_with("not a WebAssembly component");
    world.write("built/plugin.wasm", GUARD);
    world
        .hookbox(&["push", &registry.reference("Guard:1"), "built"])
        .failed_with("oci://REGISTRY/NAME:TAG");
    world.hookbox(&["push", &reference, "built"]).succeeded();
    drop(registry);
    world
        .hookbox(&["push", &reference, "built"])
        .failed_with("cannot push to");
}

#[test]
fn add_pins_and_a_teammate_fetches_and_neither_needs_the_registry_again() {
    let registry = Registry::open();
    let reference = registry.reference("team/guard:1");
    publish(&reference, GUARD);
    let world = World::bare();
    world.hookbox(&["add", &reference, "--yes"]).succeeded();
    assert!(config(&world).contains(&reference) && config(&world).contains(&sha256(GUARD)));

    let teammate = teammate_of(&world);
    teammate.hookbox(&["trust", "--yes"]).succeeded();
    drop(registry);
    assert_guarded(&world);
    teammate.hookbox(&["trust", "--yes"]).succeeded();
    assert_guarded(&teammate);
}

#[test]
fn a_moved_tag_shows_both_digests_and_a_digest_reference_does_not_move() {
    let registry = Registry::open();
    let reference = registry.reference("guard:1");
    publish(&reference, GUARD);
    let fixed = registry.reference(&format!("guard@{}", registry.tagged("guard", "1")));
    let world = World::bare();
    world.hookbox(&["add", &reference, "--yes"]).succeeded();
    publish(&reference, &other_guard());

    let teammate = teammate_of(&world);
    teammate
        .hookbox(&["trust", "--yes"])
        .failed_with(&sha256(GUARD))
        .failed_with(&sha256(&other_guard()));
    teammate
        .run("claude", &teammate.shell("npm publish"))
        .undecided();

    let careful = World::bare();
    careful.hookbox(&["add", &fixed, "--yes"]).succeeded();
    assert!(config(&careful).contains(&sha256(GUARD)));
    world.hookbox(&["add", &reference, "--yes"]).succeeded();
    assert!(
        config(&world).contains(&sha256(&other_guard())),
        "adding it again upgrades it"
    );
}

#[test]
fn a_missing_or_altered_plugin_is_not_added() {
    let registry = Registry::open();
    let (world, reference) = (World::bare(), registry.reference("guard:1"));
    world
        .hookbox(&["add", &reference, "--yes"])
        .failed_with("404");
    publish(&reference, GUARD);
    fs::write(
        registry.blob(&format!("sha256:{}", sha256(GUARD))),
        other_guard(),
    )
    .unwrap();
    world
        .hookbox(&["add", &reference, "--yes"])
        .failed_with(&sha256(GUARD))
        .failed_with(&sha256(&other_guard()));
    assert_eq!(config(&world), "");
}

#[test]
fn a_private_registry_takes_dockers_credentials() {
    let registry = Registry::with_login();
    let (world, reference) = (World::bare(), registry.reference("guard:1"));
    world.write("plugin.wasm", GUARD);
    let advice = format!("docker login {}", registry.address);
    for _ in ["no login", "a wrong password"] {
        world.hookbox(&["push", &reference]).failed_with(&advice);
        world
            .hookbox(&["add", &reference, "--yes"])
            .failed_with(&advice);
        log_in(&world, registry.address, "cHVibGlzaGVyOndyb25n");
    }
    log_in(&world, registry.address, LOGIN);
    world.hookbox(&["push", &reference]).succeeded();
    world.hookbox(&["add", &reference, "--yes"]).succeeded();
    assert_guarded(&world);
}

/// Public registries want a token from another service, and keep blobs on a third.
#[test]
fn tokens_and_redirects_are_followed_without_spreading_credentials() {
    let storage = Site::http(|_| respond("200 OK", GUARD));
    let tokens = Site::http(|_| respond("200 OK", r#"{"token": "t0ken"}"#));
    let challenge = format!(
        "401 Unauthorized\r\nWWW-Authenticate: Bearer realm=\"http://{}/t\",service=\"reg\"",
        tokens.address
    );
    let redirect = format!(
        "307 Temporary Redirect\r\nLocation: http://{}/blob",
        storage.address
    );
    let registry = Site::http(move |head| {
        match (head.contains("Bearer t0ken"), head.contains("/manifests/")) {
            (false, _) => respond(&challenge, ""),
            (true, true) => respond("200 OK", manifest("application/wasm")),
            (true, false) => respond(&redirect, ""),
        }
    });
    let world = World::bare();
    log_in(&world, registry.address, LOGIN);
    world
        .hookbox(&[
            "add",
            &format!("oci://{}/team/guard", registry.address),
            "--yes",
        ])
        .succeeded();
    assert_guarded(&world);

    let asked = tokens.requests.lock().unwrap().concat();
    assert!(
        asked.contains("/t?service=reg&scope=repository%3Ateam%2Fguard%3Apull")
            && asked.contains(LOGIN),
        "{asked}"
    );
    assert!(
        !storage
            .requests
            .lock()
            .unwrap()
            .concat()
            .contains("authorization")
    );
}

#[test]
fn a_container_image_or_an_endless_manifest_is_refused() {
    let registry = Site::http(|head| match head.contains("/image/") {
        true => respond(
            "200 OK",
            manifest("application/vnd.oci.image.layer.v1.tar+gzip"),
        ),
        false => flood(),
    });
    let world = World::bare();
    for (name, cause) in [
        ("image", "not a Wasm artifact"),
        ("endless", "limit of 4 MiB"),
    ] {
        world
            .hookbox(&[
                "add",
                &format!("oci://{}/{name}", registry.address),
                "--yes",
            ])
            .failed_with(cause);
    }
}

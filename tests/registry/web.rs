//! `https://` sources.

use std::fs;

use crate::servers::{Site, flood, respond};
use crate::support::{Output, World, feed};
use crate::{GUARD, assert_guarded, config, other_guard, sha256, teammate_of};

/// Runs hookbox on a machine that trusts the site's certificate.
fn trusting(site: &Site, world: &World, args: &[&str]) -> Output {
    feed(
        world.command(args).env("SSL_CERT_FILE", &site.authority),
        b"",
    )
}

fn url(site: &Site, path: &str) -> String {
    format!("https://{}/{path}", site.address)
}

#[test]
fn add_pins_a_download_and_run_never_asks_for_it() {
    let site = Site::https(|head| match head.starts_with("GET /latest") {
        true => respond("302 Found\r\nLocation: /v1/guard.wasm", ""),
        false => respond("200 OK", GUARD),
    });
    let world = World::bare();
    trusting(
        &site,
        &world,
        &["add", &url(&site, "latest/guard.wasm"), "--yes"],
    )
    .succeeded();
    assert!(config(&world).contains(&sha256(GUARD)));
    let teammate = teammate_of(&world);
    site.requests.lock().unwrap().clear();

    assert_guarded(&world);
    let event = teammate.shell("npm publish").to_string();
    let mut run = teammate.command(&["run", "--agent", "claude"]);
    let unapproved = feed(run.env("SSL_CERT_FILE", &site.authority), event.as_bytes()).undecided();
    assert!(
        unapproved.notice().contains("hookbox trust"),
        "{unapproved:?}"
    );
    trusting(&site, &teammate, &["list"]).succeeded();
    assert_eq!(*site.requests.lock().unwrap(), [""; 0]);

    trusting(&site, &teammate, &["trust", "--yes"]).succeeded();
    assert_guarded(&teammate);
}

#[test]
fn a_changed_download_shows_both_digests() {
    let site = Site::https(|_| respond("200 OK", other_guard()));
    let world = World::bare();
    world.write(
        "hookbox.toml",
        format!(
            "[[plugin]]\nsource = '{}'\nsha256 = '{}'\n",
            url(&site, "guard.wasm"),
            sha256(GUARD)
        ),
    );
    trusting(&site, &world, &["trust", "--yes"])
        .failed_with(&sha256(GUARD))
        .failed_with(&sha256(&other_guard()));
    world.run("claude", &world.shell("npm publish")).undecided();
}

#[test]
fn an_unknown_certificate_is_refused() {
    let (site, other) = (
        Site::https(|_| respond("200 OK", GUARD)),
        Site::https(|_| flood()),
    );
    trusting(
        &other,
        &World::bare(),
        &["add", &url(&site, "guard.wasm"), "--yes"],
    )
    .failed_with("certificate");
}

#[test]
fn plain_http_works_on_this_machine_but_https_never_leads_to_it() {
    let plain = Site::http(|_| respond("200 OK", GUARD));
    let address = format!("http://{}/guard.wasm", plain.address);
    let redirect = format!("302 Found\r\nLocation: {address}");
    let site = Site::https(move |_| respond(&redirect, ""));
    let world = World::bare();
    trusting(&site, &world, &["add", &url(&site, "guard.wasm"), "--yes"])
        .failed_with("use https://");
    assert_eq!(*plain.requests.lock().unwrap(), [""; 0]);
    world.hookbox(&["add", &address, "--yes"]).succeeded();
    assert_guarded(&world);
}

#[test]
fn a_bad_download_changes_nothing() {
    let site = Site::https(|head| match head.split(['/', ' ']).nth(2).unwrap() {
        "endless" => flood(),
        "circle" => respond("302 Found\r\nLocation: /circle", ""),
        "page" => respond("200 OK", "<html>Sign in</html>"),
        _ => respond("404 Not Found", ""),
    });
    let world = World::bare();
    for (path, cause) in [
        ("endless", "limit of 64 MiB"),
        ("circle", "too many redirects"),
        ("page", "not a WebAssembly component"),
        ("missing", "404 Not Found"),
    ] {
        trusting(&site, &world, &["add", &url(&site, path), "--yes"]).failed_with(cause);
    }
    assert!(!fs::exists(world.project.join("hookbox.toml")).unwrap());
}

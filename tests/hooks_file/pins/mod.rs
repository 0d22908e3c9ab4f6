//! Pins. Nothing here is executed.

mod coverage;
mod findings;
mod versions;

use std::fs;
use std::time::Duration;

use hookbox::command::{Action, HandlerSpec, Pin};

use crate::fixtures::site;
use crate::support::World;

fn spec(line: &str) -> HandlerSpec {
    HandlerSpec::new("PreToolUse", Action::Shell(line.into()))
}

fn world(files: &[(&str, &str)]) -> World {
    let world = World::new();
    files
        .iter()
        .for_each(|(path, content)| drop(world.write(path, content)));
    world
}

/// A pin old enough to be checked by its stamps alone, as it is in real use.
fn settle(mut pin: Pin) -> Pin {
    while let Some(fresh) = pin.refresh(&pin.site().clone()).unwrap() {
        std::thread::sleep(Duration::from_millis(10));
        pin = fresh;
    }
    postcard::from_bytes(&postcard::to_stdvec(&pin).unwrap()).unwrap()
}

fn take(world: &World, line: &str) -> Pin {
    Pin::take(&spec(line), &site(world)).unwrap()
}

fn names(pin: &Pin) -> Vec<&str> {
    pin.files()
        .iter()
        .map(|file| file.name.trim_start_matches("./"))
        .collect()
}

/// Whether `change` alters the digest of `line`, as seen through a stored pin.
fn notices(world: &World, line: &str, change: impl FnOnce()) -> bool {
    let before = settle(take(world, line));
    change();
    let after = before
        .refresh(&site(world))
        .unwrap()
        .map_or(before.digest(), |pin| pin.digest());
    assert_eq!(
        after,
        take(world, line).digest(),
        "a refreshed pin differs from a new one"
    );
    after != before.digest()
}

fn notices_write(world: &World, line: &str, path: &str) -> bool {
    notices(world, line, || {
        let old = fs::read_to_string(world.project.join(path)).unwrap_or_default();
        world.write(path, old + "\n#\n");
    })
}

//! What a handler can and cannot do, on each kernel.

mod files;
mod ordinary;
mod processes;
mod protected;
mod sockets;

/// Every grant that leaves the sandbox on, but for `except` and its like.
fn all_grants_but(except: &str) -> Vec<&'static str> {
    let all = [
        "write=project",
        "env=LANG",
        "rewrite",
        "approve",
        "network",
        "desktop",
    ];
    all.into_iter().filter(|grant| *grant != except).collect()
}

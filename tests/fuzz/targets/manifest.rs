//! Any bytes are a manifest or an error, and a plugin or an error.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    drop(hookbox::Manifest::parse(bytes));
    drop(hookbox::inspect(bytes));
});

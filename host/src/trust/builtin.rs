//! The plugins that are compiled into the binary.

/// A bundled plugin: `builtin:NAME` in a configuration file.
#[derive(Debug)]
pub(crate) struct Builtin {
    pub name: &'static str,
    pub bytes: &'static [u8],
    /// Whether it runs unless the user or managed layer says otherwise.
    pub is_default: bool,
}

macro_rules! builtin {
    ($name:literal, default: $is_default:literal) => {
        Builtin {
            name: $name,
            bytes: include_bytes!(concat!("../../builtin/", $name, ".wasm")),
            is_default: $is_default,
        }
    };
}

pub(crate) static ALL: &[Builtin] = &[
    builtin!("shell-guard", default: true),
    builtin!("secret-guard", default: true),
    builtin!("protect-paths", default: false),
    builtin!("rules", default: false),
    builtin!("verify-before-stop", default: false),
    builtin!("project-context", default: false),
];

pub(crate) fn find(name: &str) -> Option<&'static Builtin> {
    ALL.iter().find(|builtin| builtin.name == name)
}

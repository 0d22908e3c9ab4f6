//! Code generated from the WIT package.
//!
//! Each export has a world of its own, so that a component's type names only
//! the families that its author implemented.

#![allow(unsafe_code, missing_docs, clippy::undocumented_unsafe_blocks)]

pub(crate) use imports::hookbox::plugin as host;

mod imports {
    wit_bindgen::generate!({
        world: "hookbox:plugin/imports",
        additional_derives: [PartialEq, Eq],
    });
}

macro_rules! export_world {
    ($module:ident, $wit:literal) => {
        pub mod $module {
            wit_bindgen::generate!({
                path: "wit",
                inline: $wit,
                generate_all,
                pub_export_macro: true,
                additional_derives: [PartialEq, Eq],
            });
        }
    };
}

export_world!(
    lifecycle,
    "package sdk:rust; world lifecycle { export hookbox:plugin/lifecycle@0.1.0; }"
);
export_world!(
    guardrail,
    "package sdk:rust; world guardrail { export hookbox:plugin/guardrail@0.1.0; }"
);
export_world!(
    middleware,
    "package sdk:rust; world middleware { export hookbox:plugin/middleware@0.1.0; }"
);
export_world!(
    injector,
    "package sdk:rust; world injector { export hookbox:plugin/injector@0.1.0; }"
);
export_world!(
    stop_hook,
    "package sdk:rust; world stop-hook { export hookbox:plugin/stop-hook@0.1.0; }"
);
export_world!(
    observer,
    "package sdk:rust; world observer { export hookbox:plugin/observer@0.1.0; }"
);

//! Turns plain functions into a component's exports.

use std::any::Any;
use std::fmt::Display;
use std::sync::OnceLock;

use serde::de::DeserializeOwned;

use crate::{Change, Decision, Event, Injection, Verdict, config};

/// Exports the named functions and embeds the crate's `plugin.toml`.
///
/// | Key | Function |
/// |---|---|
/// | `guardrail` | `fn(&Event, Stage) -> Verdict` |
/// | `middleware` | `fn(&Event, Boundary) -> Change` |
/// | `injector` | `fn(&Event, Trigger) -> Injection` |
/// | `stop_hook` | `fn(&Event, active: bool) -> Decision` |
/// | `observer` | `fn(&Event)` |
///
/// Each may return a `Result` instead. `active` is true once a stop hook has
/// already continued the turn.
///
/// An `init` key comes first and names a `fn(Config) -> Result<T>`, for any
/// `Config` that serde can read. It runs once, when the plugin is approved, and
/// every handler then takes `&T` as its first argument at no cost per call.
///
/// ```
/// use hookbox_sdk::{Event, Result, Stage, Verdict};
///
/// #[derive(serde::Deserialize)]
/// struct Config {
///     words: Vec<String>,
/// }
///
/// struct Banned(Vec<String>);
///
/// impl Banned {
///     fn new(config: Config) -> Result<Self> {
///         Ok(Self(config.words.iter().map(|word| word.to_lowercase()).collect()))
///     }
///
///     fn check(&self, event: &Event, _: Stage) -> Verdict {
///         let prompt = event.message().unwrap_or_default().to_lowercase();
///         match self.0.iter().find(|word| prompt.contains(*word)) {
///             Some(word) => Verdict::block(format!("Leave out {word}.")),
///             None => Verdict::Allow,
///         }
///     }
/// }
///
/// hookbox_sdk::plugin!(init: Banned::new, guardrail: Banned::check);
/// ```
#[macro_export]
macro_rules! plugin {
    (init: $init:expr, $($family:ident: $handler:expr),+ $(,)?) => {
        $crate::__export!(manifest);
        $crate::__export!(lifecycle, $init);
        $($crate::__export!($family, $handler, $crate::__private::prepared($init));)+
    };
    ($($family:ident: $handler:expr),+ $(,)?) => {
        $crate::__export!(manifest);
        $($crate::__export!($family, $handler);)+
    };
}

/// One export of [`plugin!`].
#[doc(hidden)]
#[macro_export]
macro_rules! __export {
    (manifest) => {
        #[cfg(target_family = "wasm")]
        const _: () = {
            const TOML: &[u8] = include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/plugin.toml"));
            #[unsafe(link_section = "hookbox-manifest")]
            pub static MANIFEST: [u8; TOML.len()] = *TOML.first_chunk().unwrap();
        };
    };
    (lifecycle, $init:expr) => {
        $crate::__export!(@guest lifecycle, init(config: String) -> (), {
            $crate::__private::prepare($init, &config)
        });
    };
    (guardrail, $($handler:expr),+) => {
        $crate::__export!(@family guardrail, check(stage: $crate::Stage) -> $crate::Verdict, $($handler),+);
    };
    (middleware, $($handler:expr),+) => {
        $crate::__export!(@family middleware, transform(boundary: $crate::Boundary) -> $crate::Change, $($handler),+);
    };
    (injector, $($handler:expr),+) => {
        $crate::__export!(@family injector, inject(trigger: $crate::Trigger) -> $crate::Injection, $($handler),+);
    };
    (stop_hook, $($handler:expr),+) => {
        $crate::__export!(@family stop_hook, decide(active: bool) -> $crate::Decision, $($handler),+);
    };
    (observer, $($handler:expr),+) => {
        $crate::__export!(@family observer, observe() -> (), $($handler),+);
    };
    ($other:ident, $($handler:expr),+) => {
        compile_error!(concat!(
            "unexpected `",
            stringify!($other),
            "`: the keys are `init` (first), `guardrail`, `middleware`, `injector`, `stop_hook` and `observer`",
        ));
    };
    (@family $module:ident, $method:ident($($arg:ident: $type:ty)?) -> $answer:ty, $handler:expr $(, $prepared:expr)?) => {
        $crate::__export!(@guest $module, $method($($arg: $type)?) -> $answer, {
            let event = $crate::__private::current_event();
            $crate::Reply::<$answer>::into_result(($handler)($($prepared,)? &event $(, $arg)?))
        });
    };
    (@guest $module:ident, $method:ident($($arg:ident: $type:ty)?) -> $answer:ty, $body:block) => {
        const _: () = {
            use $crate::__private::$module as __bindings;

            struct __Export;

            impl __bindings::exports::hookbox::plugin::$module::Guest for __Export {
                fn $method($($arg: $type)?) -> ::core::result::Result<$answer, String> $body
            }

            #[cfg(target_family = "wasm")]
            __bindings::export!(__Export with_types_in __bindings);

            // A native build exports nothing, but the handler is not dead code.
            let _ = <__Export as __bindings::exports::hookbox::plugin::$module::Guest>::$method;
        };
    };
}

/// What a handler returns: its family's answer `T`, or a `Result` of it.
#[diagnostic::on_unimplemented(
    message = "this handler returns `{Self}`, but its family answers with `{T}` or a `Result` of it"
)]
pub trait Reply<T> {
    /// The answer, or the message with which the call fails.
    fn into_result(self) -> Result<T, String>;
}

impl<T, E: Display> Reply<T> for Result<T, E> {
    fn into_result(self) -> Result<T, String> {
        // The alternate form makes anyhow and its kin include their causes.
        self.map_err(|error| format!("{error:#}"))
    }
}

macro_rules! infallible_replies {
    ($($answer:ty),*) => {$(
        impl Reply<$answer> for $answer {
            fn into_result(self) -> Result<Self, String> {
                Ok(self)
            }
        }
    )*};
}

infallible_replies!(Verdict, Change, Injection, Decision, ());

/// What `init` returned. The host snapshots it along with the rest of memory.
static PREPARED: OnceLock<Box<dyn Any + Send + Sync>> = OnceLock::new();

/// Runs `init` on the configuration and keeps its result.
pub fn prepare<C, T, E>(init: impl FnOnce(C) -> Result<T, E>, json: &str) -> Result<(), String>
where
    C: DeserializeOwned,
    T: Any + Send + Sync,
    E: Display,
{
    let value = init(config::parse(json)?).into_result()?;
    PREPARED
        .set(Box::new(value))
        .map_err(|_| "init was called twice".into())
}

/// What [`prepare`] kept. `_init` is not called; it only names the type.
pub fn prepared<C, T: Any, E>(_init: impl FnOnce(C) -> Result<T, E>) -> &'static T {
    PREPARED
        .get()
        .and_then(|value| value.downcast_ref())
        .expect("the host calls init before any handler")
}

/// The event of the call in progress.
pub fn current_event() -> Event {
    cfg_select! {
        target_family = "wasm" => Event {},
        _ => unreachable!("only a component is called by a host"),
    }
}

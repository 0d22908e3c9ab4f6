//! The pipeline through the library's public API, with native hooks.

mod background;
mod context;
mod fixtures;
mod guards;
mod handlers;
mod lifecycle;
mod properties;
mod replies;
mod stops;

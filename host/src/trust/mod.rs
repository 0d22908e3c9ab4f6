//! Configuration, approval, the sealed plan and the private store.
//!
//! Three layers each have a `hookbox.toml` (`config`). A `survey` reads what
//! its entries name, a [`Review`] shows that to a person, and approving it
//! writes a `record` to the `store`. From the records, a [`Plan`] is worked
//! out for each folder that an agent starts in.

mod account;
pub(crate) mod builtin;
mod commit;
mod config;
mod error;
mod file;
mod inventory;
mod layers;
mod ledger;
pub(crate) mod log;
mod manage;
pub(crate) mod pardon;
mod places;
mod plan;
mod project;
mod record;
mod recording;
pub(crate) mod remote;
mod review;
mod roster;
mod source;
mod store;
mod survey;
mod watch;
mod worktree;

pub(crate) use config::{AgentName, HandlerGrants, Name};
pub(crate) use error::TrustError;
pub(crate) use inventory::{Inventory, Listed};
pub(crate) use manage::Approvals;
pub(crate) use places::{ACCOUNT_HOME, Places};
pub(crate) use plan::{Freshness, Plan};
pub(crate) use recording::{Recorded, Recording};
pub(crate) use review::{Addition, Review, Tone, powers};

//! bab's SQL: plain functions over a transaction that belongs to one tenant.
//!
//! Hot look-ups by many keys use `unnest` and `LATERAL (… LIMIT 1)`, which is always one index
//! probe for each. With `= ANY`, the planner walks a whole tenant that it takes to be small.

pub mod audit;
mod connection;
mod error;
pub mod events;
mod fair_share;
pub mod index;
pub mod memories;
pub mod people;
pub mod reactions;
pub mod replays;
pub mod schema;
pub mod tenants;
pub mod tokens;

pub use connection::{Database, Store, Tx};
pub use error::{Error, Result};

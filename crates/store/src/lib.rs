//! bab's SQL: plain functions over a transaction that belongs to one tenant.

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

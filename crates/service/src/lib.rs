//! One function for each thing that bab does. REST, MCP and the command line all call these.

mod authenticate;
mod error;
pub mod import;
pub mod memories;
pub mod operator;
pub mod people;
mod recorder;
mod write;

use bab_domain::audit::Deed;
use bab_domain::tenant::Settings;
use bab_domain::{Actor, Clock, Tenant, Time};
pub use bab_store::Error as StoreError;
use bab_store::Store;
use bab_store::tenants::TenantRecord;
pub use error::{Error, Result};
pub use write::{Answer, Write};

/// The most that a list without paging of its own returns.
pub const LONGEST_LIST: i64 = 1000;

pub struct Service {
    store: Store,
    clock: Clock,
    /// What holds for a tenant that has not set its own.
    defaults: Settings,
    credentials: authenticate::Cache,
    recorder: recorder::Recorder,
}

impl Service {
    pub fn new(store: Store, clock: Clock, defaults: Settings) -> Self {
        let (credentials, recorder) = (authenticate::cache(), recorder::Recorder::default());
        Self { store, clock, defaults, credentials, recorder }
    }

    pub fn now(&self) -> Time {
        self.clock.now()
    }

    pub async fn check_ready(&self) -> Result<()> {
        Ok(self.store.check_writable().await?)
    }

    /// Audits something that changed nothing. The row is written shortly after.
    pub fn audit_later(&self, actor: &Actor, deed: Deed) {
        self.recorder.audit(actor, deed, self.now());
    }

    /// Writes out the reads and audit rows that are waiting. Call it about once a second.
    pub async fn flush(&self) {
        self.recorder.flush(&self.store, self.now()).await;
    }

    pub async fn close(&self) {
        self.flush().await;
        self.store.close().await;
    }

    fn tenant(&self, record: TenantRecord) -> Result<Tenant> {
        let own = serde_json::from_value(record.settings)
            .map_err(|error| bab_store::Error::Failed(error.into()))?;
        Ok(Tenant::new(record.id, record.slug, own, &self.defaults))
    }
}

/// A part of a list. Values out of range are clamped, never refused.
#[derive(Clone, Copy, Debug, Default)]
pub struct Paging {
    pub limit: Option<i64>,
    pub offset: Option<i64>,
}

impl Paging {
    /// The limit and the offset.
    fn clamp(self, default: i64, most: i64) -> (i64, i64) {
        (self.limit.unwrap_or(default).clamp(1, most), self.offset.unwrap_or(0).max(0))
    }

    fn slice<T>(items: Vec<T>, limit: i64, offset: i64) -> Vec<T> {
        items.into_iter().skip(offset as usize).take(limit as usize).collect()
    }
}

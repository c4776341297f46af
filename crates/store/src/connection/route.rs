//! Decides where a transaction runs, how it begins there, and whether a failure earns another try.

use std::sync::Arc;

use bab_domain::{Clearance, Epoch, ReadFence, Tenant, TenantId};
use bab_telemetry::metrics;

use super::Shared;
use super::deadline::{LOCK_TIMEOUT, STATEMENT_TIMEOUT};
use super::pool::Pools;
use super::standby::Standbys;
use crate::{Error, Result};

/// One to replace a dead connection, and one to learn that Postgres has restarted.
const MAX_RETRIES: u32 = 2;

/// A tenant's id, with the epoch in which it was looked up if it has been kept since. A transaction
/// for an earlier epoch fails, since the id may be another tenant's by now.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TenantRef {
    pub id: TenantId,
    pub epoch: Option<Epoch>,
}

impl From<TenantId> for TenantRef {
    fn from(id: TenantId) -> Self {
        Self { id, epoch: None }
    }
}

impl From<&Tenant> for TenantRef {
    fn from(tenant: &Tenant) -> Self {
        Self { id: tenant.id, epoch: Some(tenant.epoch) }
    }
}

pub(super) const GENERIC_PLANS: &str = "; SET LOCAL plan_cache_mode = force_generic_plan";

/// What the statements of a transaction see of other transactions.
#[derive(Clone, Copy, strum::Display)]
pub enum Isolation {
    #[strum(to_string = "READ COMMITTED")]
    ReadCommitted,
    /// Every statement sees the database as the first one did.
    #[strum(to_string = "REPEATABLE READ")]
    Snapshot,
}

/// The servers on which a transaction may run.
pub(super) enum Destination {
    Primary,
    /// The primary, in whichever run. Only the heartbeat, which finds that out, goes there.
    PrimaryInAnyRun,
    /// A standby that has replayed up to the fence, or else the primary.
    Anywhere(ReadFence),
    /// A standby, even while they count as unusable. It is how they are probed.
    Standby,
}

/// The way of one transaction to a server.
pub(super) struct Route {
    pub shared: Arc<Shared>,
    /// Its epoch is that of the latest attempt, once there has been one.
    tenant: TenantRef,
    is_bound_to_epoch: bool,
    pub clearance: Clearance,
    /// Whether a prepared statement is planned only once, for any parameters. Left to itself,
    /// Postgres plans it for each call if that promises any gain, and underrates what planning costs.
    pub has_generic_plans: bool,
    isolation: Isolation,
    destination: Destination,
    /// The run that the latest attempt expected.
    run: i64,
    retries: u32,
    pub is_on_standby: bool,
}

impl Route {
    pub fn new(
        shared: &Arc<Shared>,
        tenant: TenantRef,
        isolation: Isolation,
        destination: Destination,
    ) -> Self {
        Self {
            shared: shared.clone(),
            is_bound_to_epoch: tenant.epoch.is_some(),
            clearance: Clearance::default(),
            has_generic_plans: false,
            tenant,
            isolation,
            destination,
            run: 0,
            retries: 0,
            is_on_standby: false,
        }
    }

    pub fn tenant(&self) -> TenantId {
        self.tenant.id
    }

    /// The epoch in which the transaction has begun.
    pub fn epoch(&self) -> Epoch {
        self.tenant.epoch.unwrap_or_default()
    }

    /// Chooses the server for the next attempt, and returns the SQL that begins the transaction.
    pub async fn choose(&mut self) -> Result<String> {
        let fence = match (&self.destination, self.shared.standbys.get()) {
            (Destination::Anywhere(fence), Some(standbys)) if standbys.are_usable() => {
                Some(Standbys::position(&self.shared, fence).await?)
            }
            (Destination::Standby, _) => {
                Some(Standbys::position(&self.shared, &ReadFence::default()).await?)
            }
            _ => None,
        };
        let heard = self.shared.heartbeat.last();
        if self.is_bound_to_epoch && self.tenant.epoch != Some(heard.epoch) {
            return Err(Error::Restored);
        }
        self.tenant.epoch = Some(heard.epoch);
        self.run = heard.run;
        self.is_on_standby = fence.is_some();
        if matches!(self.destination, Destination::Anywhere(_)) {
            metrics::database_reads(if self.is_on_standby { "standby" } else { "primary" }, 1);
        }
        let begin = self.begin_sql();
        Ok(match (fence, &self.destination) {
            // The wait has a transaction of its own, so that the snapshot is taken after it.
            (Some(position), _) => {
                let wait = Standbys::wait_sql(heard.epoch, position);
                format!("BEGIN; {} {wait}; COMMIT; {begin}", self.shared.set_role)
            }
            (None, Destination::PrimaryInAnyRun) => begin,
            (None, _) => format!("{begin}; SELECT bab.check_run({})", heard.run),
        })
    }

    /// The pools of the server that was chosen.
    pub fn pools(&self) -> &Pools {
        match self.shared.standbys.get() {
            Some(standbys) if self.is_on_standby => &standbys.pools,
            _ => &self.shared.primary,
        }
    }

    /// Prepares another attempt after one that has changed nothing, or else returns its error.
    pub async fn recover(&mut self, error: Error) -> Result<()> {
        if self.is_on_standby {
            return self.leave_standby(error);
        }
        if self.retries == MAX_RETRIES {
            return Err(error);
        }
        self.retries += 1;
        match error {
            Error::Unavailable(_) => Ok(()),
            Error::Restored => self.shared.beat_after(self.run).await,
            _ => Err(error),
        }
    }

    /// Turns to the primary after any failure on a standby. Returns the error if the attempt was
    /// on the primary already, or may not go there.
    pub fn leave_standby(&mut self, error: Error) -> Result<()> {
        if !self.is_on_standby || !matches!(self.destination, Destination::Anywhere(_)) {
            return Err(error);
        }
        self.destination = Destination::Primary;
        self.is_on_standby = false;
        Ok(())
    }

    /// Keeps other requests off the standbys too, if this attempt could not even begin on one.
    pub fn failed_to_begin(&self, error: &Error) {
        if let Some(standbys) = self.shared.standbys.get().filter(|_| self.is_on_standby) {
            standbys.set_usable(Err(error));
        }
    }

    /// Every setting is `LOCAL`, so nothing outlives the transaction and a pooler can sit in
    /// between. Sequential scans are off because a plan cached while a table was small would be
    /// kept as it grows.
    fn begin_sql(&self) -> String {
        format!(
            "BEGIN ISOLATION LEVEL {}; {} SET LOCAL bab.tenant = {}; {}; \
             SET LOCAL statement_timeout = {}; SET LOCAL lock_timeout = {}; \
             SET LOCAL idle_in_transaction_session_timeout = '15s'; \
             SET LOCAL jit = off; SET LOCAL enable_seqscan = off{}",
            self.isolation,
            self.shared.set_role,
            self.tenant.id.0,
            clearance_sql(&self.clearance),
            STATEMENT_TIMEOUT.as_millis(),
            LOCK_TIMEOUT.as_millis(),
            if self.has_generic_plans { GENERIC_PLANS } else { "" }
        )
    }
}

/// The statements that tell the policies what a transaction may see. `bab.may_read` and
/// `bab.may_enter` look for a value between two commas.
pub(super) fn clearance_sql(Clearance { sees_all, audiences, projects }: &Clearance) -> String {
    let listed = audiences.iter().fold(",".to_owned(), |list, own| format!("{list}{},", own.0));
    let audiences = if *sees_all { "all" } else { &listed };
    // A project's key holds only letters, digits, dots and hyphens.
    let projects =
        projects.as_ref().map(|keys| format!(",{},", keys.join(",").replace(['\'', '\\'], "")));
    format!(
        "SET LOCAL bab.audiences = '{audiences}'; SET LOCAL bab.projects = '{}'",
        projects.unwrap_or_default()
    )
}

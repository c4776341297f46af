//! The transaction that ties every statement to one tenant.

use std::time::Duration;

use bab_domain::{Clearance, Epoch, TenantId};
use bab_telemetry::metrics::{self, Timer};
use sqlx::{AssertSqlSafe, PgConnection};

use super::deadline::{self, Backend, LOCK_TIMEOUT, ROUND_TRIP_TIMEOUT};
use super::executor::TxExecutor;
use super::fair_share::Permit;
use super::pool::Pooled;
use super::route::{GENERIC_PLANS, Route, TenantRef, clearance_sql};
use super::standby::MAX_SILENCE;
use crate::{Error, Result};

/// A transaction in which row-level security shows only one tenant's rows. It takes a connection
/// and begins with its first statement. Dropping it rolls back.
pub struct Tx {
    pub(crate) tenant: TenantId,
    pub(super) route: Route,
    pub(super) connection: Option<Pooled<PgConnection>>,
    /// The statements that take locks, to be sent with `BEGIN`.
    opening_locks: Vec<String>,
    /// Its Postgres process, once its statements have no time limit.
    pub(super) watched_backend: Option<Backend>,
    permit: Option<Permit>,
    _timer: Timer,
}

/// Whether others may hold an advisory lock at the same time.
#[derive(Clone, Copy)]
pub(crate) enum LockMode {
    Shared,
    Exclusive,
}

impl Tx {
    pub(super) fn new(route: Route, permit: Option<Permit>) -> Self {
        Self {
            tenant: route.tenant(),
            route,
            connection: None,
            opening_locks: Vec::new(),
            watched_backend: None,
            permit,
            _timer: metrics::time_transaction(),
        }
    }

    pub fn tenant(&self) -> TenantId {
        self.tenant
    }

    /// What the policies let it see. Until it is told otherwise, that is only what is everyone's.
    pub fn clearance(&self) -> &Clearance {
        &self.route.clearance
    }

    /// Changes what the policies let it see. That costs no round trip before its first statement.
    pub async fn set_clearance(&mut self, clearance: Clearance) -> Result<()> {
        if self.connection.is_some() && clearance != self.route.clearance {
            sqlx::raw_sql(AssertSqlSafe(clearance_sql(&clearance))).execute(self.conn()).await?;
        }
        self.route.clearance = clearance;
        Ok(())
    }

    /// Has its statements planned once, for any parameters. That costs no round trip before the first.
    pub(crate) async fn use_generic_plans(&mut self) -> Result<()> {
        if self.connection.is_some() {
            sqlx::raw_sql(GENERIC_PLANS).execute(self.conn()).await?;
        }
        self.route.has_generic_plans = true;
        Ok(())
    }

    /// The tenant, in the epoch in which the transaction has begun.
    pub fn tenant_ref(&self) -> TenantRef {
        TenantRef { id: self.tenant, epoch: Some(self.epoch()) }
    }

    /// The epoch of what its statements have returned.
    pub(crate) fn epoch(&self) -> Epoch {
        self.route.epoch()
    }

    pub async fn commit(self) -> Result<()> {
        Ok(self.commit_uncounted().await?)
    }

    pub(super) async fn commit_uncounted(mut self) -> sqlx::Result<()> {
        if self.connection.is_some() {
            sqlx::raw_sql("COMMIT").execute(self.conn()).await?;
        }
        if let Some(connection) = self.connection.take() {
            connection.release();
        }
        Ok(())
    }

    /// Relaxes the timeouts for the rest of the transaction, and gives sorts more memory. A client
    /// that stops reading is still dropped, so that it cannot hold a snapshot for ever.
    pub async fn allow_bulk_work(&mut self) -> Result<()> {
        let backend = sqlx::query_as!(
            Backend,
            r#"SELECT pg_backend_pid() AS "pid!", now() AS "seen_at!"
               FROM set_config('statement_timeout', '0', true) a, set_config('lock_timeout', '1min', true) b,
                   set_config('idle_in_transaction_session_timeout', '10min', true) c,
                   set_config('tcp_user_timeout', '1min', true) d, set_config('work_mem', '64MB', true) e
               WHERE concat(a, b, c, d, e) <> ''"#
        );
        self.watched_backend = Some(backend.fetch_one(self.conn()).await?);
        Ok(())
    }

    /// Switches the transaction to the tenant that a look-up across tenants has found.
    pub(crate) async fn enter(&mut self, tenant: TenantId) -> Result<()> {
        sqlx::query!("SELECT set_config('bab.tenant', $1::int::text, true)", tenant.0)
            .fetch_one(self.conn())
            .await?;
        self.tenant = tenant;
        Ok(())
    }

    /// Waits for the advisory lock with this name and key, and holds it until the transaction ends.
    pub(crate) async fn lock(&mut self, name: &str, key: i32) -> Result<()> {
        sqlx::query!("SELECT FROM pg_advisory_xact_lock(hashtext($1), $2)", name, key)
            .execute(self.conn())
            .await?;
        Ok(())
    }

    /// Takes advisory locks, in order, before the next statement runs. They cost no round trip if
    /// that is the first.
    pub(crate) async fn lock_ahead(
        &mut self,
        locks: &[(&'static str, i32, LockMode)],
    ) -> Result<()> {
        for (name, key, mode) in locks {
            let function = match mode {
                LockMode::Shared => "pg_advisory_xact_lock_shared",
                LockMode::Exclusive => "pg_advisory_xact_lock",
            };
            self.opening_locks
                .push(format!("; SELECT {function}(hashtext('{name}'), '{key}'::int)"));
        }
        if self.connection.is_some() {
            let locks = std::mem::take(&mut self.opening_locks).concat();
            sqlx::raw_sql(AssertSqlSafe(locks)).execute(self.conn()).await?;
        }
        Ok(())
    }

    /// Returns what sqlx runs a statement on.
    pub(crate) fn conn(&mut self) -> TxExecutor<'_> {
        TxExecutor(self)
    }

    /// Begins the transaction unless it has begun. Nothing is at stake yet, so a connection that
    /// is dead or leads to the wrong server is replaced.
    pub(super) async fn begin(&mut self) -> Result<()> {
        while self.connection.is_none() {
            let begin = self.route.choose().await? + &self.opening_locks.concat();
            let taking = self.route.pools().main.take(self.permit.as_ref());
            let lock_waits = LOCK_TIMEOUT * self.opening_locks.len() as u32;
            let (taken, limit) = match self.route.is_on_standby {
                true => (deadline::within(MAX_SILENCE, taking).await, MAX_SILENCE),
                false => (taking.await, lock_waits + ROUND_TRIP_TIMEOUT),
            };
            let mut connection = match taken {
                Ok(connection) => connection,
                Err(error) => {
                    self.route.failed_to_begin(&error);
                    self.route.leave_standby(error)?;
                    continue;
                }
            };
            match run(&mut connection, begin, limit).await {
                Ok(()) => self.connection = Some(connection),
                Err(error) => {
                    connection.retirer().retire_after(&error);
                    drop(connection);
                    self.route.failed_to_begin(&error);
                    self.route.recover(error).await?;
                }
            }
        }
        self.opening_locks.clear();
        Ok(())
    }
}

impl Drop for Tx {
    fn drop(&mut self) {
        let permit = self.permit.take();
        if let Some(mut connection) = self.connection.take().filter(|open| !open.is_retired()) {
            tokio::spawn(async move {
                if run(&mut connection, "ROLLBACK".into(), ROUND_TRIP_TIMEOUT).await.is_ok() {
                    connection.release();
                }
                drop(permit);
            });
        }
    }
}

async fn run(connection: &mut PgConnection, sql: String, limit: Duration) -> Result<()> {
    let running = sqlx::Executor::execute(connection, AssertSqlSafe(sql));
    deadline::within(limit, async { running.await.map(drop).map_err(Error::of_sqlx) }).await
}

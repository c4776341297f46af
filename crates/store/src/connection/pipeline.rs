//! A snapshot on the search pool, whose driver sends statements without waiting for earlier ones.
//! Statements that are awaited together share one round trip, and `BEGIN` costs none.

use std::sync::Arc;
use std::time::Instant;

use bab_domain::{Clearance, Epoch, TenantId};
use bab_telemetry::traces;
use deadpool_postgres::ClientWrapper;
use futures_util::future::try_join;
use futures_util::{FutureExt, TryFutureExt};
use tokio::sync::{Mutex, OnceCell};
use tokio_postgres::Row;
use tokio_postgres::types::{ToSql, Type};

use super::Shared;
use super::deadline::{self, ANSWER_TIMEOUT, ROUND_TRIP_TIMEOUT};
use super::fair_share::{Lane, Permit};
use super::pool::Pooled;
use super::route::{Destination, Isolation, Route, TenantRef};
use super::standby::MAX_SILENCE;
use crate::{Error, Result};

/// A statement's parameter, with its type for when the statement cannot be prepared.
pub(crate) type Parameter<'a> = (&'a (dyn ToSql + Sync), Type);

/// A read-only transaction for one tenant. It is a snapshot because between two statements of a
/// search, a write could move postings from a term's row to a block.
///
/// It takes a connection with its first statement. If that connection fails, the statement runs
/// again on another, in a later snapshot.
pub struct Pipeline {
    pub(crate) tenant: TenantId,
    /// Whether it counts against the tenant's share of the pool.
    is_metered: bool,
    state: Mutex<State>,
}

struct State {
    route: Route,
    attempt: Option<Arc<Attempt>>,
}

/// The transaction on one connection. Dropping it rolls back.
struct Attempt {
    client: Option<Pooled<ClientWrapper>>,
    permit: Option<Permit>,
    begin: String,
    begun: OnceCell<Result<()>>,
    is_on_standby: bool,
    /// Behind a pooler, a prepared statement may be gone by the next transaction.
    prepares: bool,
}

impl Pipeline {
    pub(super) fn new(shared: &Arc<Shared>, tenant: TenantRef, destination: Destination) -> Self {
        Self { is_metered: true, ..Self::unmetered(shared, tenant, destination) }
    }

    /// Lets it see more than what is everyone's.
    pub fn cleared_for(mut self, clearance: Clearance) -> Self {
        self.state.get_mut().route.clearance = clearance;
        self
    }

    /// Makes one for the store's own use, which a request that holds a share may be waiting for.
    pub(super) fn unmetered(
        shared: &Arc<Shared>,
        tenant: TenantRef,
        destination: Destination,
    ) -> Self {
        let mut route = Route::new(shared, tenant, Isolation::Snapshot, destination);
        route.has_generic_plans = true;
        Self { tenant: tenant.id, is_metered: false, state: State { route, attempt: None }.into() }
    }

    /// Gives the connection back, before a wait for something else. A later statement takes another.
    pub async fn release(&self) {
        self.state.lock().await.attempt = None;
    }

    /// The epoch of what its statements have returned.
    pub(crate) async fn epoch(&self) -> Epoch {
        self.state.lock().await.route.epoch()
    }

    pub(crate) async fn query(&self, sql: &str, parameters: &[Parameter<'_>]) -> Result<Vec<Row>> {
        // Boxed, or every future that searches would carry room for it many times over.
        self.query_uncounted(sql, parameters).boxed().await.map_err(Error::counted)
    }

    pub(super) async fn query_uncounted(
        &self,
        sql: &str,
        parameters: &[Parameter<'_>],
    ) -> Result<Vec<Row>> {
        loop {
            let attempt = self.attempt().await?;
            let error = match attempt.query(sql, parameters).await {
                Ok(rows) => return Ok(rows),
                Err(error) => error,
            };
            let has_begun = matches!(attempt.begun.get(), Some(Ok(())));
            if !(attempt.is_on_standby && has_begun) {
                attempt.client().retirer().retire_after(&error);
            }
            // The lock's holder may be waiting for the very permit that this attempt has.
            let failed = Arc::downgrade(&attempt);
            drop(attempt);
            let mut state = self.state.lock().await;
            // Of the statements that fail together, the first decides, and the others just go again.
            let is_first =
                state.attempt.take_if(|latest| Arc::as_ptr(latest) == failed.as_ptr()).is_some();
            if is_first {
                if !has_begun {
                    state.route.failed_to_begin(&error);
                }
                state.route.recover(error).await?;
            }
        }
    }

    async fn attempt(&self) -> Result<Arc<Attempt>> {
        let State { route, attempt } = &mut *self.state.lock().await;
        if let Some(attempt) = attempt {
            return Ok(attempt.clone());
        }
        let permit = match self.is_metered {
            true => Some(route.shared.search_share.acquire(self.tenant, Lane::Reads).await?),
            false => None,
        };
        loop {
            let begin = route.choose().await?;
            let taking = route.pools().search.take(permit.as_ref());
            let is_on_standby = route.is_on_standby;
            let taken = if is_on_standby {
                deadline::within(MAX_SILENCE, taking).await
            } else {
                taking.await
            };
            match taken {
                Ok(client) => {
                    let prepares = !route.shared.database.is_pooled;
                    let begun = OnceCell::new();
                    let new = Attempt {
                        client: Some(client),
                        permit,
                        begin,
                        begun,
                        is_on_standby,
                        prepares,
                    };
                    return Ok(attempt.insert(new.into()).clone());
                }
                Err(error) => {
                    route.failed_to_begin(&error);
                    route.leave_standby(error)?;
                }
            }
        }
    }
}

impl Attempt {
    fn client(&self) -> &Pooled<ClientWrapper> {
        self.client.as_ref().expect("only dropping takes the client")
    }

    async fn query(&self, sql: &str, parameters: &[Parameter<'_>]) -> Result<Vec<Row>> {
        let client = self.client();
        let begin_limit = if self.is_on_standby { MAX_SILENCE } else { ROUND_TRIP_TIMEOUT };
        let statement_limit = if self.is_on_standby { MAX_SILENCE } else { ANSWER_TIMEOUT };
        let begin = || {
            deadline::within(
                begin_limit,
                client.batch_execute(&self.begin).map_err(Error::of_pipeline),
            )
        };
        let query = async {
            if !self.prepares {
                return client.query_typed(sql, parameters).await;
            }
            let values: Vec<_> = parameters.iter().map(|(value, _)| *value).collect();
            client.query(&client.prepare_cached(sql).await?, &values).await
        };
        let query = deadline::within(statement_limit, query.map_err(Error::of_pipeline));
        let since = Instant::now();
        // Statements reach the server in the order in which they are first polled. An error of
        // `BEGIN` comes first, since it is why those after it fail.
        let begun = async { self.begun.get_or_init(begin).await.clone() };
        let ((), rows) = try_join(begun, query.map(Ok)).await?;
        traces::statement(sql, since.elapsed());
        rows
    }
}

impl Drop for Attempt {
    fn drop(&mut self) {
        let permit = self.permit.take();
        // Closing the connection to a standby that lags lets a balancer offer another.
        let has_failed = matches!(self.begun.get(), Some(Err(_)));
        if let Some(client) = self.client.take().filter(|open| !has_failed && !open.is_retired()) {
            tokio::spawn(async move {
                let ended =
                    tokio::time::timeout(ROUND_TRIP_TIMEOUT, client.batch_execute("ROLLBACK"))
                        .await;
                if matches!(ended, Ok(Ok(()))) {
                    client.release();
                }
                drop(permit);
            });
        }
    }
}

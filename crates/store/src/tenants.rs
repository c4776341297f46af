//! Tenants and their settings.

use bab_domain::tenant::Settings;
use bab_domain::{Epoch, TenantId, Time};
use serde::Deserialize;
use serde_json::Value;

use sqlx::AssertSqlSafe;

use crate::{Error, Result, Tx};

/// A tenant as it is stored, with its settings still as JSON.
#[derive(Clone, Debug)]
pub struct TenantRecord {
    pub id: TenantId,
    pub epoch: Epoch,
    pub slug: String,
    pub settings: Value,
    pub created_at: Time,
    pub is_suspended: bool,
}

impl TenantRecord {
    /// Parses the settings that the tenant itself has set, without the server's defaults.
    pub fn own_settings(&self) -> Result<Settings> {
        Settings::deserialize(&self.settings).map_err(|error| Error::Failed(error.into()))
    }
}

/// Creates a tenant and continues the transaction as it. Returns `false` if the slug is taken.
pub async fn create(tx: &mut Tx, slug: &str, now: Time) -> Result<bool> {
    let id = sqlx::query_scalar!("SELECT bab.create_tenant($1, $2)", slug, now)
        .fetch_one(tx.conn())
        .await?;
    if let Some(id) = id {
        tx.enter(TenantId(id)).await?;
    }
    Ok(id.is_some())
}

/// Lists every tenant by slug, or only the one with this slug. It works in any transaction.
pub async fn directory(tx: &mut Tx, slug: Option<&str>) -> Result<Vec<TenantRecord>> {
    let rows = sqlx::query!(
        r#"SELECT tenant_id AS "id!", slug AS "slug!", settings AS "settings!",
               created_at AS "created_at!", is_suspended AS "is_suspended!"
           FROM bab.tenant_directory() WHERE slug = coalesce($1, slug) ORDER BY slug"#,
        slug
    );
    let records = rows.fetch_all(tx.conn()).await?.into_iter().map(|row| TenantRecord {
        id: TenantId(row.id),
        epoch: tx.epoch(),
        slug: row.slug,
        settings: row.settings,
        created_at: row.created_at,
        is_suspended: row.is_suspended,
    });
    Ok(records.collect())
}

/// Loads the transaction's own tenant.
pub async fn current(tx: &mut Tx) -> Result<TenantRecord> {
    let id = tx.tenant;
    let row = sqlx::query!(
        "SELECT slug, settings, created_at, is_suspended FROM bab.tenants WHERE tenant_id = $1",
        id.0
    );
    let row = row.fetch_one(tx.conn()).await?;
    Ok(TenantRecord {
        id,
        epoch: tx.epoch(),
        slug: row.slug,
        settings: row.settings,
        created_at: row.created_at,
        is_suspended: row.is_suspended,
    })
}

/// Lets one change to the tenant's settings run at a time.
pub async fn lock_settings(tx: &mut Tx) -> Result<()> {
    tx.lock("bab settings", tx.tenant.0).await
}

/// Merges an object into the settings. A null removes that setting.
pub async fn change_settings(tx: &mut Tx, changes: &Value) -> Result<()> {
    sqlx::query!(
        "UPDATE bab.tenants SET settings = jsonb_strip_nulls(settings || $2) WHERE tenant_id = $1",
        tx.tenant.0,
        changes
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

/// Suspends the transaction's tenant, or lifts its suspension.
pub async fn set_suspended(tx: &mut Tx, is_suspended: bool) -> Result<()> {
    sqlx::query!(
        "UPDATE bab.tenants SET is_suspended = $2 WHERE tenant_id = $1",
        tx.tenant.0,
        is_suspended
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

/// Deletes the tenant's rows from every table, including those that a newer release has added.
pub async fn delete(tx: &mut Tx) -> Result<()> {
    // Waits for running jobs, and then keeps any from starting.
    for table in ["jobs", "tenants"] {
        let lock = format!("SELECT FROM bab.{table} WHERE tenant_id = $1 FOR UPDATE");
        sqlx::query(AssertSqlSafe(lock)).bind(tx.tenant.0).execute(tx.conn()).await?;
    }
    // One statement, so that foreign keys are checked only when all is gone.
    let deletes = sqlx::query_scalar!(
        r#"SELECT string_agg(format('%I AS (DELETE FROM bab.%1$I WHERE tenant_id = $1)', relname), ', ') AS "all!"
           FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attname = 'tenant_id'
           WHERE relnamespace = 'bab'::regnamespace AND relkind = 'r'"#
    );
    let delete = format!("WITH {} SELECT", deletes.fetch_one(tx.conn()).await?);
    sqlx::query(AssertSqlSafe(delete)).bind(tx.tenant.0).execute(tx.conn()).await?;
    Ok(())
}

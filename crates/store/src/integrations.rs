//! Webhooks' settings.

use bab_domain::TenantId;
use bab_domain::webhook::Integration;
use uuid::Uuid;

use crate::error::known;
use crate::{Result, Tx};

/// Stores an integration with its encrypted secret. Returns `false` if the name is taken.
pub async fn insert(tx: &mut Tx, integration: &Integration, sealed_secret: &[u8]) -> Result<bool> {
    let insert = sqlx::query!(
        "INSERT INTO bab.integrations (tenant_id, id, name, provider, secret, allowed, created_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING",
        tx.tenant.0,
        integration.id,
        integration.name,
        integration.provider.to_string(),
        sealed_secret,
        &integration.allowed,
        integration.created_at
    );
    Ok(insert.execute(tx.conn()).await?.rows_affected() > 0)
}

/// Lists the tenant's integrations by name, or only the one with this id. Each comes with its
/// encrypted secret.
pub async fn list(tx: &mut Tx, only: Option<Uuid>) -> Result<Vec<(Integration, Vec<u8>)>> {
    let rows = sqlx::query!(
        "SELECT id, name, provider, secret, allowed, created_at FROM bab.integrations
         WHERE tenant_id = $1 AND id = coalesce($2, id) ORDER BY name",
        tx.tenant.0,
        only
    );
    let rows = rows.fetch_all(tx.conn()).await?.into_iter().map(|row| {
        let provider = known(&row.provider)?;
        Ok((
            Integration {
                id: row.id,
                name: row.name,
                provider,
                allowed: row.allowed,
                created_at: row.created_at,
            },
            row.secret,
        ))
    });
    rows.collect()
}

/// Finds an integration and its encrypted secret in any tenant, and continues the transaction as
/// that tenant.
pub async fn find_anywhere(tx: &mut Tx, id: Uuid) -> Result<Option<(Integration, Vec<u8>)>> {
    let tenant = sqlx::query_scalar!("SELECT bab.tenant_of_integration($1)", id);
    let Some(tenant) = tenant.fetch_one(tx.conn()).await? else { return Ok(None) };
    tx.enter(TenantId(tenant)).await?;
    Ok(list(tx, Some(id)).await?.pop())
}

/// Lets one change to the tenant's integrations run at a time.
pub async fn lock(tx: &mut Tx) -> Result<()> {
    tx.lock("bab integrations", tx.tenant.0).await
}

/// Sets the repositories or channels from which an integration accepts deliveries.
pub async fn set_allowed(tx: &mut Tx, id: Uuid, sources: &[String]) -> Result<()> {
    let update = sqlx::query!(
        "UPDATE bab.integrations SET allowed = $3 WHERE tenant_id = $1 AND id = $2",
        tx.tenant.0,
        id,
        sources
    );
    update.execute(tx.conn()).await?;
    Ok(())
}

/// Replaces an integration's encrypted secret.
pub async fn set_secret(tx: &mut Tx, id: Uuid, sealed_secret: &[u8]) -> Result<()> {
    let update = sqlx::query!(
        "UPDATE bab.integrations SET secret = $3 WHERE tenant_id = $1 AND id = $2",
        tx.tenant.0,
        id,
        sealed_secret
    );
    update.execute(tx.conn()).await?;
    Ok(())
}

/// Deletes an integration.
pub async fn remove(tx: &mut Tx, id: Uuid) -> Result<()> {
    let delete = sqlx::query!(
        "DELETE FROM bab.integrations WHERE tenant_id = $1 AND id = $2",
        tx.tenant.0,
        id
    );
    delete.execute(tx.conn()).await?;
    Ok(())
}

//! Each function deletes up to `most` rows from before a time, and returns how many.

use bab_domain::Time;

use crate::{Result, Tx};

pub async fn audit_rows(tx: &mut Tx, before: Time, most: i64) -> Result<u64> {
    let delete = sqlx::query!(
        "DELETE FROM bab.audit_log WHERE tenant_id = $1 AND (at, id) <= (
             SELECT at, id FROM (
                 SELECT at, id FROM bab.audit_log WHERE tenant_id = $1 AND at < $2 ORDER BY at, id LIMIT $3
             ) oldest ORDER BY at DESC, id DESC LIMIT 1)",
        tx.tenant.0,
        before,
        most
    );
    Ok(delete.execute(tx.conn()).await?.rows_affected())
}

/// Only from the start of the log, so that what is left has no gaps.
pub async fn events(tx: &mut Tx, before: Time, most: i64) -> Result<u64> {
    let delete = sqlx::query!(
        "DELETE FROM bab.events WHERE tenant_id = $1 AND seq < (
             SELECT coalesce(min(seq) FILTER (WHERE at >= $2), max(seq) + 1)
             FROM (SELECT seq, at FROM bab.events WHERE tenant_id = $1 ORDER BY seq LIMIT $3) oldest)",
        tx.tenant.0,
        before,
        most
    );
    Ok(delete.execute(tx.conn()).await?.rows_affected())
}

pub async fn replays(tx: &mut Tx, before: Time, most: i64) -> Result<u64> {
    let delete = sqlx::query!(
        "DELETE FROM bab.replays WHERE tenant_id = $1 AND (person_id, key) IN (
             SELECT person_id, key FROM bab.replays WHERE tenant_id = $1 AND created_at < $2
             LIMIT $3 FOR UPDATE SKIP LOCKED)",
        tx.tenant.0,
        before,
        most
    );
    Ok(delete.execute(tx.conn()).await?.rows_affected())
}

/// A session that nobody linked goes sooner, since anyone can start one.
pub async fn agent_sessions(
    tx: &mut Tx,
    before: Time,
    unlinked_before: Time,
    most: i64,
) -> Result<u64> {
    let delete = sqlx::query!(
        "DELETE FROM bab.agent_sessions WHERE tenant_id = $1 AND id_hash IN (
             SELECT id_hash FROM bab.agent_sessions
             WHERE tenant_id = $1 AND (last_seen_at < $2 OR person_id IS NULL AND last_seen_at < $3)
             LIMIT $4 FOR UPDATE SKIP LOCKED)",
        tx.tenant.0,
        before,
        unlinked_before,
        most
    );
    Ok(delete.execute(tx.conn()).await?.rows_affected())
}

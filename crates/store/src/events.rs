use bab_domain::Time;
use bab_domain::event::Event;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::{Result, Tx};

/// Locks the tenant's counter until the transaction ends, so it must be the last statement.
pub async fn append(tx: &mut Tx, events: &[Event], at: Time) -> Result<()> {
    if events.is_empty() {
        return Ok(());
    }
    let row = |(event, seq): (&Event, i64)| json!({ "seq": seq, "topic": event.topic, "subject": event.subject, "payload": event.payload });
    let insert = sqlx::query!(
        "WITH counter AS (
             INSERT INTO bab.event_counters AS c VALUES ($1, $2)
             ON CONFLICT (tenant_id) DO UPDATE SET last_seq = c.last_seq + $2
             RETURNING last_seq - $2 AS before
         )
         INSERT INTO bab.events (tenant_id, seq, topic, subject, payload, at)
         SELECT $1, before + seq, topic, subject, payload, $4
         FROM counter, jsonb_populate_recordset(NULL::bab.events, $3)",
        tx.tenant.0,
        events.len() as i64,
        events.iter().zip(1..).map(row).collect::<Value>(),
        at
    );
    insert.execute(tx.conn()).await?;
    Ok(())
}

/// Takes a deleted item's title out of the events that can still be replayed.
pub async fn retitle(tx: &mut Tx, subject: Uuid, title: &str) -> Result<()> {
    let update = sqlx::query!(
        "UPDATE bab.events SET payload = jsonb_set(payload, '{title}', to_jsonb($3::text), false)
         WHERE tenant_id = $1 AND subject = $2",
        tx.tenant.0,
        subject,
        title
    );
    update.execute(tx.conn()).await?;
    Ok(())
}

use bab_domain::audit::Entry;
use serde_json::{Value, json};

use crate::{Result, Tx};

pub async fn append(tx: &mut Tx, entries: &[Entry]) -> Result<()> {
    if entries.is_empty() {
        return Ok(());
    }
    let row = |Entry { person, channel, at, deed }: &Entry| {
        json!({
            "at": at,
            "person_id": person.map(|person| person.0),
            "action": deed.action,
            "entity": deed.entity,
            "entity_id": deed.entity_id,
            "via": <&str>::from(channel.via),
            "address": channel.address,
            "path": channel.path,
            "details": deed.details,
        })
    };
    let insert = sqlx::query!(
        "INSERT INTO bab.audit_log
             (tenant_id, at, person_id, action, entity, entity_id, via, address, path, details)
         SELECT $1, at, person_id, action, entity, entity_id, via, address, path, details
         FROM jsonb_populate_recordset(NULL::bab.audit_log, $2)",
        tx.tenant.0,
        entries.iter().map(row).collect::<Value>()
    );
    insert.execute(tx.conn()).await?;
    Ok(())
}

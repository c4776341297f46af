//! Journal entries. Whoever loads one by its id checks that its reader may see it.

use bab_domain::journal::{JournalEntry, JournalKind};
use bab_domain::project::ProjectFilter;
use bab_domain::token::SecretHash;
use bab_domain::{PersonId, Time};
use uuid::Uuid;

use crate::error::known;
use crate::{Listing, Result, Tx, people};

/// Which entries [`list`] returns.
#[derive(Clone, Debug, Default)]
pub struct JournalFilter {
    /// Whose entries to list, private ones too. `None` lists the shared entries of everyone.
    pub author: Option<PersonId>,
    pub projects: ProjectFilter,
    pub kinds: Vec<JournalKind>,
    pub name: Option<String>,
    pub agent: Option<String>,
    /// The email address of the only author whose entries are listed.
    pub author_email: Option<String>,
    /// `true` selects what the hooks recorded, and `false` what was saved on purpose.
    pub is_recorded: Option<bool>,
}

/// Lists a page of the unexpired entries that pass the filter, newest first.
pub async fn list(
    tx: &mut Tx,
    filter: &JournalFilter,
    now: Time,
    limit: i64,
    offset: i64,
) -> Result<Listing> {
    let listing = sqlx::query_as!(
        Listing,
        r#"WITH matching AS (
               SELECT id, position, created_at FROM (
                   SELECT * FROM bab.journal WHERE tenant_id = $1 AND author_id = $2
                   UNION ALL SELECT * FROM bab.journal WHERE tenant_id = $1 AND is_shared AND $2 IS NULL) visible
               WHERE kind = ANY($3) AND ($4::text[] IS NULL OR coalesce(project, '') = ANY($4))
                   AND ($5::text IS NULL OR name = $5) AND coalesce(expires_at > $6, true)
                   AND coalesce((expires_at IS NOT NULL) = $9, true) AND ($10::text IS NULL OR agent || '-' ^@ ($10 || '-'))
                   AND ($11::text IS NULL OR author_id = (SELECT bab.person_at($11)))
           )
           SELECT (SELECT count(*) FROM matching) AS "total!",
               ARRAY(SELECT id FROM matching ORDER BY created_at DESC, position DESC LIMIT $7 OFFSET $8) AS "ids!""#,
        tx.tenant.0,
        filter.author.map(|author| author.0),
        &Vec::from_iter(filter.kinds.iter().map(JournalKind::to_string)),
        filter.projects.as_deref(),
        filter.name,
        now,
        limit,
        offset,
        filter.is_recorded,
        filter.agent,
        filter.author_email
    );
    Ok(listing.fetch_one(tx.conn()).await?)
}

/// Loads entries in the order of `ids`, whoever wrote them.
pub async fn load(tx: &mut Tx, ids: &[Uuid]) -> Result<Vec<JournalEntry>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let rows = sqlx::query!(
        "SELECT j.id, author_id, agent, kind, project, name, goal, text, next_steps, files, links, is_shared, expires_at, created_at
         FROM unnest($2::uuid[]) WITH ORDINALITY AS wanted (id, place),
         LATERAL (SELECT * FROM bab.journal WHERE tenant_id = $1 AND id = wanted.id LIMIT 1) j ORDER BY place",
        tx.tenant.0,
        ids
    );
    let rows = rows.fetch_all(tx.conn()).await?;
    let people = people::load_refs(tx, rows.iter().map(|row| row.author_id).collect()).await?;
    let entries = rows.into_iter().map(|row| {
        Ok(JournalEntry {
            id: row.id,
            author: people[&row.author_id].clone(),
            agent: row.agent,
            kind: known(&row.kind)?,
            project: row.project,
            name: row.name,
            goal: row.goal,
            text: row.text,
            next_steps: row.next_steps,
            files: row.files,
            links: row.links,
            is_shared: row.is_shared,
            expires_at: row.expires_at,
            created_at: row.created_at,
        })
    });
    entries.collect()
}

/// Like [`load`], and holds them against other writers until the transaction ends.
pub async fn lock(tx: &mut Tx, ids: &[Uuid]) -> Result<Vec<JournalEntry>> {
    let lock = sqlx::query!(
        "SELECT FROM (SELECT unnest((SELECT $2::uuid[])) AS wanted ORDER BY 1) ids,
         LATERAL (SELECT FROM bab.journal WHERE tenant_id = $1 AND id = wanted FOR UPDATE) held",
        tx.tenant.0,
        ids
    );
    lock.execute(tx.conn()).await?;
    load(tx, ids).await
}

/// Stores a new entry, or the changes to an existing one. `session` is the agent session whose
/// hooks recorded it, if any.
pub async fn save(tx: &mut Tx, entry: &JournalEntry, session: Option<&SecretHash>) -> Result<()> {
    let upsert = sqlx::query!(
        "INSERT INTO bab.journal (tenant_id, id, author_id, kind, project, name, goal, text, next_steps, files, links,
             is_shared, expires_at, created_at, session, agent)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)
         ON CONFLICT (tenant_id, id) DO UPDATE
         SET name = $6, goal = $7, text = $8, next_steps = $9, files = $10, links = $11, is_shared = $12",
        tx.tenant.0,
        entry.id,
        entry.author.id.0,
        entry.kind.to_string(),
        entry.project,
        entry.name,
        entry.goal,
        entry.text,
        &entry.next_steps,
        &entry.files,
        &entry.links,
        entry.is_shared,
        entry.expires_at,
        entry.created_at,
        session.map(|session| &session.0[..]),
        entry.agent
    );
    upsert.execute(tx.conn()).await?;
    Ok(())
}

/// Deletes entries. The caller removes them from the search index.
pub async fn remove(tx: &mut Tx, ids: &[Uuid]) -> Result<()> {
    let delete = sqlx::query!(
        "DELETE FROM bab.journal WHERE tenant_id = $1 AND id = ANY($2)",
        tx.tenant.0,
        ids
    );
    delete.execute(tx.conn()).await?;
    Ok(())
}

/// Loads the first `max` unexpired entries with this name that a session's hooks recorded.
pub async fn of_session(
    tx: &mut Tx,
    session: &SecretHash,
    name: &str,
    now: Time,
    max: i64,
) -> Result<Vec<JournalEntry>> {
    let ids = sqlx::query_scalar!(
        "SELECT id FROM bab.journal WHERE tenant_id = $1 AND session = $2 AND name = $3 AND expires_at > $4
         ORDER BY position LIMIT $5",
        tx.tenant.0,
        &session.0[..],
        name,
        now,
        max
    );
    let ids = ids.fetch_all(tx.conn()).await?;
    load(tx, &ids).await
}

/// Finds up to `max` of a person's private entries: all of them, or only those that the hooks
/// recorded. `projects` narrows them further.
pub async fn private(
    tx: &mut Tx,
    author: PersonId,
    only_recorded: bool,
    projects: Option<&[String]>,
    max: i64,
) -> Result<Vec<Uuid>> {
    let ids = sqlx::query_scalar!(
        "SELECT id FROM bab.journal WHERE tenant_id = $1 AND author_id = $2 AND NOT is_shared
             AND (expires_at IS NOT NULL OR NOT $3)
             AND ($5::text[] IS NULL OR coalesce(project, '') = ANY($5)) LIMIT $4",
        tx.tenant.0,
        author.0,
        only_recorded,
        max,
        projects
    );
    Ok(ids.fetch_all(tx.conn()).await?)
}

/// Finds up to `max` entries that have expired.
pub async fn expired(tx: &mut Tx, now: Time, max: i64) -> Result<Vec<Uuid>> {
    let ids = sqlx::query_scalar!(
        "SELECT id FROM bab.journal WHERE tenant_id = $1 AND expires_at <= $2 LIMIT $3",
        tx.tenant.0,
        now,
        max
    );
    Ok(ids.fetch_all(tx.conn()).await?)
}

/// Returns the next `max` ids after `after`, for visiting every entry in batches.
pub async fn ids_after(tx: &mut Tx, after: Option<Uuid>, max: i64) -> Result<Vec<Uuid>> {
    let ids = sqlx::query_scalar!(
        "SELECT id FROM bab.journal WHERE tenant_id = $1 AND id >= $2 AND id IS DISTINCT FROM $3 ORDER BY id LIMIT $4",
        tx.tenant.0,
        after.unwrap_or_default(),
        after,
        max
    );
    Ok(ids.fetch_all(tx.conn()).await?)
}

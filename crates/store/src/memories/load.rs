//! Loads whole memories by id. Other queries find ids, and leave the loading to this module.

use bab_domain::memory::{
    AssessedMemory, Content, Hold, Memory, Note, Predecessor, Review, Source, Standing, Tally,
};
use bab_domain::{Person, PersonId, Time, Visibility};
use chrono::NaiveDate;
use serde::Deserialize;
use serde_json::Value;
use tokio_postgres::types::Type;
use uuid::Uuid;

use crate::connection::Parameter;
use crate::error::{from_json, known};
use crate::{Pipeline, Result, Tx};

/// Loads memories in the order of `ids`, leaving out those that the tenant does not have.
pub async fn load(tx: &mut Tx, ids: &[Uuid]) -> Result<Vec<Memory>> {
    rows(tx, ids, 0).await?.into_iter().map(Row::into_memory).collect()
}

/// Like [`load`], and holds them against other writers until the transaction ends.
pub async fn lock(tx: &mut Tx, ids: &[Uuid]) -> Result<Vec<Memory>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    lock_rows(tx, ids).await?;
    load(tx, ids).await
}

/// Locks memories in the order of their ids, so that two callers cannot deadlock.
pub(super) async fn lock_rows(tx: &mut Tx, ids: &[Uuid]) -> Result<()> {
    let lock = sqlx::query!(
        "SELECT FROM (SELECT unnest((SELECT $2::uuid[])) AS wanted ORDER BY 1) ids, LATERAL (
             SELECT FROM bab.memories WHERE tenant_id = $1 AND id = wanted FOR NO KEY UPDATE) m",
        tx.tenant.0,
        ids
    );
    lock.execute(tx.conn()).await?;
    Ok(())
}

/// Like [`load`], and works out each memory's standing at `now`.
pub async fn assessed(tx: &mut Tx, ids: &[Uuid], now: Time) -> Result<Vec<AssessedMemory>> {
    rows(tx, ids, Standing::LINEAGE_DEPTH).await?.into_iter().map(|row| row.assess(now)).collect()
}

/// Like [`assessed`], on a search's own connection.
pub async fn assessed_hits(
    pipeline: &Pipeline,
    ids: &[Uuid],
    now: Time,
) -> Result<Vec<AssessedMemory>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let parameters: [Parameter; _] = [
        (&pipeline.tenant.0, Type::INT4),
        (&ids, Type::UUID_ARRAY),
        (&Standing::LINEAGE_DEPTH, Type::INT4),
    ];
    let rows = pipeline.query(include_str!("load.sql"), &parameters).await?;
    let rows = rows.iter().map(Row::of_pipeline).collect::<Result<_>>()?;
    in_order_of(ids, rows).into_iter().map(|row| row.assess(now)).collect()
}

async fn rows(tx: &mut Tx, ids: &[Uuid], lineage_depth: i32) -> Result<Vec<Row>> {
    let rows = sqlx::query_file_as!(Row, "src/memories/load.sql", tx.tenant.0, ids, lineage_depth);
    Ok(in_order_of(ids, rows.fetch_all(tx.conn()).await?))
}

fn in_order_of(ids: &[Uuid], mut rows: Vec<Row>) -> Vec<Row> {
    rows.sort_by_cached_key(|row| ids.iter().position(|id| *id == row.id));
    rows
}

/// Declares the row of `load.sql` once for both drivers. sqlx checks it against the statement.
macro_rules! row {
    ($($column:ident: $type:ty,)*) => {
        struct Row {
            $($column: $type,)*
        }

        impl Row {
            fn of_pipeline(row: &tokio_postgres::Row) -> Result<Self> {
                Ok(Self { $($column: row.try_get(stringify!($column))?,)* })
            }
        }
    };
}

row! {
    id: Uuid,
    title: String,
    body: String,
    error: Option<String>,
    tags: Vec<String>,
    aliases: Vec<String>,
    repo: Option<String>,
    project: Option<String>,
    kind: String,
    confidence: String,
    labels: Vec<String>,
    model: Option<String>,
    source_url: Option<String>,
    source_version: Option<i64>,
    expires_on: Option<NaiveDate>,
    status: String,
    archive_reason: Option<String>,
    pinned: bool,
    supersedes: Option<Uuid>,
    superseded_by: Option<Uuid>,
    helpful: i32,
    not_helpful: i32,
    kudos: i32,
    confirms: i32,
    flags: i32,
    last_confirmed_at: Option<Time>,
    last_checked_at: Option<Time>,
    downvoted: bool,
    flag_unanswered: bool,
    last_read_at: Option<Time>,
    days_read: i32,
    created_at: Time,
    updated_at: Time,
    answered_flags: i32,
    hold: Option<String>,
    is_approved: bool,
    vouchers: Option<Vec<i32>>,
    conflicts: Vec<Uuid>,
    audience: Option<i32>,
    experience: Option<Value>,
    group_name: Option<String>,
    author_id: i32,
    author_email: String,
    author_name: String,
    author_role: String,
    author_is_active: bool,
    author_created_at: Time,
    author_last_seen_at: Option<Time>,
    retire_note: Option<Value>,
    ruling: Option<Value>,
    lineage: Option<Value>,
}

/// A reaction with its note.
#[derive(Deserialize)]
struct NoteRow {
    kind: String,
    by: String,
    text: Option<String>,
    at: Time,
}

impl Row {
    fn assess(mut self, now: Time) -> Result<AssessedMemory> {
        let lineage: Vec<Predecessor> = self.lineage.take().map_or(Ok(Vec::new()), from_json)?;
        let note = |row: Value| -> Result<Note> {
            let NoteRow { kind, by, text, at } = from_json(row)?;
            Ok(Note { kind: known(&kind)?, by, text, at })
        };
        let retirement = self.retire_note.take().map(note).transpose()?;
        let ruling = self.ruling.take().map(note).transpose()?;
        Ok(AssessedMemory::new(self.into_memory()?, &lineage, retirement, ruling, now))
    }

    fn into_memory(self) -> Result<Memory> {
        let page = self.source_url.zip(self.source_version);
        Ok(Memory {
            id: self.id,
            author: Person {
                id: PersonId(self.author_id),
                email: self.author_email,
                name: self.author_name,
                role: known(&self.author_role)?,
                is_active: self.author_is_active,
                created_at: self.author_created_at,
                last_seen_at: self.author_last_seen_at,
            },
            content: Content {
                title: self.title,
                body: self.body,
                error: self.error,
                tags: self.tags,
                aliases: self.aliases,
                repo: self.repo,
                project: self.project,
                kind: known(&self.kind)?,
                confidence: known(&self.confidence)?,
                labels: self.labels,
                model: self.model,
                source: page
                    .map_or(Source::Native, |(url, version)| Source::Confluence { url, version }),
                expires_on: self.expires_on,
            },
            visibility: Visibility::stored(self.audience, self.group_name),
            review: Review {
                // A reason that a newer release has added still holds it.
                hold: self.hold.map(|hold| hold.parse().unwrap_or(Hold::AwaitsApproval)),
                is_approved: self.is_approved,
                vouchers: self.vouchers.map(|people| people.into_iter().map(PersonId).collect()),
                conflicts: self.conflicts,
            },
            experience: self.experience.map(from_json).transpose()?.unwrap_or_default(),
            status: known(&self.status)?,
            // A newer release may have added a reason.
            archive_reason: self.archive_reason.and_then(|reason| reason.parse().ok()),
            pinned: self.pinned,
            supersedes: self.supersedes,
            superseded_by: self.superseded_by,
            tally: Tally {
                helpful: self.helpful,
                not_helpful: self.not_helpful,
                kudos: self.kudos,
                confirms: self.confirms,
                flags: self.flags,
                answered_flags: self.answered_flags,
                last_confirmed_at: self.last_confirmed_at,
                last_checked_at: self.last_checked_at,
                downvoted: self.downvoted,
                flag_unanswered: self.flag_unanswered,
            },
            last_read_at: self.last_read_at,
            days_read: self.days_read,
            created_at: self.created_at,
            updated_at: self.updated_at,
        })
    }
}

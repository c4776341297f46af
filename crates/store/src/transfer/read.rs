//! Reads a tenant's rows as the records of an export.

use bab_domain::transfer::{Kind, Record};
use futures_util::{Stream, StreamExt};
use serde_json::Value;
use sqlx::AssertSqlSafe;

use crate::{Error, Result, Tx};

const MEMORIES: &str = "
    SELECT id, bab.address_of(author_id) AS author, title, body, error, tags, aliases, repo, project,
        kind, confidence, labels, model, source_url, source_version, expires_on, status,
        archive_reason, pinned, supersedes, superseded_by, last_read_at, days_read,
        created_at, updated_at,
        bab.visibility_of(audience) AS visibility, hold, is_approved, conflicts,
        (SELECT coalesce(experience, '{}') || jsonb_object_agg(list, ARRAY(
            SELECT entry || jsonb_build_object('person', bab.address_of((entry ->> 'person')::int))
            FROM jsonb_array_elements(experience -> list) entry
        )) FROM unnest('{wordings,outcomes}'::text[]) list) AS experience,
        CASE WHEN vouchers IS NOT NULL THEN ARRAY(
            SELECT bab.address_of(voucher) FROM unnest(vouchers) voucher ORDER BY 1) END AS vouchers,
        ARRAY(
            SELECT json_build_object('person', bab.address_of(person_id), 'kind', r.kind,
                'note', note, 'by_maintainer', by_maintainer, 'at', at)
            FROM bab.reactions r WHERE tenant_id = $1 AND memory_id = m.id ORDER BY r.position
        ) AS reactions
    FROM bab.memories m WHERE tenant_id = $1 ORDER BY position";

const DOCUMENT_VERSIONS: &str = "
    SELECT id, key, bab.address_of(owner_id) AS owner, v.version, v.version = d.version AS is_current,
        title, type AS document_type, project, tags, source_url, content, digest, is_deletion, bab.visibility_of(v.audience) AS visibility,
       
        bab.address_of(author_id) AS author, created_at
    FROM bab.documents d, LATERAL (SELECT * FROM bab.document_versions
        WHERE tenant_id = $1 AND document_id = d.id ORDER BY version OFFSET 0) v
    WHERE d.tenant_id = $1 ORDER BY key, v.version";

/// Streams all the tenant's records of one kind, in a stable order that is mostly that of their
/// creation. Rows are read as they are asked for.
pub fn records(tx: &mut Tx, kind: Kind) -> impl Stream<Item = Result<Record>> {
    let sql = format!("SELECT to_json(record) FROM ({}) record", select(kind));
    let rows = sqlx::query_scalar(AssertSqlSafe(sql)).bind(tx.tenant.0).fetch(tx.conn());
    rows.map(move |row: sqlx::Result<Value>| {
        Record::of_kind(kind, &row?).map_err(|refusal| Error::Failed(refusal.into()))
    })
}

/// Returns the query for one kind, whose columns are the record's fields.
fn select(kind: Kind) -> &'static str {
    match kind {
        Kind::Person => {
            "SELECT email, name, role, is_active, wants_recall, records_turns, created_at, last_seen_at,
                 public_id, profile, is_deprovisioned
             FROM bab.people WHERE tenant_id = $1 ORDER BY id"
        }
        Kind::Group => {
            "SELECT id, name, provider_group, is_provisioned, external_id, created_at, ARRAY(
                 SELECT json_build_object('person', bab.address_of(person_id), 'is_maintainer', is_maintainer,
                     'is_by_claim', is_by_claim, 'joined_at', joined_at, 'left_at', left_at)
                 FROM bab.group_members WHERE tenant_id = $1 AND group_id = g.id ORDER BY bab.address_of(person_id)
             ) AS members
             FROM bab.groups g WHERE tenant_id = $1 ORDER BY name_key"
        }
        Kind::Memory => MEMORIES,
        Kind::DocumentVersion => DOCUMENT_VERSIONS,
        Kind::Task => {
            "SELECT id, title, goal, acceptance, links, project, status, result, bab.address_of(creator_id) AS creator,
                 bab.address_of(assignee_id) AS assignee, bab.address_of(holder_id) AS holder, agent, lease_seconds,
                 lease_ends_at, ARRAY(SELECT bab.address_of(unnest(former_holders))) AS former_holders, created_at, updated_at,
                 CASE WHEN for_group > 0 THEN bab.visibility_of(for_group) END AS for_group, for_agent, ARRAY(
                     SELECT json_build_object('change', change, 'by', bab.address_of(h.person_id),
                         'holder', bab.address_of(h.holder_id), 'agent', h.agent, 'at', h.at)
                     FROM bab.task_history h WHERE h.tenant_id = $1 AND task_id = t.id ORDER BY h.position
                 ) AS history
             FROM bab.tasks t WHERE tenant_id = $1 ORDER BY position"
        }
        Kind::TaskDependency => {
            "SELECT task_id AS task, depends_on FROM bab.task_dependencies WHERE tenant_id = $1 ORDER BY 1, 2"
        }
        Kind::TaskComment => {
            "SELECT id, task_id AS task, bab.address_of(author_id) AS author, body, created_at
             FROM bab.task_comments WHERE tenant_id = $1 ORDER BY position"
        }
        Kind::JournalEntry => {
            "SELECT id, bab.address_of(author_id) AS author, kind, project, name, goal, text, next_steps, files,
                 links, is_shared, expires_at, created_at, agent
             FROM bab.journal WHERE tenant_id = $1 ORDER BY position"
        }
        Kind::Thread => {
            "SELECT id, subject, bab.address_of(created_by) AS created_by, created_at, ARRAY(
                     SELECT json_build_object('person', bab.address_of(person_id),
                         'lease_turns', lease_turns, 'lease_expires_at', lease_expires_at)
                     FROM bab.thread_members WHERE tenant_id = $1 AND thread_id = t.id
                     ORDER BY bab.address_of(person_id)
                 ) AS members
             FROM bab.threads t WHERE tenant_id = $1 ORDER BY created_at, id"
        }
        Kind::Message => {
            "SELECT id, m.thread_id AS thread, bab.address_of(from_id) AS sender,
                 bab.address_of(person_id) AS recipient, kind, body, request, created_at, read_at
             FROM bab.messages m, LATERAL (
                 SELECT * FROM bab.message_recipients WHERE tenant_id = $1 AND message_id = m.id LIMIT 1) r
             WHERE m.tenant_id = $1 ORDER BY position"
        }
        Kind::Reminder => {
            "SELECT id, bab.address_of(owner_id) AS owner, title, body, related_key, due_on, status,
                 created_at, updated_at
             FROM bab.reminders WHERE tenant_id = $1 ORDER BY position"
        }
        Kind::Feedback => {
            "SELECT id, bab.address_of(author_id) AS author, source, kind, area, title, body, status,
                 duplicate_of, client_version, created_at, updated_at, ARRAY(
                     SELECT json_build_object('person', bab.address_of(person_id), 'created_at', v.created_at)
                     FROM bab.feedback_votes v WHERE tenant_id = $1 AND feedback_id = f.id
                     ORDER BY v.created_at, bab.address_of(person_id)
                 ) AS votes
             FROM bab.feedback f WHERE tenant_id = $1 ORDER BY position"
        }
        Kind::FeedbackComment => {
            "SELECT id, feedback_id AS feedback, bab.address_of(author_id) AS author, kind, body, created_at
             FROM bab.feedback_comments WHERE tenant_id = $1 ORDER BY position"
        }
        Kind::AuditRow => {
            "SELECT id, at, bab.address_of(person_id) AS person, action, entity, via, address, path,
                 CASE entity WHEN 'user' THEN bab.address_of(entity_id::int) ELSE entity_id END AS entity_id,
                 CASE WHEN details ? 'person'
                      THEN details || jsonb_build_object('person', bab.address_of((details ->> 'person')::int))
                      ELSE details END AS details
             FROM bab.audit_log WHERE tenant_id = $1 ORDER BY at, id"
        }
        Kind::UsageCount => {
            "SELECT hour, figure,
                 CASE WHEN figure IN ('people', 'identifies') THEN bab.address_of(subject::int) END AS person,
                 CASE figure WHEN 'helpful' THEN subject END AS memory, count, first_at, last_at
             FROM bab.usage_counts WHERE tenant_id = $1 ORDER BY 1, 2, 3, 4"
        }
    }
}

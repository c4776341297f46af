//! Stores the records of an import. Every statement takes the tenant and a JSON array of records,
//! and the people whom they name must already exist.

use bab_domain::transfer::{Kind, Record, record};
use bab_domain::{feedback, group, person};
use serde_json::{Value, json};
use sqlx::types::Json;
use uuid::Uuid;

use crate::{Result, Tx};

const PEOPLE: &str = "
    WITH r AS (SELECT * FROM jsonb_to_recordset($2) r (email text, name text, plain_name text,
        role text, is_active bool, wants_recall bool, records_turns bool,
        created_at timestamptz, last_seen_at timestamptz,
        public_id uuid, profile jsonb, is_deprovisioned bool)
    ), named AS (
        UPDATE bab.people p SET name = r.name FROM r
        WHERE p.tenant_id = $1 AND p.email = r.email AND p.name = r.plain_name AND p.name <> r.name
    ), added AS (
        INSERT INTO bab.people (tenant_id, email, name, role, is_active, wants_recall, records_turns, created_at, last_seen_at,
            public_id, profile, is_deprovisioned)
        SELECT $1, email, name, role, is_active, wants_recall, records_turns, created_at, last_seen_at,
            coalesce(public_id, gen_random_uuid()), profile, is_deprovisioned
        FROM r
        ON CONFLICT DO NOTHING RETURNING 1
    )
    SELECT count(*) FROM added";

/// A group that the tenant has keeps its members, since they may have changed after the export.
const GROUPS: &str = "
    WITH r AS (SELECT * FROM jsonb_to_recordset($2) r (id uuid, name text, name_key text,
        provider_group text, is_provisioned bool, external_id text, created_at timestamptz, members jsonb)
    ), added AS (
        INSERT INTO bab.groups (tenant_id, id, name, name_key, provider_group, is_provisioned, external_id, created_at)
        SELECT $1, id, name, name_key, provider_group, is_provisioned, external_id, created_at FROM r
        ON CONFLICT DO NOTHING RETURNING id
    ), members AS (
        INSERT INTO bab.group_members (tenant_id, group_id, person_id, is_maintainer, is_by_claim, joined_at, left_at)
        SELECT $1, id, bab.person_at(person), is_maintainer, is_by_claim, joined_at, left_at
        FROM added JOIN r USING (id), jsonb_to_recordset(members)
            m (person text, is_maintainer bool, is_by_claim bool, joined_at timestamptz, left_at timestamptz)
        ON CONFLICT DO NOTHING
    )
    SELECT count(*) FROM added";

/// A document whose key the tenant uses for another is skipped whole.
const DOCUMENT_VERSIONS: &str = "
    WITH r AS (SELECT *, CASE visibility WHEN 'private' THEN -bab.person_at(author)
            ELSE (SELECT audience FROM bab.groups WHERE tenant_id = $1 AND name_key = visibility) END AS audience
        FROM jsonb_to_recordset($2) r (id uuid, visibility text, key text, owner text, version int, title text,
            document_type text, project text, tags text[], source_url text, content text, digest text,
            is_deletion bool, author text, created_at timestamptz)
        WHERE NOT EXISTS (SELECT FROM bab.documents d WHERE tenant_id = $1 AND d.key = r.key AND d.id <> r.id)
    ), documents AS (
        INSERT INTO bab.documents AS old (tenant_id, id, key, version, owner_id, audience)
        SELECT DISTINCT ON (id) $1, id, key, version, bab.person_at(owner), audience FROM r ORDER BY id, version DESC
        ON CONFLICT (tenant_id, id) DO UPDATE SET version = excluded.version, audience = excluded.audience
        WHERE old.version < excluded.version
    ), added AS (
        INSERT INTO bab.document_versions (tenant_id, document_id, version, title, type, project, tags,
            source_url, content, digest, is_deletion, author_id, created_at, audience)
        SELECT $1, id, version, title, document_type, project, tags,
            source_url, content, digest, is_deletion, bab.person_at(author), created_at, audience FROM r
        ON CONFLICT DO NOTHING RETURNING 1
    )
    SELECT count(*) FROM added";

const TASKS: &str = "
    WITH added AS (
        INSERT INTO bab.tasks (tenant_id, id, title, goal, acceptance, links, project, status, result, creator_id,
            assignee_id, claim, holder_id, agent, lease_seconds, lease_ends_at, former_holders, created_at, updated_at,
            for_group, for_agent)
        SELECT $1, id, title, goal, acceptance, links, project, status, result, bab.person_at(creator),
            bab.person_at(assignee), gen_random_uuid(), bab.person_at(holder), agent, lease_seconds, lease_ends_at,
            ARRAY(SELECT bab.person_at(unnest(former_holders))), created_at, updated_at,
            (SELECT audience FROM bab.groups WHERE tenant_id = $1 AND name = for_group), for_agent
        FROM jsonb_to_recordset($2) r (id uuid, title text, goal text, acceptance text[], links text[], project text,
            status text, result text, creator text, assignee text, holder text, agent text, lease_seconds int,
            lease_ends_at timestamptz, former_holders text[], created_at timestamptz, updated_at timestamptz,
            for_group text, for_agent text)
        ON CONFLICT DO NOTHING RETURNING id
    ), history AS (
        INSERT INTO bab.task_history (tenant_id, task_id, change, person_id, holder_id, agent, at)
        SELECT $1, id, change, bab.person_at(by), bab.person_at(holder), agent, at
        FROM jsonb_to_recordset($2) r (id uuid, history jsonb) JOIN added USING (id),
            ROWS FROM (jsonb_to_recordset(history) AS (change text, by text, holder text, agent text, at timestamptz))
                WITH ORDINALITY step (change, by, holder, agent, at, nth)
        ORDER BY id, nth
    )
    SELECT count(*) FROM added";

/// Adds dependencies only to the tasks that this transaction added, since the others may have been
/// edited after the export.
const TASK_DEPENDENCIES: &str = "
    WITH added AS (
        INSERT INTO bab.task_dependencies (tenant_id, task_id, depends_on)
        SELECT $1, task, depends_on FROM jsonb_to_recordset($2) r (task uuid, depends_on uuid)
        WHERE (SELECT xmin = pg_current_xact_id()::xid FROM bab.tasks WHERE tenant_id = $1 AND id = task)
        ON CONFLICT DO NOTHING RETURNING 1
    )
    SELECT count(*) FROM added";

const TASK_COMMENTS: &str = "
    WITH added AS (
        INSERT INTO bab.task_comments (tenant_id, id, task_id, author_id, body, created_at)
        SELECT $1, id, task, bab.person_at(author), body, created_at
        FROM jsonb_to_recordset($2) r (id uuid, task uuid, author text, body text, created_at timestamptz)
        ON CONFLICT DO NOTHING RETURNING 1
    )
    SELECT count(*) FROM added";

const JOURNAL: &str = "
    WITH added AS (
        INSERT INTO bab.journal (tenant_id, id, author_id, kind, project, name, goal, text, next_steps, files,
            links, is_shared, expires_at, created_at, agent)
        SELECT $1, id, bab.person_at(author), kind, project, name, goal, text, next_steps, files,
            links, is_shared, expires_at, created_at, agent
        FROM jsonb_to_recordset($2) r (id uuid, author text, kind text, project text, name text, goal text, text text,
            next_steps text[], files text[], links text[], is_shared bool, expires_at timestamptz, created_at timestamptz,
            agent text)
        ON CONFLICT DO NOTHING RETURNING 1
    )
    SELECT count(*) FROM added";

const THREADS: &str = "
    WITH r AS (SELECT * FROM jsonb_to_recordset($2) r (id uuid, subject text, created_by text,
        created_at timestamptz, members jsonb)
    ), added AS (
        INSERT INTO bab.threads (tenant_id, id, subject, created_by, created_at)
        SELECT $1, id, subject, bab.person_at(created_by), created_at FROM r
        ON CONFLICT DO NOTHING RETURNING id
    ), members AS (
        INSERT INTO bab.thread_members (tenant_id, thread_id, person_id, lease_turns, lease_expires_at)
        SELECT $1, id, bab.person_at(person), lease_turns, lease_expires_at FROM added JOIN r USING (id),
            jsonb_to_recordset(members || jsonb_build_object('person', created_by))
                m (person text, lease_turns int, lease_expires_at timestamptz)
        ON CONFLICT DO NOTHING
    )
    SELECT count(*) FROM added";

const MESSAGES: &str = "
    WITH r AS (SELECT * FROM jsonb_to_recordset($2) r (id uuid, thread uuid, sender text, recipient text,
        kind text, body text, request jsonb, created_at timestamptz, read_at timestamptz)
    ), added AS (
        INSERT INTO bab.messages (tenant_id, id, thread_id, from_id, kind, body, request, created_at)
        SELECT $1, id, thread, bab.person_at(sender), kind, body, request, created_at FROM r
        ON CONFLICT DO NOTHING RETURNING id, position, thread_id
    ), recipients AS (
        INSERT INTO bab.message_recipients (tenant_id, message_id, person_id, thread_id, read_at)
        SELECT DISTINCT ON (id) $1, id, bab.person_at(recipient), thread_id, read_at FROM added JOIN r USING (id)
    ), members AS (
        INSERT INTO bab.thread_members (tenant_id, thread_id, person_id)
        SELECT $1, thread_id, bab.person_at(unnest(ARRAY[sender, recipient])) FROM added JOIN r USING (id)
        ON CONFLICT DO NOTHING
    ), newest AS (
        UPDATE bab.threads t SET last_message = greatest(last_message, position)
        FROM (SELECT thread_id, max(position) AS position FROM added GROUP BY 1) newest
        WHERE t.tenant_id = $1 AND t.id = thread_id
    )
    SELECT count(*) FROM added";

const REMINDERS: &str = "
    WITH added AS (
        INSERT INTO bab.reminders
            (tenant_id, id, owner_id, title, body, related_key, due_on, status, created_at, updated_at)
        SELECT $1, id, bab.person_at(owner), title, body, related_key, due_on, status, created_at, updated_at
        FROM jsonb_to_recordset($2) r (id uuid, owner text, title text, body text, related_key text,
            due_on date, status text, created_at timestamptz, updated_at timestamptz)
        ON CONFLICT DO NOTHING RETURNING 1
    )
    SELECT count(*) FROM added";

const FEEDBACK: &str = "
    WITH r AS (SELECT * FROM jsonb_to_recordset($2) r (id uuid, author text, source text, kind text,
        area text, title text, body text, words text[], status text, duplicate_of uuid,
        client_version text, created_at timestamptz, updated_at timestamptz, votes jsonb)
    ), added AS (
        INSERT INTO bab.feedback (tenant_id, id, author_id, source, kind, area, title, body, words,
            status, duplicate_of, client_version, created_at, updated_at)
        SELECT $1, id, bab.person_at(author), source, kind, area, title, body, words,
            status, duplicate_of, client_version, created_at, updated_at FROM r
        ON CONFLICT DO NOTHING RETURNING id
    ), votes AS (
        INSERT INTO bab.feedback_votes (tenant_id, feedback_id, person_id, created_at)
        SELECT $1, id, bab.person_at(person), v.created_at FROM added JOIN r USING (id),
            jsonb_to_recordset(votes) v (person text, created_at timestamptz)
        ON CONFLICT DO NOTHING
    )
    SELECT count(*) FROM added";

const FEEDBACK_COMMENTS: &str = "
    WITH added AS (
        INSERT INTO bab.feedback_comments (tenant_id, id, feedback_id, author_id, kind, body, created_at)
        SELECT $1, id, feedback, bab.person_at(author), kind, body, created_at
        FROM jsonb_to_recordset($2) r (id uuid, feedback uuid, author text, kind text, body text,
            created_at timestamptz)
        ON CONFLICT DO NOTHING RETURNING 1
    )
    SELECT count(*) FROM added";

/// A row keeps its id, so that a second import skips it. The usage figures are counted again from
/// the hour of the oldest row added.
const AUDIT_ROWS: &str = "
    WITH added AS (
        INSERT INTO bab.audit_log
            (tenant_id, id, at, person_id, action, entity, via, address, path, entity_id, details)
        OVERRIDING SYSTEM VALUE
        SELECT $1, id, at, bab.person_at(person), action, entity, via, address, path,
            CASE entity WHEN 'user' THEN bab.person_at(entity_id)::text ELSE entity_id END,
            CASE WHEN details ? 'person'
                 THEN details || jsonb_build_object('person', bab.person_at(details ->> 'person'))
                 ELSE details END
        FROM jsonb_to_recordset($2) r (id bigint, at timestamptz, person text, action text, entity text,
            entity_id text, via text, address text, path text, details jsonb)
        ON CONFLICT DO NOTHING RETURNING at
    ), recount AS (
        UPDATE bab.usage_reports SET counted_to = oldest
        FROM (SELECT date_trunc('hour', min(at), 'UTC') AS oldest FROM added) a
        WHERE tenant_id = $1 AND oldest < counted_to
    )
    SELECT count(*) FROM added";

const USAGE_COUNTS: &str = "
    WITH added AS (
        INSERT INTO bab.usage_counts (tenant_id, hour, figure, subject, count, first_at, last_at)
        SELECT $1, hour, figure, concat(bab.person_at(person), memory), count, first_at, last_at
        FROM jsonb_to_recordset($2) r (hour timestamptz, figure text, person text, memory uuid,
            count bigint, first_at timestamptz, last_at timestamptz)
        ON CONFLICT DO NOTHING RETURNING 1
    )
    SELECT count(*) FROM added";

/// Stores records of one kind, and returns how many it added. It skips what the tenant already has,
/// except that a person who never chose a name gets the one in the file. Memories go through
/// [`crate::memories::insert`] instead.
pub async fn insert(tx: &mut Tx, kind: Kind, records: &[Record]) -> Result<u64> {
    let sql = match kind {
        Kind::Memory => return Ok(0),
        Kind::Person => PEOPLE,
        Kind::Group => GROUPS,
        Kind::DocumentVersion => DOCUMENT_VERSIONS,
        Kind::Task => TASKS,
        Kind::TaskDependency => TASK_DEPENDENCIES,
        Kind::TaskComment => TASK_COMMENTS,
        Kind::JournalEntry => JOURNAL,
        Kind::Thread => THREADS,
        Kind::Message => MESSAGES,
        Kind::Reminder => REMINDERS,
        Kind::Feedback => FEEDBACK,
        Kind::FeedbackComment => FEEDBACK_COMMENTS,
        Kind::AuditRow => AUDIT_ROWS,
        Kind::UsageCount => USAGE_COUNTS,
    };
    let rows: Value = records.iter().map(with_derived_fields).collect();
    let added: i64 =
        sqlx::query_scalar(sql).bind(tx.tenant.0).bind(rows).fetch_one(tx.conn()).await?;
    Ok(added as u64)
}

/// Turns a record into JSON, adding the values that its statement needs but an export leaves out.
fn with_derived_fields(record: &Record) -> Value {
    let mut row = json!(record);
    match record {
        Record::Person(one) => row["plain_name"] = person::name_from_email(&one.email).into(),
        Record::Group(one) => row["name_key"] = group::name_key(&one.name).into(),
        Record::DocumentVersion(one) => row["visibility"] = group::name_key(&one.visibility).into(),
        Record::Feedback(item) => row["words"] = feedback::words(&item.title, &item.body).into(),
        _ => {}
    }
    row
}

/// Stores the reactions to memories that the import has just added.
pub async fn add_reactions(tx: &mut Tx, memories: &[(Uuid, Vec<record::Reaction>)]) -> Result<()> {
    if memories.is_empty() {
        return Ok(());
    }
    let insert = sqlx::query!(
        "INSERT INTO bab.reactions (tenant_id, memory_id, kind, person_id, note, by_maintainer, position, at)
         SELECT $1, (memory ->> 0)::uuid, kind, bab.person_at(person), note, by_maintainer, position, at
         FROM jsonb_array_elements($2) memory, ROWS FROM (jsonb_to_recordset(memory -> 1)
             AS (kind text, person text, note text, by_maintainer bool, at timestamptz))
             WITH ORDINALITY r (kind, person, note, by_maintainer, at, position)",
        tx.tenant.0,
        Json(memories) as _
    );
    insert.execute(tx.conn()).await?;
    Ok(())
}

/// Finds a record that belongs to a thread, a feedback item or a task that the tenant lacks.
/// Returns the record's id or, for a dependency, that of the missing task.
pub async fn find_orphan(tx: &mut Tx, records: &[Record]) -> Result<Option<Uuid>> {
    let links = |record: &Record| match record {
        Record::Message(one) => vec![json!({ "id": one.id, "thread": one.thread })],
        Record::FeedbackComment(one) => vec![json!({ "id": one.id, "feedback": one.feedback })],
        Record::TaskComment(one) => vec![json!({ "id": one.id, "task": one.task })],
        Record::TaskDependency(one) => {
            [one.task, one.depends_on].map(|task| json!({ "id": task, "task": task })).into()
        }
        _ => Vec::new(),
    };
    let orphan = sqlx::query_scalar!(
        r#"SELECT r.id AS "id!" FROM jsonb_to_recordset($2) r (id uuid, thread uuid, feedback uuid, task uuid)
           WHERE coalesce((SELECT id FROM bab.tasks WHERE tenant_id = $1 AND id = task),
                          (SELECT id FROM bab.threads WHERE tenant_id = $1 AND id = thread),
                          (SELECT id FROM bab.feedback f WHERE tenant_id = $1 AND f.id = r.feedback)) IS NULL
           LIMIT 1"#,
        tx.tenant.0,
        records.iter().flat_map(links).collect::<Value>()
    );
    Ok(orphan.fetch_optional(tx.conn()).await?)
}

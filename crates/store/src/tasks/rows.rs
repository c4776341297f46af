//! Loads, stores and deletes whole tasks by id.

use bab_domain::group::GroupRef;
use bab_domain::task::{Dependency, Task, TaskClaim};
use bab_domain::{Audience, PersonId};
use uuid::Uuid;

use crate::error::known;
use crate::{Result, Tx, people};

/// Loads tasks in the order of `ids`, with the status of each dependency. One in a project that the
/// transaction cannot see counts as open.
pub async fn load(tx: &mut Tx, ids: &[Uuid]) -> Result<Vec<Task>> {
    select(tx, ids, true).await
}

/// Like [`load`], but for a list: it leaves out the goal, acceptance criteria, links and result.
pub async fn load_outlines(tx: &mut Tx, ids: &[Uuid]) -> Result<Vec<Task>> {
    select(tx, ids, false).await
}

/// Like [`load`], and holds them against other writers until the transaction ends. It reads once it
/// has the locks, so it sees the dependencies that an earlier edit left.
pub async fn lock(tx: &mut Tx, ids: &[Uuid]) -> Result<Vec<Task>> {
    let lock = sqlx::query!(
        "SELECT FROM (SELECT unnest((SELECT $2::uuid[])) AS wanted ORDER BY 1) ids,
         LATERAL (SELECT FROM bab.tasks WHERE tenant_id = $1 AND id = wanted FOR NO KEY UPDATE) held",
        tx.tenant.0,
        ids
    );
    lock.execute(tx.conn()).await?;
    load(tx, ids).await
}

async fn select(tx: &mut Tx, ids: &[Uuid], with_text: bool) -> Result<Vec<Task>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let rows = sqlx::query!(
        r#"SELECT t.id, title, project, status, creator_id, assignee_id, claim, holder_id, agent,
               lease_seconds, lease_ends_at, former_holders, created_at, updated_at,
               for_agent, for_group, CASE WHEN for_group > 0 THEN bab.visibility_of(for_group) END AS group_name,
               CASE WHEN $3 THEN goal END AS goal, CASE WHEN $3 THEN result END AS result,
               CASE WHEN $3 THEN acceptance END AS acceptance, CASE WHEN $3 THEN links END AS links,
               before.ids AS dependencies, before.statuses
           FROM unnest((SELECT $2::uuid[])) WITH ORDINALITY AS wanted (id, place),
           LATERAL (SELECT * FROM bab.tasks WHERE tenant_id = $1 AND id = wanted.id LIMIT 1) t,
           LATERAL (SELECT array_agg(depends_on ORDER BY d.position) AS ids, array_agg(coalesce(d.status, 'open') ORDER BY d.position) AS statuses
               FROM bab.task_dependencies LEFT JOIN LATERAL (
                       SELECT * FROM bab.tasks WHERE tenant_id = $1 AND id = depends_on LIMIT 1) d ON true
               WHERE task_dependencies.tenant_id = $1 AND task_id = t.id) before
           ORDER BY place"#,
        tx.tenant.0,
        ids,
        with_text
    );
    let rows = rows.fetch_all(tx.conn()).await?;
    let named = rows
        .iter()
        .flat_map(|row| [Some(row.creator_id), row.assignee_id, row.holder_id])
        .flatten()
        .collect();
    let people = people::load_refs(tx, named).await?;
    let tasks = rows.into_iter().map(|row| {
        let dependencies =
            row.dependencies.into_iter().flatten().zip(row.statuses.iter().flatten());
        let claim = row.claim.zip(row.holder_id).zip(row.lease_seconds.zip(row.lease_ends_at));
        Ok(Task {
            id: row.id,
            title: row.title,
            goal: row.goal.unwrap_or_default(),
            acceptance: row.acceptance.unwrap_or_default(),
            links: row.links.unwrap_or_default(),
            project: row.project,
            status: known(&row.status)?,
            result: row.result,
            creator: people[&row.creator_id].clone(),
            assignee: row.assignee_id.map(|id| people[&id].clone()),
            group: row
                .for_group
                .zip(row.group_name)
                .map(|(key, name)| GroupRef { audience: Audience(key), name }),
            for_agent: row.for_agent,
            depends_on: dependencies
                .map(|(id, status)| Ok(Dependency { id, status: known(status)? }))
                .collect::<Result<_>>()?,
            claim: claim.map(|((id, holder), (lease_seconds, ends_at))| TaskClaim {
                id,
                holder: people[&holder].clone(),
                agent: row.agent,
                lease_seconds,
                ends_at,
            }),
            former_holders: row.former_holders.into_iter().map(PersonId).collect(),
            created_at: row.created_at,
            updated_at: row.updated_at,
        })
    });
    tasks.collect()
}

/// Stores a new task, or the state of one that the caller has locked. Its dependencies are stored
/// by [`super::dependencies::replace`].
pub async fn save(tx: &mut Tx, task: &Task) -> Result<()> {
    let claim = task.claim.as_ref();
    let upsert = sqlx::query!(
        "INSERT INTO bab.tasks (tenant_id, id, title, goal, acceptance, links, project, status, result, creator_id,
             assignee_id, claim, holder_id, agent, lease_seconds, lease_ends_at, former_holders, created_at, updated_at,
             for_group, for_agent)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21)
         ON CONFLICT (tenant_id, id) DO UPDATE SET title = $3, goal = $4, acceptance = $5, links = $6, project = $7,
             status = $8, result = $9, assignee_id = $11, claim = $12, holder_id = $13, agent = $14,
             lease_seconds = $15, lease_ends_at = $16, former_holders = $17, updated_at = $19, for_group = $20, for_agent = $21",
        tx.tenant.0,
        task.id,
        task.title,
        task.goal,
        &task.acceptance,
        &task.links,
        task.project,
        task.status.to_string(),
        task.result,
        task.creator.id.0,
        task.assignee.as_ref().map(|assignee| assignee.id.0),
        claim.map(|claim| claim.id),
        claim.map(|claim| claim.holder.id.0),
        claim.and_then(|claim| claim.agent.as_deref()),
        claim.map(|claim| claim.lease_seconds),
        claim.map(|claim| claim.ends_at),
        &Vec::from_iter(task.former_holders.iter().map(|person| person.0)),
        task.created_at,
        task.updated_at,
        task.group.as_ref().map(|group| group.audience.0),
        task.for_agent
    );
    upsert.execute(tx.conn()).await?;
    Ok(())
}

/// Deletes a task and its comments, and returns the comments' ids. Other tasks no longer depend on
/// it.
pub async fn remove(tx: &mut Tx, id: Uuid) -> Result<Vec<Uuid>> {
    let comments = sqlx::query_scalar!(
        "WITH task AS (DELETE FROM bab.tasks WHERE tenant_id = $1 AND id = $2)
         SELECT id FROM bab.task_comments WHERE tenant_id = $1 AND task_id = $2",
        tx.tenant.0,
        id
    );
    Ok(comments.fetch_all(tx.conn()).await?)
}

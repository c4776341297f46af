//! The projects and repositories that memories are about.

use bab_domain::Time;

use crate::{Listing, Result, Tx};

/// A project, with how many active memories it has and when one of them last changed.
pub struct ProjectSummary {
    pub project: String,
    pub count: i64,
    pub last_activity_at: Time,
}

/// Lists a page of the projects that have active memories, the most recently changed first.
pub async fn projects(tx: &mut Tx, limit: i64, offset: i64) -> Result<Vec<ProjectSummary>> {
    let projects = sqlx::query_as!(
        ProjectSummary,
        r#"SELECT project AS "project!", count(*) AS "count!", max(updated_at) AS "last_activity_at!"
           FROM bab.memories WHERE tenant_id = $1 AND status = 'active' AND project IS NOT NULL
           GROUP BY project ORDER BY 3 DESC, project LIMIT $2 OFFSET $3"#,
        tx.tenant.0,
        limit,
        offset
    );
    Ok(projects.fetch_all(tx.conn()).await?)
}

/// Finds the last changed active memory of each project, and the newest company-wide one. Of those
/// it returns the `max` that changed last.
pub async fn newest_by_project(tx: &mut Tx, max: i64) -> Result<Vec<uuid::Uuid>> {
    // It skips from each project to the next, and so does not read every memory.
    let ids = sqlx::query_scalar!(
        r#"WITH RECURSIVE active AS NOT MATERIALIZED (
               SELECT * FROM bab.memories WHERE tenant_id = $1 AND status = 'active'
           ), projects (key) AS (
               SELECT min(project) FROM active WHERE project IS NOT NULL
               UNION ALL
               SELECT (SELECT min(project) FROM active WHERE project > key)
               FROM projects WHERE key IS NOT NULL
           )
           SELECT id AS "id!" FROM (
               SELECT m.* FROM projects, LATERAL (
                   SELECT id, updated_at FROM active WHERE project = key
                   ORDER BY updated_at DESC LIMIT 1) m
               UNION ALL (
                   SELECT id, updated_at FROM active WHERE project IS NULL
                   ORDER BY created_at DESC, position DESC LIMIT 1)
           ) newest ORDER BY updated_at DESC, id LIMIT $2"#,
        tx.tenant.0,
        max
    );
    Ok(ids.fetch_all(tx.conn()).await?)
}

/// Lists the `max` newest active memories of a project or of these repositories, and counts them
/// all.
pub async fn newest_about(
    tx: &mut Tx,
    project: &str,
    repositories: &[String],
    max: i64,
) -> Result<Listing> {
    let listing = sqlx::query_as!(
        Listing,
        r#"WITH about AS (
               SELECT id, created_at, position FROM bab.memories
               WHERE tenant_id = $1 AND project = $2 AND status || '' = 'active'
               UNION ALL
               SELECT m.* FROM unnest($3::text[]) wanted, LATERAL (
                   SELECT id, created_at, position FROM bab.memories
                   WHERE tenant_id = $1 AND repo = wanted AND status || '' = 'active'
                       AND project IS DISTINCT FROM $2 OFFSET 0) m
           )
           SELECT (SELECT count(*) FROM about) AS "total!", ARRAY(
               SELECT id FROM about ORDER BY created_at DESC, position DESC LIMIT $4) AS "ids!""#,
        tx.tenant.0,
        project,
        repositories,
        max
    );
    Ok(listing.fetch_one(tx.conn()).await?)
}

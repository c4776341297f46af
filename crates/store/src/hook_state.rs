//! What a hook needs to know of its session and its person. A hook runs before every prompt, so one
//! statement reads it all.

use bab_domain::agent_session::AgentSession;
use bab_domain::hook::notices::{Announced, PendingNotices, RETIRE_IS_NEWS_FOR};
use bab_domain::token::SecretHash;
use bab_domain::{Audience, Person, PersonId, Time};
use sqlx::types::Json;

use crate::connection::LockMode;
use crate::{Result, Tx, agent_sessions};

/// The most notices of each kind that are read. It also bounds the record of what was announced.
const MAX_NOTICE_ITEMS: i64 = 1000;

/// Whose state is wanted, and which parts of it.
pub struct HookQuery<'a> {
    pub session: &'a SecretHash,
    pub person: &'a Person,
    /// The audiences whose memories the person can rule on, whatever their role.
    pub maintained: &'a [Audience],
    /// Whether the reply may hold notices and a briefing.
    pub announces: bool,
    /// The keys of the projects that the agent may be working in.
    pub projects: &'a [String],
    /// The projects that a folder may stand for if it also names a branch, with hyphens for dots.
    pub branch_prefixes: &'a [String],
    pub now: Time,
}

/// The answer to a [`HookQuery`].
pub struct HookState {
    pub session: AgentSession,
    pub records_turns: bool,
    /// What the person has been told. It and the next three are empty unless the query `announces`.
    pub announced: Announced,
    pub pending: PendingNotices,
    /// For a maintainer, the position of the newest feedback.
    pub feedback_up_to: Option<i64>,
    pub has_task_news: bool,
    /// The longest of the branch prefixes that is a project with an active memory.
    pub branch_project: Option<String>,
    /// Those of the projects that have an active memory. It and the next are empty once the session
    /// has been given a project's titles.
    pub projects: Vec<String>,
    /// The repositories that any memory names.
    pub repositories: Vec<String>,
}

/// Loads the state, and creates the session on its first call. Until the transaction ends, it locks
/// the session and, if the query `announces`, what the person has been told in any session.
pub async fn lock(tx: &mut Tx, query: &HookQuery<'_>) -> Result<HookState> {
    let &HookQuery { session, person, maintained, announces, projects, branch_prefixes, now } =
        query;
    // Planning this statement takes ten times as long as running it.
    tx.use_generic_plans().await?;
    if announces {
        tx.lock_ahead(&[("bab announce", person.id.0, LockMode::Exclusive)]).await?;
    }
    let row = sqlx::query_file!(
        "src/hook_state.sql",
        tx.tenant.0,
        &session.0[..],
        now,
        person.id.0,
        MAX_NOTICE_ITEMS,
        now - RETIRE_IS_NEWS_FOR,
        now.date_naive(),
        announces,
        person.is_maintainer(),
        branch_prefixes,
        projects,
        &Vec::from_iter(maintained.iter().map(|audience| audience.0))
    );
    let row = row.fetch_one(tx.conn()).await?;
    Ok(HookState {
        session: agent_sessions::from_row(tx, *session, row.session, now).await?,
        records_turns: row.records_turns,
        announced: row.announced.unwrap_or_default().0,
        pending: row.pending.unwrap_or_default().0,
        feedback_up_to: row.feedback_up_to,
        has_task_news: row.has_task_news,
        branch_project: row.branch_project,
        projects: row.projects,
        repositories: row.repositories,
    })
}

/// Stores what a person has been told. Call it after [`lock`].
pub async fn save_announced(tx: &mut Tx, person: PersonId, announced: &Announced) -> Result<()> {
    let upsert = sqlx::query!(
        "INSERT INTO bab.announcements (tenant_id, person_id, announced) VALUES ($1, $2, $3)
         ON CONFLICT (tenant_id, person_id) DO UPDATE SET announced = $3",
        tx.tenant.0,
        person.0,
        Json(announced) as _
    );
    upsert.execute(tx.conn()).await?;
    Ok(())
}

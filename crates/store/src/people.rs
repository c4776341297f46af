//! The people of a tenant, with their roles and preferences.

use std::collections::{BTreeSet, HashMap};

use bab_domain::person::PersonRef;
use bab_domain::{Person, PersonId, Role, Time, person, text};

use crate::error::known;
use crate::{Error, Result, Tx};

#[derive(Debug, serde::Deserialize)]
pub(crate) struct PersonRow {
    id: i32,
    email: String,
    name: String,
    role: String,
    is_active: bool,
    created_at: Time,
    last_seen_at: Option<Time>,
}

impl TryFrom<PersonRow> for Person {
    type Error = Error;

    fn try_from(row: PersonRow) -> Result<Self> {
        let PersonRow { id, email, name, role, is_active, created_at, last_seen_at } = row;
        Ok(Self {
            id: PersonId(id),
            email,
            name,
            role: known(&role)?,
            is_active,
            created_at,
            last_seen_at,
        })
    }
}

/// Finds the person with this email address, whether active or not.
pub async fn find(tx: &mut Tx, email: &str) -> Result<Option<Person>> {
    let row = sqlx::query_as!(
        PersonRow,
        "SELECT id, email, name, role, is_active, created_at, last_seen_at FROM bab.people
         WHERE tenant_id = $1 AND email = $2",
        tx.tenant.0,
        email
    );
    row.fetch_optional(tx.conn()).await?.map(Person::try_from).transpose()
}

/// Finds those of the people with these addresses who exist.
pub async fn find_all(tx: &mut Tx, emails: &[String]) -> Result<Vec<Person>> {
    let rows = sqlx::query_as!(
        PersonRow,
        "SELECT id, email, name, role, is_active, created_at, last_seen_at
         FROM bab.people WHERE tenant_id = $1 AND email = ANY($2) ORDER BY email",
        tx.tenant.0,
        emails
    );
    rows.fetch_all(tx.conn()).await?.into_iter().map(Person::try_from).collect()
}

/// Loads people in ascending order of id, whatever the order of `ids`.
pub async fn load(tx: &mut Tx, ids: &[PersonId]) -> Result<Vec<Person>> {
    let rows = sqlx::query_as!(
        PersonRow,
        "SELECT id, email, name, role, is_active, created_at, last_seen_at
         FROM (SELECT DISTINCT unnest((SELECT $2::int[])) AS wanted) ids,
         LATERAL (SELECT * FROM bab.people WHERE tenant_id = $1 AND id = wanted LIMIT 1) p
         ORDER BY id",
        tx.tenant.0,
        &ids.iter().map(|person| person.0).collect::<Vec<_>>()
    );
    rows.fetch_all(tx.conn()).await?.into_iter().map(Person::try_from).collect()
}

/// Lets one change of roles or access at a time run in the tenant.
pub async fn lock_access(tx: &mut Tx) -> Result<()> {
    tx.lock("bab access", tx.tenant.0).await
}

/// Which people [`matching`] lists.
#[derive(Clone, Copy, Default)]
pub struct PeopleFilter<'a> {
    /// What their name or address contains.
    pub text: &'a str,
    pub only_active: bool,
    /// Someone to list before all others.
    pub first: Option<PersonId>,
}

/// Lists a page of the people who pass the filter, most recently seen first, and counts them all.
/// Deactivated people come last.
pub async fn matching(
    tx: &mut Tx,
    PeopleFilter { text, only_active, first }: PeopleFilter<'_>,
    limit: i64,
    offset: i64,
) -> Result<(Vec<Person>, i64)> {
    let everyone = sqlx::query!(
        "SELECT id, name, email FROM bab.people WHERE tenant_id = $1 AND (is_active OR NOT $2)
         ORDER BY id = $3 DESC, is_active DESC, last_seen_at DESC NULLS LAST, email",
        tx.tenant.0,
        only_active,
        first.map(|person| person.0)
    );
    // Postgres would compare by its locale, and the C locale knows no case outside ASCII.
    let wanted = text::fold_case(text);
    let mut matching = everyone.fetch_all(tx.conn()).await?;
    matching
        .retain(|row| text::fold_case(&format!("{} {}", row.name, row.email)).contains(&wanted));
    let page = matching.iter().skip(offset as usize).take(limit as usize);
    let ids: Vec<_> = page.map(|row| PersonId(row.id)).collect();
    let mut people = load(tx, &ids).await?;
    people.sort_by_cached_key(|person| ids.iter().position(|id| *id == person.id));
    Ok((people, matching.len() as i64))
}

/// Lists the active people who have at least this role, most recently seen first.
pub async fn list(tx: &mut Tx, least_role: Role, limit: i64) -> Result<Vec<Person>> {
    let roles = [Role::Member, Role::Maintainer, Role::Admin]
        .into_iter()
        .filter(|role| *role >= least_role);
    let rows = sqlx::query_as!(
        PersonRow,
        "SELECT id, email, name, role, is_active, created_at, last_seen_at FROM bab.people
         WHERE tenant_id = $1 AND role = ANY($2) AND is_active
         ORDER BY last_seen_at DESC NULLS LAST, email LIMIT $3",
        tx.tenant.0,
        &roles.map(|role| role.to_string()).collect::<Vec<_>>(),
        limit
    );
    rows.fetch_all(tx.conn()).await?.into_iter().map(Person::try_from).collect()
}

/// Finds the person with this email address, or adds them as a member who is named after it.
pub async fn find_or_add(tx: &mut Tx, email: &str, now: Time) -> Result<Person> {
    if let Some(person) = find(tx, email).await? {
        return Ok(person);
    }
    let row = sqlx::query_as!(
        PersonRow,
        "INSERT INTO bab.people (tenant_id, email, name, role, created_at)
         VALUES ($1, $2, $3, 'member', $4)
         ON CONFLICT (tenant_id, email) DO UPDATE SET role = people.role
         RETURNING id, email, name, role, is_active, created_at, last_seen_at",
        tx.tenant.0,
        email,
        person::name_from_email(email),
        now
    );
    row.fetch_one(tx.conn()).await?.try_into()
}

/// Sets a person's display name.
pub async fn rename(tx: &mut Tx, person: PersonId, name: &str) -> Result<()> {
    let update = sqlx::query!(
        "UPDATE bab.people SET name = $3 WHERE tenant_id = $1 AND id = $2",
        tx.tenant.0,
        person.0,
        name
    );
    update.execute(tx.conn()).await?;
    Ok(())
}

/// Sets a person's address, which nobody else may have.
pub async fn set_email(tx: &mut Tx, person: PersonId, email: &str) -> Result<()> {
    let update = sqlx::query!(
        "UPDATE bab.people SET email = $3 WHERE tenant_id = $1 AND id = $2",
        tx.tenant.0,
        person.0,
        email
    );
    update.execute(tx.conn()).await?;
    Ok(())
}

/// Sets a person's role.
pub async fn set_role(tx: &mut Tx, person: PersonId, role: Role) -> Result<()> {
    let update = sqlx::query!(
        "UPDATE bab.people SET role = $3 WHERE tenant_id = $1 AND id = $2",
        tx.tenant.0,
        person.0,
        role.to_string()
    );
    update.execute(tx.conn()).await?;
    Ok(())
}

/// Deactivates or reactivates a person. Their credentials are ended by [`end_credentials`].
pub async fn set_active(tx: &mut Tx, person: PersonId, is_active: bool) -> Result<()> {
    let update = sqlx::query!(
        "UPDATE bab.people SET is_active = $3 WHERE tenant_id = $1 AND id = $2",
        tx.tenant.0,
        person.0,
        is_active
    );
    update.execute(tx.conn()).await?;
    Ok(())
}

/// Whether a person wants the hooks to recall memories for them.
pub async fn wants_recall(tx: &mut Tx, person: PersonId) -> Result<bool> {
    let is_wanted = sqlx::query_scalar!(
        "SELECT wants_recall FROM bab.people WHERE tenant_id = $1 AND id = $2",
        tx.tenant.0,
        person.0
    );
    Ok(is_wanted.fetch_one(tx.conn()).await?)
}

/// Stores the choice that [`wants_recall`] reads.
pub async fn set_wants_recall(tx: &mut Tx, person: PersonId, is_wanted: bool) -> Result<()> {
    let update = sqlx::query!(
        "UPDATE bab.people SET wants_recall = $3 WHERE tenant_id = $1 AND id = $2",
        tx.tenant.0,
        person.0,
        is_wanted
    );
    update.execute(tx.conn()).await?;
    Ok(())
}

/// Revokes a person's tokens, and deletes their sign-ins, one-time links and agent sessions. This
/// is permanent, so that reactivating someone does not bring back what may have leaked meanwhile.
pub async fn end_credentials(tx: &mut Tx, person: PersonId, now: Time) -> Result<()> {
    let end = sqlx::query!(
        "WITH sign_ins AS (DELETE FROM bab.sign_ins WHERE tenant_id = $1 AND person_id = $2),
              links AS (DELETE FROM bab.login_links WHERE tenant_id = $1 AND person_id = $2),
              sessions AS (DELETE FROM bab.agent_sessions WHERE tenant_id = $1 AND person_id = $2)
         UPDATE bab.tokens SET revoked_at = $3
         WHERE tenant_id = $1 AND person_id = $2 AND revoked_at IS NULL",
        tx.tenant.0,
        person.0,
        now
    );
    end.execute(tx.conn()).await?;
    Ok(())
}

/// Whether the tenant has any maintainer or admin, active or not.
pub async fn has_maintainers(tx: &mut Tx) -> Result<bool> {
    let exists = sqlx::query_scalar!(
        r#"SELECT EXISTS (SELECT FROM bab.people WHERE tenant_id = $1 AND role <> 'member') AS "any!""#,
        tx.tenant.0
    );
    Ok(exists.fetch_one(tx.conn()).await?)
}

/// Records when these people were last seen. It skips locked rows, since a person's next request
/// brings a newer time anyway.
pub async fn mark_seen(tx: &mut Tx, people: &[PersonId], at: Time) -> Result<()> {
    let ids: Vec<_> = people.iter().map(|person| person.0).collect();
    let update = sqlx::query!(
        "UPDATE bab.people SET last_seen_at = greatest(last_seen_at, $3)
         WHERE tenant_id = $1 AND id IN (
             SELECT id FROM bab.people WHERE tenant_id = $1 AND id = ANY($2)
             FOR NO KEY UPDATE SKIP LOCKED)",
        tx.tenant.0,
        &ids,
        at
    );
    update.execute(tx.conn()).await?;
    Ok(())
}

/// Whether a person has chosen to let the hooks record their agent's turns in the journal.
pub async fn records_turns(tx: &mut Tx, person: PersonId) -> Result<bool> {
    let choice = sqlx::query_scalar!(
        "SELECT records_turns FROM bab.people WHERE tenant_id = $1 AND id = $2",
        tx.tenant.0,
        person.0
    );
    Ok(choice.fetch_one(tx.conn()).await?)
}

/// Stores the choice that [`records_turns`] reads.
pub async fn set_records_turns(tx: &mut Tx, person: PersonId, is_wanted: bool) -> Result<()> {
    let update = sqlx::query!(
        "UPDATE bab.people SET records_turns = $3 WHERE tenant_id = $1 AND id = $2",
        tx.tenant.0,
        person.0,
        is_wanted
    );
    update.execute(tx.conn()).await?;
    Ok(())
}

/// Loads the names and addresses of these people, keyed by id.
pub(crate) async fn load_refs(tx: &mut Tx, ids: BTreeSet<i32>) -> Result<HashMap<i32, PersonRef>> {
    let ids = Vec::from_iter(ids.into_iter().map(PersonId));
    Ok(load(tx, &ids).await?.iter().map(|person| (person.id.0, person.into())).collect())
}

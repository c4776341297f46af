//! What whoever runs bab does from the command line. Access to the database is the credential.

use bab_domain::audit::Deed;
use bab_domain::event::Event;
use bab_domain::person::{self, Channel};
use bab_domain::tenant::{self, Setting};
use bab_domain::token::{self, Scope, SecretHash, Token};
use bab_domain::{Person, Refusal, Role, Time, text};
pub use bab_store::tenants::TenantRecord;
use bab_store::{jobs, people, tenants, tokens};
use chrono::TimeDelta;
use serde_json::{Map, Value, json};
use uuid::Uuid;

use crate::upkeep::Job;
use crate::write::System;
use crate::{Result, Service, Write};

/// By then no replica writes under the former settings.
const SETTINGS_SETTLE: TimeDelta = TimeDelta::seconds(15);

#[derive(Debug, Default)]
pub struct TokenRequest {
    pub email: String,
    /// Given to the person, whether or not they are new.
    pub role: Option<Role>,
    pub scope: Option<Scope>,
    pub label: Option<String>,
    pub expires_at: Option<Time>,
}

impl Service {
    pub async fn create_tenant(&self, slug: &str) -> Result<()> {
        if !self.ensure_tenant(slug).await? {
            return Err(Refusal::Conflict(format!("the tenant {slug} already exists")).into());
        }
        Ok(())
    }

    /// Says whether the tenant is new.
    pub async fn ensure_tenant(&self, slug: &str) -> Result<bool> {
        let slug = tenant::slug(slug)?;
        let mut tx = self.store.begin_without_tenant().await?;
        let is_new = tenants::create(&mut tx, slug, self.now()).await?;
        if is_new {
            let mut write = self.write_as_system(tx, Channel::COMMAND_LINE).await?;
            write.deeds.push(Deed::new("tenant", "create").on(slug));
            write.commit().await?;
        }
        Ok(is_new)
    }

    pub async fn tenants(&self) -> Result<Vec<TenantRecord>> {
        let mut tx = self.store.begin_without_tenant().await?;
        Ok(tenants::directory(&mut tx, None).await?)
    }

    /// An empty value returns a setting to the operator's default.
    pub async fn change_settings(&self, slug: &str, changes: &[(String, String)]) -> Result<()> {
        let mut checked = Map::new();
        for (name, raw) in changes {
            let setting: Setting = text::one_of("the setting", name)?;
            let value = text::non_blank(Some(raw)).map(|raw| setting.parse(raw)).transpose();
            let value = value.map_err(|rule| Refusal::Invalid(format!("{name} {rule}")))?;
            checked.insert(name.clone(), value.into());
        }
        let checked = Value::Object(checked);
        let mut write = self.write_as_operator(slug).await?;
        tenants::change_settings(&mut write.tx, &checked).await?;
        jobs::bring_forward(&mut write.tx, Job::RedactAgain.into(), self.now() + SETTINGS_SETTLE)
            .await?;
        write.deeds.push(Deed::new("tenant", "settings").on(slug).with(checked));
        write.changes_identity = true;
        write.commit().await
    }

    /// Returns the secret, which is not stored and cannot be shown again.
    pub async fn create_token(&self, slug: &str, request: &TokenRequest) -> Result<String> {
        let secret = token::new_token();
        self.store_token(slug, request, &secret).await?;
        Ok(secret)
    }

    /// Stores a secret made elsewhere. One that is already stored stays as it is, revoked or not.
    pub async fn store_token(
        &self,
        slug: &str,
        request: &TokenRequest,
        secret: &str,
    ) -> Result<()> {
        let mut write = self.write_as_operator(slug).await?;
        let holder = write.enrol(&request.email, request.role).await?;
        let label =
            token::LABEL.optional(request.label.as_deref(), &write.actor.tenant.redactor)?;
        let token = Token {
            id: Uuid::new_v4(),
            email: holder.email,
            label: label.unwrap_or_default(),
            scope: Scope::grant(request.scope, holder.role)?,
            created_at: self.now(),
            expires_at: request.expires_at,
            last_used_at: None,
            revoked_at: None,
        };
        if !tokens::insert(&mut write.tx, &token, holder.id, &SecretHash::of(secret)).await? {
            return Ok(());
        }
        let details = json!({ "person": holder.id.0, "scope": token.scope.to_string() });
        write.deeds.push(Deed::new("token", "create").on(token.id).with(details));
        write.commit().await
    }

    pub async fn tokens(&self, slug: &str, email: Option<&str>) -> Result<Vec<Token>> {
        let email = email.map(|email| person::email("the email", email)).transpose()?;
        let mut tx = self.store.begin(self.tenant_id(slug).await?).await?;
        Ok(tokens::list(&mut tx, email.as_deref()).await?)
    }

    /// Takes a token's id, or the token itself, which needs no tenant.
    pub async fn revoke_token(&self, slug: &str, id_or_secret: &str) -> Result<Uuid> {
        let hash = SecretHash::of(id_or_secret);
        let by_secret =
            tokens::credential(&mut self.store.begin_without_tenant().await?, &hash).await?;
        let (slug, id) = match &by_secret {
            Some(credential) => (credential.tenant.slug.as_str(), Some(credential.token)),
            None => (slug, id_or_secret.parse().ok()),
        };
        let unknown = || {
            Refusal::NotFound(format!(
                "the tenant {slug} has no such token; `bab token list` shows the ids"
            ))
        };
        let (mut write, id) = (self.write_as_operator(slug).await?, id.ok_or_else(unknown)?);
        let holder = tokens::revoke(&mut write.tx, id, self.now()).await?.ok_or_else(unknown)?;
        write.deeds.push(Deed::new("token", "revoke").on(id));
        write.events.push(Event::access_changed(holder));
        write.changes_identity = true;
        write.commit().await?;
        Ok(id)
    }

    /// Makes each of these people at least a maintainer.
    pub async fn appoint_maintainers(&self, slug: &str, emails: &[String]) -> Result<()> {
        let mut write = self.write_as_operator(slug).await?;
        for email in emails {
            if !write.enrol(email, None).await?.is_maintainer() {
                write.enrol(email, Some(Role::Maintainer)).await?;
            }
        }
        write.commit().await
    }
}

impl Write<'_, System> {
    async fn enrol(&mut self, email: &str, role: Option<Role>) -> Result<Person> {
        let email = person::email("the email", email)?;
        let mut person = people::find_or_add(&mut self.tx, &email, self.service.now()).await?;
        if let Some(role) = role.filter(|role| *role != person.role) {
            people::set_role(&mut self.tx, person.id, role).await?;
            let details = json!({ "from": person.role.to_string(), "to": role.to_string() });
            self.deeds.push(Deed::new("user", "role").on(person.id.0).with(details));
            self.changes_identity = true;
            person.role = role;
        }
        Ok(person)
    }
}

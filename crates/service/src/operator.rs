//! What whoever runs bab does from the command line. Access to the database is the credential.

use bab_domain::audit::{Deed, Entry};
use bab_domain::person::{self, Channel};
use bab_domain::tenant::{self, Setting};
use bab_domain::token::{self, Scope, SecretHash, Token};
use bab_domain::{Person, Refusal, Role, Tenant, Time, text};
pub use bab_store::tenants::TenantRecord;
use bab_store::{Tx, audit, people, tenants, tokens};
use serde_json::{Map, Value, json};
use uuid::Uuid;

use crate::{Result, Service};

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
            self.finish(tx, vec![Deed::new("tenant", "create").on(slug)]).await?;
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
        let (_, mut tx) = self.begin_as_operator(slug).await?;
        tenants::change_settings(&mut tx, &checked).await?;
        self.finish(tx, vec![Deed::new("tenant", "settings").on(slug).with(checked)]).await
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
        let (tenant, mut tx) = self.begin_as_operator(slug).await?;
        let mut deeds = Vec::new();
        let holder = self.enrol(&mut tx, &request.email, request.role, &mut deeds).await?;
        let label = token::LABEL.optional(request.label.as_deref(), &tenant.redactor)?;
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
        if tokens::insert(&mut tx, &token, holder.id, &SecretHash::of(secret)).await? {
            let details = json!({ "person": holder.id.0, "scope": token.scope.to_string() });
            deeds.push(Deed::new("token", "create").on(token.id).with(details));
            self.finish(tx, deeds).await?;
        }
        Ok(())
    }

    pub async fn tokens(&self, slug: &str, email: Option<&str>) -> Result<Vec<Token>> {
        let email = email.map(|email| person::email("the email", email)).transpose()?;
        let (_, mut tx) = self.begin_as_operator(slug).await?;
        Ok(tokens::list(&mut tx, email.as_deref()).await?)
    }

    /// Takes a token's id, or the token itself, which needs no tenant.
    pub async fn revoke_token(&self, slug: &str, id_or_secret: &str) -> Result<Uuid> {
        let mut tx = self.store.begin_without_tenant().await?;
        let id = match tokens::credential(&mut tx, &SecretHash::of(id_or_secret)).await? {
            Some(credential) => Some(credential.token),
            None => {
                drop(tx);
                (_, tx) = self.begin_as_operator(slug).await?;
                id_or_secret.parse().ok()
            }
        };
        match id {
            Some(id) if tokens::revoke(&mut tx, id, self.now()).await? => {
                self.finish(tx, vec![Deed::new("token", "revoke").on(id)]).await?;
                Ok(id)
            }
            _ => Err(Refusal::NotFound(format!(
                "the tenant {slug} has no such token; `bab token list` shows the ids"
            ))
            .into()),
        }
    }

    /// Makes each of these people at least a maintainer.
    pub async fn appoint_maintainers(&self, slug: &str, emails: &[String]) -> Result<()> {
        let (_, mut tx) = self.begin_as_operator(slug).await?;
        let mut deeds = Vec::new();
        for email in emails {
            if !self.enrol(&mut tx, email, None, &mut deeds).await?.is_maintainer() {
                self.enrol(&mut tx, email, Some(Role::Maintainer), &mut deeds).await?;
            }
        }
        self.finish(tx, deeds).await
    }

    async fn enrol(
        &self,
        tx: &mut Tx,
        email: &str,
        role: Option<Role>,
        deeds: &mut Vec<Deed>,
    ) -> Result<Person> {
        let mut person =
            people::find_or_add(tx, &person::email("the email", email)?, self.now()).await?;
        if let Some(role) = role.filter(|role| *role != person.role) {
            people::set_role(tx, person.id, role).await?;
            let details = json!({ "from": person.role.to_string(), "to": role.to_string() });
            deeds.push(Deed::new("user", "role").on(person.id.0).with(details));
            person.role = role;
        }
        Ok(person)
    }

    pub(crate) async fn begin_as_operator(&self, slug: &str) -> Result<(Tenant, Tx)> {
        let record = {
            let mut tx = self.store.begin_without_tenant().await?;
            tenants::directory(&mut tx, Some(tenant::slug(slug)?)).await?.pop()
        };
        let tenant = self.tenant(record.ok_or_else(|| {
            Refusal::NotFound(format!(
                "there is no tenant {slug}; `bab tenant create {slug}` makes it"
            ))
        })?)?;
        let tx = self.store.begin(tenant.id).await?;
        Ok((tenant, tx))
    }

    pub(crate) async fn finish(&self, mut tx: Tx, deeds: Vec<Deed>) -> Result<()> {
        let at = self.now();
        let entry = |deed| Entry { person: None, channel: Channel::COMMAND_LINE, at, deed };
        audit::append(&mut tx, &deeds.into_iter().map(entry).collect::<Vec<_>>()).await?;
        tx.commit().await?;
        self.credentials.invalidate_all();
        Ok(())
    }
}

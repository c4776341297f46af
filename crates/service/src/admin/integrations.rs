//! Manages the integrations whose webhooks deliver documents.

use bab_domain::audit::{AuditAction, AuditEntity, AuditRecord};
use bab_domain::webhook::{self, Integration, IntegrationDraft, LoggedDelivery};
use bab_domain::{Refusal, text, validate};
use bab_store::{deliveries, integrations};
use serde_json::json;

use crate::{Read, Result, Write};

impl Read<'_> {
    /// Lists the tenant's integrations, each with its last deliveries and without its secret.
    pub async fn integrations(self) -> Result<Vec<(Integration, Vec<LoggedDelivery>)>> {
        self.actor.may_administer()?;
        let tx = &mut self.begin().await?;
        let mut all = Vec::new();
        for (integration, _) in integrations::list(tx, None).await? {
            let logged = deliveries::logged(tx, integration.id).await?;
            all.push((integration, logged));
        }
        Ok(all)
    }
}

impl Write<'_> {
    /// Adds an integration. Returns it with its secret, which is never shown again.
    pub async fn add_integration(
        &mut self,
        draft: &IntegrationDraft,
    ) -> Result<(Integration, String)> {
        self.actor.may_administer()?;
        let (integration, secret) = draft.check(self.service.now())?;
        let sealed = self.service.seal(self.tx.tenant(), "a webhook's secret", &secret)?;
        if !integrations::insert(&mut self.tx, &integration, &sealed).await? {
            return Err(Refusal::Conflict(format!(
                "there is already an integration named {}",
                integration.name
            ))
            .into());
        }
        self.note_integration(AuditAction::Create, &integration);
        Ok((integration, secret))
    }

    /// Replaces the list of sources that an integration accepts.
    pub async fn allow_sources(&mut self, id: &str, allowed: &[String]) -> Result<Integration> {
        let integration = self.lock_integration(id).await?;
        self.store_sources(integration, allowed).await
    }

    /// Checks and stores the sources of an integration that is locked.
    async fn store_sources(
        &mut self,
        mut integration: Integration,
        allowed: &[String],
    ) -> Result<Integration> {
        integration.allowed = webhook::allowed::check(integration.provider, allowed)?;
        integrations::set_allowed(&mut self.tx, integration.id, &integration.allowed).await?;
        self.note_integration(AuditAction::Update, &integration);
        Ok(integration)
    }

    /// Applies what an admin has added to the sources that they were `shown`, and removed from them.
    /// A page that has long been open thus undoes nobody's change.
    pub async fn edit_sources(
        &mut self,
        id: &str,
        shown: &[String],
        typed: &[String],
    ) -> Result<Integration> {
        let integration = self.lock_integration(id).await?;
        let stored = &integration.allowed;
        let kept = stored.iter().filter(|name| typed.contains(name) || !shown.contains(name));
        let added = typed.iter().filter(|name| !shown.contains(name) && !stored.contains(name));
        let allowed: Vec<_> = kept.chain(added).cloned().collect();
        self.store_sources(integration, &allowed).await
    }

    /// Replaces an integration's secret with the given one or a new one, which it returns.
    pub async fn renew_integration_secret(
        &mut self,
        id: &str,
        given: Option<&str>,
    ) -> Result<(Integration, String)> {
        let integration = self.lock_integration(id).await?;
        let secret = webhook::secret(integration.provider, text::non_blank(given))?;
        let sealed = self.service.seal(self.tx.tenant(), "a webhook's secret", &secret)?;
        integrations::set_secret(&mut self.tx, integration.id, &sealed).await?;
        self.note_integration(AuditAction::RenewSecret, &integration);
        Ok((integration, secret))
    }

    /// Removes an integration. Its documents stay.
    pub async fn remove_integration(&mut self, id: &str) -> Result<Integration> {
        let integration = self.lock_integration(id).await?;
        integrations::remove(&mut self.tx, integration.id).await?;
        self.note_integration(AuditAction::Delete, &integration);
        Ok(integration)
    }

    async fn lock_integration(&mut self, id: &str) -> Result<Integration> {
        self.actor.may_administer()?;
        integrations::lock(&mut self.tx).await?;
        let found =
            integrations::list(&mut self.tx, Some(validate::id("integration", id)?)).await?.pop();
        Ok(found.ok_or_else(|| Refusal::unknown("integration", id))?.0)
    }
}

impl<By> Write<'_, By> {
    /// Audits a change to an integration.
    pub(crate) fn note_integration(
        &mut self,
        action: AuditAction,
        Integration { id, name, allowed, .. }: &Integration,
    ) {
        self.audit_records.push(
            AuditRecord::new(AuditEntity::Integration, action)
                .on(id)
                .with(json!({ "name": name, "allowed": allowed })),
        );
    }
}

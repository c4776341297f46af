//! Reads and changes a tenant's settings.

use bab_domain::audit::{AuditAction, AuditEntity, AuditRecord};
use bab_domain::sso::Sso;
use bab_domain::storage::Storage;
use bab_domain::tenant::Setting;
use bab_domain::{Refusal, text, validate};
use bab_store::{Tx, jobs, sso, storage, tenants};
use chrono::TimeDelta;
use serde_json::{Map, Value, json};

use crate::upkeep::Job;
use crate::{Read, Result, Service, Write};

/// How long after a change no replica still writes under the former settings.
const SETTINGS_SETTLE: TimeDelta = TimeDelta::seconds(15);

/// A tenant's settings, as its admins see them.
#[derive(Debug)]
pub struct TenantSettings {
    /// What the tenant has set, by the names of [`Setting`].
    pub own: Value,
    /// What holds where it has set nothing.
    pub defaults: Value,
    /// The single sign-on configuration, which only the operator can change.
    pub sso: Option<Sso>,
    /// How long audit rows are kept, which only the operator can change.
    pub audit_retention: TimeDelta,
    /// Its quota, too, only the operator can change.
    pub storage: Storage,
}

impl Read<'_> {
    /// Returns the tenant's settings to an admin.
    pub async fn settings(self) -> Result<TenantSettings> {
        self.actor.may_administer()?;
        self.service.read_settings(&mut self.begin().await?).await
    }
}

impl Service {
    async fn read_settings(&self, tx: &mut Tx) -> Result<TenantSettings> {
        Ok(TenantSettings {
            own: tenants::current(tx).await?.settings,
            defaults: json!(self.config.tenant_defaults),
            sso: sso::load(tx).await?.map(|(sso, _)| sso),
            audit_retention: self.config.audit_retention,
            storage: storage::load(tx).await?.rounded(),
        })
    }
}

impl Write<'_> {
    /// Changes settings by name, and returns them all. An empty value returns a setting to the
    /// operator's default.
    pub async fn change_settings(
        &mut self,
        changes: &[(String, String)],
    ) -> Result<TenantSettings> {
        self.actor.may_administer()?;
        self.store_settings(&self.actor.tenant.slug, changes).await?;
        self.service.read_settings(&mut self.tx).await
    }

    /// Like [`Write::change_settings`], but refuses if one of these settings has changed since it
    /// was `seen`.
    pub async fn change_seen_settings(
        &mut self,
        seen: &TenantSettings,
        changes: &[(String, String)],
    ) -> Result<TenantSettings> {
        tenants::lock_settings(&mut self.tx).await?;
        let own = tenants::current(&mut self.tx).await?.settings;
        if changes.iter().any(|(name, _)| own[name] != seen.own[name]) {
            return Err(Refusal::saved_at_the_same_moment("these settings").into());
        }
        self.change_settings(changes).await
    }
}

impl<By> Write<'_, By> {
    /// Checks and stores changes to settings, and schedules the job that redacts stored text again.
    pub(crate) async fn store_settings(
        &mut self,
        slug: &str,
        changes: &[(String, String)],
    ) -> Result<()> {
        let mut checked = Map::new();
        for (name, raw) in changes {
            let setting: Setting = validate::one_of("the setting", name)?;
            let value = text::non_blank(Some(raw)).map(|raw| setting.parse(raw)).transpose();
            let value = value.map_err(|rule| Refusal::Invalid(format!("{name} {rule}")))?;
            checked.insert(name.clone(), value.into());
        }
        let checked = Value::Object(checked);
        tenants::lock_settings(&mut self.tx).await?;
        tenants::change_settings(&mut self.tx, &checked).await?;
        let settled_at = self.service.now() + SETTINGS_SETTLE;
        jobs::bring_forward(&mut self.tx, Job::RedactAgain.into(), settled_at).await?;
        self.audit_records.push(
            AuditRecord::new(AuditEntity::Tenant, AuditAction::Settings).on(slug).with(checked),
        );
        self.changes_identity = true;
        Ok(())
    }
}

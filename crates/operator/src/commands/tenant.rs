//! `bab tenant`, with which an operator manages tenants.

use anyhow::{Result, anyhow, ensure};
use bab_domain::storage::Storage;
use bab_service::Service;
use clap::Subcommand;

use super::{minute, print, print_table, sso};
use crate::backend::Backend;
use crate::settings::Settings;

#[derive(Subcommand)]
pub enum Command {
    /// Create a tenant
    Create {
        /// Up to 40 of a-z, 0-9 and hyphen
        slug: String,
        /// The address of its first admin
        #[arg(long, value_name = "EMAIL")]
        admin: Option<String>,
        /// Leave it as it is if it exists
        #[arg(long)]
        if_missing: bool,
    },
    /// Refuse all of a tenant's requests and end its streams, within 5 seconds. Its data stays
    Suspend { slug: String },
    /// End a suspension
    Resume { slug: String },
    /// Delete a tenant and all its data for good. It asks first
    Delete {
        slug: String,
        /// Do not ask
        #[arg(long)]
        yes: bool,
    },
    /// List the tenants and their own settings
    List,
    /// Change a tenant's settings
    Set {
        slug: String,
        /// org-name, accent-color, redact-pii, redact-domains, labels, project-key-prefixes,
        /// former-project-keys, source-hosts, recall, review-before-recall, wordings or wanted-fixes.
        /// Lists take commas. An empty value returns to the default of the environment
        #[arg(required = true, value_name = "NAME=VALUE", value_parser = assignment)]
        changes: Vec<(String, String)>,
    },
    /// Show how much text a tenant stores, or limit it
    Quota {
        slug: String,
        /// Such as 500MB or 20GB, or `none`
        size: Option<String>,
    },
    /// Show a tenant's single sign-on, or replace all of it with the options given
    Sso(Box<sso::Arguments>),
}

impl Command {
    /// Runs the subcommand, and prints what it did.
    pub async fn run(self, settings: &Settings) -> Result<()> {
        Backend::with_service_at(settings, async |service, url| match self {
            Self::Suspend { slug } => {
                service.set_suspended(&slug, true).await?;
                print(&format!("Suspended {slug}. `bab tenant resume {slug}` ends that.\n"))
            }
            Self::Resume { slug } => {
                service.set_suspended(&slug, false).await?;
                print(&format!("Resumed {slug}.\n"))
            }
            Self::Create { slug, admin, if_missing } => {
                if !if_missing {
                    service.create_tenant(&slug, admin.as_deref()).await?;
                } else if !service.create_tenant_if_missing(&slug, admin.as_deref()).await? {
                    return print(&format!("The tenant {slug} exists.\n"));
                }
                let email = admin.as_deref().unwrap_or("you@example.com");
                print(&format!(
                    "Created the tenant {slug}. For its first token:\n  \
                     bab token create --tenant {slug} --email {email} --role admin\n"
                ))
            }
            Self::Delete { slug, yes } => delete(service, &slug, yes).await,
            Self::Quota { slug, size } => {
                if let Some(size) = size {
                    let quota = Storage::parse_quota(&size)
                        .map_err(|rule| anyhow!("{size:?} is no size: {rule}"))?;
                    service.set_quota(&slug, quota).await?;
                }
                print(&format!("{slug} stores {}.\n", service.storage(&slug).await?))
            }
            Self::List => list(service).await,
            Self::Sso(arguments) => arguments.run(service, settings, url).await,
            Self::Set { slug, changes } => {
                service.change_settings(&slug, &changes).await?;
                print(&format!("Changed the settings of {slug}.\n"))
            }
        })
        .await
    }
}

async fn delete(service: &Service, slug: &str, is_confirmed: bool) -> Result<()> {
    let exists = service.tenants().await?.iter().any(|tenant| tenant.slug == slug);
    ensure!(exists, "there is no tenant {slug:?}; `bab tenant list` shows them");
    if !is_confirmed {
        eprint!(
            "This deletes the tenant {slug} for good: its memories, conversations, people and audit log.\n\
             `bab export --tenant {slug}` saves them first.\nType {slug} to go on: "
        );
        let typed = std::io::stdin().lines().next().transpose()?.unwrap_or_default();
        ensure!(typed.trim() == slug, "nothing was deleted; type the slug, or pass --yes");
    }
    eprintln!("Suspending {slug}, and waiting for its requests to end.");
    service.delete_tenant(slug).await?;
    print(&format!("Deleted the tenant {slug}.\n"))
}

async fn list(service: &Service) -> Result<()> {
    let rows = service.tenants().await?.into_iter();
    let rows = rows.map(|tenant| {
        let state = if tenant.is_suspended { "suspended" } else { "active" };
        [tenant.slug, minute(Some(tenant.created_at)), state.into(), tenant.settings.to_string()]
    });
    print_table(["SLUG", "CREATED (UTC)", "STATE", "SETTINGS"], rows)
}

fn assignment(raw: &str) -> Result<(String, String), &'static str> {
    let (name, value) = raw.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

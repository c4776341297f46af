//! The admins' page for the tenant's settings.

use askama::Template;
use axum::Router;
use axum::response::Response;
use axum::routing::get;
use bab_domain::tenant::{Setting, as_typed};
use bab_service::admin::TenantSettings;
use strum::VariantNames;

use super::fields::Fields;
use super::frame::{Frame, render};
use super::merge::Merged;
use super::problem::Result;
use super::visit::Viewer;
use crate::Shared;

const PATH: &str = "/admin/settings";

/// Returns the route that shows and saves the settings.
pub fn routes() -> Router<Shared> {
    Router::new().route(PATH, get(open).post(save))
}

#[derive(Template)]
#[template(path = "admin/settings.html")]
struct Page<'a> {
    frame: Frame,
    settings: &'a TenantSettings,
    form: Fields,
}

impl Page<'_> {
    /// Returns the default that applies when the tenant has no value of its own.
    fn inherited(&self, name: &str) -> String {
        as_typed(&self.settings.defaults[name]).unwrap_or_default()
    }
}

/// Returns the tenant's own values, as the form shows them.
fn stored(settings: &TenantSettings) -> Fields {
    let value = |name: &&'static str| (*name, as_typed(&settings.own[name]).unwrap_or_default());
    Setting::VARIANTS.iter().map(value).collect()
}

async fn open(viewer: Viewer) -> Result<Response> {
    let frame = viewer.frame().await?;
    let settings = &viewer.read().settings().await?;
    let form = stored(settings);
    render(&Page { frame, settings, form: form.clone().with_original(Setting::VARIANTS, &form) })
}

/// Saves only what the admin changed, so that a form which has long been open undoes nothing.
async fn save(viewer: Viewer, form: Fields) -> Result<Response> {
    let settings = &viewer.read().settings().await?;
    let theirs = stored(settings);
    let merged = Merged::with_stored(Setting::VARIANTS, form, &theirs).await;
    let confirmation = merged.confirmation();
    let Merged { form, conflicts, .. } = merged;
    let changed = Setting::VARIANTS.iter().filter(|name| form.get(name) != theirs.get(name));
    let changes =
        &Vec::from_iter(changed.map(|name| (name.to_string(), form.get(name).to_owned())));
    let again = |frame| async { render(&Page { frame, settings, form }) };
    if !conflicts.is_empty() {
        return viewer.show_conflicts(conflicts, again).await;
    }
    match viewer.commit(|write| Box::pin(write.change_seen_settings(settings, changes))).await {
        Ok(_) => Ok(confirmation.redirect_to(PATH)),
        Err(error) => viewer.show_form_again(error, again).await,
    }
}

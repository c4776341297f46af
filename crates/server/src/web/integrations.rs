//! The admins' page for webhooks.

use askama::Template;
use axum::Router;
use axum::response::Response;
use axum::routing::{get, post};
use bab_domain::webhook::{Integration, IntegrationDraft, LoggedDelivery, WebhookProvider};

use super::fields::Fields;
use super::frame::{Confirmation, Frame, render};
use super::problem::Result;
use super::visit::Viewer;
use crate::Shared;
use crate::path_id::Id;
use crate::wire::integration::url;

const PATH: &str = "/admin/integrations";

/// Returns the routes that list, add, change and remove integrations.
pub fn routes() -> Router<Shared> {
    Router::new()
        .route(PATH, get(list).post(add))
        .route("/admin/integrations/{id}", post(change))
        .route("/admin/integrations/{id}/secret", post(renew_secret))
        .route("/admin/integrations/{id}/remove", post(remove))
}

#[derive(Template)]
#[template(path = "admin/integrations.html")]
struct Page<'a> {
    frame: Frame,
    integrations: Vec<(Integration, Vec<LoggedDelivery>)>,
    /// The integration whose secret was just made, with that secret.
    added: Option<(Integration, String)>,
    /// The form that was refused. A refused list of sources stands under its integration's id.
    form: &'a Fields,
}

async fn page(
    viewer: &Viewer,
    frame: Frame,
    added: Option<(Integration, String)>,
    form: &Fields,
) -> Result<Response> {
    render(&Page { frame, integrations: viewer.read().integrations().await?, added, form })
}

async fn list(viewer: Viewer) -> Result<Response> {
    page(&viewer, viewer.frame().await?, None, &Fields::default()).await
}

async fn add(viewer: Viewer, form: Fields) -> Result<Response> {
    let [name, provider, secret] = ["name", "provider", "secret"].map(|name| form.optional(name));
    let draft = &IntegrationDraft { name, provider, secret, allowed: form.list("allowed") };
    match viewer.commit(|write| Box::pin(write.add_integration(draft))).await {
        Ok(added) => page(&viewer, viewer.frame().await?, Some(added), &form).await,
        Err(error) => {
            viewer.show_form_again(error, |frame| page(&viewer, frame, None, &form)).await
        }
    }
}

async fn change(Id(id): Id, viewer: Viewer, form: Fields) -> Result<Response> {
    let id = id.as_str();
    let [shown, typed] = &["shown", "allowed"].map(|name| form.list(name));
    match viewer.commit(|write| Box::pin(write.edit_sources(id, shown, typed))).await {
        Ok(_) => Ok(Confirmation::Saved.redirect_to(PATH)),
        Err(error) => {
            let row = Fields::from_iter([(id, form.get("allowed"))]);
            viewer.show_form_again(error, |frame| page(&viewer, frame, None, &row)).await
        }
    }
}

async fn renew_secret(Id(id): Id, viewer: Viewer, form: Fields) -> Result<Response> {
    let (id, given) = (id.as_str(), Some(form.get("secret")));
    let renewed =
        viewer.commit(|write| Box::pin(write.renew_integration_secret(id, given))).await?;
    page(&viewer, viewer.frame().await?, Some(renewed), &form).await
}

async fn remove(Id(id): Id, viewer: Viewer) -> Result<Response> {
    let id = id.as_str();
    viewer.commit(|write| Box::pin(write.remove_integration(id))).await?;
    Ok(Confirmation::Deleted.redirect_to(PATH))
}

//! The tracker for faults and ideas about bab.

use askama::Template;
use axum::Router;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use bab_domain::feedback::{
    Area, Feedback, FeedbackComment, FeedbackDraft, FeedbackFilterInput, FeedbackKind,
    FeedbackStatus,
};
use bab_domain::similarity::DuplicateCandidate;
use bab_service::{Listed, Paging};
use strum::VariantNames;
use uuid::Uuid;

use super::editor::with_duplicates;
use super::fields::Fields;
use super::frame::{Confirmation, Frame, render};
use super::pager::Pager;
use super::problem::Result;
use super::visit::Viewer;
use crate::Shared;
use crate::path_id::Id;

const PAGE: i64 = 20;

/// Returns the routes of the feedback tracker.
pub fn routes() -> Router<Shared> {
    Router::new()
        .route("/feedback", get(list))
        .route("/feedback/new", get(blank))
        .route("/feedback/submit", post(submit))
        .route("/feedback/{id}", get(show))
        .route("/feedback/{id}/vote", post(vote))
        .route("/feedback/{id}/comment", post(comment))
        .route("/feedback/{id}/status", post(set_status))
}

#[derive(Template)]
#[template(path = "feedback/list.html")]
struct List {
    frame: Frame,
    query: Fields,
    found: Listed<Feedback>,
    /// The ids of the listed items that the viewer has voted for.
    voted: Vec<Uuid>,
    pager: Pager,
}

async fn list(viewer: Viewer) -> Result<Response> {
    let frame = viewer.frame().await?;
    let mut query = viewer.visit.query.clone();
    query.retain_items("status", |status| {
        status == "all" || status.parse::<FeedbackStatus>().is_ok()
    });
    let filter = FeedbackFilterInput {
        statuses: query.list("status"),
        kind: query.optional("kind").filter(|kind| kind.parse::<FeedbackKind>().is_ok()),
        area: query.optional("area").filter(|area| area.parse::<Area>().is_ok()),
        query: Some(viewer.read().finish_feedback_query(query.get("q")).await?),
        newest_first: query.get("sort") == "new",
        author: None,
    };
    let page = i64::from(query.get("offset").parse::<u32>().unwrap_or(0)) / PAGE + 1;
    let load = |paging| viewer.read().list_feedback(&filter, paging);
    let link = |page: i64| query.link("/feedback", "offset", &((page - 1) * PAGE).to_string());
    let (mut found, pager) = Pager::load((page, PAGE), load, |found| found.total, link).await?;
    // Text without a word, such as "???", is no filter to the API. For a person it matches nothing.
    if query.has("q") && !query.get("q").contains(char::is_alphanumeric) {
        found.items.clear();
        found.total = 0;
    }
    let voted = viewer.read().own_votes(&found.items).await?;
    render(&List { frame, query, found, voted, pager })
}

#[derive(Template)]
#[template(path = "feedback/item.html")]
struct Item<'a> {
    frame: Frame,
    item: Feedback,
    comments: Vec<FeedbackComment>,
    voted: Vec<Uuid>,
    /// The form that was refused, if any.
    form: &'a Fields,
}

async fn show(Id(id): Id, viewer: Viewer) -> Result<Response> {
    item(&viewer, viewer.frame().await?, &id, &Fields::default()).await
}

async fn item(viewer: &Viewer, frame: Frame, id: &str, form: &Fields) -> Result<Response> {
    let (item, comments) = viewer.read().fetch_feedback(id, Paging::default()).await?;
    let voted = viewer.read().own_votes(std::slice::from_ref(&item)).await?;
    render(&Item { frame, item, comments, voted, form })
}

async fn vote(Id(id): Id, viewer: Viewer, form: Fields) -> Result<Response> {
    let id = id.as_str();
    let (item, _) = viewer.commit(|write| Box::pin(write.vote_for_feedback(id))).await?;
    Ok(Redirect::to(&form.next_or(&link(item.id))).into_response())
}

async fn comment(Id(id): Id, viewer: Viewer, form: Fields) -> Result<Response> {
    let id = id.as_str();
    let body = Some(form.get("body"));
    let outcome = viewer.commit(|write| Box::pin(write.comment_on_feedback(id, body))).await;
    back_to_item(&viewer, id, &form, outcome.map(|comment| comment.feedback)).await
}

async fn set_status(Id(id): Id, viewer: Viewer, form: Fields) -> Result<Response> {
    let id = id.as_str();
    let [status, note] = ["status", "note"].map(|name| Some(form.get(name)));
    let seen = form.seen_status();
    // The original's link serves as well as its id.
    let original = form.get("duplicateOf").rsplit('/').next();
    let outcome = viewer
        .commit(|write| Box::pin(write.set_feedback_status(id, status, note, original, seen)))
        .await;
    back_to_item(&viewer, id, &form, outcome.map(|item| item.id)).await
}

/// Redirects to the item after a change, or shows its page again with the refusal.
async fn back_to_item(
    viewer: &Viewer,
    id: &str,
    form: &Fields,
    outcome: bab_service::Result<Uuid>,
) -> Result<Response> {
    match outcome {
        Ok(id) => Ok(Redirect::to(&link(id)).into_response()),
        Err(error) => viewer.show_form_again(error, |frame| item(viewer, frame, id, form)).await,
    }
}

#[derive(Template)]
#[template(path = "feedback/new.html")]
struct New {
    frame: Frame,
    form: Fields,
    duplicates: Vec<DuplicateCandidate>,
}

async fn blank(viewer: Viewer) -> Result<Response> {
    render(&New { frame: viewer.frame().await?, form: Fields::default(), duplicates: Vec::new() })
}

async fn submit(viewer: Viewer, form: Fields) -> Result<Response> {
    let [kind, area, title, body] =
        ["kind", "area", "title", "body"].map(|name| form.optional(name));
    let confirm_not_duplicate = form.has("confirmNotDuplicate");
    let draft =
        &FeedbackDraft { kind, area, title, body, confirm_not_duplicate, client_version: None };
    match viewer.commit(|write| Box::pin(write.post_feedback(draft))).await {
        Ok(item) => Ok(Confirmation::Posted.redirect_to(&link(item.id))),
        Err(error) => {
            let (problem, duplicates) = with_duplicates(error);
            viewer
                .show_form_again(problem, |frame| async {
                    render(&New { frame, form, duplicates })
                })
                .await
        }
    }
}

fn link(id: Uuid) -> String {
    format!("/feedback/{id}")
}

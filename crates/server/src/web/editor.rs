//! Writing a memory, or a correction of one.

use askama::Template;
use axum::Router;
use axum::response::Response;
use axum::routing::get;
use bab_domain::Refusal;
use bab_domain::memory::{Content, Memory, MemoryDraft, ProjectChoice, has_passed};
use bab_domain::similarity::DuplicateCandidate;
use bab_service::Error;

use super::fields::{Fields, comma_list};
use super::frame::{Confirmation, Frame, render};
use super::merge::Merged;
use super::problem::{Problem, Result};
use super::visit::Viewer;
use crate::Shared;
use crate::path_id::Id;

/// The fields that two corrections of one memory are merged in.
const FIELDS: [&str; 10] = [
    "title",
    "body",
    "error",
    "kind",
    "confidence",
    "project",
    "expiresAt",
    "visibility",
    "tags",
    "appliesTo",
];

/// Returns the routes that write and correct a memory.
pub fn routes() -> Router<Shared> {
    Router::new()
        .route("/memory/new", get(blank).post(save))
        .route("/memory/{id}/correct", get(correct))
}

#[derive(Template)]
#[template(path = "editor.html")]
struct Editor {
    frame: Frame,
    form: Fields,
    duplicates: Vec<DuplicateCandidate>,
}

/// Shows an empty form, or one that a wanted fix's link has given a title and an error.
async fn blank(viewer: Viewer) -> Result<Response> {
    let given = ["title", "error"].map(|name| (name, viewer.visit.query.get(name).to_owned()));
    render(&Editor {
        frame: viewer.frame().await?,
        form: Fields::from_iter(given),
        duplicates: Vec::new(),
    })
}

/// Returns the values of the form that corrects this memory.
fn stored(memory: Memory) -> Fields {
    let Content { title, body, error, tags, project, kind, confidence, labels, expires_on, .. } =
        memory.content;
    Fields::from_iter([
        ("supersedes", memory.id.to_string()),
        ("visibility", memory.visibility.name().into()),
        ("title", title),
        ("body", body),
        ("error", error.unwrap_or_default()),
        ("kind", kind.to_string()),
        ("confidence", confidence.to_string()),
        ("project", project.unwrap_or_default()),
        ("tags", comma_list(&tags)),
        ("appliesTo", comma_list(&labels)),
        ("expiresAt", expires_on.map(|day| day.to_string()).unwrap_or_default()),
    ])
}

async fn correct(Id(id): Id, viewer: Viewer) -> Result<Response> {
    let frame = viewer.frame().await?;
    let [opened, newest] = viewer.read().correctable(&id).await?;
    let mut form = stored(opened);
    form.set("seen", &newest.status.to_string());
    show(frame, form, Vec::new()).await
}

async fn save(viewer: Viewer, mut form: Fields) -> Result<Response> {
    let mut confirmation = Confirmation::Saved;
    // If the memory cannot be corrected at all, saving gives the reason beside the form.
    if form.has("supersedes")
        && let Ok(versions) = viewer.read().correctable(form.get("supersedes")).await
    {
        let status = versions[1].status;
        let seen = Refusal::if_status_changed("memory", form.seen_status(), status);
        form.set("seen", &status.to_string());
        if let Err(refusal) = seen {
            return viewer.show_form_again(refusal, |frame| show(frame, form, Vec::new())).await;
        }
        let [opened, newest] = versions.map(stored);
        form.set("supersedes", newest.get("supersedes"));
        let merged = Merged::new(&FIELDS, opened, form, newest).await;
        confirmation = merged.confirmation();
        form = merged.form;
        if !merged.conflicts.is_empty() {
            return viewer
                .show_conflicts(merged.conflicts, |frame| show(frame, form, Vec::new()))
                .await;
        }
    }
    match learn(&viewer, &form).await {
        Ok(memory) => Ok(confirmation.redirect_to(&format!("/memory/{}", memory.id))),
        Err(error) => {
            let (problem, duplicates) = with_duplicates(error);
            viewer.show_form_again(problem, |frame| show(frame, form, duplicates)).await
        }
    }
}

async fn learn(viewer: &Viewer, form: &Fields) -> bab_service::Result<Memory> {
    let now = viewer.service().now();
    if form.get("expiresAt").parse().is_ok_and(|day| has_passed(day, now)) {
        let cause = "expiresAt is in the past, so no agent would find this memory. Choose a later day, or clear it";
        return Err(Refusal::invalid(cause).into());
    }
    let draft = &MemoryDraft {
        title: form.optional("title"),
        body: form.optional("body"),
        error: Some(form.get("error").into()),
        kind: form.optional("kind"),
        confidence: form.optional("confidence"),
        project: form.optional("project").map_or(ProjectChoice::CompanyWide, ProjectChoice::Named),
        tags: Some(form.tags()?),
        labels: Some(form.list("appliesTo")),
        expires_at: form.optional("expiresAt"),
        visibility: form.visibility(),
        supersedes: form.list("supersedes"),
        confirm_not_duplicate: form.has("confirmNotDuplicate"),
        ..MemoryDraft::default()
    };
    Ok(viewer.commit(|write| Box::pin(write.learn(draft))).await?.memory)
}

async fn show(frame: Frame, form: Fields, duplicates: Vec<DuplicateCandidate>) -> Result<Response> {
    render(&Editor { frame, form, duplicates })
}

/// Turns an error into a problem to show, with the likely duplicates if they are why the draft was
/// refused.
pub fn with_duplicates(error: Error) -> (Problem, Vec<DuplicateCandidate>) {
    match &error {
        Error::Refused(Refusal::Duplicate { candidates, .. }) => {
            let candidates = candidates.clone();
            (
                Problem::from(error)
                    .with_message("This looks like a duplicate, so it is not saved yet."),
                candidates,
            )
        }
        _ => (error.into(), Vec::new()),
    }
}

//! One memory, and reacting to it.

use askama::Template;
use axum::Router;
use axum::response::Response;
use axum::routing::{get, post};
use bab_domain::memory::{ArchiveReason, Hold, Memory, MemoryAction, Note, ReactionKind, risk};
use bab_domain::validate;
use bab_service::memories::{MemoryView, ReactionInput};
use bab_service::related::Related;

use super::fields::Fields;
use super::frame::{Confirmation, Frame, render};
use super::problem::Result;
use super::visit::Viewer;
use crate::Shared;
use crate::path_id::Id;

/// Returns the routes that show a memory and react to it.
pub fn routes() -> Router<Shared> {
    Router::new()
        .route("/memory/{id}", get(show))
        .route("/memory/{id}/react", post(react))
        .route("/memory/{id}/remove-wording", post(remove_wording))
}

#[derive(Template)]
#[template(path = "memory.html")]
struct MemoryPage<'a> {
    frame: Frame,
    view: &'a MemoryView,
    memory: &'a Memory,

    related: Related,
    /// The form that was refused, if any.
    form: &'a Fields,
}

impl MemoryPage<'_> {
    fn may(&self, action: &str) -> bool {
        action.parse().is_ok_and(|action| self.view.open_actions.contains(&action))
    }

    fn has(&self, reaction: &str) -> bool {
        reaction.parse().is_ok_and(|reaction| self.view.own_reactions.contains(&reaction))
    }

    fn why_archived(&self) -> &'static str {
        match self.memory.archive_reason {
            Some(ArchiveReason::Replaced) => "A correction replaced it.",
            Some(ArchiveReason::Retired) => "It was retired.",
            Some(ArchiveReason::Flagged) => "Two colleagues flagged it as wrong.",
            Some(ArchiveReason::Expired) => "Its last valid day has passed.",
            Some(ArchiveReason::Idle) => "No agent has read it for a year.",
            Some(ArchiveReason::Downvoted) => "It was voted down, and then went unread.",
            None => "",
        }
    }
}

/// Returns a text of a memory as a page shows it. If the memory is held for hidden characters, they
/// are spelt out.
pub fn shown(memory: &Memory, text: &str) -> String {
    if memory.hold() == Some(Hold::HidesCharacters) { risk::reveal(text) } else { text.into() }
}

/// Returns the past-tense verb for what a note's author did, such as "confirmed".
pub fn verb(note: &Note) -> &'static str {
    match note.kind {
        ReactionKind::Confirm => "confirmed",
        ReactionKind::Flag => "flagged",
        ReactionKind::Retire => "retired",
        ReactionKind::Restore => "restored",
        ReactionKind::Keep => "upheld",
        _ => "noted",
    }
}

async fn show(Id(id): Id, viewer: Viewer) -> Result<Response> {
    page(&viewer, viewer.frame().await?, &id, &Fields::default()).await
}

async fn page(viewer: &Viewer, frame: Frame, id: &str, form: &Fields) -> Result<Response> {
    let view = &viewer.read().view(id).await?;
    let memory = &view.detail.assessed.memory;

    let related = viewer.read().related(memory).await?;
    render(&MemoryPage { frame, view, memory, related, form })
}

async fn react(Id(id): Id, viewer: Viewer, form: Fields) -> Result<Response> {
    let id = id.as_str();
    let form = &form;
    let action: MemoryAction = validate::one_of("action", form.get("action"))?;
    let input = ReactionInput {
        note: Some(form.get("note")),
        seen_status: form.seen_status(),
        ..ReactionInput::default()
    };
    match viewer.commit(|write| Box::pin(write.react(id, action, input))).await {
        Ok((memory, _)) => {
            Ok(Confirmation::Recorded.redirect_to(&form.next_or(&format!("/memory/{}", memory.id))))
        }
        Err(error) => viewer.show_form_again(error, |frame| page(&viewer, frame, id, form)).await,
    }
}

async fn remove_wording(Id(id): Id, viewer: Viewer, form: Fields) -> Result<Response> {
    let id = id.as_str();
    let wording = form.get("wording");
    let memory = viewer.commit(|write| Box::pin(write.remove_wording(id, wording))).await?;
    Ok(Confirmation::Deleted.redirect_to(&format!("/memory/{}", memory.id)))
}

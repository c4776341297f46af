//! One task, and what a person does about it.

use askama::Template;
use axum::Router;
use axum::response::Response;
use axum::routing::{get, post};
use bab_domain::link::{LinkKind, ResolvedLink};
use bab_domain::person::PersonRef;
use bab_domain::task::{Task, TaskChange, TaskStatus, TaskStep, TaskTransition, TransitionInput};
use bab_domain::{Refusal, validate};
use bab_service::Paging;
use bab_service::tasks::TaskDetail;

use super::fields::Fields;
use super::frame::{Confirmation, Frame, render};
use super::problem::Result;
use super::task_editor::chosen_dependencies;
use super::visit::Viewer;
use crate::Shared;
use crate::path_id::Id;

/// Returns the routes that show a task, comment on it, and change its status, claim and
/// dependencies.
pub fn routes() -> Router<Shared> {
    Router::new()
        .route("/tasks/{id}", get(show))
        .route("/tasks/{id}/comment", post(comment))
        .route("/tasks/{id}/step", post(step))
        .route("/tasks/{id}/free", post(free_claim))
        .route("/tasks/{id}/dependencies", post(change_dependencies))
}

#[derive(Template)]
#[template(path = "tasks/one.html")]
struct Page<'a> {
    frame: Frame,
    detail: TaskDetail,
    history: Vec<TaskStep>,
    /// The tasks that it could wait for too.
    candidates: Vec<Task>,
    may_cancel: bool,
    may_free: bool,
    form: &'a Fields,
}

/// Says what happened in one step of a task's history.
fn describe(TaskStep { change, by, holder, agent, .. }: &TaskStep) -> String {
    let name = |person: &Option<PersonRef>| {
        person.as_ref().map(|person| person.name.clone()).unwrap_or_default()
    };
    let agent = agent.as_ref().map(|agent| format!(" ({agent})")).unwrap_or_default();
    let who = name(by);
    let held_by = name(holder) + &agent;
    match change {
        TaskChange::Claimed => format!("{held_by} claimed it"),
        TaskChange::Lapsed => format!("The lease of {held_by} ran out"),
        TaskChange::Freed => format!("The claim of {held_by} ended, since they left"),
        TaskChange::Released if by == holder => format!("{held_by} released it"),
        TaskChange::Released => format!("{who} freed the claim of {held_by}"),
        TaskChange::Completed => format!("{held_by} completed it"),
        TaskChange::Failed => format!("{held_by} gave it up as failed"),
        other => format!("{who} {other} it"),
    }
}

/// Returns where a task's link leads, or `None` if its item is gone.
fn href(ResolvedLink { link, kind, item }: &ResolvedLink) -> Option<String> {
    let id = item.as_ref().map(|(id, _)| id);
    match kind {
        LinkKind::Memory => Some(format!("/memory/{}", id?)),
        LinkKind::Document => Some(format!("/documents/{}", id?)),
        LinkKind::Task => Some(format!("/tasks/{}", id?)),
        LinkKind::Url => Some(link.clone()),
        LinkKind::Gone => None,
    }
}

async fn page(viewer: &Viewer, mut frame: Frame, id: &str, form: &Fields) -> Result<Response> {
    let detail = viewer.read().task(id, Paging::default()).await?;
    let task = &detail.task;
    let history = viewer.read().task_history(task).await?;
    let mut candidates = Vec::new();
    if task.status == TaskStatus::Open {
        candidates = viewer.read().possible_dependencies(task.project.clone()).await?;
        candidates.retain(|other| {
            other.id != task.id && task.depends_on.iter().all(|known| known.id != other.id)
        });
    }
    // A refusal names tasks by their ids, as an agent needs them.
    if let Some(problem) = &mut frame.problem {
        for known in [task].into_iter().chain(&candidates).chain(&detail.dependencies) {
            *problem = problem.replace(&known.id.to_string(), &format!("“{}”", known.title));
        }
    }
    let may_cancel = task.is_unfinished() && task.may_be_cancelled_by(&viewer.actor).is_ok();
    let may_free = task.may_be_freed_by(&viewer.actor);
    render(&Page { frame, detail, history, candidates, may_cancel, may_free, form })
}

async fn show(Id(id): Id, viewer: Viewer) -> Result<Response> {
    page(&viewer, viewer.frame().await?, &id, &Fields::default()).await
}

async fn comment(Id(id): Id, viewer: Viewer, form: Fields) -> Result<Response> {
    let id = id.as_str();
    let body = form.get("body");
    match viewer.commit(|write| Box::pin(write.comment_on_task(id, Some(body)))).await {
        Ok(_) => {
            Ok(Confirmation::Saved.redirect_to(&format!("/tasks/{}", validate::id("task", id)?)))
        }
        Err(error) => viewer.show_form_again(error, |frame| page(&viewer, frame, id, &form)).await,
    }
}

async fn step(Id(id): Id, viewer: Viewer, form: Fields) -> Result<Response> {
    let id = id.as_str();
    let step: TaskTransition = validate::one_of("step", form.get("step"))?;
    let terms = &TransitionInput { seen_status: form.seen_status(), ..TransitionInput::default() };
    let outcome = viewer.commit(|write| Box::pin(write.transition_task(id, step, terms))).await;
    back_to_task(&viewer, id, &form, outcome).await
}

async fn free_claim(Id(id): Id, viewer: Viewer, form: Fields) -> Result<Response> {
    let id = id.as_str();
    let ended_claims = form.get("endedClaims").parse().unwrap_or(0);
    let outcome = viewer.commit(|write| Box::pin(write.revoke_claim(id, ended_claims))).await;
    back_to_task(&viewer, id, &form, outcome).await
}

async fn change_dependencies(Id(id): Id, viewer: Viewer, form: Fields) -> Result<Response> {
    let id = id.as_str();
    let added = &chosen_dependencies(&form);
    let dropped = &form.all("drop");
    if added.is_empty() && dropped.is_empty() {
        let refusal = Refusal::invalid("tick a task, or paste its link");
        return back_to_task(&viewer, id, &form, Err(refusal.into())).await;
    }
    let outcome =
        viewer.commit(|write| Box::pin(write.change_dependencies(id, added, dropped))).await;
    back_to_task(&viewer, id, &form, outcome).await
}

/// Redirects to the task after a change, or shows its page again with the refusal.
async fn back_to_task(
    viewer: &Viewer,
    id: &str,
    form: &Fields,
    outcome: bab_service::Result<Task>,
) -> Result<Response> {
    match outcome {
        Ok(task) => Ok(Confirmation::Recorded.redirect_to(&format!("/tasks/{}", task.id))),
        Err(error) => viewer.show_form_again(error, |frame| page(viewer, frame, id, form)).await,
    }
}

//! The REST routes for feedback about bab.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use bab_domain::feedback::FeedbackDraft;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::extract::{Id, IdempotencyKey, Query, WriteRequest};
use crate::Shared;
use crate::caller::Caller;
use crate::error::Result;
use crate::wire::feedback::{
    FeedbackFilter, FeedbackList, NewComment, NewFeedback, NewStatus, OneComment, OneFeedback,
};
use crate::wire::page::PageArguments;

/// Returns the routes under `/api/feedback`.
pub fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new()
        .routes(routes!(list_feedback, post_feedback))
        .routes(routes!(fetch_feedback))
        .routes(routes!(vote_for_feedback))
        .routes(routes!(comment_on_feedback))
        .routes(routes!(set_feedback_status))
}

/// List feedback about bab, 10 a page and at most 50
#[utoipa::path(
    get, path = "/api/feedback", tag = "feedback", params(FeedbackFilter, PageArguments),
    responses((status = OK, body = FeedbackList)),
)]
async fn list_feedback(
    State(app): State<Shared>,
    Caller(actor): Caller,
    Query(filter): Query<FeedbackFilter>,
    Query(page): Query<PageArguments>,
) -> Result<Json<FeedbackList>> {
    Ok(Json(app.service.read(&actor).list_feedback(&filter.into(), page.into()).await?.into()))
}

/// Report a fault or an idea about bab
#[utoipa::path(
    post, path = "/api/feedback", tag = "feedback", params(IdempotencyKey), request_body = NewFeedback,
    responses((status = CREATED, body = OneFeedback)),
)]
async fn post_feedback(change: WriteRequest) -> Result<Response> {
    let draft = FeedbackDraft::from(change.arguments::<NewFeedback>()?);
    change
        .apply(StatusCode::CREATED, |write| {
            Box::pin(async move { Ok(OneFeedback::new(write.post_feedback(&draft).await?)) })
        })
        .await
}

/// Get one item with its comments
#[utoipa::path(
    get, path = "/api/feedback/{id}", tag = "feedback", params(Id, PageArguments),
    responses((status = OK, body = OneFeedback)),
)]
async fn fetch_feedback(
    State(app): State<Shared>,
    Caller(actor): Caller,
    Id(id): Id,
    Query(page): Query<PageArguments>,
) -> Result<Json<OneFeedback>> {
    Ok(Json(OneFeedback::fetched(app.service.read(&actor).fetch_feedback(&id, page.into()).await?)))
}

/// Vote for an item
#[utoipa::path(
    post, path = "/api/feedback/{id}/vote", tag = "feedback", params(Id, IdempotencyKey),
    responses((status = OK, body = OneFeedback)),
)]
async fn vote_for_feedback(Id(id): Id, change: WriteRequest) -> Result<Response> {
    change
        .apply(StatusCode::OK, |write| {
            Box::pin(async move { Ok(OneFeedback::voted(write.vote_for_feedback(&id).await?)) })
        })
        .await
}

/// Comment on an item
#[utoipa::path(
    post, path = "/api/feedback/{id}/comments", tag = "feedback", params(Id, IdempotencyKey),
    request_body = NewComment, responses((status = CREATED, body = OneComment)),
)]
async fn comment_on_feedback(Id(id): Id, change: WriteRequest) -> Result<Response> {
    let NewComment { body } = change.optional_arguments()?;
    change
        .apply(StatusCode::CREATED, |write| {
            Box::pin(async move {
                Ok(OneComment::from(write.comment_on_feedback(&id, body.as_deref()).await?))
            })
        })
        .await
}

/// Change an item's status, as a maintainer
#[utoipa::path(
    post, path = "/api/feedback/{id}/status", tag = "feedback", params(Id, IdempotencyKey),
    request_body = NewStatus, responses((status = OK, body = OneFeedback)),
)]
async fn set_feedback_status(Id(id): Id, change: WriteRequest) -> Result<Response> {
    let NewStatus { status, note, duplicate_of } = change.optional_arguments()?;
    change
        .apply(StatusCode::OK, |write| {
            Box::pin(async move {
                let item = write.set_feedback_status(
                    &id,
                    status.as_deref(),
                    note.as_deref(),
                    duplicate_of.as_deref(),
                    None,
                );
                Ok(OneFeedback::new(item.await?))
            })
        })
        .await
}

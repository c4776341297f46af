//! Makes a form act once, and only for the sign-in under which its page was shown.
//!
//! Each page gives its forms a stamp: the viewer, and a random value. A form that comes again with
//! the same stamp and content, as after a double click, gets the answer that it got before.

use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Redirect, Response};
use bab_domain::{Actor, Refusal};
use bab_service::StoredResponse;
use bab_service::submissions::{Arrival, Submission};
use sha2::{Digest, Sha256};
use tracing::Instrument;
use uuid::Uuid;

use super::frame::Confirmation;
use super::problem::Result;
use super::visit::Visit;
use crate::error::ApiError;

/// The field that holds the stamp. An upload has it in its query.
pub const STAMP: &str = "stamp";

/// Makes the stamp for one page's forms.
pub fn stamp(actor: &Actor) -> String {
    format!("{}.{}", viewer_id(actor), Uuid::new_v4().simple())
}

/// Tells one person in one tenant from any other.
pub fn viewer_id(actor: &Actor) -> String {
    format!("{}-{}", actor.tenant.id.0, actor.person.id.0)
}

/// Runs a page's handler, unless the request is a form that was sent before.
pub async fn handle_once(visit: Visit, request: Request, next: Next) -> Result<Response> {
    let Some(actor) = visit.actor.clone().filter(|_| !visit.is_repeatable) else {
        return Ok(next.run(request).await);
    };
    let (parts, body) = request.into_parts();
    let body = to_bytes(body, usize::MAX).await.map_err(ApiError::internal)?;
    let is_upload = visit.query.has(STAMP);
    let fields =
        if is_upload { visit.query.clone() } else { visit.read_form(&body).unwrap_or_default() };
    let request = Request::from_parts(parts, Body::from(body.clone()));
    let Some((viewer, _)) = fields.get(STAMP).split_once('.') else {
        return Ok(handle(&actor, request, next).await);
    };
    if viewer != viewer_id(&actor) {
        let cause = format!(
            "this browser has since been signed in as {} to {}, so nothing was changed. Open the page again",
            actor.person.email, actor.tenant.name
        );
        return Err(Refusal::Conflict(cause).into());
    }

    let submission = Submission::new(digest(&visit, &body, is_upload));
    // A browser drops the first request on the second click, and the work must go on without it.
    let work = async move { act_or_repeat(&visit, &actor, &submission, request, next).await };
    tokio::spawn(work.in_current_span()).await.map_err(ApiError::internal)?
}

/// Hashes a form's address and content. An upload's boundary is left out, since a browser makes a
/// new one each time.
fn digest(visit: &Visit, body: &[u8], is_upload: bool) -> [u8; 32] {
    let lines = || body.split(|byte| *byte == b'\n');
    let boundary = lines().next().filter(|_| is_upload).map(<[u8]>::trim_ascii_end);
    let content =
        lines().filter(|line| boundary.is_none_or(|boundary| !line.starts_with(boundary)));
    let address = Sha256::new_with_prefix(visit.query.after(&visit.path));
    content.fold(address, |hash, line| hash.chain_update("\n").chain_update(line)).finalize().into()
}

async fn act_or_repeat(
    visit: &Visit,
    actor: &Actor,
    submission: &Submission,
    request: Request,
    next: Next,
) -> Result<Response> {
    let service = &visit.app.service;
    match service.begin_submission(actor, submission).await? {
        Arrival::Repeat(answer) => Ok(restore(answer)),
        Arrival::Unanswered => {
            let cause = "this form was sent before and has no answer yet, so it was not sent again. Check whether it took effect";
            Err(Refusal::conflict(cause).into())
        }
        Arrival::First => {
            let (parts, body) = handle(actor, request, next).await.into_parts();
            let page = to_bytes(body, usize::MAX).await.map_err(ApiError::internal)?;
            let kept = parts.headers.get(header::LOCATION).map_or(&page[..], |to| to.as_bytes());
            // A refusal changed nothing, so its form may be tried again.
            let answer =
                matches!(parts.status, StatusCode::OK | StatusCode::SEE_OTHER).then(|| {
                    StoredResponse {
                        status: parts.status.as_u16(),
                        body: String::from_utf8_lossy(kept).into_owned(),
                    }
                });
            if let Err(error) = service.finish_submission(actor, submission, answer.as_ref()).await
            {
                tracing::warn!(%error, "a form's answer was not kept for a repeat");
            }
            Ok(Response::from_parts(parts, page.into()))
        }
    }
}

/// Runs the handler, and changes its confirmation if a part of the text was masked.
async fn handle(actor: &Actor, request: Request, next: Next) -> Response {
    let response = next.run(request).await;
    match response.headers().get(header::LOCATION).and_then(|to| to.to_str().ok()) {
        Some(page) if !actor.masks().is_empty() => Confirmation::redirect_as_masked(page),
        _ => response,
    }
}

fn restore(StoredResponse { status, body }: StoredResponse) -> Response {
    if status == StatusCode::SEE_OTHER {
        Redirect::to(&body).into_response()
    } else {
        Html(body).into_response()
    }
}

//! What every request passes through: an id, a capped body, and a net under panics.

use std::panic::AssertUnwindSafe;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use bab_domain::Refusal;
use futures_util::FutureExt;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use uuid::Uuid;

use crate::Shared;
use crate::error::{ApiError, Result};

const BODY_PATIENCE: Duration = Duration::from_secs(30);
/// Closing on a client that is still sending resets its connection before it can read the 413.
const DRAIN_PATIENCE: Duration = Duration::from_secs(2);

tokio::task_local! {
    static REQUEST_ID: String;
}

pub fn request_id() -> String {
    REQUEST_ID.try_with(String::clone).unwrap_or_default()
}

/// Carries the current request's id into work that runs on another task.
pub async fn under_request_id<F: Future>(id: String, work: F) -> F::Output {
    REQUEST_ID.scope(id, work).await
}

pub async fn guard(State(app): State<Shared>, request: Request, next: Next) -> Response {
    let id = Uuid::new_v4().to_string();
    let id_header = HeaderValue::from_str(&id).expect("a UUID is a valid header");
    let answer = async {
        let request = buffer(request, app.config.max_body_bytes).await?;
        survive_panic(next.run(request)).await
    };
    let mut response = under_request_id(id, answer).await.into_response();
    let headers = response.headers_mut();
    headers.insert("x-request-id", id_header);
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    response
}

pub async fn survive_panic<F: Future>(work: F) -> Result<F::Output> {
    AssertUnwindSafe(work).catch_unwind().await.map_err(|_| ApiError::internal("a panic"))
}

async fn buffer(request: Request, cap: usize) -> Result<Request> {
    let (parts, mut body) = request.into_parts();
    if body.size_hint().lower() <= cap as u64 {
        match tokio::time::timeout(BODY_PATIENCE, Limited::new(&mut body, cap).collect()).await {
            Ok(Ok(whole)) => return Ok(Request::from_parts(parts, Body::from(whole.to_bytes()))),
            Ok(Err(error)) if error.is::<LengthLimitError>() => {}
            Ok(Err(_)) => return Err(Refusal::invalid("the request body was cut off").into()),
            Err(_) => {
                let message = "the request body took too long to arrive";
                return Err(ApiError::new(StatusCode::REQUEST_TIMEOUT, "timeout", message));
            }
        }
    }
    tokio::spawn(tokio::time::timeout(DRAIN_PATIENCE, async move {
        while let Some(Ok(_)) = body.frame().await {}
    }));
    let message = format!("the request body is too large; the limit is {cap} bytes");
    Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "body_too_large", message))
}

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use bab_service::events::Subscription;
use futures_util::{StreamExt, stream};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::extract::Query;
use crate::Shared;
use crate::caller::Caller;
use crate::error::Result;
use crate::slots::Slot;
use crate::wire::event::{self, EventArguments};

const PING_EVERY: Duration = Duration::from_secs(20);

pub fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new().routes(routes!(events))
}

/// Follow the tenant's events
#[utoipa::path(
    get, path = "/api/events", tag = "events",
    params(EventArguments, ("Last-Event-ID" = Option<i64>, Header, description = "Resume after this event")),
    responses((status = OK, content_type = "text/event-stream", body = String)),
)]
async fn events(
    State(app): State<Shared>,
    Caller(actor): Caller,
    headers: HeaderMap,
    Query(arguments): Query<EventArguments>,
) -> Result<Response> {
    let last_event =
        headers.get("last-event-id").and_then(|id| id.to_str().ok()?.trim().parse().ok());
    let slot = app.streams.take(&actor)?;
    let subscription = app.service.subscribe(actor, last_event.or(arguments.since)).await?;

    let stream = Box::new(Stream { subscription, arguments, _slot: slot });
    let frames = stream::unfold(stream, async |mut stream| Some((stream.frame().await?, stream)));
    let frames =
        stream::iter(["retry: 2000\n\n".to_owned()]).chain(frames).map(Ok::<_, Infallible>);
    let headers = [("content-type", "text/event-stream"), ("x-accel-buffering", "no")];
    Ok((headers, Body::from_stream(frames)).into_response())
}

struct Stream {
    subscription: Subscription,
    arguments: EventArguments,
    _slot: Slot,
}

impl Stream {
    async fn frame(&mut self) -> Option<String> {
        let sent_up_to = self.subscription.settled_at();
        let next_wanted = async {
            loop {
                let notice = self.subscription.next().await?;
                if self.arguments.wants(&notice) {
                    return Some(event::frame(&notice));
                }
            }
        };
        if let Ok(frame) = tokio::time::timeout(PING_EVERY, next_wanted).await {
            return frame;
        }
        // Moving the client's last id past events that it is not shown keeps it able to resume.
        Some(match self.subscription.settled_at().filter(|seq| Some(*seq) != sent_up_to) {
            Some(seq) => format!(": ping\nid: {seq}\n\n"),
            None => ": ping\n\n".into(),
        })
    }
}

//! Who is calling. The bearer token alone decides; BAB's identity headers are ignored.

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{Method, StatusCode, header};
use bab_domain::audit::Deed;
use bab_domain::person::{Channel, Via};
use bab_domain::token::Scope;
use bab_domain::{Actor, text};
use serde_json::json;

use crate::error::{ApiError, Result};
use crate::{App, Shared, origin};

const HOW_TO_GET_ONE: &str = "Whoever runs bab can make one with \
    `bab token create --tenant SLUG --email you@example.com`";

const POLLED: [&str; 3] = ["/api/inbox", "/mcp#tools/call:bab_inbox", "/api/hook"];

/// A REST caller who is authenticated, within their rate limit, and audited.
pub struct Caller(pub Actor);

impl FromRequestParts<Shared> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Shared) -> Result<Self> {
        admit(app, parts, Via::Rest, parts.uri.path()).await.map(Self)
    }
}

/// `path` is what the audit log calls the request.
pub async fn admit(app: &App, parts: &Parts, via: Via, path: &str) -> Result<Actor> {
    let address = origin::client_address(parts, &app.config);
    let Some(token) = bearer(parts) else {
        return Err(unauthenticated("send a token as `Authorization: Bearer <token>`"));
    };
    let channel = Channel { via, address, path: Some(text::shorten(path, 200)) };
    let Some(mut actor) = app.service.authenticate(token, channel).await? else {
        app.limits.count_failure(address)?;
        return Err(unauthenticated("this token is unknown, expired or revoked"));
    };
    if parts.method == Method::HEAD {
        actor.scope = Scope::Read;
    }
    app.limits.count_request(&actor)?;
    let details = json!({ "source": "token", "token": actor.token });
    let deed = Deed::new("request", method_name(&parts.method)).with(details);
    if POLLED.contains(&path) {
        app.service.audit_poll_later(&actor, deed);
    } else {
        app.service.audit_later(&actor, deed);
    }
    Ok(actor)
}

pub fn bearer(parts: &Parts) -> Option<&str> {
    let (scheme, token) = origin::header(parts, header::AUTHORIZATION)?.split_once(' ')?;
    text::non_blank(Some(token)).filter(|_| scheme.eq_ignore_ascii_case("bearer"))
}

fn unauthenticated(cause: &str) -> ApiError {
    ApiError::new(StatusCode::UNAUTHORIZED, "unauthenticated", format!("{cause}. {HOW_TO_GET_ONE}"))
}

fn method_name(method: &Method) -> &'static str {
    let known = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"];
    known.into_iter().find(|name| method == name).unwrap_or("OTHER")
}

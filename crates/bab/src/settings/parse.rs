//! Each error completes a sentence that starts with the setting's name.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use axum::http::HeaderName;
use bab_domain::{person, text};
use url::Url;

pub fn any<T: From<String>>(raw: &str) -> Result<T, String> {
    Ok(raw.to_owned().into())
}

pub fn number<T: FromStr + PartialOrd + Display>(
    range: RangeInclusive<T>,
) -> impl FnOnce(&str) -> Result<T, String> {
    move |raw| {
        raw.parse().ok().filter(|number| range.contains(number)).ok_or_else(|| {
            let (least, most) = range.into_inner();
            format!("must be a whole number from {least} to {most}, not {}", text::quote(raw))
        })
    }
}

pub fn origin(raw: &str) -> Result<String, String> {
    let is_origin = |url: &Url| matches!(url.scheme(), "http" | "https") && url.path() == "/";
    let url = Url::parse(raw).ok().filter(is_origin);
    url.map(|url| url.origin().ascii_serialization()).ok_or_else(|| {
        format!(
            "must be a scheme and a host, such as https://bab.example.com, not {}",
            text::quote(raw)
        )
    })
}

pub fn address_header(raw: &str) -> Result<HeaderName, String> {
    match raw.to_lowercase().as_str() {
        "x-real-ip" => Ok(HeaderName::from_static("x-real-ip")),
        "x-forwarded-for-rightmost" => Ok(HeaderName::from_static("x-forwarded-for")),
        _ => Err("must be x-real-ip or x-forwarded-for-rightmost".into()),
    }
}

pub fn emails(raw: &str) -> Result<Vec<String>, String> {
    let items = raw.split(',').filter(|item| !item.trim().is_empty());
    items
        .map(|item| person::email("has an entry that", item).map_err(|error| error.to_string()))
        .collect()
}

pub fn log_filter(raw: &str) -> Result<String, String> {
    let filter = tracing_subscriber::EnvFilter::try_new(raw);
    filter.map(|_| raw.to_owned()).map_err(|error| format!("is not a log filter: {error}"))
}

pub struct BoundToken {
    pub secret: String,
    pub email: String,
}

/// Entries are numbered and never shown, because they are secrets.
pub fn bound_tokens(raw: &str) -> Result<Vec<BoundToken>, String> {
    let lines = raw.lines().map(|line| line.trim().split(" #").next().unwrap_or_default());
    let entries = lines.filter(|line| !line.starts_with('#')).flat_map(|line| line.split(','));
    let bind = |(entry, number): (&str, usize)| {
        let (secret, email) = entry.rsplit_once('=').unwrap_or_default();
        match (text::non_blank(Some(secret)), person::email("", email)) {
            (Some(secret), Ok(email)) => Ok(BoundToken { secret: secret.to_owned(), email }),
            _ => Err(format!(
                "entry {number} is not bound to a person; every token must be written as token=email"
            )),
        }
    };
    entries.filter(|entry| !entry.trim().is_empty()).zip(1..).map(bind).collect()
}

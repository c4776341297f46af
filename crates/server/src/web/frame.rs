//! What surrounds every page, and what templates need to show times and numbers.

use askama::Template;
use askama::filters::Safe;
use axum::response::{Html, IntoResponse, Redirect, Response};
use bab_domain::{Actor, Role, Time, Visibility, text};
use bab_service::people::NavigationCounts;
use chrono::{Datelike, NaiveDate, SecondsFormat};
use strum::{EnumString, IntoStaticStr};

use super::cookies::THEME;
use super::fields::Fields;
use super::merge::Conflict;
use super::problem::{Problem, Result};
use super::submission::{self, STAMP};
use super::visit::{Viewer, Visit};
use crate::error::ApiError;

/// What every page's layout needs: the viewer, the request, the time and the theme.
pub struct Frame {
    /// Who is signed in, with the counts that the navigation shows.
    pub viewer: Option<(Actor, NavigationCounts)>,
    pub origin: String,
    pub path: String,
    pub query: Fields,
    pub now: Time,
    /// `light`, `dark`, or `auto` to follow the system.
    pub theme: &'static str,
    /// Whether asking for the same URL again gives the same page.
    pub is_repeatable: bool,
    /// Why the form that was just sent was refused.
    pub problem: Option<String>,
    /// The parts of that form which a colleague has changed too.
    pub conflicts: Vec<Conflict>,
    /// What marks a form as sent from this very page. It is empty if nobody is signed in.
    pub stamp: String,
}

/// What a form has done, told on the page that follows. The URL holds only the name, so no link can
/// put words of its own there.
#[derive(Clone, Copy, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Confirmation {
    Saved,
    Merged,
    Masked,
    MergedAndMasked,
    Recorded,
    Posted,
    Revoked,
    Deleted,
    Erased,
    Anonymised,
    SignedOut,
}

impl Confirmation {
    /// Redirects to `page`, which then shows this notice.
    pub fn redirect_to(self, page: &str) -> Response {
        let (page, fragment) = page.split_at(page.find('#').unwrap_or(page.len()));
        let (path, query) = page.split_once('?').unwrap_or((page, ""));
        let mut query = Fields::of_query(Some(query));
        query.set("done", self.into());
        Redirect::to(&(query.after(path) + fragment)).into_response()
    }

    /// Redirects to `page` with a notice that a part of the text was masked. If `page` had the notice
    /// of a merge, that is kept too.
    pub fn redirect_as_masked(page: &str) -> Response {
        let query = page.split('#').next().and_then(|page| Some(page.split_once('?')?.1));
        match Fields::of_query(query).get("done").parse() {
            Ok(Self::Merged) => Self::MergedAndMasked.redirect_to(page),
            _ => Self::Masked.redirect_to(page),
        }
    }

    fn notice(self) -> &'static str {
        match self {
            Self::Saved => "Saved.",
            Self::Merged => "Saved, together with what a colleague changed meanwhile.",
            Self::Masked => {
                "Saved. What looked like a secret or personal data now reads [redacted]."
            }
            Self::MergedAndMasked => {
                "Saved, together with what a colleague changed meanwhile. What looked like a secret or personal data now reads [redacted]."
            }
            Self::Recorded => "Recorded.",
            Self::Posted => "Posted. Thank you.",
            Self::Revoked => "Revoked. It stops working everywhere within seconds.",
            Self::Deleted => "Deleted.",
            Self::Erased => "Erased for good.",
            Self::Anonymised => "Anonymised.",
            Self::SignedOut => "You are signed out.",
        }
    }
}

impl Frame {
    /// Builds the frame, and loads the navigation's counts if someone is signed in.
    pub async fn new(visit: &Visit) -> Result<Self> {
        let mut frame = Self::signed_out(visit);
        if let Some(actor) = &visit.actor {
            frame.stamp = submission::stamp(actor);
            frame.viewer =
                Some((actor.clone(), visit.app.service.read(actor).navigation_counts().await?));
        }
        Ok(frame)
    }

    /// Builds a frame without a viewer, which needs no database.
    pub fn signed_out(visit: &Visit) -> Self {
        let chosen = visit.cookies.get(THEME);
        let theme = ["light", "dark"].into_iter().find(|theme| chosen.as_deref() == Some(theme));
        Self {
            viewer: None,
            origin: visit.origin.clone(),
            path: visit.path.clone(),
            query: visit.query.clone(),
            now: visit.app.service.now(),
            theme: theme.unwrap_or("auto"),
            is_repeatable: visit.is_repeatable,
            problem: None,
            conflicts: Vec::new(),
            stamp: String::new(),
        }
    }

    /// Renders the hidden field that every form which changes something must have.
    pub fn stamp_field(&self) -> Safe<String> {
        Safe(format!(r#"<input type="hidden" name="{STAMP}" value="{}">"#, self.stamp))
    }

    /// Returns the notice that the query's `done` names, if any.
    pub fn notice(&self) -> Option<&'static str> {
        self.query.get("done").parse().ok().map(Confirmation::notice)
    }

    /// Whether the viewer is a maintainer or an admin.
    pub fn is_maintainer(&self) -> bool {
        self.viewer.as_ref().is_some_and(|(actor, _)| actor.person.is_maintainer())
    }

    /// Whether the viewer has a review queue: as a maintainer, of the tenant or a group, or for a
    /// private memory of theirs.
    pub fn reviews(&self) -> bool {
        self.is_maintainer()
            || self.viewer.as_ref().is_some_and(|(actor, counts)| {
                counts.awaiting_review > 0 || actor.groups.iter().any(|own| own.is_maintainer)
            })
    }

    /// The visibilities that a form offers, each with its label. `chosen` is always among them, or a
    /// form that is sent again after its group is gone would publish the text.
    pub fn visibilities(&self, chosen: &str) -> Vec<(String, String)> {
        let own = self.viewer.iter().flat_map(|(actor, _)| actor.visibilities());
        let labelled = |visibility: Visibility| {
            let label = match &visibility {
                Visibility::Everyone => "Everyone".into(),
                Visibility::Group(group) => format!("The group {}", group.name),
                Visibility::Private(_) => "Only me".into(),
            };
            (visibility.name().to_owned(), label)
        };
        let mut choices: Vec<_> = own.map(labelled).collect();
        if !chosen.is_empty() && choices.iter().all(|(name, _)| name != chosen) {
            choices.push((chosen.into(), format!("The group {chosen}")));
        }
        choices
    }

    /// Returns the link to the sign-in page, which keeps the page that a sign-in was to lead to.
    pub fn sign_in_link(&self) -> String {
        Fields::default().link("/login", "next", &self.query.next_or(""))
    }

    /// Whether the viewer is an admin.
    pub fn is_admin(&self) -> bool {
        self.viewer.as_ref().is_some_and(|(actor, _)| actor.person.role == Role::Admin)
    }

    /// Whether `email` is the viewer's own address.
    pub fn is_viewer(&self, email: &str) -> bool {
        self.viewer.as_ref().is_some_and(|(actor, _)| actor.person.email == email)
    }

    /// Whether this page's path is `section` or lies below it.
    pub fn is_under(&self, section: &str) -> bool {
        self.path.strip_prefix(section).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    /// Returns this page's path and query, for a form to come back to. It is empty if the page
    /// answered a posted form.
    pub fn here(&self) -> String {
        let mut query = self.query.clone();
        query.set("done", "");
        if self.is_repeatable { query.after(&self.path) } else { String::new() }
    }

    /// Renders a `<time>` element such as "3 hours ago" or "in 5 days", with the exact time as its
    /// tooltip. Beyond 60 days it gives the date.
    pub fn ago(&self, time: &Time) -> Safe<String> {
        let apart = (self.now - *time).abs();
        let span = match apart.num_minutes() {
            0 if *time > self.now && apart.num_seconds() > 5 => {
                Some(text::count(apart.num_seconds(), "second"))
            }
            0 => None,
            1..60 => Some(text::count(apart.num_minutes(), "minute")),
            60..1440 => Some(text::count(apart.num_hours(), "hour")),
            _ => Some(text::count((apart.num_hours() + 12) / 24, "day")),
        };
        let words = match span {
            None => "just now".into(),
            Some(_) if apart.num_days() > 60 => format!("on {}", self.day(&time.date_naive())),
            Some(span) if *time > self.now => format!("in {span}"),
            Some(span) => format!("{span} ago"),
        };
        let exact = time.to_rfc3339_opts(SecondsFormat::Secs, true);
        Safe(format!(r#"<time datetime="{exact}" title="{exact}">{words}</time>"#))
    }

    /// Formats a date such as "3 Nov", with the year unless it is the current one.
    pub fn day(&self, day: &NaiveDate) -> String {
        day.format(if day.year() == self.now.year() { "%-d %b" } else { "%-d %b %Y" }).to_string()
    }
}

impl Viewer {
    /// Loads what surrounds a page. Call it before reading what the page shows, so that no event
    /// falls between the two.
    pub async fn frame(&self) -> Result<Frame> {
        Frame::new(&self.visit).await
    }

    /// Shows a form again, with what was typed and why it was refused.
    pub async fn show_form_again<F>(
        &self,
        problem: impl Into<Problem>,
        form: impl FnOnce(Frame) -> F,
    ) -> Result<Response>
    where
        F: Future<Output = Result<Response>>,
    {
        let Problem { status, cause, .. } = problem.into();
        let frame = Frame { problem: Some(cause), ..self.frame().await? };
        Ok((status, form(frame).await?).into_response())
    }
}

/// Renders a page.
pub fn render(page: &impl Template) -> Result<Response> {
    Ok(Html(page.render().map_err(ApiError::internal)?).into_response())
}

/// Formats a whole number with commas between the thousands.
pub fn number(value: impl ToString) -> String {
    let digits = value.to_string();
    let (sign, digits) = digits.split_at(usize::from(digits.starts_with('-')));
    let sign = if digits == "0" { "" } else { sign };
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    format!("{sign}{}", groups.join(","))
}

/// Returns the first letters of a name's first two words, for an avatar.
pub fn initials(name: &str) -> String {
    name.split_whitespace().take(2).filter_map(|word| word.chars().next()).collect()
}

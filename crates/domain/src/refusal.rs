//! The errors that a caller causes and is told about.

use crate::sign_in::Denial;
use crate::similarity::DuplicateCandidate;
use crate::text;

/// Why a request is not carried out. The text is written for the caller.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    Forbidden(String),
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Conflict(String),
    /// A file cannot be made into a document. It holds the reason, such as "it has no text".
    #[error("the file cannot be read: {0}")]
    Unreadable(String),
    /// What the caller has seen is no longer current.
    #[error("{0}")]
    Stale(String),
    /// A webhook's delivery is not signed with its integration's secret, or is too old.
    #[error("{0}")]
    BadSignature(String),
    /// What was to be saved repeats something that is stored.
    #[error("{message}")]
    Duplicate { message: String, candidates: Vec<DuplicateCandidate> },
    /// The caller has reached a limit, and may try again later.
    #[error("{message}")]
    TooMany { message: String, retry_after: std::time::Duration },
    /// A sign-in was turned down.
    #[error("{0}. {remedy}", remedy = .0.remedy())]
    Denied(#[from] Denial),
    #[error("this organisation is suspended; ask whoever runs bab")]
    Suspended,
    /// The tenant has no room for new text. It holds the figures.
    #[error(
        "this organisation's storage quota is used up, so nothing was saved: {0}. An admin can erase \
         what is no longer needed, or whoever runs bab can raise it with `bab tenant quota`"
    )]
    OverQuota(String),
    #[error("this token is expired or revoked")]
    CredentialEnded,
    #[error("this Idempotency-Key was used for a different request; send a new key")]
    KeyReused,
}

impl Refusal {
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid(message.into())
    }

    pub fn forbidden(message: impl Into<String>) -> Self {
        Self::Forbidden(message.into())
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::NotFound(message.into())
    }

    /// The refusal for an id that names nothing. It is the same for what never existed, what is
    /// another tenant's, and what is private to someone else.
    pub fn unknown(noun: &str, id: impl ToString) -> Self {
        Self::NotFound(format!("{noun} {} does not exist", text::quote(&id.to_string())))
    }

    pub fn conflict(message: impl Into<String>) -> Self {
        Self::Conflict(message.into())
    }

    /// A colleague saved `what` after this change was merged with the stored one, and before it was
    /// stored.
    pub fn saved_at_the_same_moment(what: &str) -> Self {
        Self::Conflict(format!(
            "a colleague saved {what} at the same moment, so nothing is saved yet. Save again to merge both changes"
        ))
    }

    /// Refuses a change that was asked for on a page which showed the item in another status.
    pub fn if_status_changed<S: PartialEq + std::fmt::Display>(
        noun: &str,
        seen: Option<S>,
        status: S,
    ) -> Result<(), Self> {
        if seen.is_none_or(|seen| seen == status) {
            return Ok(());
        }
        Err(Self::Conflict(format!(
            "this {noun} has become {status} since you opened the page, so nothing was changed"
        )))
    }
}

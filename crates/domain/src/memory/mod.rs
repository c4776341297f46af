//! A memory, from draft to deletion. On the wire it is called a learning.

mod action;
pub mod conflict;
mod correction;
mod draft;
mod events;
pub mod experience;
mod filter;
pub mod house_rules;
pub mod lifecycle;
mod permission;
mod react;
mod reaction;
mod review;
pub mod risk;
mod source;
mod standing;

use chrono::{NaiveDate, TimeDelta};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantNames};
use uuid::Uuid;

pub use action::{MemoryAction, ReactionRequest};
pub use draft::{MemoryDraft, ProjectChoice};
pub use experience::Experience;
pub use filter::{MemoryFilter, MemoryFilterInput};
pub use react::ReactionOutcome;
pub use reaction::{Reaction, ReactionKind, Reactions, Tally};
pub use review::{Hold, Review};
pub use source::{Source, SourceInput, SourceName};
pub use standing::{Predecessor, Standing, StandingLevel};

use crate::audit::{AuditAction, AuditEntity, AuditRecord};
use crate::failure::Signature;
use crate::searchable::{Strings, text_fields};
use crate::{Person, Time, Visibility};

const VERIFY_AFTER: TimeDelta = TimeDelta::days(90);

/// What sort of knowledge a memory holds. Standards and decisions are never archived for flags,
/// votes or disuse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr, VariantNames)]
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum MemoryKind {
    Learning,
    Practice,
    Standard,
    Decision,
}

impl MemoryKind {
    /// Whether a memory of this kind can be pinned as a house rule.
    pub fn can_be_pinned(self) -> bool {
        matches!(self, Self::Standard | Self::Practice)
    }
}

/// Whether a memory is in use, archived with its text, or deleted by its author.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr, VariantNames)]
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum MemoryStatus {
    Active,
    Archived,
    Deleted,
}

/// How sure the author is of a memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr, VariantNames)]
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Confidence {
    Low,
    Medium,
    High,
}

/// Why a memory was archived.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ArchiveReason {
    Replaced,
    Retired,
    Flagged,
    Expired,
    Idle,
    Downvoted,
}

/// What the author wrote, checked and redacted.
#[derive(Clone, Debug, PartialEq)]
pub struct Content {
    pub title: String,
    pub body: String,
    /// The message as a tool printed it, by which a failure is recognised.
    pub error: Option<String>,
    pub tags: Vec<String>,
    /// Other wordings under which it is found.
    pub aliases: Vec<String>,
    pub repo: Option<String>,
    pub project: Option<String>,
    pub kind: MemoryKind,
    pub confidence: Confidence,
    pub labels: Vec<String>,
    pub model: Option<String>,
    pub source: Source,
    /// The last day on which it holds.
    pub expires_on: Option<NaiveDate>,
}

text_fields!(Content {
    searched: { title: [title], tags: [tags], aliases: [aliases], body: [body, error] },
    only_redacted: [repo, source],
    not_text: [project, kind, confidence, labels, model, expires_on],
});

impl Strings for Source {
    fn strings(&mut self) -> Vec<&mut String> {
        match self {
            Self::Confluence { url, .. } => vec![url],
            Self::Native => Vec::new(),
        }
    }
}

impl Content {
    /// Returns the signatures of the failures that the title, body and error describe.
    pub fn signatures(&self) -> Vec<Signature> {
        Signature::all_of(&self.title, &self.body, self.error.as_deref())
    }
}

/// A stored memory: its content, its status, and how colleagues have used and judged it.
#[derive(Clone, Debug, PartialEq)]
pub struct Memory {
    pub id: Uuid,
    pub author: Person,
    pub content: Content,
    pub visibility: Visibility,
    pub review: Review,
    pub experience: Experience,
    pub status: MemoryStatus,
    pub archive_reason: Option<ArchiveReason>,
    pub pinned: bool,
    /// The first of the memories that it replaces.
    pub supersedes: Option<Uuid>,
    pub superseded_by: Option<Uuid>,
    pub tally: Tally,
    /// The time of the first read on the latest day that had one.
    pub last_read_at: Option<Time>,
    /// The number of days on which it was read.
    pub days_read: i32,
    pub created_at: Time,
    pub updated_at: Time,
}

impl Memory {
    /// Creates an active memory for everyone, which nobody has read or reacted to.
    pub fn new(id: Uuid, author: Person, content: Content, now: Time) -> Self {
        Self {
            id,
            author,
            content,
            visibility: Visibility::Everyone,
            review: Review::default(),
            experience: Experience::default(),
            status: MemoryStatus::Active,
            archive_reason: None,
            pinned: false,
            supersedes: None,
            superseded_by: None,
            tally: Tally::default(),
            last_read_at: None,
            days_read: 0,
            created_at: now,
            updated_at: now,
        }
    }

    pub fn is_active(&self) -> bool {
        self.status == MemoryStatus::Active
    }

    /// Whether its last valid day, in UTC, has passed.
    pub fn is_expired(&self, now: Time) -> bool {
        self.content.expires_on.is_some_and(|last_day| has_passed(last_day, now))
    }

    /// Whether it is old and nobody has vouched for it lately.
    pub fn needs_verifying(&self, now: Time) -> bool {
        let checked_at = self.tally.last_checked_at.unwrap_or(self.created_at);
        self.is_active() && now - checked_at > VERIFY_AFTER
    }

    /// Whether it is in the maintainers' queue: for an open review, as a fix that has stopped working,
    /// or as doubted and of a kind that nothing archives.
    pub fn awaits_review(&self) -> bool {
        let is_protected =
            self.pinned || matches!(self.content.kind, MemoryKind::Standard | MemoryKind::Decision);
        let is_doubted = self.tally.flag_unanswered || self.tally.downvoted;
        let is_open = self.review.is_open() || self.experience.has_stopped_working();
        self.is_active() && (is_protected && is_doubted || is_open)
    }

    /// Counts a read, if it is the day's first of an active memory, and says whether it was.
    pub fn read(&mut self, now: Time) -> bool {
        let counts = self.counts_read(now);
        if counts {
            self.last_read_at = Some(now);
            self.days_read += 1;
        }
        counts
    }

    /// Whether a read at `now` would count, being the day's first of an active memory.
    pub fn counts_read(&self, now: Time) -> bool {
        self.is_active() && self.last_read_at.is_none_or(|at| at.date_naive() < now.date_naive())
    }

    /// Begins an audit record about it.
    pub fn audit_record(&self, action: AuditAction) -> AuditRecord {
        AuditRecord::new(AuditEntity::Memory, action).on(self.id).seen_by(&self.visibility)
    }

    fn archive(&mut self, reason: ArchiveReason, now: Time) {
        self.status = MemoryStatus::Archived;
        self.archive_reason = Some(reason);
        self.updated_at = now;
    }
}

/// Whether this day has ended, in UTC.
pub fn has_passed(day: NaiveDate, now: Time) -> bool {
    day < now.date_naive()
}

/// A reaction as readers see it.
#[derive(Clone, Debug, PartialEq)]
pub struct Note {
    pub kind: ReactionKind,
    pub by: String,
    pub text: Option<String>,
    pub at: Time,
}

/// A memory with what is worked out when it is read.
#[derive(Clone, Debug)]
pub struct AssessedMemory {
    pub memory: Memory,
    pub standing: Standing,
    /// The reaction that retired or restored it, if that explains its present status.
    pub last_retire: Option<Note>,
    /// A maintainer's latest word that it holds, if it was doubted or held back.
    pub ruling: Option<Note>,
}

impl AssessedMemory {
    /// Works out the memory's standing, and keeps the note only if it explains the status.
    pub fn new(
        memory: Memory,
        lineage: &[Predecessor],
        newest_retire_or_restore: Option<Note>,
        ruling: Option<Note>,
        now: Time,
    ) -> Self {
        let explains_status = |note: &Note| match memory.status {
            MemoryStatus::Active => true,
            MemoryStatus::Archived => note.kind == ReactionKind::Retire,
            MemoryStatus::Deleted => false,
        };
        let last_retire = newest_retire_or_restore.filter(explains_status);
        Self {
            standing: Standing::of(&memory, lineage, now),
            last_retire,
            ruling: ruling.filter(|_| memory.is_active()),
            memory,
        }
    }
}

#[cfg(test)]
pub(crate) mod example {
    use super::*;
    use crate::{PersonId, Role, Tenant};

    /// Returns midnight, `number` days after a fixed day 0.
    pub fn day(number: i64) -> Time {
        Time::UNIX_EPOCH + TimeDelta::days(20_000 + number)
    }

    /// Returns an active person whose name and address are made from `id`.
    pub fn person(id: i32, role: Role) -> Person {
        let email = format!("p{id}@example.com");
        let name = format!("P{id}");
        Person {
            id: PersonId(id),
            email,
            name,
            role,
            is_active: true,
            created_at: day(0),
            last_seen_at: None,
        }
    }

    /// Returns a valid draft with only a title and a body.
    pub fn draft() -> MemoryDraft {
        MemoryDraft {
            title: Some("A title".into()),
            body: Some("A body".into()),
            ..MemoryDraft::default()
        }
    }

    /// Returns a memory written by person 0 on day 0.
    pub fn memory(kind: MemoryKind) -> Memory {
        let content = Content { kind, ..draft().check(&Tenant::example(), &[]).unwrap() };
        Memory::new(Uuid::new_v4(), person(0, Role::Member), content, day(0))
    }
}

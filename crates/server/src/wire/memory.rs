//! A memory in answers.

use bab_domain::memory::{Hold, Memory, MemoryAction, Note, ReactionOutcome, Standing};
use bab_domain::similarity;
use bab_service::memories::{self, Learned, MemoryDetail};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::experience::Wording;
use super::{Timestamp, to_json};

const CONFLICT_ADVICE: &str = "Saved, but it seems to contradict the memories in conflicts. Tell \
    the user. If one is out of date, retire it; if yours is, delete it.";

/// A memory is something that a person or their agent has saved for colleagues to find. Every
/// answer about a memory has these fields.
#[derive(Serialize, ToSchema)]
#[schema(as = Learning)]
pub struct Row {
    pub id: Uuid,
    /// This is the author's email address.
    author_id: String,
    title: String,
    pub body: String,
    /// This is the error as it was printed, if the author gave it apart from the body.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The tags are a JSON array inside a string.
    tags: String,
    repo: Option<String>,
    confidence: &'static str,
    status: &'static str,
    /// This is the last day on which the memory holds, as `YYYY-MM-DD`.
    expires_at: Option<String>,
    supersedes_id: Option<Uuid>,
    /// The score counts 1 for a helpful vote, -1 for an unhelpful one, and 2 for kudos or a
    /// confirm.
    score: i32,
    created_at: Timestamp,
    updated_at: Timestamp,
    /// The project is null for a memory of the whole company.
    project: Option<String>,
    kind: &'static str,
    source: &'static str,
    source_url: Option<String>,
    source_version: Option<i64>,
    /// This is 1 when `expires_at` is set, and otherwise 0.
    expires_explicit: u8,
    model: Option<String>,
    /// This is 1 when the memory is pinned as a house rule, and otherwise 0.
    pinned: u8,
    last_accessed_at: Option<Timestamp>,
    /// The memory has been read on this many days.
    access_days: i32,
    /// This holds the same labels as `appliesTo`, as a JSON array inside a string.
    applies_to: String,
    /// These labels name the stacks and platforms that the memory holds for. An empty list means
    /// everywhere.
    #[serde(rename = "appliesTo")]
    labels: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    aliases: Vec<String>,
    /// The memory can be read by `everyone`, by its author if it is `private`, or by the group of this
    /// name. A list of hits leaves out `everyone`.
    #[serde(skip_serializing_if = "Option::is_none")]
    visibility: Option<String>,
    #[serde(flatten)]
    review: ReviewState,
}

/// These fields say what a memory waits for. They are absent if it waits for nothing.
#[derive(Serialize, ToSchema)]
pub struct ReviewState {
    /// This says why the memory is kept out of automatic recall. Check its advice before you follow it.
    #[serde(skip_serializing_if = "Option::is_none")]
    held: Option<String>,
    /// This is true if it replaces a colleague's trusted memory, and nobody has vouched for it yet.
    #[serde(skip_serializing_if = "super::is_false")]
    unreviewed: bool,
}

impl From<&Memory> for ReviewState {
    fn from(memory: &Memory) -> Self {
        // This is the stored hold, since screening every hit again would slow a search by a sixth.
        Self {
            held: memory.review.hold.map(Hold::notice),
            unreviewed: memory.review.is_unreviewed(),
        }
    }
}

/// The name of a memory's visibility, for the compact forms, which leave out `everyone`.
pub fn restriction(memory: &Memory) -> Option<String> {
    memory.visibility.is_restricted().then(|| memory.visibility.name().into())
}

impl From<Memory> for Row {
    fn from(memory: Memory) -> Self {
        let review = ReviewState::from(&memory);
        let content = memory.content;
        let (source_url, source_version) = content.source.page().unzip();
        Self {
            id: memory.id,
            author_id: memory.author.email,
            title: content.title,
            body: content.body,
            error: content.error,
            tags: to_json(&content.tags),
            repo: content.repo,
            confidence: content.confidence.into(),
            status: memory.status.into(),
            expires_at: content.expires_on.map(|day| day.to_string()),
            supersedes_id: memory.supersedes,
            score: memory.tally.score(),
            created_at: Timestamp(memory.created_at),
            updated_at: Timestamp(memory.updated_at),
            project: content.project,
            kind: content.kind.into(),
            source: if source_url.is_some() { "confluence" } else { "native" },
            source_url: source_url.map(String::from),
            source_version,
            expires_explicit: content.expires_on.is_some().into(),
            model: content.model,
            pinned: memory.pinned.into(),
            last_accessed_at: memory.last_read_at.map(Timestamp),
            access_days: memory.days_read,
            applies_to: to_json(&content.labels),
            labels: content.labels,
            aliases: content.aliases,
            visibility: Some(memory.visibility.name().into()),
            review,
        }
    }
}

/// Returns the URL of a memory's web page.
pub fn url(origin: &str, id: Uuid) -> String {
    format!("{origin}/memory/{id}")
}

/// This answer holds a memory after a save or a reaction.
#[derive(Serialize, ToSchema)]
pub struct Written<L = Row> {
    learning: L,
    /// This says whether anything changed. It is present only for the actions that can find nothing
    /// to do.
    #[serde(skip_serializing_if = "Option::is_none")]
    changed: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
    /// After a save, these memories resemble the new one without saying the same. If one of them is
    /// now wrong or needless, correct or merge it with `supersedes`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    similar: Vec<SimilarMemory>,
    /// After a save, these memories seem to say the opposite. If the new one is right, replace them with
    /// `supersedes`. Otherwise a maintainer decides.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    conflicts: Vec<SimilarMemory>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(ignore)]
    url: Option<String>,
}

/// This names a memory that resembles or contradicts one that has just been saved.
#[derive(Serialize, ToSchema)]
struct SimilarMemory {
    id: Uuid,
    title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    project: Option<String>,
}

impl<L: From<Memory>> Written<L> {
    /// Makes the answer to a save. It has a link to the memory only if an `origin` is given.
    pub fn saved(
        Learned { memory, similar, conflicts, cautions }: Learned,
        origin: Option<&str>,
    ) -> Self {
        let named = |similarity::ExistingItem { id, title, project, .. }| SimilarMemory {
            id,
            title,
            project,
        };
        let advice = (!conflicts.is_empty()).then(|| CONFLICT_ADVICE.into());
        let sentences: Vec<String> = advice.into_iter().chain(cautions).collect();
        Self {
            url: origin.map(|origin| url(origin, memory.id)),
            learning: memory.into(),
            changed: None,
            message: (!sentences.is_empty()).then(|| sentences.join(" ")),
            similar: similar.into_iter().map(|candidate| named(candidate.existing)).collect(),
            conflicts: conflicts.into_iter().map(named).collect(),
        }
    }

    /// Makes the answer to a reaction. A deleted memory gets no link.
    pub fn reacted(
        action: MemoryAction,
        (memory, outcome): (Memory, ReactionOutcome),
        origin: Option<&str>,
    ) -> Self {
        let learned =
            Learned { memory, similar: Vec::new(), conflicts: Vec::new(), cautions: Vec::new() };
        let saved = Self::saved(learned, origin.filter(|_| action != MemoryAction::Delete));
        Self { changed: outcome.changed, message: outcome.message, ..saved }
    }
}

/// A memory as the compact form shows it in the answer to a write.
#[derive(Serialize)]
pub struct CompactMemory {
    id: Uuid,
    title: String,
    status: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    visibility: Option<String>,
    #[serde(flatten)]
    review: ReviewState,
}

impl From<Memory> for CompactMemory {
    fn from(memory: Memory) -> Self {
        Self {
            visibility: restriction(&memory),
            review: (&memory).into(),
            id: memory.id,
            title: memory.content.title,
            status: memory.status.into(),
        }
    }
}

/// This is a memory with its standing, which says how far it can be trusted.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct WithStanding {
    #[serde(flatten)]
    pub row: Row,
    /// The standing is `weak`, `fair` or `strong`.
    standing: &'static str,
    standing_reason: String,
    /// This says for how many people the command passed after this fix was recalled, as in
    /// `worked for 7 of 8`.
    #[serde(skip_serializing_if = "Option::is_none")]
    track_record: Option<String>,
}

impl WithStanding {
    /// Makes the form for a list, which has a limit of length.
    pub fn listed(memory: Memory, standing: Standing) -> Self {
        let visibility = restriction(&memory);
        let mut listed = Self::new(memory, standing);
        listed.row.visibility = visibility;
        listed
    }

    pub fn new(memory: Memory, standing: Standing) -> Self {
        Self {
            track_record: memory.experience.track_record(),
            row: memory.into(),
            standing: standing.level.into(),
            standing_reason: standing.reason,
        }
    }
}

/// This is one person's reaction to a memory, with their note.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReactionNote {
    kind: &'static str,
    voter_name: String,
    note: Option<String>,
    at: Timestamp,
}

impl From<Note> for ReactionNote {
    fn from(note: Note) -> Self {
        Self {
            kind: note.kind.into(),
            voter_name: note.by,
            note: note.text,
            at: Timestamp(note.at),
        }
    }
}

/// This answer holds one memory with its reactions.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Fetched {
    learning: WithStanding,
    votes: Votes,
    /// These are the five newest confirms and flags.
    recent_notes: Vec<ReactionNote>,
    /// Searches also find the memory by these queries and errors, which led colleagues to it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    wordings: Vec<Wording>,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_retire: Option<ReactionNote>,
    /// This is a maintainer's latest word that the memory holds, after it was doubted or held.
    #[serde(skip_serializing_if = "Option::is_none")]
    ruling: Option<ReactionNote>,
    #[serde(skip_serializing_if = "Option::is_none")]
    superseded_by: Option<Replacement>,
}

/// These are the counts of a memory's reactions, by kind.
#[derive(Serialize, ToSchema)]
struct Votes {
    helpful: i32,
    not_helpful: i32,
    flag: i32,
    kudos: i32,
    confirm: i32,
}

/// This names the newer memory that has replaced this one.
#[derive(Serialize, ToSchema)]
struct Replacement {
    id: Uuid,
    title: String,
}

impl From<MemoryDetail> for Fetched {
    fn from(MemoryDetail { assessed, recent_notes, replacement }: MemoryDetail) -> Self {
        let tally = assessed.memory.tally;
        Self {
            wordings: assessed.memory.experience.wordings.iter().map(Into::into).collect(),
            learning: WithStanding::new(assessed.memory, assessed.standing),
            votes: Votes {
                helpful: tally.helpful,
                not_helpful: tally.not_helpful,
                flag: tally.flags,
                kudos: tally.kudos,
                confirm: tally.confirms,
            },
            recent_notes: recent_notes.into_iter().map(Into::into).collect(),
            last_retire: assessed.last_retire.map(Into::into),
            ruling: assessed.ruling.map(Into::into),
            superseded_by: replacement
                .map(|newer| Replacement { id: newer.id, title: newer.content.title }),
        }
    }
}

/// This is an existing memory or item of feedback that a draft may repeat.
#[derive(Debug, Serialize, ToSchema)]
pub struct Candidate {
    id: Uuid,
    title: String,
    /// The score says how alike it and the draft are, from 0 to 1.
    score: f64,
    /// This is the author's email address.
    author_id: String,
    #[serde(rename = "authorName")]
    author_name: String,
    tags: Vec<String>,
    created_at: Timestamp,
    status: String,
    /// The verdict is `duplicate` if the draft says nothing else, and otherwise `similar`.
    verdict: &'static str,
    /// This is true if a model finds the two alike in meaning, which alone never makes a duplicate.
    #[serde(rename = "closeInMeaning", skip_serializing_if = "super::is_false")]
    close_in_meaning: bool,
}

impl From<similarity::DuplicateCandidate> for Candidate {
    fn from(candidate: similarity::DuplicateCandidate) -> Self {
        let verdict = if candidate.is_duplicate { "duplicate" } else { "similar" };
        let existing = candidate.existing;
        Self {
            id: existing.id,
            title: existing.title,
            score: candidate.score,
            close_in_meaning: candidate.is_close_in_meaning,
            author_id: existing.author_email,
            author_name: existing.author_name,
            tags: existing.tags,
            created_at: Timestamp(existing.created_at),
            status: existing.status,
            verdict,
        }
    }
}

/// These two memories look like duplicates of each other.
#[derive(Serialize, ToSchema)]
pub struct Pair {
    /// This is the newer memory.
    a: Row,
    /// This is the older memory.
    b: Row,
    /// The score says how alike the two are in their words, from 0 to 1.
    score: f64,
    /// This is true if a model finds the two alike in meaning.
    #[serde(rename = "closeInMeaning", skip_serializing_if = "super::is_false")]
    close_in_meaning: bool,
}

impl From<memories::DuplicatePair> for Pair {
    fn from(pair: memories::DuplicatePair) -> Self {
        Self {
            a: pair.newer.into(),
            b: pair.older.into(),
            score: pair.score,
            close_in_meaning: pair.is_close_in_meaning,
        }
    }
}

/// This is a project that has active memories.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Project {
    project: String,
    /// The project has this many active memories.
    count: i64,
    last_activity_at: Timestamp,
}

impl From<memories::ProjectSummary> for Project {
    fn from(summary: memories::ProjectSummary) -> Self {
        let last_activity_at = Timestamp(summary.last_activity_at);
        Self { project: summary.project, count: summary.count, last_activity_at }
    }
}

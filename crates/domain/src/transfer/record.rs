//! The records of an export. A person is named by their address, since keys are the database's.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use uuid::Uuid;

use crate::memory::{self, Content, Reactions, Source};
use crate::provisioning::Profile;
use crate::{
    PersonId, Role, Time, Visibility, feedback, journal, person, reminder, task, visibility,
};

/// A person and their preferences.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Person {
    pub email: String,
    pub name: String,
    pub role: Role,
    pub is_active: bool,
    pub wants_recall: bool,
    #[serde(default)]
    pub records_turns: bool,
    pub created_at: Time,
    pub last_seen_at: Option<Time>,
    /// Their id in SCIM. Exports have it and the next two since version 2.
    pub public_id: Option<Uuid>,
    pub profile: Option<Profile>,
    #[serde(default)]
    pub is_deprovisioned: bool,
}

/// A group with its members, those who have left included.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Group {
    pub id: Uuid,
    pub name: String,
    pub provider_group: Option<String>,
    pub is_provisioned: bool,
    pub external_id: Option<String>,
    pub created_at: Time,
    pub members: Vec<GroupMember>,
}

/// One person's place in a [`Group`].
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct GroupMember {
    pub person: String,
    pub is_maintainer: bool,
    pub is_by_claim: bool,
    pub joined_at: Time,
    pub left_at: Option<Time>,
}

/// The visibility of what version 1 exported.
fn everyone() -> String {
    visibility::EVERYONE.into()
}

/// A memory with its reactions.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Memory {
    pub id: Uuid,
    pub author: String,
    pub title: String,
    pub body: String,
    /// The error that it fixes. Exports have it since version 2.
    pub error: Option<String>,
    pub tags: Vec<String>,
    pub aliases: Vec<String>,
    pub repo: Option<String>,
    pub project: Option<String>,
    pub kind: memory::MemoryKind,
    pub confidence: memory::Confidence,
    pub labels: Vec<String>,
    pub model: Option<String>,
    pub source_url: Option<String>,
    pub source_version: Option<i64>,
    pub expires_on: Option<NaiveDate>,
    pub status: memory::MemoryStatus,
    pub archive_reason: Option<memory::ArchiveReason>,
    pub pinned: bool,
    pub supersedes: Option<Uuid>,
    pub superseded_by: Option<Uuid>,
    pub last_read_at: Option<Time>,
    pub days_read: u16,
    /// `everyone`, `private`, or a group's name. Exports have it and the next five since version 2.
    #[serde(default = "everyone")]
    pub visibility: String,
    pub hold: Option<memory::Hold>,
    #[serde(default)]
    pub is_approved: bool,
    pub vouchers: Option<Vec<String>>,
    #[serde(default)]
    pub conflicts: Vec<Uuid>,
    #[serde(default)]
    pub experience: memory::Experience<String>,
    pub created_at: Time,
    pub updated_at: Time,
    /// Its reactions, oldest first.
    pub reactions: Vec<Reaction>,
}

/// One person's reaction, within a [`Memory`].
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Reaction {
    pub person: String,
    pub kind: memory::ReactionKind,
    pub note: Option<String>,
    /// Whether the person was a maintainer when they reacted. If it is absent, their present role
    /// decides.
    pub by_maintainer: Option<bool>,
    pub at: Time,
}

/// One version of a document. A document's versions follow each other, oldest first.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct DocumentVersion {
    /// The document's id, which all its versions share.
    pub id: Uuid,
    /// The document's key.
    pub key: String,
    /// The document's owner.
    pub owner: Option<String>,
    pub version: std::num::NonZeroU32,
    pub is_current: bool,
    pub title: String,
    pub document_type: String,
    pub project: Option<String>,
    pub tags: Vec<String>,
    pub source_url: Option<String>,
    pub content: String,
    pub digest: String,
    pub is_deletion: bool,
    /// `everyone`, a group's name, or `private` to the version's author.
    #[serde(default = "everyone")]
    pub visibility: String,
    pub author: Option<String>,
    pub created_at: Time,
}

/// A task and its claim, if it has one. A claim's id is never exported.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Task {
    pub id: Uuid,
    pub title: String,
    pub goal: String,
    pub acceptance: Vec<String>,
    pub links: Vec<String>,
    pub project: Option<String>,
    pub status: task::TaskStatus,
    pub result: Option<String>,
    pub creator: String,
    pub assignee: Option<String>,
    /// A group's name. Exports have it and the next since version 2.
    pub for_group: Option<String>,
    pub for_agent: Option<String>,
    pub holder: Option<String>,
    pub agent: Option<String>,
    pub lease_seconds: Option<i32>,
    pub lease_ends_at: Option<Time>,
    pub former_holders: Vec<String>,
    /// Its steps, oldest first. Exports have them since version 2.
    #[serde(default)]
    pub history: Vec<TaskStep>,
    pub created_at: Time,
    pub updated_at: Time,
}

/// A step in a task's history.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct TaskStep {
    pub change: task::TaskChange,
    /// Who acted. Nobody does when a lease lapses.
    pub by: Option<String>,
    /// The person and the kind of agent whose claim the step began or ended.
    pub holder: Option<String>,
    pub agent: Option<String>,
    pub at: Time,
}

/// That one task waits for another.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct TaskDependency {
    pub task: Uuid,
    pub depends_on: Uuid,
}

/// A comment on a task.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct TaskComment {
    pub id: Uuid,
    pub task: Uuid,
    pub author: String,
    pub body: String,
    pub created_at: Time,
}

/// An entry of a person's journal.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct JournalEntry {
    pub id: Uuid,
    pub author: String,
    /// Exports have it since version 2.
    pub agent: Option<String>,
    pub kind: journal::JournalKind,
    pub project: Option<String>,
    pub name: Option<String>,
    pub goal: Option<String>,
    pub text: String,
    pub next_steps: Vec<String>,
    pub files: Vec<String>,
    pub links: Vec<String>,
    pub is_shared: bool,
    pub expires_at: Option<Time>,
    pub created_at: Time,
}

/// A conversation and its members. Its messages are records of their own.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Thread {
    pub id: Uuid,
    pub subject: String,
    pub created_by: String,
    pub created_at: Time,
    pub members: Vec<Member>,
}

/// A person and their lease, within a [`Thread`].
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Member {
    pub person: String,
    pub lease_turns: Option<u8>,
    pub lease_expires_at: Option<Time>,
}

/// One message of a thread.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Message {
    pub id: Uuid,
    pub thread: Uuid,
    pub sender: String,
    pub recipient: String,
    pub kind: String,
    pub body: String,
    pub request: Option<Map<String, Value>>,
    pub created_at: Time,
    pub read_at: Option<Time>,
}

/// A person's reminder.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Reminder {
    pub id: Uuid,
    pub owner: String,
    pub title: String,
    pub body: Option<String>,
    pub related_key: Option<String>,
    pub due_on: Option<NaiveDate>,
    pub status: reminder::ReminderStatus,
    pub created_at: Time,
    pub updated_at: Time,
}

/// A feedback item with its votes.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Feedback {
    pub id: Uuid,
    pub author: String,
    pub source: String,
    pub kind: feedback::FeedbackKind,
    pub area: feedback::Area,
    pub title: String,
    pub body: String,
    pub status: feedback::FeedbackStatus,
    pub duplicate_of: Option<Uuid>,
    pub client_version: Option<String>,
    pub created_at: Time,
    pub updated_at: Time,
    pub votes: Vec<Vote>,
}

/// One person's vote, within a [`Feedback`].
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Vote {
    pub person: String,
    pub created_at: Time,
}

/// A comment on a feedback item.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct FeedbackComment {
    pub id: Uuid,
    pub feedback: Uuid,
    pub author: String,
    pub kind: String,
    pub body: String,
    pub created_at: Time,
}

/// One row of the audit log. Like `person`, the `entity_id` of a `user` and `details.person` are
/// email addresses.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct AuditRow {
    pub id: i64,
    pub at: Time,
    pub person: Option<String>,
    pub action: String,
    pub entity: String,
    pub entity_id: Option<String>,
    pub via: String,
    pub address: Option<String>,
    pub path: Option<String>,
    pub details: Option<Map<String, Value>>,
}

/// One hour's count of one usage figure.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct UsageCount {
    pub hour: Time,
    pub figure: String,
    /// Who was counted, for the figures that tell people apart.
    pub person: Option<String>,
    /// Which memory was counted, for the figures that tell memories apart.
    pub memory: Option<Uuid>,
    pub count: i64,
    pub first_at: Time,
    pub last_at: Time,
}

impl Memory {
    /// Converts the record to a memory, with the tally of its reactions. Its group and the
    /// people whom it names have no database keys yet.
    pub fn to_memory(&self) -> memory::Memory {
        let author = crate::Person::unsaved(self.author.clone(), self.created_at);
        // The tally asks only whether a reaction is the author's own.
        let anyone_else = PersonId(author.id.0 + 1);
        let reactions =
            self.reactions.iter().zip(1..).map(|(reaction, position)| memory::Reaction {
                person: if reaction.person == self.author { author.id } else { anyone_else },
                kind: reaction.kind,
                note: None,
                by_maintainer: reaction.by_maintainer == Some(true),
                by_bot: person::is_bot(&reaction.person),
                position,
                at: reaction.at,
            });
        let page = self.source_url.clone().zip(self.source_version);
        memory::Memory {
            id: self.id,
            tally: Reactions(reactions.collect()).tally(author.id),
            author,
            content: Content {
                title: self.title.clone(),
                body: self.body.clone(),
                error: self.error.clone(),
                tags: self.tags.clone(),
                aliases: self.aliases.clone(),
                repo: self.repo.clone(),
                project: self.project.clone(),
                kind: self.kind,
                confidence: self.confidence,
                labels: self.labels.clone(),
                model: self.model.clone(),
                source: page
                    .map_or(Source::Native, |(url, version)| Source::Confluence { url, version }),
                expires_on: self.expires_on,
            },
            visibility: Visibility::unsaved(&self.visibility),
            review: memory::Review {
                hold: self.hold,
                is_approved: self.is_approved,
                vouchers: self.vouchers.as_ref().map(|_| Vec::new()),
                conflicts: self.conflicts.clone(),
            },
            experience: self.experience.naming(|_| anyone_else),
            status: self.status,
            archive_reason: self.archive_reason,
            pinned: self.pinned,
            supersedes: self.supersedes,
            superseded_by: self.superseded_by,
            last_read_at: self.last_read_at,
            days_read: self.days_read.into(),
            created_at: self.created_at,
            updated_at: self.updated_at,
        }
    }
}

//! A piece of work that one agent at a time takes on.

mod draft;
pub mod graph;
mod lifecycle;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantNames};
use uuid::Uuid;

pub use self::draft::{COMMENT, TaskDraft};
pub use self::lifecycle::{TaskTransition, TransitionInput};
use crate::audit::AuditAction;
use crate::group::GroupRef;
use crate::person::PersonRef;
use crate::searchable::{Strings, text_fields};
use crate::{PersonId, Time};

/// The stored state of a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr)]
#[derive(Deserialize, Serialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum TaskStatus {
    Open,
    Claimed,
    Done,
    Failed,
    Cancelled,
}

/// A task's status as lists show it and filter by it. An open task is either ready or blocked, and
/// `Open` asks for both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Stage {
    Open,
    Blocked,
    Ready,
    Claimed,
    Done,
    Failed,
    Cancelled,
}

/// What happened to a task, as events and the audit log name it.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Display,
    EnumString,
    IntoStaticStr,
    Deserialize,
    Serialize
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum TaskChange {
    Created,
    Assigned,
    Updated,
    Commented,
    Claimed,
    Released,
    Lapsed,
    /// Its holder or its assignee was deactivated.
    Freed,
    Completed,
    Failed,
    Cancelled,
    Reopened,
    /// Its last open dependency is done.
    Ready,
}

impl From<TaskChange> for AuditAction {
    fn from(value: TaskChange) -> Self {
        match value {
            TaskChange::Created => Self::Created,
            TaskChange::Assigned => Self::Assigned,
            TaskChange::Updated => Self::Updated,
            TaskChange::Commented => Self::Commented,
            TaskChange::Claimed => Self::Claimed,
            TaskChange::Released => Self::Released,
            TaskChange::Lapsed => Self::Lapsed,
            TaskChange::Freed => Self::Freed,
            TaskChange::Completed => Self::Completed,
            TaskChange::Failed => Self::Failed,
            TaskChange::Cancelled => Self::Cancelled,
            TaskChange::Reopened => Self::Reopened,
            TaskChange::Ready => Self::Ready,
        }
    }
}

/// A piece of work, with its dependencies and its latest claim.
#[derive(Clone, Debug, PartialEq)]
pub struct Task {
    pub id: Uuid,
    pub title: String,
    pub goal: String,
    pub acceptance: Vec<String>,
    pub links: Vec<String>,
    pub project: Option<String>,
    pub status: TaskStatus,
    /// What came of the task, or why it failed or was cancelled.
    pub result: Option<String>,
    pub creator: PersonRef,
    pub assignee: Option<PersonRef>,
    /// The group whose members alone may claim it.
    pub group: Option<GroupRef>,
    /// The only kind of agent that may claim it.
    pub for_agent: Option<String>,
    pub depends_on: Vec<Dependency>,
    /// The latest claim. It stays when the task is finished.
    pub claim: Option<TaskClaim>,
    /// The holder of each claim that ended without finishing the task.
    pub former_holders: Vec<PersonId>,
    pub created_at: Time,
    pub updated_at: Time,
}

text_fields!(Task {
    searched: { title: [title], body: [goal, acceptance, result] },
    only_redacted: [links, claim],
    not_text: [
        id, project, status, creator, assignee, group, for_agent, depends_on, former_holders, created_at, updated_at,
    ],
});

/// A task that another waits for, with its current status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dependency {
    pub id: Uuid,
    pub status: TaskStatus,
}

/// An agent's lease on a task, which lapses at `ends_at` unless it is renewed.
#[derive(Clone, Debug, PartialEq)]
pub struct TaskClaim {
    /// The claim's id, which only the claimant is told. It tells one person's agents apart.
    pub id: Uuid,
    pub holder: PersonRef,
    /// What the agent calls itself.
    pub agent: Option<String>,
    pub lease_seconds: i32,
    pub ends_at: Time,
}

impl Strings for TaskClaim {
    fn strings(&mut self) -> Vec<&mut String> {
        self.agent.strings()
    }
}

/// One change of a task's status, as its history shows it.
#[derive(Clone, Debug)]
pub struct TaskStep {
    pub change: TaskChange,
    /// Who took the step. Nobody does when a lease lapses.
    pub by: Option<PersonRef>,
    /// The holder of the claim that it began or ended, if any.
    pub holder: Option<PersonRef>,
    /// The kind of that holder's agent.
    pub agent: Option<String>,
    pub at: Time,
}

/// A comment on a task.
#[derive(Clone, Debug)]
pub struct TaskComment {
    pub id: Uuid,
    pub author: PersonRef,
    pub body: String,
    pub created_at: Time,
}

impl Task {
    /// Returns the dependencies that are not done. A failed or cancelled one still blocks.
    pub fn blockers(&self) -> impl Iterator<Item = &Dependency> {
        self.depends_on.iter().filter(|dependency| dependency.status != TaskStatus::Done)
    }

    /// Whether the task is open or claimed.
    pub fn is_unfinished(&self) -> bool {
        matches!(self.status, TaskStatus::Open | TaskStatus::Claimed)
    }

    /// Whether the two agree in all that an edit can change, dependencies aside.
    pub fn has_same_plan(&self, other: &Self) -> bool {
        (&self.title, &self.goal, &self.acceptance, &self.links)
            == (&other.title, &other.goal, &other.acceptance, &other.links)
            && (&self.project, &self.assignee, &self.group, &self.for_agent)
                == (&other.project, &other.assignee, &other.group, &other.for_agent)
    }

    /// Returns the task's stage, which is never [`Stage::Open`].
    pub fn stage(&self) -> Stage {
        match self.status {
            TaskStatus::Open if self.blockers().next().is_some() => Stage::Blocked,
            TaskStatus::Open => Stage::Ready,
            TaskStatus::Claimed => Stage::Claimed,
            TaskStatus::Done => Stage::Done,
            TaskStatus::Failed => Stage::Failed,
            TaskStatus::Cancelled => Stage::Cancelled,
        }
    }

    /// Lists the people whose hooks report a change made by `by`. That person hears of it only if a
    /// task was completed, failed or became ready, since another of their agents may be waiting.
    pub fn people_to_notify(&self, change: TaskChange, by: Option<PersonId>) -> Vec<PersonId> {
        let creator = (change != TaskChange::Ready).then_some(self.creator.id);
        let holder = self.claim.as_ref().map(|claim| claim.holder.id);
        let mut people: Vec<_> =
            [creator, self.assignee.as_ref().map(|assignee| assignee.id), holder]
                .into_iter()
                .flatten()
                .collect();
        people.retain(|person| {
            Some(*person) != by
                || matches!(change, TaskChange::Completed | TaskChange::Failed | TaskChange::Ready)
        });
        people.sort_by_key(|person| person.0);
        people.dedup();
        people
    }
}

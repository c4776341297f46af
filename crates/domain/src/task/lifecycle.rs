//! Claims, and the steps from one status to the next.

use std::ops::RangeInclusive;

use chrono::TimeDelta;
use strum::{Display, EnumString, VariantNames};
use uuid::Uuid;

use super::{Dependency, Task, TaskChange, TaskClaim, TaskStatus};
use crate::group::GroupRef;
use crate::text;
use crate::validate::Field;
use crate::{Actor, Refusal, Time, agent};

const DEFAULT_LEASE_SECONDS: i32 = 900;
const LEASE_SECONDS: RangeInclusive<i64> = 1..=86_400;
const AGENT: Field = Field::new("agent", 80);
const RESULT: Field = Field::new("result", 8000);
const REASON: Field = Field::new("reason", 8000);

/// A step that a caller can ask a task to take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum TaskTransition {
    Claim,
    Renew,
    Release,
    Complete,
    Fail,
    Cancel,
    Reopen,
}

/// What goes with a step, as it was sent.
#[derive(Clone, Debug, Default)]
pub struct TransitionInput {
    pub claim_id: Option<String>,
    pub lease_seconds: Option<i64>,
    pub agent: Option<String>,
    /// The result of a completed task, or the reason why it failed or was cancelled.
    pub result: Option<String>,
    /// The status that a person's page showed. The step is refused if the task has another by now.
    pub seen_status: Option<TaskStatus>,
}

impl TransitionInput {
    /// The kinds that the calling agent belongs to, by its name or by what its client says.
    pub fn agent_kinds(&self, actor: &Actor) -> Vec<String> {
        let names = self.agent.iter().chain(&actor.channel.agent);
        names.flat_map(|name| agent::kinds_of(name)).collect()
    }

    /// Validates and returns the lease in seconds and the agent's name, where they are given.
    pub fn check(&self, actor: &Actor) -> Result<(Option<i32>, Option<String>), Refusal> {
        if self.lease_seconds.is_some_and(|seconds| !LEASE_SECONDS.contains(&seconds)) {
            return Err(Refusal::Invalid(format!(
                "leaseSeconds must be from {} to {}",
                LEASE_SECONDS.start(),
                LEASE_SECONDS.end()
            )));
        }
        Ok((
            self.lease_seconds.map(|seconds| seconds as i32),
            AGENT.optional(self.agent.as_deref(), &actor.tenant.redactor)?,
        ))
    }
}

impl Task {
    /// Opens a claimed task again if its lease has run out, and says whether it had.
    pub fn lapse(&mut self, now: Time) -> bool {
        let has_lapsed = self.status == TaskStatus::Claimed
            && self.claim.as_ref().is_none_or(|claim| claim.ends_at <= now);
        if has_lapsed {
            self.open_again();
            self.updated_at = now;
        }
        has_lapsed
    }

    /// Takes an unfinished task away from a person who has left.
    pub fn free_from(&mut self, leaver: crate::PersonId, now: Time) {
        self.assignee.take_if(|assignee| assignee.id == leaver);
        if self.claim.as_ref().is_some_and(|claim| claim.holder.id == leaver) {
            self.open_again();
        }
        self.updated_at = now;
    }

    /// Ends the current claim on behalf of its holder, the task's creator or a maintainer.
    /// `ended_claims` is how many claims had ended when the actor looked, so that a later claim is
    /// left alone.
    pub fn revoke_claim(
        &mut self,
        ended_claims: usize,
        actor: &Actor,
        now: Time,
    ) -> Result<(), Refusal> {
        if self.status != TaskStatus::Claimed || self.former_holders.len() != ended_claims {
            return Err(Refusal::conflict("that claim has already ended, so nothing was changed"));
        }
        if !self.may_be_freed_by(actor) {
            return Err(Refusal::forbidden(
                "only its holder, the task's creator or a maintainer can free a claim",
            ));
        }
        self.open_again();
        self.updated_at = now;
        Ok(())
    }

    /// Whether the task is claimed, and the actor may end that claim.
    pub fn may_be_freed_by(&self, actor: &Actor) -> bool {
        let is_holder = self.claim.as_ref().is_some_and(|claim| claim.holder.id == actor.person.id);
        self.status == TaskStatus::Claimed && (is_holder || self.may_be_cancelled_by(actor).is_ok())
    }

    /// Takes a step, or refuses one that the task's status or claim does not allow. Returns the
    /// change that others hear of, which a renewal does not have.
    pub fn take(
        &mut self,
        step: TaskTransition,
        input: &TransitionInput,
        actor: &Actor,
        now: Time,
    ) -> Result<Option<TaskChange>, Refusal> {
        let (lease, agent) = input.check(actor)?;
        let result = input.result.as_deref();
        let redactor = &actor.tenant.redactor;
        self.allows(step, input, actor).map_err(|cause| self.refusal(&step.to_string(), &cause))?;
        let change = match step {
            TaskTransition::Claim => {
                let lease_seconds = lease.unwrap_or(DEFAULT_LEASE_SECONDS);
                let ends_at = now + TimeDelta::seconds(lease_seconds.into());
                self.claim = Some(TaskClaim {
                    id: Uuid::new_v4(),
                    holder: (&actor.person).into(),
                    agent,
                    lease_seconds,
                    ends_at,
                });
                self.status = TaskStatus::Claimed;
                TaskChange::Claimed
            }
            TaskTransition::Renew => {
                let claim = self.claim.as_mut().expect("it was checked to be held");
                claim.lease_seconds = lease.unwrap_or(claim.lease_seconds);
                claim.ends_at = now + TimeDelta::seconds(claim.lease_seconds.into());
                return Ok(None);
            }
            TaskTransition::Complete => {
                self.result = Some(RESULT.required(result, redactor)?);
                self.status = TaskStatus::Done;
                TaskChange::Completed
            }
            TaskTransition::Fail => {
                self.result = Some(REASON.required(result, redactor)?);
                self.status = TaskStatus::Failed;
                TaskChange::Failed
            }
            TaskTransition::Cancel => {
                self.may_be_cancelled_by(actor)?;
                self.result = REASON.optional(result, redactor)?;
                self.status = TaskStatus::Cancelled;
                TaskChange::Cancelled
            }
            TaskTransition::Release | TaskTransition::Reopen => {
                self.open_again();
                if step == TaskTransition::Release {
                    TaskChange::Released
                } else {
                    TaskChange::Reopened
                }
            }
        };
        self.updated_at = now;
        Ok(Some(change))
    }

    /// Refuses an edit of a task that has ended, and one that would make a claimed task wait for
    /// another. Call it on the task as the edit would leave it.
    pub fn may_be_edited(&self) -> Result<(), Refusal> {
        match self.status {
            TaskStatus::Claimed if self.blockers().next().is_some() => {
                Err(self.refusal("update", ", so it cannot wait for another; release it first"))
            }
            TaskStatus::Open | TaskStatus::Claimed => Ok(()),
            TaskStatus::Done => Err(self.refusal("update", "")),
            TaskStatus::Failed | TaskStatus::Cancelled => {
                Err(self.refusal("update", "; reopen it first"))
            }
        }
    }

    /// Refuses anyone but the task's creator or a maintainer.
    pub fn may_be_cancelled_by(&self, Actor { person, .. }: &Actor) -> Result<(), Refusal> {
        if person.is_maintainer() || self.creator.id == person.id {
            return Ok(());
        }
        Err(Refusal::Forbidden(format!(
            "only {} or a maintainer can cancel this task; comment on it instead",
            self.creator.email
        )))
    }

    /// Checks that the actor may take this step now. The error completes a sentence that ends in
    /// the task's status, such as "it is open".
    fn allows(
        &self,
        step: TaskTransition,
        input: &TransitionInput,
        actor: &Actor,
    ) -> Result<(), String> {
        let person = &actor.person;
        let is_former_holder = self.former_holders.contains(&person.id);
        let needs_a_claim = matches!(
            step,
            TaskTransition::Renew
                | TaskTransition::Release
                | TaskTransition::Complete
                | TaskTransition::Fail
        );
        match (step, self.status, &self.claim) {
            (TaskTransition::Claim, TaskStatus::Open, _) => self.allows_claim(input, actor),
            (_, TaskStatus::Claimed, Some(claim)) if needs_a_claim => {
                match text::non_blank(input.claim_id.as_deref()) {
                    _ if claim.holder.id != person.id => Err(format!(" by {}", claim.holder.email)),
                    Some(id) if id.parse() != Ok(claim.id) => {
                        Err(" under another claimId; that claim has ended".into())
                    }
                    None if input.agent.is_some() && input.agent != claim.agent => {
                        Err(" by another of your agents".into())
                    }
                    None if is_former_holder => {
                        Err(", and you have held it before; send the claimId of the current claim"
                            .into())
                    }
                    _ => Ok(()),
                }
            }
            (_, TaskStatus::Open, _) if needs_a_claim && is_former_holder => {
                Err(", since your lease has ended; claim it again".into())
            }
            (_, TaskStatus::Open, _) if needs_a_claim => Err("; claim it first".into()),
            (TaskTransition::Cancel, TaskStatus::Open | TaskStatus::Claimed, _)
            | (TaskTransition::Reopen, TaskStatus::Failed | TaskStatus::Cancelled, _) => Ok(()),
            (_, TaskStatus::Claimed, Some(claim)) => Err(format!(" by {}", claim.holder.email)),
            _ => Err(String::new()),
        }
    }

    fn allows_claim(&self, input: &TransitionInput, actor: &Actor) -> Result<(), String> {
        let is_foreign =
            |group: &&GroupRef| actor.groups.iter().all(|own| own.group.audience != group.audience);
        if let Some(Dependency { id, status }) = self.blockers().next() {
            Err(format!(", and waits for dependency {id}, which is {status}"))
        } else if let Some(other) = self.assignee.as_ref().filter(|one| one.id != actor.person.id) {
            Err(format!(", and assigned to {}", other.email))
        } else if let Some(group) = self.group.as_ref().filter(is_foreign) {
            Err(format!(", and for the members of {}", group.name))
        } else if let Some(kind) =
            self.for_agent.as_ref().filter(|kind| !input.agent_kinds(actor).contains(kind))
        {
            Err(format!(", and for an agent of the kind {kind}; such an agent says so in `agent`"))
        } else {
            Ok(())
        }
    }

    fn refusal(&self, verb: &str, cause: &str) -> Refusal {
        Refusal::Conflict(format!("cannot {verb} task {}: it is {}{cause}", self.id, self.status))
    }

    fn open_again(&mut self) {
        self.former_holders.extend(self.claim.take().map(|claim| claim.holder.id));
        self.status = TaskStatus::Open;
        self.result = None;
    }
}

//! Applies votes, flags and other reactions to memories.

use bab_domain::Refusal;
use bab_domain::memory::{Memory, MemoryAction, MemoryStatus, ReactionOutcome, ReactionRequest};
use bab_store::reactions;

use crate::{Result, Write};

/// What may come with a reaction, as it was sent.
#[derive(Clone, Copy, Default)]
pub struct ReactionInput<'a> {
    pub note: Option<&'a str>,
    pub labels: Option<&'a [String]>,
    /// The search that found the memory, which a helpful vote or a confirm leaves on it.
    pub query: Option<&'a str>,
    /// The status that the caller saw the memory in. The reaction is refused if that has changed.
    pub seen_status: Option<MemoryStatus>,
}

impl Write<'_> {
    /// Applies the caller's action to a memory. Returns the memory as it is afterwards, and the
    /// outcome.
    pub async fn react(
        &mut self,
        id: &str,
        action: MemoryAction,
        ReactionInput { note, labels, query, seen_status }: ReactionInput<'_>,
    ) -> Result<(Memory, ReactionOutcome)> {
        let request = ReactionRequest::new(action, note, labels, &self.actor.tenant)?;
        let before = self.lock_memory(id).await?;
        let id = before.id;
        Refusal::if_status_changed("memory", seen_status, before.status)?;
        if !action.is_a_vote() {
            self.actor.may_write_in(before.content.project.as_deref())?;
        }
        let person = self.actor.person_for(&before.visibility);
        let reactions_before = reactions::load(&mut self.tx, id).await?;

        let mut memory = before.clone();
        let mut reactions = reactions_before.clone();
        self.service.recorder.apply_pending_read(&self.actor.tenant, &mut memory);
        let mut outcome = memory.react(&mut reactions, &person, request, self.service.now())?;

        match (action, query) {
            (MemoryAction::Helpful | MemoryAction::Confirm, Some(query)) => {
                memory.keep_wording(query, &person, &self.actor.tenant);
            }
            (MemoryAction::NotHelpful, _) => memory.experience.withdraw_wording(person.id),
            _ => {}
        }
        if memory.is_active() && !before.is_active() {
            self.review_restored(&mut memory).await?;
        }
        reactions::save(&mut self.tx, id, &reactions_before, &reactions).await?;
        self.store_memory_change(&before, &memory).await?;
        if action == MemoryAction::Approve {
            self.close_wanted_fixes(&memory).await?;
        }
        if action == MemoryAction::Delete {
            self.forget_former_text(&memory).await?;
        }
        self.audit_records.append(&mut outcome.audit_records);
        self.events.append(&mut outcome.events);
        let is_a_correction_no_more =
            outcome.withdraws_correction || action == MemoryAction::Delete;
        if is_a_correction_no_more && memory.supersedes.is_some() && memory.superseded_by.is_none()
        {
            let restored =
                self.release_predecessors(&[id], None, outcome.withdraws_correction).await?;
            let restored: Vec<_> = restored.iter().map(ToString::to_string).collect();
            if !restored.is_empty() {
                outcome.message = Some(format!("In force again: {}.", restored.join(", ")));
            }
        }
        Ok((memory, outcome))
    }
}

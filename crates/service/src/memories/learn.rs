//! Saves memories, and refuses duplicates.

use bab_domain::audit::{AuditAction, AuditEntity, AuditRecord};
use bab_domain::event::Event;
use bab_domain::memory::conflict::Advice;
use bab_domain::memory::{Content, Memory, MemoryDraft};
use bab_domain::sameness::Claim;
use bab_domain::similarity::{self, DuplicateCandidate, ExistingItem, Fingerprint};
use bab_domain::{Refusal, Visibility};
use bab_store::memories::{self, anchors::Anchors};
use bab_store::reactions;
use serde_json::json;
use uuid::Uuid;

use super::duplicates;
use crate::{Result, Write};

/// The most memories that one is marked as contradicting.
const MAX_CONFLICTS: usize = 3;

/// A memory that has just been saved.
#[derive(Debug)]
pub struct Learned {
    pub memory: Memory,
    /// The memories that resemble it without saying the same. A save that is not checked for
    /// duplicates has none.
    pub similar: Vec<DuplicateCandidate>,
    /// The memories that it seems to contradict.
    pub conflicts: Vec<ExistingItem>,
    /// What was saved otherwise than its author may expect.
    pub cautions: Vec<String>,
}

impl Write<'_> {
    /// Saves a new memory, or one that replaces others.
    pub async fn learn(&mut self, draft: &MemoryDraft) -> Result<Learned> {
        let actor = self.actor;
        let replaced = self.lock_replaced(&draft.targets()?).await?;
        let mut content = draft.check(&actor.tenant, &replaced)?;
        let visibility = draft.visibility(actor, &replaced)?;
        self.check_move(&replaced, &visibility).await?;
        if replaced.iter().any(|old| !old.visibility.includes(&visibility)) {
            draft.drop_inherited_texts(&mut content, &actor.tenant)?;
        }
        content.may_be_posted_by(&actor.person_for(&visibility))?;
        actor.may_write_in(content.project.as_deref())?;
        if replaced.is_empty() {
            memories::lock_draft(&mut self.tx, Some(&content.title)).await?;
        }
        self.hold_audience(&visibility).await?;

        let memory = Memory::new(Uuid::new_v4(), actor.person.clone(), content, self.service.now());
        let refuses_duplicate = replaced.is_empty() && !draft.confirm_not_duplicate;
        let mut learned =
            self.compare(Memory { visibility, ..memory }, &replaced, refuses_duplicate).await?;
        let action = if replaced.is_empty() && draft.confirm_not_duplicate {
            AuditAction::CreateConfirmedNotDuplicate
        } else {
            AuditAction::Create
        };
        self.save(&mut learned.memory, &replaced, action).await?;
        learned.cautions = draft.cautions(&learned.memory.content, self.service.now());
        Ok(learned)
    }

    /// Locks the memories that a draft replaces, or refuses if the caller may not replace one.
    async fn lock_replaced(&mut self, targets: &[Uuid]) -> Result<Vec<Memory>> {
        if targets.is_empty() {
            return Ok(Vec::new());
        }
        memories::lock_draft(&mut self.tx, None).await?;
        let replaced = memories::lock(&mut self.tx, targets).await?;
        for &id in targets {
            let old = replaced.iter().find(|old| old.id == id);
            let old = old.ok_or_else(|| Memory::nothing_to_replace(id))?;
            let reactions = if old.is_active() {
                Default::default()
            } else {
                reactions::load(&mut self.tx, id).await?
            };
            old.may_be_replaced_by(&self.actor.person_for(&old.visibility), &reactions)?;
            self.actor.may_write_in(old.content.project.as_deref())?;
        }
        Ok(replaced)
    }

    /// Refuses if the caller may not give the replaced memories this visibility. Earlier versions
    /// count, or correcting a colleague's memory first would make it one's own to move.
    async fn check_move(&mut self, replaced: &[Memory], to: &Visibility) -> Result<()> {
        for old in replaced.iter().filter(|old| old.visibility != *to) {
            let backers = memories::review::backers(&mut self.tx, &[old.id]).await?;
            let is_sole_author =
                backers.iter().all(|one| !one.is_an_author || one.person == self.actor.person.id);
            old.may_be_moved_by(self.actor, to, is_sole_author)?;
        }
        Ok(())
    }

    /// Compares a new memory with the stored ones, and marks what needs a review.
    async fn compare(
        &mut self,
        mut memory: Memory,
        replaced: &[Memory],
        refuses_duplicate: bool,
    ) -> Result<Learned> {
        let content = &memory.content.clone();
        let draft = claim(content);
        let others = if refuses_duplicate || Advice::from(content).has_rules() {
            duplicates::comparable(self.service.read(self.actor), &mut self.tx, draft, &[]).await?
        } else {
            memories::duplicate_candidates(
                &mut self.tx,
                &[],
                &[],
                similarity::title_key(draft.title),
            )
            .await?
        };
        let others =
            others.into_iter().filter(|other| replaced.iter().all(|old| old.id != other.id));
        let (others, retired): (Vec<_>, Vec<_>) = others.partition(duplicates::is_active);
        let repeats_retired = retired.iter().any(|old| draft.repeats(old));
        let conflicts = mark_conflicts(&mut memory, &others);
        let mut similar = Vec::new();
        if refuses_duplicate {
            let fingerprint = Fingerprint::new(draft.title, draft.body, &content.tags);
            similar = fingerprint.closest(others, &[], |other| {
                reaches_readers_of(&memory, other) && draft.repeats(other)
            });
            self.refuse_duplicate(&similar)?;
        }
        memory.screen_new(&self.actor.tenant, repeats_retired);
        Ok(Learned { memory, similar, conflicts, cautions: Vec::new() })
    }

    /// Marks a stored memory with the active ones that it seems to contradict.
    pub(super) async fn find_conflicts(&mut self, memory: &mut Memory) -> Result<()> {
        let read = self.service.read(self.actor);
        let mut others =
            duplicates::comparable(read, &mut self.tx, claim(&memory.content), &[]).await?;
        others.retain(duplicates::is_active);
        mark_conflicts(memory, &others);
        Ok(())
    }

    fn refuse_duplicate(&self, candidates: &[DuplicateCandidate]) -> Result<(), Refusal> {
        let repeated: Vec<_> = candidates.iter().filter(|one| one.is_duplicate).cloned().collect();
        let Some(DuplicateCandidate { existing, .. }) = repeated.first() else { return Ok(()) };
        let audit_record =
            AuditRecord::new(AuditEntity::Memory, AuditAction::CreateRejectedDuplicate);
        let visibility = Visibility::stored(existing.audience, None);
        self.service.audit_later(self.actor, audit_record.on(existing.id).seen_by(&visibility));
        Err(duplicate(repeated))
    }

    async fn save(
        &mut self,
        memory: &mut Memory,
        old: &[Memory],
        action: AuditAction,
    ) -> Result<()> {
        let mut replaced = old.to_vec();
        let author = self.actor.person_for(&memory.visibility);
        memory.replace(&mut replaced, &author, self.service.now());
        self.involve_backers(memory, old).await?;
        // The author is checked past the cache, or a save could index an address that has just
        // been anonymised or changed.
        let anchors = Anchors::of([&*memory]);
        if memories::insert(&mut self.tx, [&*memory].into_iter(), &anchors, Some(&memory.author))
            .await?
            .is_empty()
        {
            return Err(Refusal::forbidden(
                "you have been deactivated, or your address has just changed",
            )
            .into());
        }
        self.index(std::slice::from_ref(memory)).await?;
        self.close_wanted_fixes(memory).await?;
        self.audit_records.push(memory.audit_record(action));
        self.events.push(Event::memory_created(memory));
        for (before, after) in old.iter().zip(&replaced) {
            self.store_memory_change(before, after).await?;
            let by = memory.visibility.includes(&before.visibility).then_some(memory.id);
            self.audit_records
                .push(before.audit_record(AuditAction::Supersede).with(json!({ "by": by })));
            let from = before.content.kind;
            let to = memory.content.kind;
            if from != to {
                let details = json!({ "from": from.to_string(), "to": to.to_string() });
                self.audit_records.push(memory.audit_record(AuditAction::KindChange).with(details));
            }
            self.events.push(Event::memory_updated(after));
        }
        Ok(())
    }
}

fn claim(Content { title, body, error, project, labels, .. }: &Content) -> Claim<'_> {
    Claim { title, body, error: error.as_deref(), project: project.as_deref(), labels }
}

/// Returns those of `others` that the memory seems to contradict, and marks it for review with the
/// ones that its readers can see.
fn mark_conflicts(memory: &mut Memory, others: &[ExistingItem]) -> Vec<ExistingItem> {
    let advice = Advice::from(&memory.content);
    let contradicted = others.iter().filter(|other| advice.contradicts(&(*other).into()));
    let conflicts: Vec<_> = contradicted.take(MAX_CONFLICTS).cloned().collect();
    let shown = conflicts.iter().filter(|other| reaches_readers_of(memory, other));
    memory.review.conflicts = shown.map(|other| other.id).collect();
    conflicts
}

/// Whether all who can read the memory can read `other`. If not, `other` is neither its duplicate
/// nor a conflict that they could be shown.
fn reaches_readers_of(memory: &Memory, other: &ExistingItem) -> bool {
    Visibility::stored(other.audience, None).includes(&memory.visibility)
}

fn duplicate(candidates: Vec<DuplicateCandidate>) -> Refusal {
    let message = format!(
        "Not saved: likely duplicate of {}. The closest begins {:?}. To correct it, save again \
         with supersedes set to its id. If it is a colleague's and right, confirm it with bab_react. If yours is a \
         different fact, save again with confirmNotDuplicate true.",
        similarity::name_all(&candidates),
        candidates[0].existing.body_opening(),
    );
    Refusal::Duplicate { message, candidates }
}

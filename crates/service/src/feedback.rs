//! Feedback on bab itself, with its votes and comments.

use bab_domain::audit::{AuditAction, AuditEntity, AuditRecord};
use bab_domain::event::Event;
use bab_domain::feedback::{
    self as rules, Feedback, FeedbackComment, FeedbackDraft, FeedbackFilterInput, FeedbackStatus,
    StatusChange,
};
use bab_domain::message::notice::Notice;
use bab_domain::sameness::Claim;
use bab_domain::similarity::{self, Fingerprint};
use bab_domain::{Actor, Refusal, validate};
use bab_store::{feedback, memories};
use serde_json::json;
use uuid::Uuid;

use crate::{Listed, MAX_LIST_LENGTH, Paging, Read, Result, Write};

const DEFAULT_PAGE_SIZE: i64 = 10;
const MAX_PAGE_SIZE: i64 = 50;
const MAX_DUPLICATES_FOLLOWED: usize = 10;

impl Read<'_> {
    /// Lists the feedback that passes a filter.
    pub async fn list_feedback(
        self,
        filter: &FeedbackFilterInput,
        paging: Paging,
    ) -> Result<Listed<Feedback>> {
        let filter = filter.check()?;
        let paging = Paging { limit: paging.limit.filter(|limit| *limit != 0), ..paging };
        let (limit, offset) = paging.clamp(DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE);
        let mut tx = self.begin().await?;
        let listing = feedback::list(&mut tx, &filter, limit, offset).await?;
        let items = feedback::load(&mut tx, &listing.ids).await?;
        Ok(Listed::new(items, listing.total, (limit, offset)))
    }

    /// Completes the last word of a query that is still being typed, from the words in the
    /// feedback.
    pub async fn finish_feedback_query(self, query: &str) -> Result<String> {
        let (settled, typed) = query.rsplit_once(' ').unwrap_or(("", query));
        if typed.is_empty() {
            return Ok(query.to_owned());
        }
        let mut tx = self.begin().await?;
        let word = feedback::complete_word(&mut tx, &typed.to_lowercase()).await?;
        Ok(format!("{settled} {}", word.as_deref().unwrap_or(typed)))
    }

    /// Returns the ids of those items that the actor has voted for.
    pub async fn own_votes(self, items: &[Feedback]) -> Result<Vec<Uuid>> {
        let ids: Vec<_> = items.iter().map(|item| item.id).collect();
        let mut tx = self.begin().await?;
        Ok(feedback::voted_for(&mut tx, &ids, self.actor.person.id).await?)
    }

    /// Reads one item of feedback with a page of its comments.
    pub async fn fetch_feedback(
        self,
        id: &str,
        paging: Paging,
    ) -> Result<(Feedback, Vec<FeedbackComment>)> {
        let id = validate::id("feedback", id)?;
        let (limit, offset) = paging.clamp(MAX_LIST_LENGTH, MAX_LIST_LENGTH);
        let mut tx = self.begin().await?;
        let item = feedback::load(&mut tx, &[id])
            .await?
            .pop()
            .ok_or_else(|| Refusal::unknown("feedback", id))?;
        Ok((item, feedback::comments(&mut tx, id, limit, offset).await?))
    }
}

impl Write<'_> {
    /// Posts feedback, within the author's daily limit. A likely duplicate is refused unless the
    /// draft confirms that it is none.
    pub async fn post_feedback(&mut self, draft: &FeedbackDraft) -> Result<Feedback> {
        let now = self.service.now();
        let item = Feedback::new(draft, self.actor, now)?;
        memories::lock_saving(&mut self.tx).await?;
        rules::may_post_another(
            feedback::count_since(&mut self.tx, item.author.id, rules::start_of_day(now)).await?,
            now,
        )?;
        if !draft.confirm_not_duplicate {
            let words = rules::words(&similarity::lookup_text(&item.title, &item.body), "");
            let others = feedback::duplicate_candidates(&mut self.tx, &words).await?;
            // The title says what is asked for, and other details belong in a comment.
            let draft = Claim { title: &item.title, ..Claim::default() };
            let mut candidates =
                Fingerprint::new(&item.title, &item.body, &[])
                    .closest(others, &[], |existing| draft.repeats(existing));
            candidates.retain(|candidate| candidate.is_duplicate);
            if let Some(closest) = candidates.first() {
                let audit_record =
                    AuditRecord::new(AuditEntity::Feedback, AuditAction::CreateRejectedDuplicate)
                        .on(closest.existing.id);
                self.service.audit_later(self.actor, audit_record);
                return Err(rules::duplicate(candidates).into());
            }
        }
        feedback::save(&mut self.tx, &item).await?;
        self.audit_records
            .push(AuditRecord::new(AuditEntity::Feedback, AuditAction::Create).on(item.id));
        self.events.push(Event::feedback_created(&item));
        Ok(item)
    }

    /// Votes for an item, and returns whether the vote counted. A repeat does not, nor does the
    /// author's own. A vote for a duplicate goes to its original, which is then the item returned.
    pub async fn vote_for_feedback(&mut self, id: &str) -> Result<(Feedback, bool)> {
        let mut item = self.lock_original(id).await?;
        let voter = self.actor.person.id;
        let counts = item.author.id != voter
            && !self.actor.person.is_bot()
            && feedback::add_vote(&mut self.tx, item.id, voter, self.service.now()).await?;
        if counts {
            item.votes += 1;
            self.audit_records
                .push(AuditRecord::new(AuditEntity::Feedback, AuditAction::Vote).on(item.id));
            self.events.push(Event::feedback_updated(&item, false));
        }
        Ok((item, counts))
    }

    /// Adds a comment to an item of feedback.
    pub async fn comment_on_feedback(
        &mut self,
        id: &str,
        body: Option<&str>,
    ) -> Result<FeedbackComment> {
        let body = rules::COMMENT.required(body, &self.actor.tenant.redactor)?;
        let item = self.lock_feedback(id).await?;
        let comment = FeedbackComment::new(item.id, &self.actor.person, body, self.service.now());
        feedback::add_comment(&mut self.tx, &comment).await?;
        self.audit_records
            .push(AuditRecord::new(AuditEntity::Feedback, AuditAction::Comment).on(item.id));
        self.events.push(Event::feedback_updated(&item, false));
        Ok(comment)
    }

    /// Changes an item's status, and records that as a comment. A duplicate's votes move to the
    /// original. The change is refused if the caller has `seen` the item in another status.
    pub async fn set_feedback_status(
        &mut self,
        id: &str,
        status: Option<&str>,
        note: Option<&str>,
        duplicate_of: Option<&str>,
        seen: Option<FeedbackStatus>,
    ) -> Result<Feedback> {
        let Actor { person, tenant, .. } = self.actor;
        let change = StatusChange::new(status, note, duplicate_of, person, tenant)?;
        let id = validate::id("feedback", id)?;
        let original_id = change.duplicate_of.as_deref().and_then(|id| id.parse().ok());
        let locked =
            feedback::lock(&mut self.tx, &Vec::from_iter(original_id.into_iter().chain([id])))
                .await?;
        let find = |id| locked.iter().find(|item| Some(item.id) == id);
        let mut item = find(Some(id)).cloned().ok_or_else(|| Refusal::unknown("feedback", id))?;

        Refusal::if_status_changed("feedback", seen, item.status)?;
        let record = item.set_status(change, find(original_id), person, self.service.now())?;
        if let Some(original) = find(item.duplicate_of) {
            feedback::move_votes(&mut self.tx, id, original).await?;
            item.votes = 0;
        }
        feedback::save(&mut self.tx, &item).await?;
        feedback::add_comment(&mut self.tx, &record).await?;
        self.audit_records.push(
            AuditRecord::new(AuditEntity::Feedback, AuditAction::Status)
                .on(id)
                .with(json!({ "to": item.status.to_string() })),
        );
        self.events.push(Event::feedback_updated(&item, true));
        if !matches!(item.status, FeedbackStatus::Open | FeedbackStatus::Planned) {
            self.notify(person.into(), vec![item.author.clone()], &Notice::feedback_closed(&item))
                .await?;
        }
        Ok(item)
    }

    /// Locks and loads the item that this one is a duplicate of, or else this one.
    async fn lock_original(&mut self, id: &str) -> Result<Feedback> {
        let mut id = id.to_owned();
        // An original can itself be marked as a duplicate later.
        for _ in 0..MAX_DUPLICATES_FOLLOWED {
            let item = feedback::load(&mut self.tx, &[validate::id("feedback", &id)?]).await?.pop();
            let Some(original) = item.and_then(|item| item.duplicate_of) else { break };
            id = original.to_string();
        }
        self.lock_feedback(&id).await
    }

    /// Locks and loads an item of feedback, or refuses an unknown id.
    pub(crate) async fn lock_feedback(&mut self, id: &str) -> Result<Feedback> {
        let id = validate::id("feedback", id)?;
        Ok(feedback::lock(&mut self.tx, &[id])
            .await?
            .pop()
            .ok_or_else(|| Refusal::unknown("feedback", id))?)
    }
}

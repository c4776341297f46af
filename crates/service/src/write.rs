//! One change by one person: its data, audit rows, events and stored answer commit together.
//!
//! Locks are taken in one order: the idempotency key, the tenant's save lock, entities by id,
//! term counts, the event counter. The last two wait until [`Write::commit`].

use bab_domain::audit::{Deed, Entry};
use bab_domain::event::Event;
use bab_domain::{Actor, Refusal};
use bab_search::{CountChanges, Scope};
use bab_store::{Tx, audit, events, index, replays};
use chrono::TimeDelta;

use crate::{Result, Service};

const KEYS_LAST: TimeDelta = TimeDelta::hours(24);

/// Dropping it undoes everything.
pub struct Write<'a> {
    pub(crate) service: &'a Service,
    pub(crate) actor: &'a Actor,
    pub(crate) tx: Tx,
    pub(crate) deeds: Vec<Deed>,
    pub(crate) events: Vec<Event>,
    pub(crate) memory_counts: CountChanges,
    /// Whether cached credentials hold something that this write changes.
    pub(crate) changes_identity: bool,
    key: Option<&'a str>,
}

/// What a request was answered, kept so that a retry gets the same.
#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub body: String,
}

impl Service {
    pub async fn write<'a>(&'a self, actor: &'a Actor) -> Result<Write<'a>> {
        actor.may_write()?;
        Ok(Write {
            service: self,
            actor,
            tx: self.store.begin(actor.tenant.id).await?,
            deeds: Vec::new(),
            events: Vec::new(),
            memory_counts: CountChanges::default(),
            changes_identity: false,
            key: None,
        })
    }
}

impl<'a> Write<'a> {
    /// Takes an idempotency key. If this request already succeeded under it, returns that answer.
    pub async fn claim(&mut self, key: &'a str, request_hash: &[u8]) -> Result<Option<Answer>> {
        let (person, now) = (self.actor.person.id, self.service.now());
        match replays::claim(&mut self.tx, person, key, request_hash, now - KEYS_LAST, now).await? {
            Some(earlier) if earlier.request_hash != request_hash => Err(Refusal::KeyReused.into()),
            Some(earlier) => Ok(Some(Answer { status: earlier.status as u16, body: earlier.body })),
            None => {
                self.key = Some(key);
                Ok(None)
            }
        }
    }

    /// Commits, keeping `answer` for retries if a key was claimed.
    pub async fn commit_with(mut self, answer: &Answer) -> Result<()> {
        if let Some(key) = self.key {
            let (person, status) = (self.actor.person.id, i32::from(answer.status));
            replays::keep(&mut self.tx, person, key, status, &answer.body).await?;
        }
        self.commit().await
    }

    pub async fn commit(self) -> Result<()> {
        let Self { service, actor, mut tx, .. } = self;
        let at = service.now();
        let entry = |deed| Entry {
            person: Some(actor.person.id),
            channel: actor.channel.clone(),
            at,
            deed,
        };
        audit::append(&mut tx, &self.deeds.into_iter().map(entry).collect::<Vec<_>>()).await?;
        index::change_counts(&mut tx, &Scope::memories(actor.tenant.id), self.memory_counts)
            .await?;
        events::append(&mut tx, &self.events, at).await?;
        tx.commit().await?;
        if self.changes_identity {
            service.credentials.invalidate_all();
        }
        Ok(())
    }
}

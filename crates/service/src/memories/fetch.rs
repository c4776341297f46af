//! Reading memories without a search.

use bab_domain::memory::{Assessed, FilterInput, Memory, Note, Status, house_rules};
use bab_domain::project::Project;
use bab_domain::{Actor, Refusal, text};
use bab_store::memories::{self, ProjectSummary};
use bab_store::reactions;

use crate::{LONGEST_LIST, Paging, Result, Service};

const RECENT_NOTES: i64 = 5;

#[derive(Debug)]
pub struct Detail {
    pub assessed: Assessed,
    pub recent_notes: Vec<Note>,
    pub replacement: Option<Memory>,
}

impl Service {
    /// Counts as a read, and shows the memory as it was before that.
    pub async fn fetch(&self, actor: &Actor, id: &str) -> Result<Detail> {
        let (id, now) = (text::id("memory", id)?, self.now());
        let mut tx = self.store.begin(actor.tenant.id).await?;
        let mut assessed = memories::assessed(&mut tx, &[id], now)
            .await?
            .pop()
            .ok_or_else(|| Refusal::unknown("memory", id))?;
        let memory = &mut assessed.memory;
        let recent_notes = match memory.status {
            Status::Deleted => Vec::new(),
            _ => reactions::recent_notes(&mut tx, id, RECENT_NOTES).await?,
        };
        let replacement = match memory.superseded_by {
            Some(newer) => memories::load(&mut tx, &[newer]).await?.pop(),
            None => None,
        };
        self.recorder.catch_up(actor.tenant.id, memory);
        self.recorder.read(actor.tenant.id, memory, now);
        Ok(Detail { assessed, recent_notes, replacement })
    }

    /// Of the filters only the project applies, though a wrong one is still refused.
    pub async fn house_rules(&self, actor: &Actor, filter: &FilterInput) -> Result<Vec<Assessed>> {
        let project = match filter.check(&actor.tenant)?.project {
            Project::Key(key) => Some(key),
            Project::NotGiven | Project::CompanyWide | Project::Unusable => None,
        };
        let now = self.now();
        let mut tx = self.store.begin(actor.tenant.id).await?;
        let ids = memories::pinned(&mut tx, project.as_deref()).await?;
        let pinned = memories::assessed(&mut tx, &ids, now).await?;
        Ok(house_rules::digest(pinned, project.as_deref(), now))
    }

    pub async fn projects(&self, actor: &Actor, paging: Paging) -> Result<Vec<ProjectSummary>> {
        let (limit, offset) = paging.clamp(LONGEST_LIST, LONGEST_LIST);
        let mut tx = self.store.begin(actor.tenant.id).await?;
        Ok(memories::projects(&mut tx, limit, offset).await?)
    }
}

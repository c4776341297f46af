//! Example content. Eight weeks of work are played through the real operations on a clock of their
//! own, so the audit log, the standings and the usage page all follow from it.

mod content;
mod failures;

use std::collections::HashMap;

use bab_domain::audit::{AuditAction, AuditEntity, AuditRecord};
use bab_domain::memory::{self, MemoryAction, MemoryFilter, ProjectChoice};
use bab_domain::person::{Channel, Via};
use bab_domain::reminder::ReminderChange;
use bab_domain::task::TaskTransition;
use bab_domain::{
    Actor, Clock, Refusal, Role, document, feedback, journal, message, reminder, task,
};
use chrono::TimeDelta;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use self::content::Content;
use crate::documents::PutOptions;
use crate::memories::listing;
use crate::memories::{ReactionInput, SearchRequest};
use crate::operator::TokenRequest;
use crate::upkeep::{Job, Progress, Timing};
use crate::{Result, Service};

const HISTORY: TimeDelta = TimeDelta::days(55);
/// Left for the corrections, feedback and messages that follow the memories.
const LAST_STRETCH: TimeDelta = TimeDelta::hours(8);
const PAUSE: TimeDelta = TimeDelta::minutes(13);

fn with_note(note: &str) -> ReactionInput<'_> {
    ReactionInput { note: Some(note), ..ReactionInput::default() }
}

/// Makes one write as an actor, and commits it.
macro_rules! act {
    ($play:expr, $actor:expr, $($operation:tt)*) => {{
        let mut write = $play.service.write($actor).await?;
        let outcome = write.$($operation)*.await?;
        write.commit().await?;
        outcome
    }};
}

impl Service {
    /// Fills a tenant with example content, unless it has memories, and returns whether it did.
    /// `viewer` becomes an admin, and gets the messages and reminders.
    pub async fn fill_with_examples(&self, slug: &str, viewer: &str) -> Result<bool> {
        let tenant = self.find_tenant(slug).await?.id;
        let any = MemoryFilter { status: None, ..MemoryFilter::ACTIVE };
        let mut tx = self.begin_as_system(tenant).await?;
        if listing::newest(&mut tx, &any, 1).await?.total > 0 {
            return Ok(false);
        }
        drop(tx);

        let content = Content::load();
        let clock = Clock::manual(self.now() - HISTORY);
        let service = Self::sharing(self.store.clone(), clock, self.config.clone());
        let mut play = Play::cast(service, slug, viewer, &content).await?;
        play.memories(&content).await?;
        play.wanted_fixes(&content).await?;
        play.stale_fix(&content).await?;
        play.documents(&content).await?;
        play.curation(&content).await?;
        play.feedback(&content).await?;
        play.private_items(&content).await?;
        play.teamwork(&content).await?;
        play.service.flush().await;
        while self.run_batch(tenant, Job::RollUpUsage, Timing::Now).await? == Progress::More {}
        Ok(true)
    }
}

struct Play {
    service: Service,
    viewer: Actor,
    teams: Vec<(String, Actor)>,
    /// The ids of the saved memories, by title.
    ids: HashMap<String, String>,
}

impl Play {
    async fn cast(service: Service, slug: &str, viewer: &str, content: &Content) -> Result<Self> {
        let agent = async |email: String, role| -> Result<Actor> {
            let label = Some("Example agent".into());
            let request =
                TokenRequest { email, role: Some(role), label, ..TokenRequest::default() };
            let secret = service.create_token(slug, &request).await?;
            let actor = service.authenticate(
                &secret,
                Channel { via: Via::Mcp, address: None, path: None, agent: None },
            );
            Ok(actor.await?.ok_or(Refusal::CredentialEnded)?)
        };
        service.change_settings(slug, &[("wanted-fixes".into(), "true".into())]).await?;
        let mut teams = Vec::new();
        for team in &content.people {
            let role = if team.maintainer { Role::Maintainer } else { Role::Member };
            teams.push((team.id.clone(), agent(format!("{}@example.com", team.id), role).await?));
        }
        let viewer = agent(viewer.into(), Role::Admin).await?;
        let play = Self { service, viewer, teams, ids: HashMap::new() };
        for team in &content.people {
            act!(play, play.team(&team.id), rename(&team.name));
        }
        Ok(play)
    }

    /// After each save, colleagues search a little more than before.
    async fn memories(&mut self, content: &Content) -> Result<()> {
        let mut random = StdRng::seed_from_u64(1);
        for (number, example) in content.memories.iter().enumerate() {
            let draft = memory::MemoryDraft {
                title: Some(example.title.clone()),
                body: Some(example.body.clone()),
                tags: Some(example.tags.clone()),
                project: example
                    .project
                    .clone()
                    .map_or(ProjectChoice::CompanyWide, ProjectChoice::Named),
                kind: Some(example.kind.clone()),
                labels: Some(example.labels.clone()),
                model: example.model.clone(),
                confirm_not_duplicate: true,
                ..memory::MemoryDraft::default()
            };
            let id = act!(self, self.team(&example.by), learn(&draft)).memory.id.to_string();
            if example.pinned {
                act!(self, &self.viewer, react(&id, MemoryAction::Pin, ReactionInput::default()));
            }
            if let Some(note) = &example.confirm {
                let colleague = self.colleague_of(&example.by, &mut random);
                act!(self, colleague, react(&id, MemoryAction::Confirm, with_note(note)));
            }
            self.ids.insert(example.title.clone(), id);

            let searches = random.random_range(2..5 + number as i32 / 5);
            for _ in 0..searches {
                let step = (HISTORY - LAST_STRETCH) / content.memories.len() as i32;
                self.service.clock.advance(step / searches);
                self.search(content, number, &mut random).await?;
            }
            self.known_failures(content, number, &mut random).await?;
            self.service.flush().await;
        }
        Ok(())
    }

    async fn search(&self, content: &Content, newest: usize, random: &mut StdRng) -> Result<()> {
        let wanted = &content.memories[random.random_range(0..=newest)];
        let unanswered = content.unanswered.choose(random).filter(|_| random.random_bool(0.2));
        let mut seeker = self.colleague_of(&wanted.by, random).clone();
        seeker.channel.path = Some("/mcp#tools/call:bab_search".into());
        self.service
            .audit_later(&seeker, AuditRecord::new(AuditEntity::Request, AuditAction::Post));
        let query = unanswered.unwrap_or(&wanted.query).clone();
        self.service
            .read(&seeker)
            .search(&SearchRequest { query, ..SearchRequest::default() })
            .await?;
        if unanswered.is_none() && random.random_bool(0.6) {
            let input = ReactionInput { query: Some(&wanted.query), ..ReactionInput::default() };
            act!(self, &seeker, react(&self.ids[&wanted.title], MemoryAction::Helpful, input));
        }
        Ok(())
    }

    async fn documents(&self, content: &Content) -> Result<()> {
        for example in &content.documents {
            let draft = document::DocumentDraft {
                title: Some(example.title.clone()),
                content: Some(example.content.clone()),
                kind: Some(example.r#type.clone()),
                project: example.project.clone(),
                ..document::DocumentDraft::default()
            };
            act!(
                self,
                self.team(&example.by),
                put_document(&example.key, &draft, PutOptions::default())
            );
        }
        Ok(())
    }

    /// Plays the example tasks. Whoever finishes one shares a log of it, and the viewer has a
    /// snapshot of the one under way.
    async fn teamwork(&self, content: &Content) -> Result<()> {
        let mut ids = Vec::<String>::new();
        let project = Some("billing-api".to_owned());
        for example in &content.tasks {
            let title = Some(example.title.clone());
            let goal = Some(example.goal.clone());
            let depends_on = Some(example.after.iter().map(|place| ids[*place].clone()).collect());
            let draft = task::TaskDraft {
                title: title.clone(),
                goal: goal.clone(),
                depends_on,
                project: project.clone(),
                ..task::TaskDraft::default()
            };
            let id = act!(self, self.team(&example.by), create_task(&draft)).id.to_string();
            ids.push(id.clone());
            let Some(holder) = example.holder.as_ref().map(|team| self.team(team)) else {
                continue;
            };
            let terms = task::TransitionInput {
                lease_seconds: Some(86_400),
                result: example.result.clone(),
                ..task::TransitionInput::default()
            };
            act!(self, holder, transition_task(&id, TaskTransition::Claim, &terms));
            let entry = journal::JournalDraft {
                project: project.clone(),
                text: example.result.clone(),
                ..journal::JournalDraft::default()
            };
            if example.result.is_some() {
                act!(self, holder, transition_task(&id, TaskTransition::Complete, &terms));
                act!(
                    self,
                    holder,
                    write_in_journal(&journal::JournalDraft { is_shared: true, ..entry })
                );
            } else {
                act!(
                    self,
                    &self.viewer,
                    write_in_journal(&journal::JournalDraft { name: title, goal, ..entry })
                );
            }
        }
        Ok(())
    }

    async fn curation(&self, content: &Content) -> Result<()> {
        for (remarks, action) in
            [(&content.flags, MemoryAction::Flag), (&content.retirements, MemoryAction::Retire)]
        {
            for remark in remarks {
                let id = &self.ids[&remark.memory];
                act!(self, self.team(&remark.by), react(id, action, with_note(&remark.note)));
            }
        }
        for correction in &content.corrections {
            let draft = memory::MemoryDraft {
                title: Some(correction.title.clone()),
                body: Some(correction.body.clone()),
                supersedes: vec![self.ids[&correction.memory].clone()],
                ..memory::MemoryDraft::default()
            };
            act!(self, self.team(&correction.by), learn(&draft));
            self.service.clock.advance(PAUSE);
        }
        Ok(())
    }

    async fn feedback(&self, content: &Content) -> Result<()> {
        let maintainer = &self.teams[0].1;
        for example in &content.feedback {
            let draft = feedback::FeedbackDraft {
                kind: Some(example.kind.clone()),
                area: Some(example.area.clone()),
                title: Some(example.title.clone()),
                body: Some(example.body.clone()),
                confirm_not_duplicate: true,
                ..feedback::FeedbackDraft::default()
            };
            let id = act!(self, self.team(&example.by), post_feedback(&draft)).id.to_string();
            for (_, voter) in
                self.teams.iter().filter(|(id, _)| *id != example.by).take(example.votes)
            {
                act!(self, voter, vote_for_feedback(&id));
            }
            self.service.clock.advance(PAUSE);
            if let Some(comment) = &example.comment {
                act!(self, maintainer, comment_on_feedback(&id, Some(comment)));
            }
            if example.status != "open" {
                act!(
                    self,
                    maintainer,
                    set_feedback_status(&id, Some(&example.status), None, None, None)
                );
            }
        }
        Ok(())
    }

    async fn private_items(&self, content: &Content) -> Result<()> {
        for example in &content.threads {
            let mut draft = message::MessageDraft {
                to: Some(self.viewer.person.email.clone()),
                subject: Some(example.subject.clone()),
                request: example.request.clone(),
                ..message::MessageDraft::default()
            };
            let turns = [self.team(&example.with), &self.viewer].into_iter().cycle();
            for (body, sender) in example.messages.iter().zip(turns) {
                if let Some(thread) = &draft.thread {
                    self.service.open_thread(sender, thread, Default::default(), None).await?;
                }
                draft.body = Some(body.clone());
                let thread = Some(act!(self, sender, send(&draft)).thread.id.to_string());
                draft = message::MessageDraft { thread, ..message::MessageDraft::default() };
                self.service.clock.advance(PAUSE);
            }
        }
        for example in &content.reminders {
            let due_on = self.service.now().date_naive() + TimeDelta::days(example.due_in_days);
            let draft = reminder::ReminderDraft {
                title: Some(example.title.clone()),
                body: example.body.clone(),
                related_key: example.related_key.clone(),
                due_at: Some(due_on.to_string()),
            };
            let id = act!(self, &self.viewer, create_reminder(&draft)).id.to_string();
            if example.done {
                act!(self, &self.viewer, change_reminder(&id, ReminderChange::Complete));
            }
        }
        Ok(())
    }

    fn team(&self, id: &str) -> &Actor {
        &self.teams.iter().find(|(own, _)| own == id).expect("a team of the example content").1
    }

    fn colleague_of(&self, id: &str, random: &mut StdRng) -> &Actor {
        let others: Vec<_> = self.teams.iter().filter(|(own, _)| own != id).collect();
        &others[random.random_range(0..others.len())].1
    }
}

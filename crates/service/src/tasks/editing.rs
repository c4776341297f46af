//! Creates and edits tasks, and changes their status.

use bab_domain::group::GroupRef;
use bab_domain::person::PersonRef;
use bab_domain::task::{
    self, Dependency, Task, TaskChange, TaskComment, TaskDraft, TaskStatus, TaskTransition,
    TransitionInput,
};
use bab_domain::{Refusal, Visibility, person, text};
use bab_store::tasks::{self, comments, dependencies, history};
use bab_store::{groups, people};
use uuid::Uuid;

use crate::{Result, Write, links};

impl Write<'_> {
    /// Creates a task. Its links, assignee and dependencies must exist.
    pub async fn create_task(&mut self, draft: &TaskDraft) -> Result<Task> {
        let mut task = Task::blank((&self.actor.person).into(), self.service.now());
        self.fill(&mut task, draft).await?;
        self.store_task(None, &task).await?;
        // Nothing depends on a new task, so it closes no cycle.
        dependencies::replace(&mut self.tx, task.id, &ids(&task)).await?;
        self.announce_task(&task, TaskChange::Created).await?;
        Ok(task)
    }

    /// Changes the fields that the draft gives. Dependencies that would form a cycle are refused.
    pub async fn update_task(&mut self, id: &str, draft: &TaskDraft) -> Result<Task> {
        let before = self.lock_task(id).await?;
        let mut task = before.clone();
        self.fill(&mut task, draft).await?;
        task.may_be_edited()?;
        if task == before {
            return Ok(task);
        }
        if ids(&task) != ids(&before) {
            dependencies::lock_graph(&mut self.tx).await?;
            dependencies::replace(&mut self.tx, task.id, &ids(&task)).await?;
            dependencies::transitive_dependencies(&mut self.tx, &[task.id])
                .await?
                .depths(Some(task.id))?;
        }
        task.updated_at = self.service.now();
        self.store_task(Some(&before), &task).await?;
        if task.assignee == before.assignee {
            self.announce_task(&task, TaskChange::Updated).await?;
        } else {
            let by = Some(self.actor.person.id);
            let people = [&before, &task]
                .map(|version| version.people_to_notify(TaskChange::Assigned, by))
                .concat();
            self.notify_task_change(&task, TaskChange::Assigned, people).await?;
        }
        Ok(task)
    }

    /// Like [`Write::update_task`], but refuses if the task has been edited since it was `seen`.
    pub async fn update_seen_task(&mut self, seen: &Task, draft: &TaskDraft) -> Result<Task> {
        let id = seen.id.to_string();
        if !self.lock_task(&id).await?.has_same_plan(seen) {
            return Err(Refusal::saved_at_the_same_moment("this task").into());
        }
        self.update_task(&id, draft).await
    }

    /// Adds a comment to a task, and notifies the people concerned.
    pub async fn comment_on_task(&mut self, id: &str, body: Option<&str>) -> Result<TaskComment> {
        let task = self.lock_task(id).await?;
        let body = task::COMMENT.required(body, &self.actor.tenant.redactor)?;
        let comment = self.add_comment(&task, (&self.actor.person).into(), body).await?;
        self.announce_task(&task, TaskChange::Commented).await?;
        Ok(comment)
    }

    async fn add_comment(
        &mut self,
        task: &Task,
        author: PersonRef,
        body: String,
    ) -> Result<TaskComment> {
        let comment =
            TaskComment { id: Uuid::new_v4(), author, body, created_at: self.service.now() };
        comments::insert(&mut self.tx, task.id, &comment).await?;
        Ok(comment)
    }

    /// Applies a transition, such as a claim or a completion, to a task.
    pub async fn transition_task(
        &mut self,
        id: &str,
        step: TaskTransition,
        terms: &TransitionInput,
    ) -> Result<Task> {
        let before = self.lock_task(id).await?;
        Refusal::if_status_changed("task", terms.seen_status, before.status)?;
        let mut task = before.clone();
        let change = task.take(step, terms, self.actor, self.service.now())?;
        self.store_task(Some(&before), &task).await?;
        // The next claimant gets the comments, and should know why the last one gave up.
        if step == TaskTransition::Reopen {
            self.keep_reason(&before).await?;
        }
        if matches!(step, TaskTransition::Release | TaskTransition::Reopen)
            && let Some(reason) =
                task::COMMENT.optional(terms.result.as_deref(), &self.actor.tenant.redactor)?
        {
            self.add_comment(&task, (&self.actor.person).into(), reason).await?;
        }
        if let Some(change) = change {
            let claim = task.claim.as_ref().or(before.claim.as_ref());
            history::add(
                &mut self.tx,
                task.id,
                change,
                Some(self.actor.person.id),
                claim,
                task.updated_at,
            )
            .await?;
            self.announce_task(&task, change).await?;
        }
        Ok(task)
    }

    /// Keeps the reason why a task failed or was cancelled as a comment, by the person who gave it.
    async fn keep_reason(&mut self, ended: &Task) -> Result<()> {
        let Some(reason) = &ended.result else { return Ok(()) };
        // A task that ended under release 0.1.0 has no history.
        let last_step = history::newest(&mut self.tx, ended.id, 1).await?.pop();
        let last_step = last_step.filter(|step| step.change == TaskChange::Cancelled);
        let holder = ended.claim.as_ref().filter(|_| ended.status == TaskStatus::Failed);
        let author =
            holder.map(|claim| claim.holder.clone()).or(last_step.and_then(|step| step.by));
        let body = format!("Before it was reopened ({}): {reason}", ended.status);
        self.add_comment(ended, author.unwrap_or((&self.actor.person).into()), body).await.map(drop)
    }

    /// Frees a claim that its agent has not given up. See [`Task::revoke_claim`].
    pub async fn revoke_claim(&mut self, id: &str, ended_claims: usize) -> Result<Task> {
        let held = self.lock_task(id).await?;
        let mut task = held.clone();
        task.revoke_claim(ended_claims, self.actor, self.service.now())?;
        self.store_task(Some(&held), &task).await?;
        let by = Some(self.actor.person.id);
        history::add(
            &mut self.tx,
            task.id,
            TaskChange::Released,
            by,
            held.claim.as_ref(),
            task.updated_at,
        )
        .await?;
        let people = held.people_to_notify(TaskChange::Released, by);
        self.notify_task_change(&task, TaskChange::Released, people).await?;
        Ok(task)
    }

    /// Adds and drops dependencies, and leaves the others as they are.
    pub async fn change_dependencies(
        &mut self,
        id: &str,
        added: &[String],
        dropped: &[String],
    ) -> Result<Task> {
        let current = ids(&self.lock_task(id).await?).into_iter().map(|id| id.to_string());
        let kept = current.filter(|id| !dropped.contains(id));
        let depends_on = Some(kept.chain(added.iter().cloned()).collect());
        self.update_task(id, &TaskDraft { depends_on, ..TaskDraft::default() }).await
    }

    async fn fill(&mut self, task: &mut Task, draft: &TaskDraft) -> Result<()> {
        let former_links = task.links.clone();
        draft.apply_to(task, &self.actor.tenant)?;
        self.actor.may_write_in(task.project.as_deref())?;
        links::check(&mut self.tx, &task.links, &former_links).await?;
        if let Some(assignee) = &draft.assignee {
            task.assignee = self.assignee(assignee).await?;
        }
        if let Some(name) = &draft.group {
            task.group = self.group(name).await?;
        }
        let Some(wanted) = draft.dependencies()? else { return Ok(()) };
        let held = dependencies::lock_existing(&mut self.tx, &wanted).await?;
        if let Some(unknown) = wanted.iter().find(|id| !held.contains(id)) {
            return Err(Refusal::unknown("dependency", unknown).into());
        }
        let mut found = tasks::load_outlines(&mut self.tx, &held).await?;
        found.sort_by_key(|other| {
            (
                task.depends_on.iter().position(|old| old.id == other.id).unwrap_or(usize::MAX),
                other.created_at,
            )
        });
        task.depends_on =
            found.iter().map(|other| Dependency { id: other.id, status: other.status }).collect();
        Ok(())
    }

    async fn group(&mut self, raw: &str) -> Result<Option<GroupRef>> {
        let Some(name) = text::non_blank(Some(raw)) else { return Ok(None) };
        let found = groups::find_ref(&mut self.tx, name).await?;
        let (_, group) = found.ok_or_else(|| Refusal::unknown("group", name))?;
        self.hold_audience(&Visibility::Group(group.clone())).await?;
        Ok(Some(group))
    }

    async fn assignee(&mut self, raw: &str) -> Result<Option<PersonRef>> {
        let email = match text::non_blank(Some(raw)) {
            None => return Ok(None),
            Some("me") => return Ok(Some((&self.actor.person).into())),
            Some(email) => person::email("assignee", email)?,
        };
        let found = people::find(&mut self.tx, &email).await?.filter(|person| person.is_active);
        let unknown = || {
            Refusal::Invalid(format!(
                "assignee {email} is unknown or deactivated; bab_people lists everyone"
            ))
        };
        Ok(Some((&found.ok_or_else(unknown)?).into()))
    }
}

fn ids(task: &Task) -> Vec<Uuid> {
    task.depends_on.iter().map(|dependency| dependency.id).collect()
}

//! The checks that an imported record must pass.
//!
//! It was stored once, perhaps under other labels, prefixes and limits, so the rules for a new
//! write do not apply. It is redacted, and refused only for what would break its readers.

use std::collections::HashSet;

use chrono::{Datelike, NaiveDate};
use serde_json::Value;
use uuid::Uuid;

use super::{Record, record};
use crate::agent;
use crate::audit::AuditEntity;
use crate::memory::experience::{MAX_OUTCOMES, MAX_WORDINGS};
use crate::project;
use crate::redaction::Redactor;
use crate::searchable::SearchableKind;
use crate::{Refusal, Time, Visibility, document, group, person, text, validate};

/// The longest text outside a document: four times the longest body, since a mask can be longer
/// than what it hides.
const MAX_TEXT_LENGTH: usize = 32_000;
const MAX_LIST_LENGTH: usize = 100;

impl Record {
    /// Checks the record, and redacts its texts. Returns whether redaction masked anything.
    pub fn check(&mut self, redactor: &Redactor) -> Result<bool, Refusal> {
        for address in self.people() {
            *address = person::email("a person", address)?;
        }
        match self {
            Self::Group(one) => one.name = group::name(Some(&one.name))?,
            Self::Memory(memory) => memory.check()?,
            Self::DocumentVersion(version) => version.check()?,
            Self::Task(task) => {
                check_lists(&[&task.acceptance, &task.links])?;
                check_project(task.project.as_deref())?;
                task.for_agent = agent::kind("for_agent", task.for_agent.as_deref())?;
                for step in &mut task.history {
                    step.agent = agent::kind("agent", step.agent.as_deref())?;
                }
            }
            Self::JournalEntry(entry) => {
                check_lists(&[&entry.next_steps, &entry.files, &entry.links])?;
                check_project(entry.project.as_deref())?;
                entry.agent = agent::kind("agent", entry.agent.as_deref())?;
            }
            Self::AuditRow(row) => row.check()?,
            Self::UsageCount(count) => count.check()?,
            _ => {}
        }
        let longest = if let Self::DocumentVersion(_) = self {
            4 * document::MAX_BYTES
        } else {
            MAX_TEXT_LENGTH
        };
        self.names().into_iter().try_for_each(|name| check_length(name, MAX_TEXT_LENGTH))?;
        let mut was_masked = false;
        for text in self.texts() {
            check_length(text, longest)?;
            let redacted = redactor.redact(text);
            was_masked |= redacted != *text;
            *text = redacted;
        }
        Ok(was_masked)
    }

    /// Returns the record's kind and id, if the search index holds such records.
    pub fn searchable(&self) -> Option<(SearchableKind, Uuid)> {
        match self {
            Self::Memory(memory) => Some((SearchableKind::Memories, memory.id)),
            Self::DocumentVersion(version) => Some((SearchableKind::Documents, version.id)),
            Self::Task(task) => Some((SearchableKind::Tasks, task.id)),
            Self::JournalEntry(entry) => Some((SearchableKind::Journal, entry.id)),
            Self::Person(_)
            | Self::Group(_)
            | Self::TaskDependency(_)
            | Self::TaskComment(_)
            | Self::Thread(_)
            | Self::Message(_)
            | Self::Reminder(_)
            | Self::Feedback(_)
            | Self::FeedbackComment(_)
            | Self::AuditRow(_)
            | Self::UsageCount(_) => None,
        }
    }

    /// Returns the email address of everyone whom the record names, for checking or rewriting.
    pub fn people(&mut self) -> Vec<&mut String> {
        match self {
            Self::Person(person) => vec![&mut person.email],
            Self::Group(group) => {
                group.members.iter_mut().map(|member| &mut member.person).collect()
            }
            Self::Memory(memory) => {
                let reacting = memory.reactions.iter_mut().map(|reaction| &mut reaction.person);
                reacting
                    .chain(memory.vouchers.iter_mut().flatten())
                    .chain(memory.experience.people())
                    .chain([&mut memory.author])
                    .collect()
            }
            Self::DocumentVersion(version) => {
                version.owner.iter_mut().chain(&mut version.author).collect()
            }
            Self::Thread(thread) => {
                let members = thread.members.iter_mut().map(|member| &mut member.person);
                members.chain([&mut thread.created_by]).collect()
            }
            Self::Task(task) => task
                .assignee
                .iter_mut()
                .chain(&mut task.holder)
                .chain(&mut task.former_holders)
                .chain(
                    task.history
                        .iter_mut()
                        .flat_map(|step| step.by.iter_mut().chain(&mut step.holder)),
                )
                .chain([&mut task.creator])
                .collect(),
            Self::TaskDependency(_) => Vec::new(),
            Self::TaskComment(comment) => vec![&mut comment.author],
            Self::JournalEntry(entry) => vec![&mut entry.author],
            Self::Message(message) => vec![&mut message.sender, &mut message.recipient],
            Self::Reminder(reminder) => vec![&mut reminder.owner],
            Self::Feedback(item) => {
                let voters = item.votes.iter_mut().map(|vote| &mut vote.person);
                voters.chain([&mut item.author]).collect()
            }
            Self::FeedbackComment(comment) => vec![&mut comment.author],
            Self::AuditRow(row) => {
                let concerned = row.details.as_mut().and_then(|details| details.get_mut("person"));
                let user = row
                    .entity_id
                    .as_mut()
                    .filter(|_| row.entity.parse() == Ok(AuditEntity::Person));
                concerned.into_iter().flat_map(strings).chain(user).chain(&mut row.person).collect()
            }
            Self::UsageCount(count) => count.person.iter_mut().collect(),
        }
    }

    /// Returns the strings that are stored without redaction.
    fn names(&self) -> Vec<&String> {
        match self {
            Self::Memory(memory) => memory.labels.iter().chain(&memory.model).collect(),
            Self::DocumentVersion(version) => vec![&version.digest],
            Self::Group(group) => group.provider_group.iter().chain(&group.external_id).collect(),
            Self::Message(message) => vec![&message.kind],
            Self::Feedback(item) => vec![&item.source],
            Self::FeedbackComment(comment) => vec![&comment.kind],
            Self::AuditRow(row) => vec![&row.action, &row.entity, &row.via],
            Self::UsageCount(count) => vec![&count.figure],
            _ => Vec::new(),
        }
    }

    /// Returns the free texts that people wrote, which must be redacted.
    fn texts(&mut self) -> Vec<&mut String> {
        match self {
            Self::Person(person) => vec![&mut person.name],
            Self::Memory(memory) => [&mut memory.title, &mut memory.body]
                .into_iter()
                .chain(&mut memory.error)
                .chain(memory.experience.wordings.iter_mut().map(|wording| &mut wording.text))
                .chain(memory.tags.iter_mut().chain(&mut memory.aliases))
                .chain(memory.repo.iter_mut().chain(&mut memory.source_url))
                .chain(memory.reactions.iter_mut().filter_map(|reaction| reaction.note.as_mut()))
                .collect(),
            Self::DocumentVersion(version) => {
                let short = version.tags.iter_mut().chain(&mut version.source_url);
                short.chain([&mut version.title, &mut version.content]).collect()
            }
            Self::Thread(thread) => vec![&mut thread.subject],
            Self::Message(message) => {
                let request = message.request.iter_mut().flat_map(|request| request.values_mut());
                request.flat_map(strings).chain([&mut message.body]).collect()
            }
            Self::Reminder(reminder) => {
                let optional = reminder.body.iter_mut().chain(&mut reminder.related_key);
                optional.chain([&mut reminder.title]).collect()
            }
            Self::Feedback(item) => {
                item.client_version.iter_mut().chain([&mut item.title, &mut item.body]).collect()
            }
            Self::FeedbackComment(comment) => vec![&mut comment.body],
            Self::Task(task) => {
                let lists = task
                    .acceptance
                    .iter_mut()
                    .chain(&mut task.links)
                    .chain(&mut task.result)
                    .chain(&mut task.agent);
                lists.chain([&mut task.title, &mut task.goal]).collect()
            }
            Self::TaskComment(comment) => vec![&mut comment.body],
            Self::JournalEntry(entry) => {
                let lists =
                    entry.next_steps.iter_mut().chain(&mut entry.files).chain(&mut entry.links);
                lists
                    .chain(&mut entry.name)
                    .chain(&mut entry.goal)
                    .chain([&mut entry.text])
                    .collect()
            }
            Self::Group(_) | Self::TaskDependency(_) | Self::AuditRow(_) | Self::UsageCount(_) => {
                Vec::new()
            }
        }
    }
}

impl record::Memory {
    fn check(&mut self) -> Result<(), Refusal> {
        check_lists(&[&self.tags, &self.aliases, &self.labels])?;
        if self.experience.wordings.len() > MAX_WORDINGS
            || self.experience.outcomes.len() > MAX_OUTCOMES
        {
            return Err(Refusal::Invalid(format!(
                "a memory has at most {MAX_WORDINGS} wordings and {MAX_OUTCOMES} outcomes"
            )));
        }
        check_project(self.project.as_deref())?;
        // Pages link to it.
        let is_web = |url: &String| url.starts_with("https://") && self.source_version.is_some();
        if !self.source_url.iter().all(is_web) {
            return Err(Refusal::invalid("source_url must be https, and needs source_version"));
        }
        // A person has one reaction of each kind: their newest.
        let mut seen = HashSet::new();
        self.reactions.reverse();
        self.reactions.retain(|reaction| seen.insert((reaction.person.clone(), reaction.kind)));
        self.reactions.reverse();
        Ok(())
    }
}

impl record::DocumentVersion {
    fn check(&self) -> Result<(), Refusal> {
        document::key(&self.key)?;
        document::kind(&self.document_type)?;
        if Visibility::unsaved(&self.visibility).is_private() && self.author.is_none() {
            return Err(Refusal::invalid("a private version must have an author"));
        }
        // A mask such as `[redacted email]` may have put a space into it since it was saved.
        let is_web = |url: &String| url.split(' ').next().is_some_and(document::is_web_link);
        if !self.source_url.iter().all(is_web) {
            return Err(Refusal::invalid("source_url must be an http or https URL"));
        }
        if self.tags.len() > MAX_LIST_LENGTH
            || self.tags.iter().chain([&self.title]).any(|words| words.len() > 4000)
        {
            return Err(Refusal::invalid("its title or its tags are too long"));
        }
        check_project(self.project.as_deref())
    }
}

fn check_length(text: &str, longest: usize) -> Result<(), Refusal> {
    if text::is_longer_than(text, longest) {
        return Err(Refusal::Invalid(format!("a text is over {longest} characters")));
    }
    Ok(())
}

fn check_lists(lists: &[&Vec<String>]) -> Result<(), Refusal> {
    if lists.iter().any(|list| list.len() > MAX_LIST_LENGTH) {
        return Err(Refusal::Invalid(format!("a list has over {MAX_LIST_LENGTH} items")));
    }
    Ok(())
}

fn check_project(key: Option<&str>) -> Result<(), Refusal> {
    if key.is_some_and(|key| !(1..=200).contains(&key.chars().count()) || !project::is_key(key)) {
        return Err(Refusal::invalid(
            "project must be a key of lowercase letters, digits, dots and hyphens",
        ));
    }
    Ok(())
}

impl record::AuditRow {
    fn check(&self) -> Result<(), Refusal> {
        let concerned = self.details.as_ref().and_then(|details| details.get("person"));
        if concerned.is_some_and(|person| !person.is_string() && !person.is_null()) {
            return Err(Refusal::invalid("details.person must be an address"));
        }
        let memory =
            self.entity_id.as_ref().filter(|_| self.entity.parse() == Ok(AuditEntity::Memory));
        if memory.is_some_and(|id| Uuid::try_parse(id).is_err() || id.len() != 36) {
            return Err(Refusal::invalid("the entity_id of a learning must be a UUID"));
        }
        Ok(())
    }
}

impl record::UsageCount {
    fn check(&self) -> Result<(), Refusal> {
        let needs = (matches!(&*self.figure, "people" | "identifies"), self.figure == "helpful");
        if (self.person.is_some(), self.memory.is_some()) != needs {
            return Err(Refusal::invalid("person and memory do not fit its figure"));
        }
        Ok(())
    }
}

/// Returns every string value in a JSON value, at any depth.
fn strings(value: &mut Value) -> Vec<&mut String> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter_mut().flat_map(strings).collect(),
        Value::Object(fields) => fields.values_mut().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

/// Refuses a NUL character in any string or key of `value`, since Postgres cannot store one.
pub(super) fn refuse_nul(field: &str, value: &Value) -> Result<(), Refusal> {
    match value {
        Value::String(text) => validate::refuse_nul(field, text),
        Value::Array(items) => items.iter().try_for_each(|item| refuse_nul(field, item)),
        Value::Object(fields) => fields.iter().try_for_each(|(name, value)| {
            validate::refuse_nul(field, name).and_then(|()| refuse_nul(name, value))
        }),
        _ => Ok(()),
    }
}

/// Refuses a date or time outside the years 1 to 9999. chrono reads years of six digits, which
/// Postgres does not, and which overflow in a sum.
pub(super) fn refuse_far_years(record: &Value) -> Result<(), Refusal> {
    for (name, value) in record.as_object().into_iter().flatten() {
        let year = match (name.rsplit('_').next(), value) {
            (Some("at" | "hour"), Value::String(time)) => {
                time.parse().ok().map(|at: Time| at.year())
            }
            (Some("on"), Value::String(date)) => date.parse().ok().map(|on: NaiveDate| on.year()),
            (_, Value::Array(items)) => {
                items.iter().try_for_each(refuse_far_years)?;
                None
            }
            _ => None,
        };
        if year.is_some_and(|year| !(1..=9999).contains(&year)) {
            return Err(Refusal::Invalid(format!("{name} must be in a year from 1 to 9999")));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_source_url_passes_again_once_it_is_masked() {
        let line = json!({
            "type": "document_version", "id": Uuid::nil(), "key": "a", "version": 1,
            "is_current": true, "title": "A", "document_type": "doc", "tags": [], "content": "B",
            "digest": "", "is_deletion": false, "created_at": "2026-11-03T09:15:42Z",
            "source_url": "https://example.com/?by=ana@example.org",
        });
        let mut record = Record::read(line).unwrap();
        assert!(record.check(&Redactor::default()).unwrap());
        assert!(!record.check(&Redactor::default()).unwrap());
    }

    #[test]
    fn a_far_year_is_refused_wherever_it_stands() {
        for mut line in [
            json!({ "created_at": "+262142-12-31T23:59:59Z" }),
            json!({ "created_at": "9999-12-31T23:59:59-01:00" }),
            json!({ "expires_on": "-0001-01-01" }),
            json!({ "reactions": [{ "at": "0000-01-01T00:00:00Z" }] }),
        ] {
            line["type"] = "memory".into();
            assert!(Record::read(line).unwrap_err().to_string().contains("from 1 to 9999"));
        }
        assert!(refuse_far_years(&json!({ "due_on": "9999-12-31", "body": "0000-01-01" })).is_ok());
    }
}

//! Turns what a caller sent into the content of a new memory.

use chrono::NaiveDate;

use super::{Confidence, Content, Memory, MemoryKind, SourceInput, has_passed};
use crate::failure::printed;
use crate::project::{self, Project};
use crate::text;
use crate::validate::{self, Field, MAX_TAGS};
use crate::visibility::VisibilityInput;
use crate::{Actor, Refusal, Tenant, Time, Visibility};

const TITLE: Field = Field::new("title", 160);
const BODY: Field = Field::new("body", 8000);
const ERROR: Field = Field::new("error", 8000);
const ALIAS: Field = Field::new("each of aliases", 160);
const REPO: Field = Field::new("repo", 120);
const PROJECT: Field = Field::new("project", 1000);
const MAX_ALIASES: usize = 5;
const MAX_REPLACED: usize = 100;
const MODEL_LIMIT: usize = 64;

/// The project that a caller chose for a memory, before its name is normalised.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum ProjectChoice {
    #[default]
    NotGiven,
    CompanyWide,
    Named(String),
}

/// A memory as it was sent. An absent field takes its default, or is inherited by a replacement.
#[derive(Clone, Debug, Default)]
pub struct MemoryDraft {
    pub title: Option<String>,
    pub body: Option<String>,
    pub error: Option<String>,
    pub tags: Option<Vec<String>>,
    pub aliases: Option<Vec<String>>,
    pub repo: Option<String>,
    pub project: ProjectChoice,
    pub kind: Option<String>,
    pub confidence: Option<String>,
    pub labels: Option<Vec<String>>,
    pub model: Option<String>,
    pub source: SourceInput,
    pub expires_at: Option<String>,
    pub visibility: VisibilityInput,
    pub supersedes: Vec<String>,
    pub confirm_not_duplicate: bool,
}

impl MemoryDraft {
    /// The ids that it replaces, in the order given and each once.
    pub fn targets(&self) -> Result<Vec<uuid::Uuid>, Refusal> {
        if self.supersedes.len() > MAX_REPLACED {
            return Err(Refusal::Invalid(format!("supersedes takes at most {MAX_REPLACED} ids")));
        }
        let mut ids = Vec::new();
        for raw in self.supersedes.iter().map(|id| id.trim()).filter(|id| !id.is_empty()) {
            let id = raw.parse().map_err(|_| Memory::nothing_to_replace(raw))?;
            if !ids.contains(&id) {
                ids.push(id);
            }
        }
        Ok(ids)
    }

    /// Validates and redacts the draft, and gives the content to store. `replaced` holds the
    /// memories that it supersedes, from which absent fields are inherited.
    pub fn check(&self, tenant: &Tenant, replaced: &[Memory]) -> Result<Content, Refusal> {
        let redactor = &tenant.redactor;
        let replaced: Vec<&Content> = replaced.iter().map(|old| &old.content).collect();
        let corrected = if let [only] = replaced[..] { Some(only) } else { None };
        let inherited = |list: fn(&Content) -> &Vec<String>| {
            corrected.map(|old| list(old).clone()).unwrap_or_default()
        };

        let old_title = corrected.map(|old| old.title.as_str());
        let title =
            TITLE.required(text::non_blank(self.title.as_deref()).or(old_title), redactor)?;
        let body = BODY.required(self.body.as_deref(), redactor)?;
        let error = match &self.error {
            Some(error) => ERROR.optional(Some(&printed::visible(error)), redactor)?,
            None => corrected.and_then(|old| old.error.clone()),
        };
        let tags = match &self.tags {
            Some(tags) => validate::tags(tags, &tenant.redactor)?,
            None => inherited(|old| &old.tags),
        };
        let aliases = match &self.aliases {
            Some(aliases) => clean_aliases(aliases, tenant)?,
            None => inherited(|old| &old.aliases),
        };
        let (repo, project) = self.place(tenant, &replaced)?;
        let kind = self.kind(&replaced)?;
        let model = model(self.model.as_deref())?;
        let labels = match &self.labels {
            Some(labels) => tenant.labels.parse(labels)?,
            None => labels_of(&replaced),
        };
        let source = self.source.check(tenant)?.or_else(|| corrected.map(|old| old.source.clone()));
        let confidence = validate::optional_one_of("confidence", self.confidence.as_deref())?
            .unwrap_or(Confidence::Medium);
        Ok(Content {
            title,
            body,
            error,
            tags,
            aliases,
            repo,
            project,
            kind,
            confidence,
            labels,
            model,
            source: source.unwrap_or_default(),
            expires_on: self.expiry()?,
        })
    }

    /// Who may read the memory. A replacement keeps the visibility of what it replaces, unless the
    /// draft names another.
    pub fn visibility(&self, actor: &Actor, replaced: &[Memory]) -> Result<Visibility, Refusal> {
        match (self.visibility.check(actor)?, replaced) {
            (Some(chosen), _) => Ok(chosen),
            (None, []) => Ok(Visibility::Everyone),
            (None, [first, ..])
                if replaced.iter().all(|old| old.visibility == first.visibility) =>
            {
                Ok(first.visibility.clone())
            }
            (None, _) => Err(Refusal::invalid(
                "the memories to merge differ in visibility, so visibility is required",
            )),
        }
    }

    /// Takes out of `content` the texts that it only inherited. A correction with new readers must
    /// not show them what its author has not looked at.
    pub fn drop_inherited_texts(
        &self,
        content: &mut Content,
        tenant: &Tenant,
    ) -> Result<(), Refusal> {
        content.error.take_if(|_| self.error.is_none());
        content.tags.retain(|_| self.tags.is_some());
        content.aliases.retain(|_| self.aliases.is_some());
        content.source = self.source.check(tenant)?.unwrap_or_default();
        Ok(())
    }

    /// The repository and the project. A replacement stays where the replaced were, so that a
    /// project's rule does not turn company-wide unnoticed.
    fn place(
        &self,
        tenant: &Tenant,
        replaced: &[&Content],
    ) -> Result<(Option<String>, Option<String>), Refusal> {
        let old_repo = shared(replaced, |old| &old.repo).flatten();
        let repo = REPO.optional(self.repo.as_deref(), &tenant.redactor)?.or(old_repo);
        let named = match &self.project {
            ProjectChoice::NotGiven => Project::NotGiven,
            ProjectChoice::CompanyWide => Project::CompanyWide,
            ProjectChoice::Named(name) => {
                tenant.projects.read(Some(&PROJECT.clean(name, &tenant.redactor)?))
            }
        };
        let project = match named {
            Project::Key(key) => Some(key),
            Project::CompanyWide => None,
            Project::NotGiven => shared(replaced, |old| &old.project)
                .unwrap_or_else(|| repo.as_deref().and_then(|repo| tenant.projects.of_repo(repo))),
            Project::Unusable => {
                return Err(Refusal::Invalid(format!(
                    "project must hold a letter or a digit, or be {} for the whole company",
                    project::COMPANY_WIDE
                )));
            }
        };
        Ok((repo, project))
    }

    fn kind(&self, replaced: &[&Content]) -> Result<MemoryKind, Refusal> {
        let given = validate::optional_one_of("kind", self.kind.as_deref())?;
        let old = shared(replaced, |old| &old.kind);
        if replaced.len() > 1 && (old.is_none() || given.is_some_and(|kind| Some(kind) != old)) {
            return Err(Refusal::invalid(
                "memories that are consolidated must share one kind, and the new one keeps it",
            ));
        }
        Ok(given.or(old).unwrap_or(MemoryKind::Learning))
    }

    /// Says what a saver may not expect of `content`, which this draft became. BAB's clients send such
    /// drafts, so they are not refused.
    pub fn cautions(&self, content: &Content, now: Time) -> Vec<String> {
        let tags = self.tags.iter().flatten().filter_map(|tag| text::non_blank(Some(tag))).count();
        let cut = (tags > MAX_TAGS)
            .then(|| format!("Only the first {MAX_TAGS} of its {tags} tags were kept."));
        let expired = content.expires_on.filter(|day| has_passed(*day, now)).map(|day| {
            format!("Its expiresAt, {day}, has passed, so it will be archived and never recalled.")
        });
        cut.into_iter().chain(expired).collect()
    }

    fn expiry(&self) -> Result<Option<NaiveDate>, Refusal> {
        text::non_blank(self.expires_at.as_deref())
            .filter(|day| !day.eq_ignore_ascii_case("never"))
            .map(|day| validate::date("expiresAt", day))
            .transpose()
    }
}

/// Lowercases and validates the name of a model. Blank text counts as absent.
pub(super) fn model(raw: Option<&str>) -> Result<Option<String>, Refusal> {
    let Some(model) = text::non_blank(raw).map(str::to_lowercase) else { return Ok(None) };
    if model.len() > MODEL_LIMIT || !model.chars().all(text::is_slug_character) {
        return Err(Refusal::Invalid(format!(
            "model must be at most {MODEL_LIMIT} characters of a-z, 0-9, dot and hyphen"
        )));
    }
    Ok(Some(model))
}

fn clean_aliases(raw: &[String], tenant: &Tenant) -> Result<Vec<String>, Refusal> {
    let aliases: Vec<_> = raw.iter().filter(|alias| !alias.trim().is_empty()).collect();
    if aliases.len() > MAX_ALIASES {
        return Err(Refusal::Invalid(format!("aliases takes at most {MAX_ALIASES} wordings")));
    }
    aliases.into_iter().map(|alias| ALIAS.clean(alias, &tenant.redactor)).collect()
}

/// The labels that a replacement inherits: the union of those of `replaced`, or none if one of them
/// holds everywhere.
fn labels_of(replaced: &[&Content]) -> Vec<String> {
    let mut labels = Vec::new();
    if replaced.iter().all(|old| !old.labels.is_empty()) {
        for label in replaced.iter().flat_map(|old| &old.labels) {
            if !labels.contains(label) {
                labels.push(label.clone());
            }
        }
    }
    labels
}

/// The value of a field, if all of `replaced` agree on it.
fn shared<T: Clone + PartialEq>(replaced: &[&Content], field: fn(&Content) -> &T) -> Option<T> {
    let first = field(replaced.first()?);
    replaced.iter().all(|old| field(old) == first).then(|| first.clone())
}

//! What callers send about tasks.

use bab_domain::Refusal;
use bab_domain::task::{Stage, TaskDraft, TransitionInput};
use bab_service::tasks::TaskFilterInput;
use strum::VariantNames;

use super::arguments::arguments;
use super::join_synonyms;
use super::visibility::NoVisibility;

arguments! {
    /// This request creates or updates a task. A new task needs `title` and `goal`, and in an
    /// update an absent field keeps its value.
    pub struct TaskFields {
        title: Option<String> = TEXT.max_length(200).example("Move billing to Node 22"),
        goal: Option<String> = TEXT.max_length(8000)
            .example("Upgrade the image, and get CI to pass.")
            .hint("What to do, for an agent that has none of your context"),
        /// The task is done when these conditions hold. There may be up to 20.
        acceptance: Option<Vec<String>> = STRINGS.free_text().hint("What done looks like"),
        /// These are the ids of up to 100 tasks that must be done first.
        depends_on: Option<Vec<String>> = LIST.alias("depends_on")
            .hint("Ids of tasks to be done first. An update replaces the list"),
        /// Each of up to 20 links is the id of a memory, a document or a task, a document's key, or
        /// a URL.
        links: Option<Vec<String>> = STRINGS.hint("Memory ids, document keys or URLs"),
        project: Option<Option<String>> = TEXT_OR_NULL,
        /// Only the assignee, given as an email address or `me`, can claim the task. Null or blank
        /// lets anyone claim it.
        assignee: Option<Option<String>> = TEXT_OR_NULL
            .hint("Email address or me. Blank is anyone"),
        /// Only the members of the group with this name can claim the task. Everyone can still read
        /// it. Null or blank lifts that.
        group: Option<Option<String>> = TEXT_OR_NULL.example("").hint("Only this group's members may claim it"),
        /// Only an agent of this kind, such as `codex`, can claim the task. Null or blank lifts that.
        for_agent: Option<Option<String>> = TEXT_OR_NULL.alias("for_agent").example("")
            .hint("Only this kind of agent may claim it, e.g. codex or claude-code"),
        status: bool = UNWANTED,
        result: bool = UNWANTED,
        _visibility: NoVisibility = Flatten,
    }
}

impl TaskFields {
    /// Makes the draft of an update. It refuses `status` and `result`, which only a step such as
    /// `complete` may set.
    pub fn into_update(self) -> Result<TaskDraft, Refusal> {
        if self.status || self.result {
            return Err(Refusal::invalid(
                "an update sets no status or result; use claim, complete, fail, cancel or reopen",
            ));
        }
        Ok(self.into())
    }
}

impl From<TaskFields> for TaskDraft {
    fn from(fields: TaskFields) -> Self {
        let TaskFields { title, goal, depends_on, acceptance, links, .. } = fields;
        let [project, assignee, group, for_agent] =
            [fields.project, fields.assignee, fields.group, fields.for_agent]
                .map(|field| field.map(Option::unwrap_or_default));
        Self { title, goal, acceptance, links, depends_on, project, assignee, group, for_agent }
    }
}

arguments! {
    /// These fields choose which tasks are listed or claimed.
    pub struct TaskFilter {
        project: Option<String> = TEXT,
        /// Only tasks that are assigned to this person match. Give an email address, or `me`.
        assignee: Option<String> = TEXT.example("me"),
        /// Only tasks that this person created match. Give an email address, or `me`.
        creator: Option<String> = TEXT.hint("For list and next: email address or me"),
        /// Only tasks for the group with this name match.
        group: Option<String> = TEXT,
        /// Only tasks for this kind of agent match.
        for_agent: Option<String> = TEXT.alias("for_agent"),
        /// A list shows only tasks with this status: `open`, `ready`, `blocked`, `claimed`, `done`,
        /// `failed` or `cancelled`. `open` covers both `ready` and `blocked`.
        status: Option<String> = TEXT.values(Stage::VARIANTS).hint("For list"),
    }
}

impl From<TaskFilter> for TaskFilterInput {
    fn from(
        TaskFilter { project, status, assignee, creator, group, for_agent }: TaskFilter,
    ) -> Self {
        Self { project, status, assignee, creator, group, for_agent }
    }
}

arguments! {
    /// This request gives the details of a step in a task's life, such as claiming, renewing or
    /// completing it.
    pub struct StepArguments {
        /// This id comes from the answer to the claim. It is required if you have held this task
        /// before.
        claim_id: Option<String> = STRING.alias("claim_id"),
        /// A claim or a renewal lasts this many seconds, from 1 to 86,400. The default is 900.
        lease_seconds: Option<i64> = INTEGER_OR_TEXT.alias("lease_seconds").example("1800")
            .hint("Default 900"),
        /// In a claim, this gives the agent a name, which the task board shows. A name such as
        /// `codex` or `codex-2` also gives its kind, as the `Bab-Agent` header does.
        agent: Option<String> = TEXT.hint("Your name on the board, starting with your kind, e.g. codex-2"),
        /// In a claim, this limits the answer's `context` to a number of tokens, up to 4,000. The
        /// default is 1,500, and 0 gives no context.
        pub budget: Option<i64> = INTEGER_OR_TEXT.hint("Tokens of context with a claim. Default 1500"),
        /// When you complete a task, this is its result.
        result: Option<String> = TEXT.max_length(8000).hint("What dependent tasks need to know"),
        /// This says why the task is failed or cancelled. For a release or a reopening, it becomes
        /// a comment.
        reason: Option<String> = TEXT.max_length(8000),
    }
}

impl From<StepArguments> for TransitionInput {
    fn from(
        StepArguments { claim_id, lease_seconds, agent, result, reason, .. }: StepArguments,
    ) -> Self {
        Self {
            claim_id,
            lease_seconds,
            agent,
            result: join_synonyms(reason, result),
            seen_status: None,
        }
    }
}

arguments! {
    /// This field lets a claim wait for a task.
    pub struct WaitArgument {
        /// The call waits up to this many seconds, at most 50, for a task to become ready.
        pub wait: Option<f64> = NUMBER.example("30")
            .hint("For next: seconds to wait for a ready task, at most 50"),
    }
}

arguments! {
    /// This request claims the oldest ready task that matches its filter.
    pub struct NextTask {
        pub step: StepArguments = Flatten,
        pub filter: TaskFilter = Flatten,
        pub time_limit: WaitArgument = Flatten,
    }
}

arguments! {
    /// This request adds a comment to a task.
    pub struct NewTaskComment {
        pub body: Option<String> = TEXT.required().max_length(4000).hint("For comment"),
    }
}

//! What a write tells the tenant's listeners.

use serde_json::{Value, json};
use uuid::Uuid;

use crate::memory::{Memory, ReactionKind};

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub topic: &'static str,
    pub subject: Uuid,
    pub payload: Value,
}

impl Event {
    pub fn memory_created(memory: &Memory) -> Self {
        let mut event = Self::about("learning.created", memory, Some(memory.content.kind.into()));
        event.payload["confidence"] = memory.content.confidence.to_string().into();
        event
    }

    pub fn memory_updated(memory: &Memory) -> Self {
        Self::about("learning.updated", memory, Some(memory.status.into()))
    }

    pub fn reaction(memory: &Memory, kind: ReactionKind) -> Self {
        match kind {
            ReactionKind::Kudos | ReactionKind::Flag => Self::about(kind.into(), memory, None),
            _ => Self::about("vote", memory, Some(kind.into())),
        }
    }

    fn about(topic: &'static str, memory: &Memory, kind: Option<&str>) -> Self {
        let mut payload = json!({ "id": memory.id, "title": memory.content.title });
        if let Some(kind) = kind {
            payload["kind"] = kind.into();
        }
        Self { topic, subject: memory.id, payload }
    }
}

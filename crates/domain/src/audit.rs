//! Rows of the audit log. None holds a body, a note, a query or a private title.

use serde_json::Value;

use crate::person::Channel;
use crate::{PersonId, Time};

/// What was done to what.
#[derive(Clone, Debug, PartialEq)]
pub struct Deed {
    pub entity: &'static str,
    pub entity_id: Option<String>,
    pub action: &'static str,
    pub details: Option<Value>,
}

impl Deed {
    pub fn new(entity: &'static str, action: &'static str) -> Self {
        Self { entity, entity_id: None, action, details: None }
    }

    pub fn on(self, id: impl ToString) -> Self {
        Self { entity_id: Some(id.to_string()), ..self }
    }

    pub fn with(self, details: Value) -> Self {
        Self { details: Some(details), ..self }
    }
}

#[derive(Clone, Debug)]
pub struct Entry {
    /// Absent when the operator or the server itself acted.
    pub person: Option<PersonId>,
    pub channel: Channel,
    pub at: Time,
    pub deed: Deed,
}

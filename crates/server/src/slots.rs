//! Caps the requests that stay open on this replica: event streams, and calls that wait.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bab_domain::{Actor, PersonId, TenantId};

use crate::error::{ApiError, Result};

const RETRY_AFTER: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug)]
pub struct Caps {
    pub per_person: usize,
    pub per_tenant: usize,
    pub per_replica: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Person(PersonId),
    Tenant(TenantId),
    Replica,
}

#[derive(Clone)]
pub struct Slots {
    what: &'static str,
    caps: Caps,
    open: Arc<Mutex<HashMap<Holder, usize>>>,
}

/// Dropping it frees it.
pub struct Slot {
    slots: Slots,
    holders: [Holder; 3],
}

impl Slots {
    pub fn new(what: &'static str, caps: Caps) -> Self {
        Self { what, caps, open: Arc::default() }
    }

    /// A call that does not wait needs none.
    pub fn take_to_wait(&self, actor: &Actor, seconds: Option<f64>) -> Result<Option<Slot>> {
        seconds.filter(|seconds| *seconds > 0.0).map(|_| self.take(actor)).transpose()
    }

    pub fn take(&self, actor: &Actor) -> Result<Slot> {
        let Self { what, caps, .. } = self;
        let holders =
            [Holder::Person(actor.person.id), Holder::Tenant(actor.tenant.id), Holder::Replica];
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        let [of_person, of_tenant, of_replica] =
            holders.map(|holder| open.get(&holder).copied().unwrap_or(0));
        if of_person >= caps.per_person {
            return Err(ApiError::rate_limited(
                format!("you have {of_person} {what} open, which is the limit"),
                RETRY_AFTER,
            ));
        }
        if of_tenant >= caps.per_tenant {
            return Err(ApiError::rate_limited(
                format!("your organisation has too many {what} open"),
                RETRY_AFTER,
            ));
        }
        if of_replica >= caps.per_replica {
            let error = ApiError::unavailable(&format!("this server has too many {what} open"));
            return Err(ApiError { retry_after: Some(RETRY_AFTER), ..error });
        }
        for holder in holders {
            *open.entry(holder).or_default() += 1;
        }
        Ok(Slot { slots: self.clone(), holders })
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let mut open = self.slots.open.lock().unwrap_or_else(PoisonError::into_inner);
        for holder in self.holders {
            if let Some(left @ 1..) = open.remove(&holder).map(|count| count - 1) {
                open.insert(holder, left);
            }
        }
    }
}

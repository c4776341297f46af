//! Caps the event streams that are open on this replica.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bab_domain::{Actor, PersonId, TenantId};

use crate::error::{ApiError, Result};

const RETRY_AFTER: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug)]
pub struct StreamCaps {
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

#[derive(Clone, Default)]
pub struct StreamSlots(Arc<Mutex<HashMap<Holder, usize>>>);

/// Dropping it frees it.
pub struct Slot {
    slots: StreamSlots,
    holders: [Holder; 3],
}

impl StreamSlots {
    pub fn take(&self, actor: &Actor, caps: StreamCaps) -> Result<Slot> {
        let holders =
            [Holder::Person(actor.person.id), Holder::Tenant(actor.tenant.id), Holder::Replica];
        let mut open = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let [of_person, of_tenant, of_replica] =
            holders.map(|holder| open.get(&holder).copied().unwrap_or(0));
        if of_person >= caps.per_person {
            return Err(ApiError::rate_limited(
                format!("you have {of_person} event streams open, which is the limit"),
                RETRY_AFTER,
            ));
        }
        if of_tenant >= caps.per_tenant {
            return Err(ApiError::rate_limited(
                "your organisation has too many event streams open",
                RETRY_AFTER,
            ));
        }
        if of_replica >= caps.per_replica {
            let error = ApiError::unavailable("this server has too many event streams open");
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
        let mut open = self.slots.0.lock().unwrap_or_else(PoisonError::into_inner);
        for holder in self.holders {
            if let Some(left @ 1..) = open.remove(&holder).map(|count| count - 1) {
                open.insert(holder, left);
            }
        }
    }
}

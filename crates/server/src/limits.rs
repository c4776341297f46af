//! Rate limits. They are counted on each replica, so they need no shared state.

use std::hash::Hash;
use std::net::{IpAddr, Ipv6Addr};
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use bab_domain::{Actor, PersonId};
use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};

use crate::error::{ApiError, Result};

const FAILURES_PER_MINUTE: NonZeroU32 = NonZeroU32::new(60).expect("not zero");
const ANONYMOUS_PER_MINUTE: NonZeroU32 = NonZeroU32::new(1000).expect("not zero");
const CHECKS_BETWEEN_SWEEPS: u32 = 10_000;

pub struct Limits {
    requests: Limit<PersonId>,
    failures: Limit<Option<IpAddr>>,
    anonymous: Limit<Option<IpAddr>>,
}

impl Limits {
    pub fn new(requests_per_minute: NonZeroU32) -> Self {
        Self {
            requests: Limit::new(requests_per_minute),
            failures: Limit::new(FAILURES_PER_MINUTE),
            anonymous: Limit::new(ANONYMOUS_PER_MINUTE),
        }
    }

    pub fn count_request(&self, actor: &Actor) -> Result<()> {
        self.requests.count(&actor.person.id).map_err(|wait| {
            let limit = self.requests.per_minute;
            ApiError::rate_limited(format!("rate limit of {limit} requests a minute reached"), wait)
        })
    }

    pub fn count_anonymous(&self, address: Option<IpAddr>) -> Result<()> {
        let limited = |wait| ApiError::rate_limited("too many requests from this address", wait);
        self.anonymous.count(&address.map(network)).map_err(limited)
    }

    /// Asked only after a credential has failed, so it never refuses a valid one.
    pub fn count_failure(&self, address: Option<IpAddr>) -> Result<()> {
        self.failures.count(&address.map(network)).map_err(|wait| {
            ApiError::rate_limited("too many requests with a wrong token from this address", wait)
        })
    }
}

/// One IPv6 client owns a whole /64.
fn network(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(v6) => Ipv6Addr::from_bits(v6.to_bits() >> 64 << 64).into(),
        v4 => v4,
    }
}

struct Limit<K: Hash + Eq + Clone> {
    limiter: DefaultKeyedRateLimiter<K>,
    per_minute: NonZeroU32,
    checks: AtomicU32,
}

impl<K: Hash + Eq + Clone> Limit<K> {
    fn new(per_minute: NonZeroU32) -> Self {
        Self {
            limiter: RateLimiter::keyed(Quota::per_minute(per_minute)),
            per_minute,
            checks: 0.into(),
        }
    }

    fn count(&self, key: &K) -> Result<(), Duration> {
        if self.checks.fetch_add(1, Ordering::Relaxed).is_multiple_of(CHECKS_BETWEEN_SWEEPS) {
            self.limiter.retain_recent();
        }
        self.limiter
            .check_key(key)
            .map_err(|until| until.wait_time_from(self.limiter.clock().now()))
    }
}

//! From a bearer token to the person that it stands for.

use std::sync::Arc;
use std::time::Duration;

use bab_domain::person::Channel;
use bab_domain::token::{Scope, SecretHash};
use bab_domain::{Actor, Refusal};
use bab_store::{Tx, tokens};

use crate::{Result, Service};

/// How long a revocation or a change of role or settings takes to reach every replica.
const TRUSTED_FOR: Duration = Duration::from_secs(2);

pub(crate) type Cache = moka::sync::Cache<SecretHash, Actor>;

pub(crate) fn cache() -> Cache {
    Cache::builder().time_to_live(TRUSTED_FOR).max_capacity(10_000).build()
}

impl Service {
    /// `None` if the token is unknown, revoked or expired.
    pub async fn authenticate(&self, token: &str, channel: Channel) -> Result<Option<Actor>> {
        let hash = SecretHash::of(token);
        let proven = match self.credentials.get(&hash) {
            Some(proven) => proven,
            None => {
                let Some(proven) = self.look_up(&hash).await? else { return Ok(None) };
                self.credentials.insert(hash, proven.clone());
                proven
            }
        };
        let is_live = proven.expires_at.is_none_or(|end| self.now() < end);
        Ok(is_live.then_some(Actor { channel, ..proven }))
    }

    /// For a request that lasts: whether its credential is still good, whatever is cached.
    pub(crate) async fn check_credential(&self, tx: &mut Tx, actor: &Actor) -> Result<()> {
        match actor.token {
            Some(token) if !tokens::is_live(tx, token, self.now()).await? => {
                Err(Refusal::CredentialEnded.into())
            }
            _ => Ok(()),
        }
    }

    async fn look_up(&self, hash: &SecretHash) -> Result<Option<Actor>> {
        let mut tx = self.store.begin_without_tenant().await?;
        let Some(credential) = tokens::credential(&mut tx, hash).await? else { return Ok(None) };
        let actor = Actor {
            tenant: Arc::new(self.tenant(credential.tenant)?),
            scope: credential.scope.min(Scope::widest_for(credential.person.role)),
            person: credential.person,
            token: Some(credential.token),
            expires_at: credential.expires_at,
            channel: Channel::COMMAND_LINE,
        };
        Ok(Some(actor))
    }
}

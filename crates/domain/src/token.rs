//! Bearer tokens, each bound to one person in one tenant.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};
use strum::{Display, EnumString, IntoStaticStr, VariantNames};
use uuid::Uuid;

use crate::text::Field;
use crate::{Refusal, Role, Time};

pub const LABEL: Field = Field::new("label", 80);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(Display, EnumString, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Scope {
    Read,
    Write,
    Admin,
}

impl Scope {
    pub fn widest_for(role: Role) -> Self {
        if role == Role::Admin { Self::Admin } else { Self::Write }
    }

    /// The scope of a new token: the one asked for, else all that the role allows.
    pub fn grant(asked: Option<Self>, role: Role) -> Result<Self, Refusal> {
        let widest = Self::widest_for(role);
        match asked {
            Some(scope) if scope > widest => Err(Refusal::Forbidden(format!(
                "a {role} cannot hold a token with the {scope} scope; choose read or write"
            ))),
            _ => Ok(asked.unwrap_or(widest)),
        }
    }
}

/// What is stored about a token. The secret itself is not.
#[derive(Clone, Debug)]
pub struct Token {
    pub id: Uuid,
    pub email: String,
    pub label: String,
    pub scope: Scope,
    pub created_at: Time,
    pub expires_at: Option<Time>,
    pub last_used_at: Option<Time>,
    pub revoked_at: Option<Time>,
}

/// The SHA-256 of a secret. Secrets are random, so a slow hash would add nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SecretHash(pub [u8; 32]);

impl SecretHash {
    pub fn of(secret: &str) -> Self {
        Self(Sha256::digest(secret).into())
    }
}

/// 256 random bits as 43 base64url characters.
pub fn random_secret() -> String {
    URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>())
}

pub fn new_token() -> String {
    format!("bab_{}", random_secret())
}

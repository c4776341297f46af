use std::fmt::Write;

use crate::Scope;
use crate::entry::TIER_MARK;

/// A condition on an item's lexemes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Formula<'a> {
    Holds(&'a str),
    InTier(&'a str, usize),
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
}

impl<'a> Formula<'a> {
    pub const ALWAYS: Self = Self::All(Vec::new());
    pub const NEVER: Self = Self::Any(Vec::new());

    pub fn any_of(terms: &[&'a str]) -> Self {
        Self::Any(terms.iter().map(|term| Self::Holds(term)).collect())
    }

    pub fn and(self, other: Self) -> Self {
        if other == Self::ALWAYS { self } else { Self::All(vec![self, other]) }
    }

    pub fn into_alternatives(self) -> Vec<Self> {
        if let Self::Any(alternatives) = self { alternatives } else { vec![self] }
    }

    pub fn to_tsquery(&self, scope: &Scope) -> String {
        let mut text = String::new();
        self.write(scope.prefix(), &mut text);
        text
    }

    /// Terms hold no quote or backslash: the analyser and facets produce none.
    fn write(&self, prefix: &str, text: &mut String) {
        match self {
            Self::Holds(term) => text.extend(["'", prefix, term, "'"]),
            Self::InTier(term, tier) => {
                write!(text, "'{prefix}{term}{TIER_MARK}{tier}'").expect("a string takes any text");
            }
            Self::Not(inner) => {
                text.push('!');
                inner.write(prefix, text);
            }
            Self::All(parts) | Self::Any(parts) => {
                let operator = if matches!(self, Self::All(_)) { '&' } else { '|' };
                text.push('(');
                for (position, part) in parts.iter().enumerate() {
                    text.extend((position > 0).then_some(operator));
                    part.write(prefix, text);
                }
                text.push(')');
            }
        }
    }
}

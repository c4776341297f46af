//! For a query of many terms: the items that hold any two of the rarest.

use super::formula::Formula;
use crate::Counts;

const MOST_TERMS: usize = 24;
/// With fewer, choosing by impact tier does better.
const FEWEST_TERMS: usize = 7;

/// The formula over as many of `terms` as `rows` allows, and the rows to expect from it.
pub(super) fn any_two<'a>(
    terms: &[&'a str],
    counts: &Counts,
    rows: f64,
) -> Option<(Formula<'a>, f64)> {
    let items = counts.totals().items as f64;
    let (mut none, mut one, mut taken) = (1.0, 0.0, 0);
    for term in terms.iter().take(MOST_TERMS) {
        let share = counts.holders(term) as f64 / items;
        let (next_none, next_one) = (none * (1.0 - share), one * (1.0 - share) + none * share);
        if (1.0 - next_none - next_one) * items > rows {
            break;
        }
        (none, one, taken) = (next_none, next_one, taken + 1);
    }
    (taken >= FEWEST_TERMS).then(|| (pairs(&terms[..taken]), (1.0 - none - one) * items))
}

/// Each term with any commoner one, so that Postgres walks only the rarer side of a pair.
fn pairs<'a>(terms: &[&'a str]) -> Formula<'a> {
    let with_commoner = |next| Formula::Holds(terms[next - 1]).and(Formula::any_of(&terms[next..]));
    Formula::Any((1..terms.len()).map(with_commoner).collect())
}

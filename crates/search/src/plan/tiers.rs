//! For a few terms, or common ones: the items whose impact tiers promise the highest score.

use super::formula::Formula;
use crate::Counts;
use crate::bm25::{self, TOP_TIER};

const EVERY_TIER: &[usize] = &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9];

/// For each term that takes part, the tiers at which its steps begin. Postgres evaluates the
/// formula for every posting that it walks, so the more terms, the coarser their steps.
fn step_starts(terms: usize) -> &'static [&'static [usize]] {
    match terms {
        ..=2 => &[EVERY_TIER, EVERY_TIER],
        3 => &[&[0, 2, 4], &[0, 2, 4], &[0, 2, 4]],
        _ => &[&[0, 2], &[0, 2], &[0], &[0], &[0]],
    }
}

/// A term with the steps on which some item holds it, lowest first.
struct Ladder<'a> {
    term: &'a str,
    steps: Vec<Step>,
}

/// Neighbouring tiers, taken as one.
struct Step {
    tiers: Vec<usize>,
    score: f64,
    /// Of all items.
    share: f64,
}

/// The formula for about `rows` items over the rarest of `terms`, and the rows to expect from it.
pub(super) fn best<'a>(terms: &[&'a str], counts: &Counts, rows: f64) -> (Formula<'a>, f64) {
    let starts = terms.iter().zip(step_starts(terms.len()));
    let ladders: Vec<_> = starts.map(|(term, starts)| ladder(term, starts, counts)).collect();
    let items = counts.totals().items as f64;
    let (threshold, share) = threshold(&ladders, rows / items);
    (reaching(&ladders, threshold - 1e-9), share * items)
}

fn ladder<'a>(term: &'a str, starts: &[usize], counts: &Counts) -> Ladder<'a> {
    let totals = counts.totals();
    let idf = totals.idf(counts.holders(term));
    let holders = |tier: &usize| counts.in_tier(term, *tier) as f64;
    let held: Vec<_> = (0..=TOP_TIER).filter(|tier| holders(tier) > 0.0).collect();
    let step_of = |tier: &usize| starts.partition_point(|start| start <= tier);
    let step = |tiers: &[usize]| {
        let all: f64 = tiers.iter().map(holders).sum();
        let impacts: f64 =
            tiers.iter().map(|tier| holders(tier) * bm25::typical_impact(*tier)).sum();
        Step { tiers: tiers.to_vec(), score: idf * impacts / all, share: all / totals.items as f64 }
    };
    Ladder { term, steps: held.chunk_by(|a, b| step_of(a) == step_of(b)).map(step).collect() }
}

/// The lowest score that about `wanted` of the items reach, if terms are independent, and the
/// share that reaches it.
fn threshold(ladders: &[Ladder], wanted: f64) -> (f64, f64) {
    let mut outcomes = vec![(0.0, 1.0)];
    for Ladder { steps, .. } in ladders {
        let absent = (0.0, 1.0 - steps.iter().map(|step| step.share).sum::<f64>());
        let cases = || steps.iter().map(|step| (step.score, step.share)).chain([absent]);
        outcomes = outcomes
            .iter()
            .flat_map(|(score, share)| cases().map(move |case| (score + case.0, share * case.1)))
            .collect();
    }
    outcomes.retain(|&(score, _)| score > 0.0);
    outcomes.sort_unstable_by(|a: &(f64, f64), b| b.0.total_cmp(&a.0));

    let (mut threshold, mut reached) = (f64::MAX, 0.0);
    for (score, share) in outcomes {
        // One large step may overshoot; that is better than stopping with too few.
        if reached + share > wanted && reached >= wanted / 4.0 {
            break;
        }
        (threshold, reached) = (score, reached + share);
    }
    (threshold, reached)
}

fn reaching<'a>(ladders: &[Ladder<'a>], score: f64) -> Formula<'a> {
    if score <= 0.0 {
        return Formula::ALWAYS;
    }
    let Some((ladder, others)) = ladders.split_first() else { return Formula::NEVER };
    let without = reaching(others, score);
    let rests: Vec<_> =
        ladder.steps.iter().map(|step| (step, reaching(others, score - step.score))).collect();

    // Neighbouring steps that ask the same of the other terms share one alternative.
    let mut alternatives = Vec::new();
    for (number, run) in rests.chunk_by(|a, b| a.1 == b.1).enumerate() {
        let tiers = run.iter().flat_map(|(step, _)| &step.tiers);
        let holds = match number {
            0 => Formula::Holds(ladder.term),
            _ => Formula::Any(tiers.map(|tier| Formula::InTier(ladder.term, *tier)).collect()),
        };
        if run[0].1 != without {
            alternatives.push(holds.and(run[0].1.clone()));
        }
    }
    alternatives.extend(without.into_alternatives());
    Formula::Any(alternatives)
}

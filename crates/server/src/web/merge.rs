//! Merges what a person changed in a form with what a colleague saved in the meantime.

use std::str::FromStr;

use axum::response::Response;
use bab_domain::Refusal;
use diffy::{ConflictStyle, MergeOptions};

use super::fields::Fields;
use super::frame::{Confirmation, Frame};
use super::problem::Result;
use super::visit::Viewer;

/// The hidden field in which a form carries the values that it was opened with.
pub const ORIGINAL: &str = "original";
/// The length of the lines that fence a conflict. It is one that no text is likely to have.
const MARKER_LENGTH: usize = 211;

/// A form with both people's changes.
pub struct Merged {
    /// Where the changes overlap, this has the viewer's.
    pub form: Fields,
    pub conflicts: Vec<Conflict>,
    has_their_changes: bool,
}

/// A field, or some lines of one, that both people changed.
#[derive(Debug, PartialEq)]
pub struct Conflict {
    pub field: &'static str,
    pub mine: String,
    pub theirs: String,
}

impl Merged {
    /// Merges the named fields of the form `mine`, which was opened at `base`, with `theirs`.
    pub async fn new(
        names: &'static [&'static str],
        base: Fields,
        mine: Fields,
        theirs: Fields,
    ) -> Self {
        let merging = tokio::task::spawn_blocking(move || {
            let mut merged =
                Self { form: mine.clone(), conflicts: Vec::new(), has_their_changes: false };
            for name in names {
                let [base, mine, theirs] =
                    [&base, &mine, &theirs].map(|one| one.get(name).replace("\r\n", "\n"));
                let value = merge_text(name, &base, &mine, &theirs, &mut merged.conflicts);
                merged.has_their_changes |= value != mine;
                merged.form.set(name, &value);
            }
            merged
        });
        merging.await.expect("merging does not panic")
    }

    /// Merges a form that carries its [original](Fields::original) values with those that are stored
    /// now, which become its original ones.
    pub async fn with_stored(
        names: &'static [&'static str],
        form: Fields,
        stored: &Fields,
    ) -> Self {
        let base = form.original().unwrap_or_else(|| stored.clone());
        Self::new(names, base, form.with_original(names, stored), stored.clone()).await
    }

    /// Returns what to tell the viewer once the form is saved.
    pub fn confirmation(&self) -> Confirmation {
        if self.has_their_changes { Confirmation::Merged } else { Confirmation::Saved }
    }
}

impl Fields {
    /// Returns the values that this form was opened with, if it carries them.
    pub fn original(&self) -> Option<Self> {
        self.has(ORIGINAL).then(|| Self::of_query(Some(self.get(ORIGINAL))))
    }

    /// Returns the status in which this form's page showed its item, if the form carries it.
    pub fn seen_status<S: FromStr>(&self) -> Option<S> {
        self.get("seen").parse().ok()
    }

    /// Makes the form carry these fields of `stored` as the values that it was opened with.
    pub fn with_original(mut self, names: &[&str], stored: &Self) -> Self {
        let original = Self::from_iter(names.iter().map(|name| (*name, stored.get(name))));
        self.set(ORIGINAL, &original.encoded());
        self
    }
}

impl Viewer {
    /// Shows a merged form again, below both texts of each conflict.
    pub async fn show_conflicts<F: Future<Output = Result<Response>>>(
        &self,
        conflicts: Vec<Conflict>,
        form: impl FnOnce(Frame) -> F,
    ) -> Result<Response> {
        let cause = "a colleague changed the same parts while you were editing, so nothing is saved yet. The form has your text for those parts, and their other changes. Edit it if you want any of theirs, and save again";
        self.show_form_again(Refusal::conflict(cause), |frame| form(Frame { conflicts, ..frame }))
            .await
    }
}

/// Merges one field line by line, and keeps `mine` where the changes overlap.
fn merge_text(
    field: &'static str,
    base: &str,
    mine: &str,
    theirs: &str,
    conflicts: &mut Vec<Conflict>,
) -> String {
    if theirs == base || theirs == mine {
        return mine.to_owned();
    }
    if mine == base {
        return theirs.to_owned();
    }
    // A last line without a line break would differ from the same line with one.
    let [base, mine, theirs] = [base, mine, theirs].map(|text| format!("{}\n", text.trim_end()));
    let mut options = MergeOptions::new();
    options.set_conflict_marker_length(MARKER_LENGTH).set_conflict_style(ConflictStyle::Merge);
    let marked = options.merge(&base, &mine, &theirs).unwrap_or_else(|marked| marked);
    let [start, middle, end] = ["<", "=", ">"].map(|sign| sign.repeat(MARKER_LENGTH));
    let mut merged = String::new();
    let mut rest = marked.as_str();
    while let Some((agreed, after)) = split_at_line(rest, &start)
        && let Some((mine, after)) = split_at_line(after, &middle)
        && let Some((theirs, after)) = split_at_line(after, &end)
    {
        merged.extend([agreed, mine]);
        conflicts.push(Conflict {
            field,
            mine: mine.trim_end().into(),
            theirs: theirs.trim_end().into(),
        });
        rest = after;
    }
    (merged + rest).trim_end().to_owned()
}

/// Returns the text before the line that starts with `marker`, and the text after that line.
fn split_at_line<'a>(text: &'a str, marker: &str) -> Option<(&'a str, &'a str)> {
    let (before, line) = text.split_once(marker)?;
    Some((before, line.split_once('\n')?.1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_apart_are_merged_and_overlapping_ones_are_named() {
        let base = "one\n\ntwo\n\nthree";
        for (mine, theirs, merged, overlap) in [
            ("ONE\n\ntwo\n\nthree", "one\n\ntwo\n\nthree\nfour", "ONE\n\ntwo\n\nthree\nfour", None),
            (
                "one\n\nmine\n\nthree",
                "ONE\n\ntheirs\n\nthree",
                "ONE\n\nmine\n\nthree",
                Some(("mine", "theirs")),
            ),
            ("one\n\ntwo\n\n3", "one\n\ntwo\n\n=======", "one\n\ntwo\n\n3", Some(("3", "======="))),
        ] {
            let mut conflicts = Vec::new();
            assert_eq!(merge_text("body", base, mine, theirs, &mut conflicts), merged);
            let shown = conflicts.first().map(|one| (one.mine.as_str(), one.theirs.as_str()));
            assert_eq!(shown, overlap);
        }
    }
}

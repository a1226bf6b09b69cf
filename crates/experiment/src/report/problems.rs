//! The rows without a result, by reason.

use maud::{Markup, html};

use crate::group::group_by;
use crate::row::Summary;
use crate::text;

/// Up to this many rows are listed without a click.
const SHOWN_AT_ONCE: usize = 12;

pub(super) fn failed(rows: &[Summary]) -> Option<Markup> {
    by_reason(rows.iter().filter(|row| row.status.is_failure()))
}

pub(super) fn skipped(rows: &[Summary]) -> Option<Markup> {
    by_reason(rows.iter().filter(|row| row.status.reason_to_skip().is_some()))
}

fn by_reason<'a>(rows: impl Iterator<Item = &'a Summary>) -> Option<Markup> {
    let reasons = group_by(rows, |row| row.status.gist());
    let are_few = reasons.values().map(Vec::len).sum::<usize>() <= SHOWN_AT_ONCE;
    (!reasons.is_empty()).then(|| {
        html! {
            @for (gist, rows) in &reasons {
                details open[are_few] {
                    summary { b { (text::count(rows.len(), "row")) } " " (gist) }
                    ul {
                        @for row in rows {
                            @let status = row.status.to_string();
                            li { (row) small { (status.strip_prefix(gist).unwrap_or_default()) } }
                        }
                    }
                }
            }
        }
    })
}

//! The rows without a result, by reason.

use maud::{Markup, html};

use crate::group::group_by;
use crate::row::Summary;
use crate::text;

pub(super) fn failed(rows: &[Summary]) -> Option<Markup> {
    by_reason(rows.iter().filter(|row| row.status.is_failure()))
}

pub(super) fn skipped(rows: &[Summary]) -> Option<Markup> {
    by_reason(rows.iter().filter(|row| row.status.reason_to_skip().is_some()))
}

fn by_reason<'a>(rows: impl Iterator<Item = &'a Summary>) -> Option<Markup> {
    let reasons = group_by(rows, |row| row.status.gist());
    (!reasons.is_empty()).then(|| {
        html! {
            @for (gist, rows) in &reasons {
                details open[reasons.len() == 1 && rows.len() <= 10] {
                    summary { b { (text::count(rows.len(), "row")) } " " (gist) }
                    ul {
                        @for row in rows {
                            li { (row) small { (row.status.to_string().strip_prefix(gist).unwrap_or_default()) } }
                        }
                    }
                }
            }
        }
    })
}

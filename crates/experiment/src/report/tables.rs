//! The section on `[[tables]]` rows: a tab for each processor, with the kinds against load on each
//! set of keys, and then against size.

use itertools::Itertools;
use maud::{Markup, html};

use super::axis::Scale;
use super::chart::{Chart, Point, legend};
use super::marks::Marks;
use super::widgets::{self, Tab, Tabs};
use crate::group::group_by;
use crate::row::word;
use crate::{Operation, TableRow, text};

/// A property of tables to draw against.
struct Measure {
    name: &'static str,
    axis: (&'static str, Scale),
    of: fn(&TableRow) -> f64,
}

const LOAD: Measure =
    Measure { name: "load", axis: ("load: entries over slots", Scale::Share), of: |row| row.load };
const SIZE: Measure =
    Measure { name: "size", axis: ("entries", Scale::Logarithmic), of: |row| row.entries as f64 };

#[derive(Clone, Copy, PartialEq)]
enum Figure {
    Time,
    Probes,
}

struct Context<'a> {
    marks: Marks,
    tabs: &'a Tabs,
}

pub(super) fn section(rows: &[TableRow], tabs: &Tabs) -> Option<Markup> {
    let context = Context {
        marks: Marks::new(rows.iter().map(|row| (row.kind.as_str(), row.kind.clone()))),
        tabs,
    };
    let processors = group_by(rows, |row| row.processor());
    let processors = processors.into_iter().filter_map(|(label, rows)| {
        tab(label, &rows, || html! { (context.by_load(&rows)) (context.by_size(&rows)) })
    });
    let processors = processors.collect_vec();
    (!processors.is_empty()).then(|| tabs.group("Processor", processors))
}

/// Rows without any time get no tab.
fn tab(label: String, rows: &[&TableRow], body: impl FnOnce() -> Markup) -> Option<Tab> {
    let weight = rows.iter().filter(|row| row.timing().is_some()).count();
    (weight > 0).then(|| Tab { label, weight, body: body() })
}

impl Measure {
    fn varies(&self, rows: &[&TableRow]) -> bool {
        !rows.iter().filter(|row| row.timing().is_some()).map(|row| (self.of)(row)).all_equal()
    }
}

impl Context<'_> {
    fn by_load(&self, rows: &[&TableRow]) -> Markup {
        let sets = group_by(rows.iter().copied(), |row| row.keys()).into_iter().filter_map(
            |(label, rows)| {
                tab(label, &rows, || {
                    html! {
                        @if LOAD.varies(&rows) {
                            (self.charts(&rows, &LOAD, &[Figure::Time, Figure::Probes]))
                        } @else {
                            p.hint { "These keys ran at one load. Charts need several loads." }
                        }
                        (self.listing(&rows))
                    }
                })
            },
        );
        html! { h3 { "On each set of keys" } (self.tabs.group("Keys", sets)) }
    }

    fn by_size(&self, rows: &[&TableRow]) -> Markup {
        let name = |row: &&TableRow| {
            format!(
                "{} {}-bit keys at load {}",
                word(row.pattern),
                row.key_bits,
                text::load(row.load)
            )
        };
        let families =
            group_by(rows.iter().copied(), name).into_iter().filter(|(_, rows)| SIZE.varies(rows));
        let families = families.filter_map(|(label, rows)| {
            tab(label, &rows, || self.charts(&rows, &SIZE, &[Figure::Time]))
        });
        let families = families.collect_vec();
        html! {
            @if !families.is_empty() { h3 { "Against size" } (self.tabs.group("Keys", families)) }
        }
    }

    /// A line of charts for each figure, with one for each operation.
    fn charts(&self, rows: &[&TableRow], measure: &Measure, figures: &[Figure]) -> Markup {
        let kinds = rows.iter().filter(|row| row.timing().is_some()).map(|row| &row.kind).unique();
        let chart = |figure, operation| {
            let (name, y) = match figure {
                Figure::Time => ("time", "ns per key"),
                Figure::Probes => ("probe length", "mean probes per key"),
            };
            let title = format!("{operation:?}: {name} against {}", measure.name);
            let rows = rows.iter().filter(|row| row.operation == operation);
            let chart = Chart { title: &title, x: measure.axis, y, labelled: false, level: None };
            chart.draw(rows.filter_map(|row| self.point(row, measure, figure)))
        };
        html! {
            div.figure {
                (legend(kinds.map(|kind| (self.marks.of(kind), kind.clone()))))
                @for &figure in figures {
                    div.charts { @for operation in Operation::ALL { (chart(figure, operation)) } }
                }
            }
        }
    }

    fn point(&self, row: &TableRow, measure: &Measure, figure: Figure) -> Option<Point> {
        let timing = row.timing()?;
        let (y, spread, remark) = match figure {
            Figure::Time => {
                (timing.ns, timing.spread, format!("ns per key, {}", widgets::spread(timing)))
            }
            Figure::Probes => {
                (row.mean_probes?, None, format!("probes, and at most {}", row.longest_probe?))
            }
        };
        let tooltip = format!(
            "{} at load {}, {}: {} {remark}",
            row.kind,
            text::load(row.load),
            row.keys(),
            text::figure(y)
        );
        let (series, mark) = (row.kind.clone(), self.marks.of(&row.kind));
        Some(Point { series, mark, line: String::new(), x: (measure.of)(row), y, spread, tooltip })
    }

    /// A line for each table on one set of keys. Bars compare the times at one load.
    fn listing(&self, rows: &[&TableRow]) -> Markup {
        let headings = [
            "Kind",
            "Load",
            "Insert, ns per key",
            "Hit, ns per key",
            "Miss, ns per key",
            "Bytes per entry",
            "Hit probes",
            "Miss probes",
        ];
        let by_load = rows.iter().copied().sorted_by(|a, b| a.load.total_cmp(&b.load));
        let loads = group_by(by_load, |row| row.load.to_bits()).into_values().map(|rows| {
            let slowest = rows.iter().filter_map(|row| row.ns_per_op).fold(0.0, f64::max);
            let tables = group_by(rows, |row| &row.kind).into_values();
            html! {
                @for (index, table) in tables.enumerate() {
                    tr.first[index == 0] { (self.line(&table, slowest)) }
                }
            }
        });
        html! {
            (widgets::table("listing", &headings, html! { @for lines in loads { (lines) } }))
            p.hint {
                "Shorter bars are faster, and compare the times at one load. Probes are the mean, "
                "with the longest in brackets."
            }
        }
    }

    fn line(&self, table: &[&TableRow], slowest: f64) -> Markup {
        let [insert, hit, miss] =
            Operation::ALL.map(|wanted| table.iter().find(|row| row.operation == wanted));
        let probes = |row: Option<&&TableRow>| {
            Some(format!(
                "{} ({})",
                text::figure(row?.mean_probes?),
                text::grouped(row?.longest_probe?)
            ))
        };
        let (first, bytes) = (table[0], table.iter().find_map(|row| row.bytes_per_entry()));
        let chosen = first.choice.as_ref().and_then(|choice| choice.split(':').next());
        html! {
            th title=[&first.choice] {
                (self.marks.of(&first.kind).swatch()) (first.kind)
                @if let Some(kind) = chosen { small { " chose " (kind) } }
            }
            td { (text::load(first.load)) }
            @if table.iter().all(|row| row.timing().is_none()) {
                (widgets::status(&first.status, 6))
            } @else {
                @for row in [insert, hit, miss] {
                    @match row.map(|row| row.timing().ok_or(&row.status)) {
                        Some(Ok(timing)) => td {
                            (widgets::bar(timing.ns / slowest, widgets::time(timing)))
                        },
                        Some(Err(status)) => (widgets::status(status, 1)),
                        None => td {},
                    }
                }
                td { (bytes.map(text::figure).unwrap_or_default()) }
                @for row in [hit, miss] { td { (probes(row).unwrap_or("–".to_owned())) } }
            }
        }
    }
}

//! The top of the page: the pick for each experiment, its evidence and its exceptions.

use itertools::{Itertools, MinMaxResult};
use maud::{Markup, PreEscaped, html};

use super::widgets::table;
use crate::advice::{Advice, Pick};
use crate::measure::geometric_mean;
use crate::row::{Nouns, Summary};
use crate::{Machine, Results, text};

const EXCEPTIONS_SHOWN: usize = 3;

pub(super) fn section(results: &Results) -> Markup {
    let experiments = results.experiments();
    let answers = experiments
        .iter()
        .filter_map(|(nouns, rows)| answer(nouns, &Advice::new(rows), &results.machine))
        .collect_vec();
    html! {
        @for answer in &answers { (answer) }
        @if answers.is_empty() {
            div.answer {
                p.verdict { "This run cannot say." }
                p {
                    @if results.verify_only {
                        "It verified its rows without timing them. Run it again without " code { "--verify" } "."
                    } @else if results.statuses().next().is_none() {
                        "No row has finished yet."
                    } @else {
                        "It has no time that can be trusted. The reasons are below."
                    }
                }
            }
        }
    }
}

fn answer(nouns: &Nouns, advice: &Advice, machine: &Machine) -> Option<Markup> {
    // Only the quoted names and the processors vary, and a processor is never a user's text.
    let verdict = PreEscaped(advice.verdict(|name| html! { code { (name) } }.into_string())?);
    let (picks, typical) = (&advice.0, advice.typical_ns());
    let cases: usize = picks.iter().map(|pick| pick.outcomes.len()).sum();
    let lags = picks
        .iter()
        .flat_map(|pick| &pick.outcomes)
        .filter_map(|(best, own)| Some(own.as_ref()?.timing.ns / best.timing.ns));
    let lag = geometric_mean(lags)?;
    let headings = [
        "Processor".to_owned(),
        (if advice.is_contested() { "Use" } else { "Timed" }).to_owned(),
        format!("Typical ns per {}", nouns.item),
        nouns.memory.to_owned(),
        "Fastest or within noise".to_owned(),
        "Next best".to_owned(),
    ];
    let lines =
        html! { @for (pick, ns) in picks.iter().zip(typical) { (line(pick, ns, machine)) } };
    Some(html! {
        div.answer {
            p.verdict { (nouns.task) ", " (verdict) "." }
            p {
                @if advice.is_contested() {
                    "That choice is the fastest, or within the noise of it, in " (picks.iter().map(wins).sum::<usize>())
                    " of " (text::count(cases, "case")) ". On average it takes " (format!("{lag:.2}"))
                    " times as long as picking the fastest for each case would."
                } @else {
                    "There is nothing to compare. List several " code { (nouns.key) } " in the config to get an answer."
                }
            }
            (table("picks", &headings, lines))
            (exceptions(picks))
        }
    })
}

fn wins(pick: &Pick) -> usize {
    pick.entries().count() - pick.defeats().count()
}

fn line(pick: &Pick, typical_ns: Option<f64>, machine: &Machine) -> Markup {
    let memory = match pick.entries().filter_map(|entry| entry.row.bytes_per_item).minmax() {
        MinMaxResult::NoElements => vec![],
        MinMaxResult::OneElement(bytes) => vec![bytes],
        MinMaxResult::MinMax(least, most) => vec![least, most],
    };
    html! {
        tr {
            th { (pick.processor) @if let Some(name) = machine.devices.get(pick.processor) { small.device { (name) } } }
            td.words { code { (pick.strategy) } }
            td { (typical_ns.map_or("–".to_owned(), text::figure)) }
            td { (memory.into_iter().map(text::figure).dedup().join(" to ")) }
            td { (wins(pick)) " of " (text::count(pick.outcomes.len(), "case")) }
            td.words {
                @if let Some((name, ratio)) = pick.runner_up {
                    code { (name) }
                    @if let Some(ratio) = ratio { " takes " (text::times(ratio)) " as long" @if ratio < 1.0 { " where both ran" } }
                } @else { "–" }
            }
        }
    }
}

/// The cases in which to use something else: where the pick did not run, and its worst defeats.
fn exceptions(picks: &[Pick]) -> Markup {
    let place = |row: &Summary| format!("{} ({}; {})", row.input, row.processor, row.setting);
    let defeats = picks.iter().flat_map(Pick::defeats).sorted_by(|a, b| b.1.total_cmp(&a.1));
    let defeats = defeats.map(|(winner, ratio)| {
        html! { li { code { (winner.strategy) } " is " b { (text::times(ratio)) } " as fast on " (place(winner)) } }
    });
    let absences = picks.iter().flat_map(|pick| {
        pick.absences().map(|winner| {
            html! { li { code { (pick.strategy) } " did not run on " (place(winner)) ", where " code { (winner.strategy) } " is fastest" } }
        })
    });
    let all = absences.interleave(defeats).collect_vec();
    let (first, rest) = all.split_at(all.len().min(EXCEPTIONS_SHOWN));
    html! {
        @if !first.is_empty() { p.label { "Exceptions" } ul { @for item in first { (item) } } }
        @if !rest.is_empty() {
            details { summary { (rest.len()) " more" } ul { @for item in rest { (item) } } }
        }
    }
}

//! `report.html`: one page that needs no other file and no network.

use std::io::{self, Write};

use super::{Results, sheet};

const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>hashmesh results</title>
<style>
body { font: 15px system-ui, sans-serif; margin: 2em; }
h2 { font-size: 1em; margin-top: 2em; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 0.2em 0.7em; border-bottom: 1px solid #ddd; text-align: right; white-space: pre; }
th:first-child, td:first-child { text-align: left; }
tr:hover { background: #f2f2f2; }
details { margin-top: 1em; }
</style>
<h1>hashmesh results</h1>"#;

pub(super) fn write(file: &mut dyn Write, results: &Results) -> io::Result<()> {
    let Results { version, started, machine, .. } = results;
    let about = format!("{}\n{machine}\nhashmesh {version}, started {started}", results.tally());
    writeln!(file, "{HEAD}\n<pre>{}</pre>", escape(&about))?;
    for pivot in results.pivots().0 {
        writeln!(file, "<h2>{}</h2>\n<table>", escape(&pivot.title))?;
        write_line(file, "th", [""].into_iter().chain(pivot.columns.iter().map(String::as_str)))?;
        for (label, cells) in pivot.lines() {
            write_line(file, "td", [label].into_iter().chain(cells))?;
        }
        let notes: String = pivot.notes.iter().map(|note| element("li", note)).collect();
        writeln!(file, "</table>\n<ol>{notes}</ol>")?;
    }
    for sheet in results.sheets().iter().filter(|sheet| !sheet.rows.is_empty()) {
        writeln!(file, "<details><summary>Every row of {}.csv</summary>\n<table>", sheet.name)?;
        write_line(file, "th", &sheet.columns)?;
        for row in &sheet.rows {
            write_line(file, "td", row.iter().map(sheet::text))?;
        }
        writeln!(file, "</table></details>")?;
    }
    let config = element("pre", &results.config);
    writeln!(file, "<details><summary>Config</summary>{config}</details>\n</html>")
}

fn write_line(
    file: &mut dyn Write,
    tag: &str,
    cells: impl IntoIterator<Item = impl AsRef<str>>,
) -> io::Result<()> {
    let cells: String = cells.into_iter().map(|cell| element(tag, cell.as_ref())).collect();
    writeln!(file, "<tr>{cells}</tr>")
}

fn element(tag: &str, text: &str) -> String {
    format!("<{tag}>{}</{tag}>", escape(text))
}

/// Enough for text between tags. No text goes into an attribute.
fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

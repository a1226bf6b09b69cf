//! Panels of horizontal bars, side by side.

const PANEL_WIDTH: usize = 420;
const HEIGHT: usize = 370;
/// Room for the title and the legend, and for the names of the meshes.
const TOP: usize = 60;
const LEFT: usize = 84;
const LONGEST_BAR: f64 = 240.0;
const BAR_HEIGHT: usize = 13;
const LETTER_WIDTH: usize = 6;

pub struct Panel<'a> {
    pub title: &'static str,
    pub meshes: Vec<&'a str>,
    pub series: Vec<Series>,
}

/// A bar for each mesh.
pub struct Series {
    pub name: &'static str,
    pub colour: &'static str,
    pub bars: Vec<Bar>,
}

pub struct Bar {
    pub value: f64,
    pub label: String,
}

pub fn svg(panels: &[Panel]) -> String {
    let width = panels.len() * PANEL_WIDTH;
    let mut lines = vec![
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{HEIGHT}" viewBox="0 0 {width} {HEIGHT}" font-family="Helvetica, Arial, sans-serif" font-size="12" fill="#202124">"##
        ),
        rectangle([0, 0], [width, HEIGHT], "white"),
    ];
    for (number, panel) in panels.iter().enumerate() {
        lines.push(format!(r#"<g transform="translate({})">"#, number * PANEL_WIDTH));
        panel.draw(&mut lines);
        lines.push("</g>".into());
    }
    lines.join("\n") + "\n</svg>\n"
}

impl Panel<'_> {
    fn draw(&self, lines: &mut Vec<String>) {
        lines.push(text([16, 24], r#" font-size="15" font-weight="bold""#, self.title));
        let bars = self.series.iter().flat_map(|series| &series.bars);
        let scale = LONGEST_BAR / bars.map(|bar| bar.value).fold(0.0, f64::max);
        let pitch = (HEIGHT - TOP) / self.meshes.len().max(1);
        for (row, mesh) in self.meshes.iter().enumerate() {
            let middle = TOP + row * pitch + self.series.len() * BAR_HEIGHT / 2;
            lines.push(text([LEFT - 8, middle + 4], r#" text-anchor="end""#, mesh));
        }
        let mut legend = 16;
        for (number, Series { name, colour, bars }) in self.series.iter().enumerate() {
            lines.push(rectangle([legend, 35], [11, 11], colour));
            lines.push(text([legend + 15, 45], "", name));
            legend += 28 + LETTER_WIDTH * name.len();
            for (row, bar) in bars.iter().enumerate() {
                let top = TOP + row * pitch + number * BAR_HEIGHT;
                let length = (bar.value * scale).round() as usize;
                lines.push(rectangle([LEFT, top], [length, BAR_HEIGHT - 1], colour));
                lines.push(text([LEFT + length + 4, top + 10], r#" font-size="11""#, &bar.label));
            }
        }
    }
}

fn rectangle([x, y]: [usize; 2], [width, height]: [usize; 2], fill: &str) -> String {
    format!(r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{fill}"/>"#)
}

fn text([x, y]: [usize; 2], attributes: &str, content: &str) -> String {
    let content = content.replace('&', "&amp;").replace('<', "&lt;");
    format!(r#"<text x="{x}" y="{y}"{attributes}>{content}</text>"#)
}

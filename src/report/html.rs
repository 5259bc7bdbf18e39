//! A report as one HTML file that runs nothing and fetches nothing.

use super::document::{Block, Document};
use super::layout::WIDTH_MM;
use super::pdf::Mark;
use super::{Section, drawing};
use crate::domain::sheet::Disc;
use crate::domain::text::inert;
use crate::figure::Figure;

const HEAD: &str = "<!doctype html><html lang=en><meta charset=utf-8><meta name=viewport content='width=device-width'>\
    <meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\"><style>\
    body{font:14px/1.4 'DejaVu Sans',Verdana,sans-serif;max-width:64em;margin:2em auto;padding:0 1em;color:#000;background:#fff}\
    h1{font-size:1.5em;border-bottom:2px solid}h2{font-size:1.15em;margin:1.2em 0 .3em}p{margin:.2em 0}\
    table{border-collapse:collapse}td,th{padding:0 1.2em 0 0;text-align:left;vertical-align:top}th{border-bottom:1px solid}\
    .short{white-space:nowrap}polyline{fill:none;stroke:#000}footer{margin-top:2em;font-size:.8em}</style>";

fn escaped(text: &str) -> String {
    html_escape::encode_text(&inert(text)).into_owned()
}

fn table(Section { rows, has_heading, .. }: &Section) -> String {
    let row = |(place, cells): (usize, &Vec<String>)| {
        let tag = if *has_heading && place == 0 { "th" } else { "td" };
        let cell = |(column, text): (usize, &String)| match cells.len() {
            1 => format!("<{tag} colspan=99>{}", escaped(text)),
            // A date would otherwise break at its hyphens.
            count if column + 1 < count && text.len() < 24 => format!("<{tag} class=short>{}", escaped(text)),
            _ => format!("<{tag}>{}", escaped(text)),
        };
        format!("<tr>{}\n", cells.iter().enumerate().map(cell).collect::<String>())
    };
    format!("<table>{}</table>", rows.iter().enumerate().map(row).collect::<String>())
}

fn element(mark: Mark) -> String {
    match mark {
        Mark::Line { points_mm, width_mm } => {
            let points: String = points_mm.iter().map(|(x, y)| format!("{x:.2},{y:.2} ")).collect();
            format!("<polyline points='{points}' stroke-width='{width_mm}'/>")
        }
        Mark::Disc(Disc { at_mm: (x, y), radius_mm, colour: [red, green, blue] }) => {
            format!("<circle cx='{x:.2}' cy='{y:.2}' r='{radius_mm}' fill='rgb({red},{green},{blue})'/>")
        }
        Mark::Text { at_mm: (x, y), size_pt, text } => {
            format!("<text x='{x:.2}' y='{y:.2}' font-size='{:.2}'>{}</text>", size_pt * 25.4 / 72.0, escaped(&text))
        }
    }
}

fn picture(figures: &[Figure]) -> String {
    let width = WIDTH_MM / figures.len().max(2) as f64;
    let height = drawing::height_mm(figures, width);
    let marks = figures
        .iter()
        .zip(0..)
        .flat_map(|(figure, place)| drawing::marks(figure, (width * f64::from(place), 0.0), (width, height)));
    format!("<svg viewBox='-1 0 {WIDTH_MM} {height}'>{}</svg>", marks.map(element).collect::<String>())
}

pub fn page(Document { title, imprint, blocks }: &Document) -> String {
    let block = |block: &Block| {
        let (title, body) = match block {
            Block::Section(section) => (&section.title, table(section)),
            Block::Figures(title, figures) => (title, picture(figures)),
        };
        if title.is_empty() { body } else { format!("<h2>{}</h2>{body}\n", escaped(title)) }
    };
    let (title, body) = (escaped(title), blocks.iter().map(block).collect::<String>());
    format!("{HEAD}<title>{title}</title><h1>{title}</h1>\n{body}<footer>{}</footer></html>\n", escaped(imprint))
}

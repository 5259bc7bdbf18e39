//! The one font of every page: how wide its text is, and what it lacks.

use std::sync::LazyLock;

use ttf_parser::Face;

use crate::domain::text::inert;

static FACE: LazyLock<Option<Face>> = LazyLock::new(|| Face::parse(dejavu::sans::regular(), 0).ok());

/// `text`, with each character that the font lacks spelt as its code point.
pub fn printable(text: &str) -> String {
    let has = |letter: char| FACE.as_ref().and_then(|face| face.glyph_index(letter)).is_some();
    let spelt = |letter: char| if has(letter) { letter.to_string() } else { format!("[U+{:04X}]", u32::from(letter)) };
    inert(text).chars().map(spelt).collect()
}

pub fn width_mm(text: &str, size_pt: f32) -> f64 {
    let em = |letter: char| {
        let face = FACE.as_ref()?;
        Some(f64::from(face.glyph_hor_advance(face.glyph_index(letter)?)?) / f64::from(face.units_per_em()))
    };
    text.chars().filter_map(em).sum::<f64>() * f64::from(size_pt) * 25.4 / 72.0
}

/// Printable lines no wider than `room_mm`, broken at a space where there is one.
pub fn wrapped(text: &str, size_pt: f32, room_mm: f64) -> Vec<String> {
    let (mut lines, mut line) = (Vec::new(), String::new());
    for letter in printable(text).chars() {
        line.push(letter);
        if line.chars().count() > 1 && width_mm(&line, size_pt) > room_mm + 1e-6 {
            let rest = line.split_off(line.rfind(' ').filter(|at| *at > 0).unwrap_or(line.len() - letter.len_utf8()));
            lines.push(std::mem::replace(&mut line, rest.trim_start().into()));
        }
    }
    lines.push(line);
    lines
}

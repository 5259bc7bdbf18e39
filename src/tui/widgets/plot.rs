//! Draws a figure with its title and axes, in braille, half blocks or the terminal's own graphics.

use ratatui::prelude::*;
use ratatui::widgets::Block;

use super::image;
use crate::domain::DrawingStyle;
use crate::figure::{Figure, Pixel, Raster};
use crate::tui::theme::Look;

pub fn plot(frame: &mut Frame, area: Rect, figure: &Figure, look: &Look) {
    plot_as(frame, area, figure, look.style(), look);
}

/// With nothing to draw, it gives the title and `when_empty` in place of bare axes.
pub fn plot_or(frame: &mut Frame, area: Rect, figure: &Figure, when_empty: &str, look: &Look) {
    if !figure.is_empty() {
        return plot(frame, area, figure, look);
    }
    let lines = [Line::from(figure.title.as_str()).fg(look.theme.title), Line::from(when_empty).fg(look.theme.dim)];
    frame.render_widget(Text::from_iter(lines).centered(), area);
}

pub fn plot_as(frame: &mut Frame, area: Rect, figure: &Figure, style: DrawingStyle, look: &Look) {
    if area.width < 12 || area.height < 4 {
        return;
    }
    let picker = look.graphics.as_ref().filter(|_| style == DrawingStyle::Graphics && !look.is_covered.get());
    let cell = match (picker, style) {
        (Some(picker), _) => (picker.font_size().width.max(1), picker.font_size().height.max(1)),
        (_, DrawingStyle::Blocks) => (1, 2),
        _ => (2, 4),
    };
    let title = Line::from(figure.title.as_str()).fg(look.theme.title);
    let field = if figure.is_square {
        square(frame, area, title, cell, look)
    } else {
        axes(frame, area, title, figure, cell, look)
    };
    let pixels = |cells: u16, each: u16| usize::from(cells) * usize::from(each);
    let raster = Raster::new(figure, pixels(field.width, cell.0), pixels(field.height, cell.1));
    match picker {
        Some(picker) => image::draw(frame, field, &raster, picker, look),
        None => characters(frame.buffer_mut(), field, &raster, cell, look),
    }
}

/// Draws the largest frame that is square in pixels, and gives its inside.
fn square(frame: &mut Frame, area: Rect, title: Line, (cell_width, cell_height): (u16, u16), look: &Look) -> Rect {
    let tallness = f64::from(cell_height) / f64::from(cell_width);
    let rows = (area.height - 2).min((f64::from(area.width - 2) / tallness) as u16);
    let outer = area.centered(((f64::from(rows) * tallness).round() as u16 + 2).into(), (rows + 2).into());
    let block = Block::bordered().border_style(look.theme.border);
    frame.render_widget(&block, outer);
    frame.render_widget(title.centered(), Rect { y: outer.y, height: 1, ..area });
    block.inner(outer)
}

/// Draws the title and the labelled axes, and gives the field between them.
fn axes(frame: &mut Frame, area: Rect, title: Line, figure: &Figure, cell: (u16, u16), look: &Look) -> Rect {
    let gutter = figure.y.ticks.iter().map(|(_, label)| label.len()).max().unwrap_or(0).clamp(4, 8) as u16 + 1;
    let field = Rect { x: area.x + gutter, y: area.y + 1, width: area.width - gutter, height: area.height - 2 };
    // A long title takes the room above the labels too.
    let room = if title.width() > field.width.into() { area } else { field };
    frame.render_widget(title, Rect { height: 1, y: area.y, ..room });
    let (buffer, dim) = (frame.buffer_mut(), Style::from(look.theme.dim));
    // The cell that holds the pixel at which the raster puts this share.
    let place =
        |share: f64, cells: u16, each: u16| (share * (f64::from(cells) * f64::from(each) - 1.0)).round() as u16 / each;
    let mut labels = vec![""; usize::from(field.height)];
    for (value, label) in figure.y.ticks.iter().rev() {
        labels
            .get_mut(usize::from(place(1.0 - figure.y.share(*value), field.height, cell.1)))
            .into_iter()
            .for_each(|row| *row = label);
    }
    for (label, y) in labels.iter().zip(field.y..) {
        let rule = if label.is_empty() { '│' } else { '┤' };
        buffer.set_string(area.x, y, format!("{label:>width$}{rule}", width = usize::from(gutter - 1)), dim);
    }
    let mut taken: Vec<(u16, u16)> = Vec::new();
    for (value, label) in &figure.x.ticks {
        let (centre, width) = (field.x + place(figure.x.share(*value), field.width, cell.0), label.len() as u16);
        let start = centre.saturating_sub(width / 2).min(area.right().saturating_sub(width)).max(area.x);
        if taken.iter().all(|(from, to)| start > *to || start + width < *from) {
            buffer.set_string(start, field.bottom(), label, dim);
            taken.push((start, start + width));
        }
    }
    field
}

fn characters(buffer: &mut Buffer, field: Rect, raster: &Raster, (across, down): (u16, u16), look: &Look) {
    /// Braille's dots, row by row.
    const DOTS: [u32; 8] = [1, 8, 2, 16, 4, 32, 64, 128];
    for position in field.positions() {
        let (left, top) = ((position.x - field.x) * across, (position.y - field.y) * down);
        let pixels =
            (0..across * down).map(|at| raster.at(usize::from(left + at % across), usize::from(top + at / across)));
        let inked = |bits: &[u32]| {
            pixels
                .clone()
                .zip(bits)
                .filter(|(pixel, _)| matches!(pixel, Pixel::Ink(_)))
                .map(|(_, bit)| bit)
                .sum::<u32>()
        };
        let (glyph, colour) = match pixels.clone().max().unwrap_or_default() {
            Pixel::Blank => continue,
            Pixel::Heat(level) => ([' ', '·', '░', '▒', '▓', '█'][usize::from(level) * 6 / 256], look.theme.second),
            Pixel::Ink(ink) if across == 1 => ([' ', '▀', '▄', '█'][inked(&[1, 2]) as usize], look.theme.ink(ink)),
            Pixel::Ink(ink) => (char::from_u32(0x2800 + inked(&DOTS)).unwrap_or(' '), look.theme.ink(ink)),
        };
        buffer[position].set_char(glyph).set_fg(colour);
    }
}

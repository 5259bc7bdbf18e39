//! Pieces that several screens draw or steer.

mod grade_keys;
mod image;
mod list;
mod live;
mod mailbox;
mod plot;
mod treatment;
mod viewer;

pub use grade_keys::GradeKeys;
pub use list::{Cursor, Listing};
pub use live::Live;
pub use mailbox::Mailbox;
pub use plot::{plot, plot_as, plot_or};
pub use treatment::treatment_keys;
pub use viewer::Viewer;

use ratatui::prelude::*;
use ratatui::widgets::{Block, Clear, Padding, Paragraph, Wrap};

use super::theme::Look;
use crate::domain::text::inert;
use crate::report::Section;

/// From this width, screens put their parts side by side.
pub const WIDE: u16 = 130;

/// Draws a rule with a title on it, and gives the room below.
pub fn heading(frame: &mut Frame, area: Rect, title: &str, look: &Look) -> Rect {
    let block = titled(title, look).borders(ratatui::widgets::Borders::TOP);
    frame.render_widget(&block, area);
    block.inner(area)
}

fn titled(title: &str, look: &Look) -> Block<'static> {
    let title = Line::from(format!(" {} ", inert(title))).fg(look.theme.title).bold();
    Block::bordered().title(title).border_style(look.theme.border).padding(Padding::horizontal(1))
}

/// Draws a box with room for this many lines, and gives that room. The top two rows stay in view.
pub fn popup(frame: &mut Frame, area: Rect, title: &str, lines: usize, look: &Look) -> Rect {
    let below = Rect { y: area.y + 1, height: area.height - 1, ..area };
    let area = below.centered(Constraint::Max(POPUP_WIDTH + 4), Constraint::Max(lines.min(200) as u16 + 2));
    let block = titled(title, look).style(look.theme.base());
    // Scraps of the screen beneath would read as part of it.
    let margin = area.outer(Margin::new(3, 0)).intersection(frame.area());
    frame.render_widget(Clear, margin);
    frame.render_widget(Block::new().style(look.theme.base()), margin);
    frame.render_widget(&block, area);
    block.inner(area)
}

pub const POPUP_WIDTH: u16 = 70;

/// `text` within `width` columns, with a mark where it is cut.
pub fn shortened(text: &str, width: usize) -> String {
    if Span::raw(text).width() <= width {
        return text.into();
    }
    let mut used = 1;
    let fits = |letter: &char| (used += Span::raw(letter.to_string()).width(), used <= width).1;
    text.chars().take_while(fits).chain((width > 0).then_some('…')).collect()
}

/// Wrapped sentences, one to a line.
pub fn prose(sentences: impl IntoIterator<Item = impl AsRef<str>>) -> Paragraph<'static> {
    let lines = sentences.into_iter().map(|sentence| Line::from(inert(sentence.as_ref()).into_owned()));
    Paragraph::new(Text::from_iter(lines)).wrap(Wrap { trim: false })
}

pub fn sections(sections: &[Section], look: &Look) -> Paragraph<'static> {
    let lines = |section: &Section| {
        let title = Line::from(inert(&section.title).into_owned()).fg(look.theme.title);
        [title].into_iter().chain(section.lines().into_iter().map(Line::from)).chain([Line::default()])
    };
    Paragraph::new(Text::from_iter(sections.iter().flat_map(lines))).wrap(Wrap { trim: false })
}

/// A spectrum in `width` cells, each the greatest of the levels under it.
pub fn sparkline(levels: &[u8], width: usize, look: &Look) -> String {
    let glyphs: Vec<char> =
        if look.style() == crate::domain::DrawingStyle::Blocks { "_░▒▓█" } else { "▁▂▃▄▅▆▇█" }.chars().collect();
    let glyph = |levels: &[u8]| glyphs[usize::from(levels.iter().copied().max().unwrap_or(0)) * glyphs.len() / 256];
    levels.chunks(levels.len().div_ceil(width).max(1)).map(glyph).collect()
}

/// Draws a line of typed text that scrolls to keep its cursor in view.
pub fn input(frame: &mut Frame, area: Rect, input: &tui_input::Input, is_secret: bool, has_focus: bool) {
    let scroll = input.visual_scroll(usize::from(area.width.saturating_sub(1)));
    let text = if is_secret { "*".repeat(input.value().chars().count()) } else { inert(input.value()).into_owned() };
    frame.render_widget(Paragraph::new(text).scroll((0, scroll as u16)), area);
    if has_focus {
        frame.set_cursor_position((area.x + input.visual_cursor().saturating_sub(scroll) as u16, area.y));
    }
}

/// Gives `key` to a line of typed text. Says whether that changed it.
pub fn edit(input: &mut tui_input::Input, key: crossterm::event::KeyEvent) -> bool {
    use tui_input::backend::crossterm::EventHandler;
    input.handle_event(&crossterm::event::Event::Key(key)).is_some_and(|changed| changed.value)
}

/// Draws a line that narrows a list.
pub fn query(frame: &mut Frame, area: Rect, typed: &tui_input::Input, when_empty: &str, look: &Look) {
    let [mark, rest] = area.layout(&Layout::horizontal([2.into(), Constraint::Fill(1)]));
    frame.render_widget(">".fg(look.theme.key), mark);
    if typed.value().is_empty() {
        frame.render_widget(when_empty.fg(look.theme.dim), rest);
    }
    input(frame, rest, typed, false, true);
}

/// An arrow key's direction, across and up.
pub fn arrow(key: &str) -> (f64, f64) {
    (f64::from(key == "Right") - f64::from(key == "Left"), f64::from(key == "Up") - f64::from(key == "Down"))
}

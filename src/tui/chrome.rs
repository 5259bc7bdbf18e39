//! What surrounds every screen: the sections above, and the live keys and messages below.

use std::time::Duration;

use ratatui::prelude::*;
use ratatui::widgets::Block;

use super::keys::Hint;
use super::screen::{Shell, Tone};
use super::sections::SECTIONS;
use super::widgets::{prose, shortened};
use crate::domain::text::inert;

const SMALLEST: (u16, u16) = (60, 18);

/// Draws the header and the footer, and gives the room between; `None` where the terminal is too small.
pub fn surround(frame: &mut Frame, shell: &Shell, section: &str, hints: &[Hint]) -> Option<Rect> {
    let (area, theme) = (frame.area(), &shell.look.theme);
    frame.render_widget(Block::new().style(theme.base()), area);
    if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
        frame.render_widget(prose(["Make the window larger: 80 by 24 is enough."]), area);
        return None;
    }
    let footer_rows = if area.width < 150 { 2 } else { 1 };
    let [header, body, footer] = area.layout(&Layout::vertical([1.into(), Constraint::Fill(1), footer_rows.into()]));

    let has_room = area.width >= 100 || shell.session.is_none();
    let mut tabs = Vec::from_iter(has_room.then(|| Span::from(" tremorlab ").fg(theme.title).bold()));
    for open in SECTIONS.iter().filter(|open| shell.may(open.needs)) {
        let tab = Span::from(format!("{} {}", open.key, open.name));
        tabs.extend([" ".into(), if open.name == section { tab.reversed() } else { tab.fg(theme.dim) }]);
    }
    let tabs = Line::from(tabs);
    let room = usize::from(header.width).saturating_sub(tabs.width() + 2);
    frame.render_widget(tabs, header);
    let is_slow = shell.awaited > 0 && shell.awaited_since.elapsed() > Duration::from_millis(150);
    let who = match shell.session.as_ref().and_then(|session| session.progress.percent()) {
        _ if !is_slow => shortened(&inert(&shell.account_name()), room),
        Some(percent) => format!("{percent}% done"),
        None => "working...".to_owned(),
    };
    frame.render_widget(Line::from(who + " ").fg(theme.key).right_aligned(), header);

    // The last two are the way to all the others, so they keep their place when the rest do not fit.
    let hints: Vec<&Hint> = hints.iter().filter(|hint| hint.is_in_footer && !hint.keys.is_empty()).collect();
    let (others, always) = hints.split_at(hints.len().saturating_sub(2));
    let spans = |hint: &&Hint| {
        [Span::from(format!(" {}", hint.shown())).fg(theme.key).bold(), format!(" {} ", hint.label).into()]
    };
    let mut always = Line::from_iter(always.iter().flat_map(spans)).right_aligned();
    let mut others = others.iter().map(spans).peekable();
    for row in footer.rows() {
        let room =
            usize::from(row.width).saturating_sub(if row.bottom() == footer.bottom() { always.width() } else { 0 });
        let mut line = Line::default();
        while let Some(pair) = others.next_if(|[key, label]| line.width() + key.width() + label.width() <= room) {
            line.extend(pair);
        }
        frame.render_widget(line, row);
    }
    if others.peek().is_some() {
        always.spans.last_mut().into_iter().for_each(|help| *help = " More ".into());
    }
    frame.render_widget(always, Rect { y: footer.bottom() - 1, height: 1, ..footer });
    let mut body = body;
    if let Some(alert) = shell.session.as_ref().and_then(|session| session.backup_alert.as_ref()) {
        let [strip, below] = body.layout(&Layout::vertical([1.into(), Constraint::Fill(1)]));
        frame.render_widget(prose([shortened(alert, strip.width.into())]).fg(theme.error).reversed(), strip);
        body = below;
    }
    let Some(reminder) =
        shell.session.as_ref().and_then(|session| session.reminder.as_ref()).filter(|_| section != "Rate")
    else {
        return Some(body);
    };
    let [strip, body] = body.layout(&Layout::vertical([1.into(), Constraint::Fill(1)]));
    let style =
        if reminder.due <= crate::domain::now() { Style::from(theme.warning).reversed() } else { theme.dim.into() };
    frame.render_widget(prose([format!("Challenge of {}: {reminder}", reminder.patient)]).style(style), strip);
    Some(body)
}

/// Takes the bottom of the screen until the next key, and gives the room above.
pub fn message(frame: &mut Frame, body: Rect, shell: &Shell) -> Rect {
    let Some((text, tone)) = &shell.message else { return body };
    let theme = &shell.look.theme;
    let (text, colour) = match tone {
        Tone::Done => (text.clone(), theme.good),
        Tone::Warning => (text.clone(), theme.warning),
        Tone::Refusal => (format!("Not done: {text}"), theme.error),
    };
    let paragraph = prose(text.lines()).style(theme.base().fg(colour).reversed());
    let height = (paragraph.line_count(body.width) as u16).min(body.height / 2);
    let [above, area] = body.layout(&Layout::vertical([Constraint::Fill(1), height.into()]));
    frame.render_widget(paragraph, area);
    above
}

//! A rater's rounds.

use ratatui::prelude::*;

use super::StyleCheck;
use super::rating::Rating;
use crate::clinic::Inbox;
use crate::report::row;
use crate::tui::keys::{Binding, bind};
use crate::tui::screen::{Cx, Screen};
use crate::tui::terms::{self, Terms};
use crate::tui::theme::Look;
use crate::tui::widgets::{Cursor, Listing, heading};

#[derive(Default)]
pub struct Inboxes {
    inboxes: Vec<Inbox>,
    cursor: Cursor,
}

impl Inboxes {
    fn start(&mut self, cx: &mut Cx<Self>) {
        cx.open(Rating::new(self.inboxes[self.cursor.at].clone()));
        if cx.look.chosen_style.is_none() && !cx.look.theme.is_plain {
            cx.open(StyleCheck);
        }
    }
}

impl Listing for Inboxes {
    fn cursor(&mut self) -> &mut Cursor {
        &mut self.cursor
    }
}

impl Screen for Inboxes {
    const TERMS: Terms = terms::ROUNDS;

    fn shown(&mut self, cx: &mut Cx<Self>) {
        cx.ask(
            |clinic| clinic.inboxes(),
            |this, inboxes, _| {
                this.cursor.set_count(inboxes.len());
                this.inboxes = inboxes;
            },
        );
    }

    fn keys(&self) -> Vec<Binding<Self>> {
        let has_work = self.inboxes.get(self.cursor.at).is_some_and(|inbox| !inbox.queue.is_empty());
        vec![
            bind("Enter", "Start rating", Self::start).when(has_work),
            bind("r", "Look for more", Self::shown),
            Self::moves(),
        ]
    }

    fn view(&self, frame: &mut Frame, area: Rect, look: &Look) {
        let area = heading(frame, area, "Your rounds", look);
        let [area, advice] = area.layout(&Layout::vertical([Constraint::Fill(1), 1.into()]));
        if self.inboxes.get(self.cursor.at).is_some_and(|inbox| inbox.queue.is_empty()) {
            frame.render_widget(
                "Nothing here to rate. New recordings appear as they are filed.".fg(look.theme.dim),
                advice,
            );
        }
        self.cursor.list(
            frame,
            area,
            &["Round", "Scale", "Item", "To rate"],
            "You are in no open round. An admin starts one under 3.",
            look,
            |place| {
                let Inbox { round, rubric, left, .. } = &self.inboxes[place];
                let left = left.map_or("over 1,000".into(), |left| left.to_string());
                row![round, rubric.target, format!("{}, 0 to {}", rubric.item.label, rubric.item.top), left]
            },
        );
    }
}

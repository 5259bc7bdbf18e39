//! The demo's first words.

use ratatui::prelude::*;

use crate::tui::keys::{Binding, bind};
use crate::tui::screen::Screen;
use crate::tui::theme::Look;
use crate::tui::widgets::{POPUP_WIDTH, popup, prose};

const PAGES: [(&str, &[&str]); 3] = [
    (
        "A synthetic clinic",
        &[
            "Every patient, drawing and rating here comes from a simulator, and is thrown away when you quit.",
            "",
            "The keys that work are always at the bottom. ? lists them all and explains the screen, \
            and : finds any command by name.",
        ],
    ),
    (
        "A nurse's day",
        &[
            "1  Patients: / searches, and Enter opens a timeline.",
            "   There, r records from a simulated tablet, wearables or tracker,",
            "   i imports a sample file, b fills in a scale, v notes today's",
            "   medication, and c says whether they are better or worse.",
            "7  Devices: test them, and give each sensor its site.",
            "8  Today: who is expected, and who has worsened.",
        ],
    ),
    (
        "From ratings to scores",
        &[
            "2  Rate: grade drawings blind, one key each.",
            "3  Rounds: plan rating, and see how far the raters agree.",
            "4  Models: one is trained and active. 5 shows another in training.",
            "",
            "You hold every role. R switches to nurse, rater and admin in turn.",
        ],
    ),
];

#[derive(Default)]
pub struct Tour {
    page: usize,
}

impl Screen for Tour {
    const IS_POPUP: bool = true;

    fn keys(&self) -> Vec<Binding<Self>> {
        vec![
            bind::<Self>("Enter Space Right", "Next", |tour, cx| {
                if tour.page + 1 < PAGES.len() { tour.page += 1 } else { cx.close() }
            }),
            bind("Esc q", "Skip the tour", |_, cx| cx.close()),
        ]
    }

    fn view(&self, frame: &mut Frame, area: Rect, look: &Look) {
        let (title, lines) = PAGES[self.page];
        let (title, text) = (format!("{title} ({} of {})", self.page + 1, PAGES.len()), prose(lines));
        let inner = popup(frame, area, &title, text.line_count(POPUP_WIDTH), look);
        frame.render_widget(text, inner);
    }
}

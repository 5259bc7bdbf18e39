//! "Can you see this?" A program cannot ask a terminal what its font holds, so it asks the person.

use ratatui::prelude::*;
use strum::VariantArray;

use crate::domain::DrawingStyle;
use crate::figure::{Axis, Figure, Ink, Layer};
use crate::tui::keys::{Binding, bind};
use crate::tui::screen::{Cx, Screen};
use crate::tui::theme::Look;
use crate::tui::widgets::{heading, plot_as, prose};

pub struct StyleCheck;

fn offered(look: &Look) -> &'static [DrawingStyle] {
    &DrawingStyle::VARIANTS[..if look.graphics.is_some() { 3 } else { 2 }]
}

impl StyleCheck {
    fn choose(&mut self, cx: &mut Cx<Self>) {
        if let Some((style, _)) = offered(&cx.look).iter().zip(["a", "b", "c"]).find(|(_, key)| *key == cx.key) {
            cx.ask(|clinic| clinic.set_appearance(None, Some(*style)), |_, (), cx| cx.close());
        }
    }
}

impl Screen for StyleCheck {
    fn keys(&self) -> Vec<Binding<Self>> {
        vec![bind("a b c", "Choose", Self::choose).family("a b c")]
    }

    fn view(&self, frame: &mut Frame, area: Rect, look: &Look) {
        let area = heading(frame, area, "Can you see this?", look);
        let [text, samples] = area.layout(&Layout::vertical([3.into(), Constraint::Max(22)]));
        let advice = "Press the letter of the finest picture that shows a wavy ring, with no empty boxes or question \
            marks. The palette can change it later.";
        frame.render_widget(prose([advice]), text);
        let point = |step: u16| {
            let angle = f64::from(step).to_radians();
            let radius = 0.8 + 0.08 * (12.0 * angle).sin();
            (radius * angle.cos(), radius * angle.sin())
        };
        let styles = offered(look);
        let places = Layout::horizontal(styles.iter().map(|_| Constraint::Fill(1))).spacing(1).split(samples);
        for ((style, letter), place) in styles.iter().zip('a'..).zip(places.iter()) {
            let ring = vec![Layer::Line(Ink::Main, (0..=360).map(point).collect())];
            let figure =
                Figure::new(format!(" {letter}: {style} "), Axis::linear(-1.0, 1.0), Axis::linear(-1.0, 1.0), ring);
            plot_as(frame, *place, &Figure { is_square: true, ..figure }, *style, look);
        }
    }
}

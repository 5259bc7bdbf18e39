//! Planning blind rating, and seeing how far raters agree.

use anyhow::Context;
use ratatui::prelude::*;

use super::form::{Form, choice, listed, text};
use super::picker::Picker;
use super::{Menu, Pager};
use crate::clinic::{Action, RoundPlan, RoundProgress, Selection};
use crate::domain::scale::Target;
use crate::domain::text::counted;
use crate::registry::Rubric;
use crate::report::{Section, row};
use crate::tui::keys::{Binding, bind};
use crate::tui::screen::{Cx, Screen};
use crate::tui::terms::{self, Terms};
use crate::tui::theme::Look;
use crate::tui::widgets::{self, Cursor, Listing, heading};

const SELECTIONS: [&str; 5] = ["even", "random", "patients", "listed", "standing"];

#[derive(Default)]
pub struct Rounds {
    rounds: Vec<RoundProgress>,
    cursor: Cursor,
}

fn item_menu(rubrics: Vec<Rubric>) -> Menu {
    rubrics.into_iter().fold(Menu::new("What is to be rated?"), |menu, Rubric { target, item, .. }| {
        let title = format!("{}, 0 to {}", item.label, item.top);
        let label = format!("{title} ({target})");
        menu.item(label, "", move |shell| shell.open(plan_form(&title, target.clone())))
    })
}

fn plan_form(title: &str, target: Target) -> Form {
    let fields = [
        text("Name", "").required().help("Raters never see the round's name."),
        choice("Recordings", SELECTIONS)
            .help("even: from slight to severe. standing: all, now and later. patients, listed: those named below."),
        text("How many, or which", "40").help("A number; or record numbers, or recordings' numbers, with commas."),
        text("Raters", "").help("Account names with commas; empty for every rater."),
    ];
    Form::new(format!("New round: {title}"), fields, move |[name, how, which, raters], cx| {
        let count = || which.trim().parse().context("say how many recordings, as a number");
        let ids = || {
            listed(&which)
                .iter()
                .map(|id| id.parse().context("list the recordings' numbers, with commas"))
                .collect::<anyhow::Result<_>>()
        };
        let selection = match how.as_str() {
            "even" => Selection::Even(count()?),
            "random" => Selection::Random(count()?),
            "patients" => Selection::Patients(listed(&which)),
            "listed" => Selection::Listed(ids()?),
            _ => Selection::Standing,
        };
        let plan = RoundPlan { name, target: target.clone(), raters: listed(&raters), selection };
        cx.finish(move |clinic| {
            let (id, rounds) = (clinic.add_round(&plan)?, clinic.rounds()?);
            let size = rounds.iter().find(|round| round.id == id).map_or(0, |round| round.recordings);
            Ok(format!("Started round {id}, with {}.", counted(size, "recording")))
        });
        Ok(())
    })
}

fn scale_form(path: std::path::PathBuf) -> Form {
    Form::confirm("Add a scale", format!("Add the scale in {}?", path.display()), move |clinic| {
        clinic.add_scale(&path).map(|scale| format!("Added {}.", scale.name))
    })
}

impl Rounds {
    fn show_agreement(&self, is_of_all: bool, cx: &mut Cx<Self>) {
        let RoundProgress { id, target, .. } = self.rounds[self.cursor.at].clone();
        let title = format!(
            "Agreement on {target}, {}",
            if is_of_all { "over every round".into() } else { format!("on round {id}'s recordings") }
        );
        cx.ask(
            move |clinic| if is_of_all { clinic.agreement(&target) } else { clinic.round_agreement(id) },
            |_, agreement, cx| cx.open(Pager::new(title, agreement.sections())),
        );
    }

    fn open_or_close(&mut self, cx: &mut Cx<Self>) {
        let RoundProgress { id, is_closed, .. } = self.rounds[self.cursor.at];
        let message =
            if is_closed { "Raters have it again." } else { "Closed: raters no longer get it. C opens it again." };
        cx.change(message, move |clinic| clinic.set_round_closed(id, !is_closed));
    }
}

impl Listing for Rounds {
    fn cursor(&mut self) -> &mut Cursor {
        &mut self.cursor
    }
}

impl Screen for Rounds {
    const TERMS: Terms = terms::ROUNDS;

    fn shown(&mut self, cx: &mut Cx<Self>) {
        cx.ask(
            |clinic| clinic.rounds(),
            |this, rounds, _| {
                this.cursor.set_count(rounds.len());
                this.rounds = rounds;
            },
        );
    }

    fn keys(&self) -> Vec<Binding<Self>> {
        let selected = self.rounds.get(self.cursor.at);
        let toggle = if selected.is_some_and(|round| round.is_closed) { "Open again" } else { "Close round" };
        vec![
            bind::<Self>("Enter", "Agreement", |this, cx| this.show_agreement(false, cx)).when(selected.is_some()),
            bind::<Self>("a", "Over all rounds", |this, cx| this.show_agreement(true, cx)).when(selected.is_some()),
            bind("n", "New round", |_, cx| {
                cx.ask(|clinic| clinic.rubrics(), |_, rubrics, cx| cx.open(item_menu(rubrics)))
            }),
            bind("C", toggle, Self::open_or_close).when(selected.is_some()),
            bind::<Self>("s", "Add a scale", |_, cx| {
                cx.open(Picker::one("A scale's TOML file", scale_form).only("toml"))
            })
            .needs(Action::AddScale),
            Self::moves(),
        ]
    }

    fn view(&self, frame: &mut Frame, area: Rect, look: &Look) {
        let area = heading(frame, area, "Rating rounds", look);
        let [list, about] = area.layout(&Layout::vertical([Constraint::Fill(1); 2]));
        self.cursor.list(frame, list, &RoundProgress::HEADING, "", look, |place| self.rounds[place].cells());
        if let Some(round) = self.rounds.get(self.cursor.at) {
            let left = Section::new(
                if round.is_closed { "Not rated when it closed" } else { "Left to rate" },
                round.left.iter().map(|(rater, left)| row![rater, left]),
            );
            let disputed =
                format!("{} graded far apart by two raters; each goes to a third.", round.awaiting_third_rater);
            frame.render_widget(widgets::sections(&[left, Section::new("Disputed", [row![disputed]])], look), about);
        }
    }
}

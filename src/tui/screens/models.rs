//! Models: their cards, and which of them scores.

use std::path::PathBuf;

use ratatui::prelude::*;

use super::form::Form;
use super::picker::{Picker, file_field, output_path};
use super::reports::Reporting;
use super::{Menu, Pager};
use crate::clinic::Subject;
use crate::clinic::{Action, Readiness};
use crate::registry::StoredModel;
use crate::report::{Section, card, insights, row};
use crate::tui::keys::{Binding, bind};
use crate::tui::screen::{Cx, Screen};
use crate::tui::sections::go_to;
use crate::tui::terms::{self, Terms};
use crate::tui::theme::Look;
use crate::tui::widgets::{self, Cursor, Listing, WIDE, heading, plot};

#[derive(Default)]
pub struct Models {
    models: Vec<StoredModel>,
    readiness: Vec<Readiness>,
    cursor: Cursor,
}

fn import_form(path: PathBuf) -> Form {
    let preface = [
        path.display().to_string(),
        "It is tested on this clinic's ratings, and can be activated if it passes.".into(),
    ];
    let form = Form::ask_yes_or_no("Import a model", move |cx| {
        let path = path.clone();
        cx.ask(move |clinic| clinic.import_model(&path), |_, _, cx| go_to(cx, "Jobs"));
    });
    form.preface(preface)
}

impl Models {
    fn selected(&self) -> &StoredModel {
        &self.models[self.cursor.at]
    }

    /// The others that learn what the selected one does.
    fn rivals(&self) -> impl Iterator<Item = &StoredModel> {
        self.models.iter().filter(|other| other.id != self.selected().id && other.has_the_aim_of(self.selected()))
    }

    fn show_card(&mut self, cx: &mut Cx<Self>) {
        let model = self.selected();
        cx.open(
            Pager::new("Model card", model.sections())
                .with_figures(insights::charts(&model.card.insights, &model.card.validation)),
        );
    }

    fn compare(&mut self, cx: &mut Cx<Self>) {
        let own = self.selected();
        cx.open(self.rivals().fold(Menu::new(format!("Compare model {} with", own.id)), |menu, other| {
            let sections = StoredModel::comparison(&[own.clone(), other.clone()]);
            let (label, state) =
                (format!("{} {}", other.id, other.recipe), if other.is_active { "active" } else { "" });
            menu.item(label, state, move |shell| shell.open(Pager::new("Comparison", sections.clone())))
        }));
    }

    fn activate(&mut self, cx: &mut Cx<Self>) {
        let id = self.selected().id;
        cx.change("It now scores each new drawing. The history is being scored too.", move |clinic| {
            clinic.activate(id)
        });
    }

    fn roll_back(&mut self, cx: &mut Cx<Self>) {
        let id = self.selected().id;
        cx.change("It no longer scores. What was active before it, if any, scores again.", move |clinic| {
            clinic.roll_back(id)
        });
    }

    fn export(&mut self, cx: &mut Cx<Self>) {
        let id = self.selected().id;
        cx.open(Form::new("Export the model", [file_field(&format!("model-{id}"))], move |[file], cx| {
            let path = output_path(&file, "tremorlab", cx)?;
            cx.finish(move |clinic| clinic.export_model(id, &path).map(|()| format!("Wrote {}.", path.display())));
            Ok(())
        }));
    }
}

impl Listing for Models {
    fn cursor(&mut self) -> &mut Cursor {
        &mut self.cursor
    }
}

impl Screen for Models {
    const TERMS: Terms = terms::MODELS;

    fn shown(&mut self, cx: &mut Cx<Self>) {
        cx.ask(
            |clinic| clinic.models(),
            |this, models, cx| {
                this.cursor.set_count(models.len());
                this.models = models;
                if this.models.is_empty() {
                    cx.ask(|clinic| clinic.readiness(), |this, readiness, _| this.readiness = readiness);
                }
            },
        );
    }

    fn keys(&self) -> Vec<Binding<Self>> {
        let is_active = self.models.get(self.cursor.at).map(|model| model.is_active);
        vec![
            bind("Enter", "Card", Self::show_card).when(is_active.is_some()),
            bind::<Self>("t", "Train", |_, cx| {
                cx.ask(|clinic| clinic.readiness(), |_, ready, cx| cx.open(super::training::menu(&ready)))
            })
            .needs(Action::Train),
            bind("a", "Activate", Self::activate).needs(Action::Activate).when(is_active == Some(false)),
            bind("U", "Roll back", Self::roll_back).needs(Action::Activate).when(is_active == Some(true)),
            bind("c", "Compare", Self::compare).when(self.rivals().next().is_some()),
            bind("E", "Export model", Self::export).needs(Action::ExportModel).when(is_active.is_some()),
            bind::<Self>("i", "Import model", |_, cx| cx.open(Picker::one("A model file", import_form)))
                .needs(Action::Train),
            self.report_key(),
            Self::moves(),
        ]
    }

    fn view(&self, frame: &mut Frame, area: Rect, look: &Look) {
        let mut area = heading(frame, area, "Models", look);
        let Some(model) = self.models.get(self.cursor.at) else {
            let needs = Section::new(
                "There is no model yet",
                self.readiness.iter().map(|one| row![one]).chain([row![
                    "A model learns from your raters' grades. They give them under 2; then an admin trains it with t."
                ]]),
            );
            return frame.render_widget(widgets::sections(&[needs], look), area);
        };
        let mut sections = card::summary(&model.card);
        if area.width >= WIDE {
            let [left, right] =
                area.layout(&Layout::horizontal([84.into(), Constraint::Max(2 * area.height)]).spacing(2));
            for figure in insights::charts(&model.card.insights, &model.card.validation).iter().take(1) {
                plot(frame, Rect { height: right.height.min(right.width / 2 + 2), ..right }, figure, look);
            }
            sections.extend(card::details(&model.card));
            area = left;
        }
        let rows = (self.models.len().min(100) as u16 + 1).min(area.height * 2 / 5);
        let [list, about] = area.layout(&Layout::vertical([rows.into(), Constraint::Fill(1)]).spacing(1));
        self.cursor.list(frame, list, &StoredModel::HEADING, "", look, |place| self.models[place].cells());
        frame.render_widget(widgets::sections(&sections, look), about);
    }
}

impl Reporting for Models {
    fn subject(&self) -> Option<Subject> {
        self.models.get(self.cursor.at).map(|model| Subject::Model(model.id))
    }
}

//! Extending the clinic's list of diagnoses.

use super::Menu;
use super::form::{Form, listed, text};
use crate::domain::Diagnosis;
use crate::tui::screen::{Cx, Screen};

pub fn open_menu<S: Screen>(_: &mut S, cx: &mut Cx<S>) {
    cx.ask(
        |clinic| clinic.list_diagnoses(),
        |_, diagnoses, cx| {
            let mut menu = Menu::new("Diagnosis codes")
                .item("A new diagnosis", "", |shell| shell.open(form(&Diagnosis::default())));
            for diagnosis in diagnoses {
                menu = menu
                    .item(diagnosis.name.clone(), diagnosis.code.clone(), move |shell| shell.open(form(&diagnosis)));
            }
            cx.open(menu);
        },
    );
}

fn form(diagnosis: &Diagnosis) -> Form {
    let fields = [
        text("Code", &diagnosis.code).required().help("Such as holmes-tremor. Pseudonymised exports contain it."),
        text("Name", &diagnosis.name).required(),
        text("Synonyms", diagnosis.synonyms.join(", ")).appending().help("Other spellings, with commas between."),
    ];
    Form::new("Diagnosis", fields, |[code, name, synonyms], cx| {
        let diagnosis = Diagnosis { code, name, synonyms: listed(&synonyms) };
        cx.finish(move |clinic| clinic.save_diagnosis(&diagnosis).map(|()| "Saved.".into()));
        Ok(())
    })
}

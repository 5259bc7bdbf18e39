//! The questions that come with moving, merging, undoing, consent and erasure.

use super::Menu;
use super::form::{Form, choice, text, word};
use crate::clinic::{Clinic, Entry};
use crate::domain::text::counted;
use crate::domain::{PatientId, Purpose, Side};
use crate::registry::{Correction, StoredPatient};
use crate::tui::screen::{Cx, Screen};

/// A last question that shows what will happen, and asks why.
fn with_reason(
    title: &str,
    preface: Vec<String>,
    work: impl FnOnce(&mut Clinic, &str) -> crate::clinic::Result<String> + Clone + Send + 'static,
) -> Form {
    let form = Form::new(title, [text("Reason", "").required()], move |[reason], cx| {
        let work = work.clone();
        cx.finish(move |clinic| work(clinic, &reason));
        Ok(())
    });
    form.preface(preface)
}

pub fn move_recording(from: &StoredPatient, entry: &Entry) -> Form {
    let (seen, was) = (entry.recording.clone(), format!("From {}: {}", from.details.banner(), entry.title()));
    let fields = [
        text("Record number", &from.details.number)
            .required()
            .help("Of the patient to whom it belongs. To mend its task or date, withdraw it and import it again."),
        word("Hand", Some(seen.context.side)),
    ];
    Form::new("Move the recording", fields, move |[number, side], cx| {
        let (seen, was, side): (_, _, Side) = (seen.clone(), was.clone(), side.parse()?);
        cx.ask(
            move |clinic| clinic.patient(&number),
            move |_, to, cx| {
                let preface = vec![was, format!("To {}: {side}", to.details.banner())];
                cx.replace(with_reason("Move the recording", preface, move |clinic, reason| {
                    clinic.move_recording(&seen, to.id, side, reason)
                }));
            },
        );
        Ok(())
    })
}

pub fn merge(into: StoredPatient) -> Form {
    let fields = [text("Duplicate's number", "").required().help("That record becomes part of the one that is open.")];
    Form::new("Merge a duplicate", fields, move |[number], cx| {
        let into = into.clone();
        let preview = move |clinic: &mut Clinic| {
            let from = clinic.patient(&number)?;
            Ok((clinic.merge_preview(&from, &into)?, from, into))
        };
        cx.ask(preview, |_, (preface, from, into), cx| {
            cx.replace(with_reason("Merge", preface, move |clinic, reason| {
                clinic.merge_patients(&from, &into, reason).map(|_| "Merged. U undoes it.".into())
            }));
        });
        Ok(())
    })
}

pub fn undo<S: Screen>(patient: PatientId, cx: &mut Cx<S>) {
    cx.ask(
        move |clinic| clinic.corrections(patient),
        |_, mut all, cx| {
            all.retain(|correction| !correction.is_undone);
            let item = |menu: Menu, correction: Correction| {
                let (label, Correction { id, reason, .. }) =
                    (format!("{} {}", correction.at.date_naive(), correction.in_words()), correction);
                let preface = vec![format!("{label}: {reason}")];
                menu.item(label, reason, move |shell| {
                    shell.open(with_reason("Undo", preface.clone(), move |clinic, reason| {
                        clinic.undo(id, reason).map(|()| "Undone.".into())
                    }))
                })
            };
            if all.is_empty() {
                cx.say("Nothing of theirs has been withdrawn, moved or merged.")
            } else {
                cx.open(all.into_iter().fold(Menu::new("Undo which?"), item))
            }
        },
    );
}

pub fn consent(query: String, count: usize) -> Form {
    let fields = [word::<Purpose>("Purpose", None), choice("They all", ["agree", "decline"]).at("").required()];
    let preface = [format!("For every one of the {} in the list.", counted(count, "patient"))];
    let form = Form::new("Consent in bulk", fields, move |[purpose, answer], cx| {
        let (query, answer) = (query.clone(), (purpose.parse()?, answer == "agree"));
        cx.finish(move |clinic| {
            let ids: Vec<PatientId> =
                clinic.find_patients(&query, 0, u32::MAX)?.0.iter().map(|row| row.patient.id).collect();
            Ok(format!("Changed the consent of {}.", counted(clinic.set_consent(&ids, &[answer])?, "patient")))
        });
        Ok(())
    });
    form.preface(preface)
}

pub fn erase<S: Screen>(patient: StoredPatient, cx: &mut Cx<S>) {
    let id = patient.id;
    cx.ask(
        move |clinic| clinic.erasure(id),
        move |_, erasure, cx| {
            let form =
                Form::new("Erase a patient", [text("Their record number", "").required()], move |[typed], cx| {
                    cx.finish(move |clinic| {
                        let (erasure, cleanup) = clinic.erase(id, &typed)?;
                        let recordings = counted(erasure.recordings, "recording");
                        Ok(format!("Erased {}, with {recordings}.{cleanup}", typed.trim()))
                    });
                    Ok(())
                });
            cx.open(form.preface([patient.details.banner()].into_iter().chain(erasure.sentences())));
        },
    );
}

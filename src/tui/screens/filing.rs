//! The questions that come with a recording.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;

use super::form::{Field, Form, choice, filled, listed, number, text, word};
use super::patients::{encoding, encoding_field};
use super::picker::Picker;
use super::recording;
use crate::clinic::{Filed, ImportRequest, Known, is_picture};
use crate::domain::dates::{DateOrder, parse_moment};
use crate::domain::file_name::FileNameMetadata;
use crate::domain::text::counted;
use crate::domain::*;
use crate::recording::file::{AccUnit, GyroUnit, Hints, RATES_HZ};
use crate::registry::{Context, StoredPatient};
use crate::tui::screen::Cx;

pub const MEDICATION_HELP: &str = "As you observe it. on: it is working. off: it has worn off.";

const SIDE_FROM_NAMES: &str = "as named";

/// The hand and the task are never preselected, since a wrong one is a wrong result.
fn context_fields(treatment: Treatment) -> [Field; 6] {
    [
        word::<Side>("Hand", None),
        word::<Task>("Task", None),
        text("When", "").help("When it was recorded: empty for now, or such as 2024-03-27 14:30."),
        word("Medication", Some(treatment.medication)).help(MEDICATION_HELP),
        word("DBS, left", Some(treatment.left_lead))
            .help("Deep brain stimulation of the left side, which acts on the right hand."),
        word("DBS, right", Some(treatment.right_lead))
            .help("Deep brain stimulation of the right side, which acts on the left hand."),
    ]
}

fn parse_optional_moment(text: &str, cx: &Cx<Form>) -> Result<Option<Moment>> {
    Ok(filled(text).map(|text| parse_moment(&text, cx.get_date_order())).transpose()?)
}

pub fn parse_treatment([medication, left, right]: [String; 3]) -> Result<Treatment> {
    Ok(Treatment { medication: medication.parse()?, left_lead: left.parse()?, right_lead: right.parse()? })
}

pub fn unable(patient: PatientId, treatment: Treatment) -> Form {
    let [side, task, when, medication, left, right] = context_fields(treatment);
    let fields = [word::<Inability>("Reason", None), side, task, when, medication, left, right];
    Form::new("Unable to perform", fields, move |[reason, side, task, when, treatment @ ..], cx| {
        let reason = reason.parse()?;
        let context = Context {
            at: parse_optional_moment(&when, cx)?.unwrap_or_else(now),
            task: task.parse()?,
            side: side.parse()?,
            treatment: parse_treatment(treatment)?,
            device: String::new(),
            protocol: None,
        };
        cx.finish(move |clinic| clinic.record_inability(patient, &context, None, reason).map(|_| "Filed.".into()));
        Ok(())
    })
}

pub fn import(patient: StoredPatient, treatment: Treatment, date_order: Option<DateOrder>) -> Picker {
    Picker::many(patient.details.banner(), move |paths| {
        if paths.iter().all(|path| is_picture(path)) {
            let known = Known { patient: Some(patient.clone()), treatment, ..Known::default() };
            super::scans::of_patient(paths, known, date_order)
        } else {
            import_form(&patient, treatment, paths, date_order)
        }
    })
}

fn show(filed: &[Filed], banner: String, cx: &mut Cx<Form>) {
    let new = filed.iter().filter(|filed| filed.is_new).count();
    match filed {
        [one] if one.is_new => return recording::open_instead(one.entry.recording.id, banner, cx),
        [repeat] => cx.warn(repeat),
        _ if new == filed.len() => {
            cx.say(format_args!("Filed {}. Enter opens the selected one.", counted(new, "recording")))
        }
        _ => cx.warn(format_args!(
            "Filed {}; {} already here, and unchanged. To file those with other details, withdraw them with x.",
            counted(new, "recording"),
            filed.len() - new
        )),
    }
    cx.close();
}

fn import_form(
    patient: &StoredPatient,
    treatment: Treatment,
    paths: Vec<PathBuf>,
    date_order: Option<DateOrder>,
) -> Form {
    let title = match &paths[..] {
        [path] => format!("Import {}", path.file_name().unwrap_or_default().display()),
        _ => format!("Import {}", counted(paths.len(), "file")),
    };
    let names: Vec<_> =
        paths.iter().map(|path| FileNameMetadata::parse(path, &patient.details.number, date_order)).collect();
    let named_days: BTreeSet<_> = names.iter().filter_map(|name| Some(name.at?.date_naive())).collect();
    let past_day = named_days.first().filter(|day| **day < now().date_naive());
    // Today's treatment says nothing of an old file.
    let [side, task, when, medication, left, right] =
        context_fields(if past_day.is_some() { Treatment::default() } else { treatment });
    let when = match named_days.len() {
        0 | 1 => when.at(past_day.map(ToString::to_string).unwrap_or_default()).stop(),
        _ => when.stop().help("Their names give different days. Leave this empty, and each file keeps its own."),
    };
    let side = match names.iter().map(|name| name.side).collect::<Option<BTreeSet<_>>>().map(Vec::from_iter).as_deref()
    {
        Some([named_side]) => side.at(named_side).help("As in the name of the file."),
        Some(_) => choice("Hand", [SIDE_FROM_NAMES]).help("The names say LEFT and RIGHT, and each file keeps its own."),
        None => side,
    };
    let fields = [
        side,
        task,
        when,
        medication,
        left,
        right,
        text("mm per unit", "").help("Only if the file's positions are not in mm, cm or inches.").rare(),
        text("Tablet", "").help("Only if the clinic has several kinds. A model scores those it knows."),
        text("Full pressure", "").help("Only if pressure does not run from 0 to 1; for example 1023."),
        text("Rate, Hz", "").help("Only if the file has no time column."),
        text("Columns", "").help("Only if they are not recognised; for example time_ms,x,y,-,pressure."),
        text("Part", "").help("Only to take one of several recordings in the file."),
        choice("Acceleration", ["as named"].into_iter().chain(AccUnit::words()))
            .help("For a wearable's file. With no unit in its name, m/s2."),
        choice("Rotation rate", ["as named"].into_iter().chain(GyroUnit::words()))
            .help("For a wearable's file. With no unit in its name, deg/s."),
        encoding_field(),
    ];
    let (id, banner) = (patient.id, patient.details.banner());
    Form::new(
        title,
        fields,
        move |[side, task, when, treatment @ .., scale, device, pressure, rate, columns, part, acc, gyro, label],
              cx| {
            let hints = Hints {
                mm_per_unit: number("mm per unit", &scale, Hints::MM_PER_UNIT)?,
                full_pressure: number("Full pressure", &pressure, Hints::FULL_PRESSURE)?,
                rate_hz: number("Rate", &rate, RATES_HZ)?,
                encoding: encoding(&label)?,
                columns: listed(&columns),
                acc_unit: acc.parse().ok(),
                gyro_unit: gyro.parse().ok(),
                part: filled(&part),
                ..Hints::default()
            };
            let request = ImportRequest {
                patient: id,
                paths: paths.clone(),
                hints,
                task: task.parse()?,
                side: side.parse().ok(),
                at: parse_optional_moment(&when, cx)?,
                treatment: parse_treatment(treatment)?.into(),
                device: device.trim().into(),
            };
            let banner = banner.clone();
            cx.ask(
                move |clinic| Ok(clinic.import_files(&request)),
                |_, outcome, cx| match outcome {
                    Ok(filed) => show(&filed, banner, cx),
                    Err(error) if error.to_string().contains("--") => {
                        cx.complain(format_args!("{error} Here, those options are under Ctrl-O."))
                    }
                    Err(error) => cx.complain(error),
                },
            );
            Ok(())
        },
    )
}

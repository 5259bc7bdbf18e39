//! The admin's keys for backups, the database key, the audit log and this computer.

use super::Pager;
use super::form::{Form, choice, filled, number, text};
use super::picker::{file_field, output_path, resolved};
use crate::clinic::Action;
use crate::doctor;
use crate::domain::Word;
use crate::domain::dates::DateOrder;
use crate::registry::Settings;

use crate::report::{Section, row};
use crate::tui::keys::{Binding, bind};
use crate::tui::screen::{Cx, Screen};

pub fn keys<S: Screen>() -> [Binding<S>; 9] {
    [
        bind("", "Diagnosis codes", super::diagnoses::open_menu),
        bind("b", "Back up", back_up).needs(Action::BackUp),
        bind("l", "Audit log", |_, cx| cx.open(super::audit::Audit::default())),
        bind("v", "Verify", verify),
        bind("d", "Check this computer", examine),
        bind::<S>("", "Write one backup to a file", |_, cx| cx.open(backup_file_form())).needs(Action::BackUp),
        bind("", "Replace the recovery key", renew_recovery_key),
        bind("", "Change the database key", |_, cx| cx.open(key_form())),
        bind("", "Settings: idle lock and date order", |_, cx| {
            cx.ask(|clinic| clinic.get_settings(), |_, settings, cx| cx.open(settings_form(settings)))
        }),
    ]
}

fn back_up<S: Screen>(_: &mut S, cx: &mut Cx<S>) {
    let form = |folder: std::path::PathBuf| {
        let field =
            text("Folder", folder.display()).required().help("Best on another disk. Each day's backup goes here.");
        Form::new("Back up now", [field], |[folder], cx| {
            let folder = filled(&folder).map(|folder| resolved(&cx.folder, &folder));
            cx.finish(move |clinic| Ok(format!("Backed up to {}.", clinic.back_up(folder.as_deref())?.display())));
            Ok(())
        })
    };
    cx.ask(|clinic| clinic.backups(), move |_, (ledger, home), cx| cx.open(form(ledger.get_directory(&home))));
}

fn backup_file_form() -> Form {
    Form::new("Write one backup", [file_field("tremorlab")], |[file], cx| {
        let path = output_path(&file, "backup", cx)?;
        cx.finish(move |clinic| clinic.back_up_to(&path).map(|()| format!("Backed up to {}.", path.display())));
        Ok(())
    })
}

fn verify<S: Screen>(_: &mut S, cx: &mut Cx<S>) {
    let pager = |faults: Vec<String>| {
        let remedy = "Sign out, and restore the latest backup with F3.";
        Pager::new("The registry is damaged", vec![Section::new(remedy, faults.iter().map(|fault| row![fault]))])
    };
    cx.ask(
        |clinic| clinic.verify(),
        move |_, faults, cx| match faults.is_empty() {
            true => cx.say("The file, every recording and the audit chain are sound."),
            false => cx.open(pager(faults)),
        },
    );
}

fn examine<S: Screen>(_: &mut S, cx: &mut Cx<S>) {
    cx.ask(
        |clinic| Ok(doctor::examine(&clinic.backups()?.1)),
        |_, findings, cx| cx.open(Pager::new("This computer", vec![doctor::section(&findings)])),
    );
}

fn renew_recovery_key<S: Screen>(_: &mut S, cx: &mut Cx<S>) {
    let keep = |key: String, cx: &mut Cx<Form>| {
        cx.finish(move |clinic| clinic.set_recovery_key(&key).map(|()| "The old recovery key no longer works.".into()));
    };
    let title = "A new recovery key; until you confirm it, the old one works";
    cx.ask(
        |_| crate::clinic::random_recovery_key(),
        move |_, key, cx| cx.open(super::door::recovery_key(title, key, keep)),
    );
}

fn key_form() -> Form {
    let question = "Do this after disabling someone who has left. Every other session must be closed. Nobody's \
        password changes, and earlier backups keep the old key.";
    Form::confirm("Change the database key", question.into(), |clinic| {
        clinic.change_key().map(|()| "The registry has a new key.".into())
    })
}

fn settings_form(settings: Settings) -> Form {
    let fields = [
        text("Lock after, min", settings.lock_minutes)
            .required()
            .help("From 1 to 240. A recording is never interrupted."),
        choice("Date order", ["not set"].into_iter().chain(DateOrder::words()))
            .at(settings.date_order.map_or("not set", Word::word))
            .help("How to read a date such as 01/02/2024. Until it is set, such a date is refused."),
    ];
    Form::new("Settings", fields, |[minutes, date_order], cx| {
        let settings = Settings {
            lock_minutes: number("Lock after", &minutes, 1.0..=240.0)?.unwrap_or_default().round() as u32,
            date_order: date_order.parse().ok(),
        };
        cx.finish(move |clinic| clinic.update_settings(&settings).map(|()| "Saved.".into()));
        Ok(())
    })
}

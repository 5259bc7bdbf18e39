//! Exports, saved exports, and the push to a FHIR server.

use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};

use super::Menu;
use super::form::{Form, choice, filled, listed, secret, text, word};
use super::picker::{file_field, output_path};
use crate::clinic::Action;
use crate::domain::dates::parse_date;
use crate::domain::{Task, Word};
use crate::exchange::fhir_server::Server;
use crate::registry::{ExportFormat, ExportOptions, SavedExport};
use crate::tui::screen::{Cx, Screen};

const LAST_MONTH: &str = "last month";

pub fn open<S: Screen>(cx: &mut Cx<S>) {
    cx.ask(
        |clinic| clinic.saved_exports(),
        |_, saved, cx| {
            let new = Menu::new("Export").item("A new export", "", |shell| shell.open(form("", &Default::default())));
            let mut menu = saved.into_iter().fold(new, |menu, SavedExport { name, options }| {
                menu.item(name.clone(), options.format.word(), move |shell| shell.open(form(&name, &options)))
            });
            if cx.may(Action::Push) {
                menu = menu.asking("Push to a FHIR server", "", |cx| {
                    cx.ask(|clinic| clinic.last_server(), |_, server, cx| cx.replace(push_form(server)));
                });
            }
            cx.open(menu);
        },
    );
}

fn manner(is_identified: bool) -> super::form::Field {
    let words = ["pseudonymised", "identified"];
    choice("Patients are", words)
        .at(words[usize::from(is_identified)])
        .help("Pseudonymised shifts dates, and needs consent to research.")
}

fn form(name: &str, options: &ExportOptions) -> Form {
    let ExportOptions { format, rows, is_identified, study, is_last_month, tasks, .. } = options;
    let [from, to, shifted_from, shifted_to] = [options.from, options.to, options.shifted_from, options.shifted_to]
        .map(|day| day.map(|day| day.to_string()).unwrap_or_default());
    let fields = [
        choice("Now", ["count", "write it"].into_iter().chain((!name.is_empty()).then_some("forget it")))
            .help("Counting writes nothing."),
        word("Format", Some(*format)),
        word("One row a", Some(*rows)).help("For csv, xlsx and their dictionary."),
        manner(*is_identified),
        text("Study", study.as_deref().unwrap_or_default()).help("Empty for every study."),
        text("Record number", "").help("Empty for every patient."),
        text("From", if *is_last_month { LAST_MONTH } else { &from })
            .help("For an identified export: a first day, \"last month\", or empty."),
        text("To", to).help("For an identified export: a last day, or empty."),
        text("Tasks", tasks.iter().map(|task| task.word()).collect::<Vec<_>>().join(","))
            .help("Such as circle,spiral. Empty for every task and the bedside scales."),
        file_field("tremorlab"),
        text("Save as", name).help("A name under which to run it again, or empty."),
        text("Shifted from", shifted_from).help("For a pseudonymised export: a first day, as the export gives dates."),
        text("Shifted to", shifted_to).help("For a pseudonymised export: a last day, as the export gives dates."),
    ];
    Form::new(
        "Export",
        fields,
        |[aim, format, rows, manner, study, patient, from, to, tasks, file, name, shifted_from, shifted_to], cx| {
            let is_last_month = from.trim().eq_ignore_ascii_case(LAST_MONTH);
            ensure!(!is_last_month || filled(&to).is_none(), "\"last month\" takes no last day; empty To");
            let day = |text: &str| filled(text).map(|day| parse_date(&day, cx.get_date_order())).transpose();
            let task = |name: &String| {
                name.replace(' ', "-")
                    .parse()
                    .map_err(|_| anyhow!("\"{name}\" is not one of {}", Task::words().join(", ")))
            };
            let options = ExportOptions {
                format: format.parse()?,
                rows: rows.parse()?,
                is_identified: manner == "identified",
                study: filled(&study),
                patient: filled(&patient),
                from: if is_last_month { None } else { day(&from)? },
                shifted_from: day(&shifted_from)?,
                shifted_to: day(&shifted_to)?,
                to: day(&to)?,
                is_last_month,
                tasks: listed(&tasks).iter().map(task).collect::<Result<_>>()?,
            };
            match aim.as_str() {
                "count" => cx.ask(
                    move |clinic| clinic.preview_export(&options),
                    |_, counts, cx| cx.say(format_args!("{counts} To go ahead, set Now to \"write it\".")),
                ),
                "forget it" => cx.finish(move |clinic| clinic.save_export(&name, None).map(|()| "Forgotten.".into())),
                _ => {
                    let named = ExportFormat::named_by(file.trim().as_ref())
                        .filter(|own| own.extension() != options.format.extension());
                    if let Some(named) = named {
                        bail!("that is a name for {named}; change the Format, or the name's ending");
                    }
                    let path = output_path(&file, options.format.extension(), cx)?;
                    cx.finish(move |clinic| {
                        filled(&name).map(|name| clinic.save_export(&name, Some(&options))).transpose()?;
                        Ok(format!("{} It is in {}.", clinic.export(&options, &path)?, path.display()))
                    });
                }
            }
            Ok(())
        },
    )
}

fn push_form(server: Option<String>) -> Form {
    let fields = [
        text("Server", server.unwrap_or_default()).required().help("Its base address, starting with https://"),
        secret("Token").optional().help("The bearer token, if it needs one. It is not stored."),
        manner(false),
        text("Study", "").help("Empty for every study."),
        choice("Now", ["count", "send"]).help("Counting sends nothing.").stop(),
    ];
    Form::new("Push to a FHIR server", fields, |[address, token, manner, study, aim], cx| {
        if aim == "count" {
            let options =
                ExportOptions { is_identified: manner == "identified", study: filled(&study), ..Default::default() };
            cx.ask(
                move |clinic| clinic.preview_export(&options),
                |_, counts, cx| {
                    cx.say(format_args!("{counts} Only what is new is sent. To go ahead, set Now to \"send\"."))
                },
            );
            return Ok(());
        }
        let server = Server::new(&address, filled(&token).map(Into::into), Duration::from_secs(30))?;
        cx.ask(
            move |clinic| clinic.push(&server, manner == "identified", filled(&study)),
            |_, pushed, cx| {
                if pushed.waiting > 0 {
                    return cx.complain(pushed);
                }
                cx.close();
                cx.say(pushed);
            },
        );
        Ok(())
    })
}

//! What is plugged in, and getting it ready.

use std::path::PathBuf;

use ratatui::prelude::*;

use super::device_checks::{Shake, Taps};
use super::form::{Form, choice, filled, text, word};
use super::picker::{Picker, file_field, output_path, resolved};
use super::{Pager, acquire};
use crate::clinic::{Action, write_output};
use crate::device::Listed;
use crate::device::UDEV_RULE;
use crate::device::bench::Chosen;
use crate::device::checks::TapCheck;
use crate::device::serial::Kind;
use crate::device::serial::lines::Description;
use crate::domain::{Site, Treatment, Word};
use crate::report::{Section, row, template};
use crate::tui::keys::{Binding, bind};
use crate::tui::screen::{Cx, Screen};
use crate::tui::sections::go_home;
use crate::tui::terms::{self, Terms};
use crate::tui::theme::Look;
use crate::tui::widgets::{Cursor, Listing, heading, prose};

const NO_DEVICE: &str = "No device yet. Plug in a tablet, or choose a sensor's port with c.";
const SET_UP: [&str; 3] = [
    "1. Plug in the tablet, rest its pen on it, and test it with t.",
    "2. Write the templates with w, print one, and locate it with l.",
    "3. Make a practice recording with p. Enter finishes; all this is also under 7.",
];

#[derive(Default)]
pub struct Devices {
    listed: Vec<Listed>,
    cursor: Cursor,
    /// What the last test found.
    findings: Vec<String>,
    is_set_up_step: bool,
}

fn choice_form(port: String, old: Option<&Chosen>) -> Form {
    let site = old.and_then(|old| old.site).map_or("by shaking", Word::word);
    let fields = [
        word("Kind", old.map(|old| old.kind)).help("lines: any sensor that prints one line for each sample."),
        text("Port", port).required(),
        choice("Worn on", ["by shaking"].into_iter().chain(Site::words())).at(site),
        choice("Rate, Hz", [100, 200]).at(old.map_or(100, |old| old.rate_hz)),
        text("Description", "").help("Only for lines: the file that describes them."),
    ];
    let described = old.and_then(|old| old.lines.clone());
    let form = Form::new("What is on this port?", fields, move |[kind, port, site, rate, file], cx| {
        let (kind, rate_hz, described) = (kind.parse()?, rate.parse()?, described.clone());
        let file = filled(&file).map(|file| resolved(&cx.folder, &file));
        anyhow::ensure!(
            kind != Kind::Lines || file.is_some() || described.is_some(),
            "name the file that describes its lines"
        );
        cx.finish(move |clinic| {
            let lines =
                file.as_deref().map(Description::read).transpose()?.or(described).filter(|_| kind == Kind::Lines);
            let chosen = Chosen { site: site.parse().ok(), rate_hz, lines, ..Chosen::new(kind, port.trim()) };
            clinic.change_bench(|bench| bench.choose(chosen)).map(|()| "Chosen. Test it with t.".into())
        });
        Ok(())
    });
    form.preface(["tremorlab will send this kind's commands to it."])
}

fn template_form() -> Form {
    let form = Form::new("Write the templates", [file_field("templates")], |[file], cx| {
        let path = output_path(&file, "pdf", cx)?;
        cx.finish(move |_| {
            write_output(&path, |out| Ok(out.write_all(&template::pdf(&[])?)?))
                .map(|()| format!("Wrote {}. Print it at 100%.", path.display()))
        });
        Ok(())
    });
    form.preface(["The 130 mm circle, the 80 mm circle for smaller tablets, and the spiral."])
}

fn protocol_form(path: PathBuf) -> Form {
    Form::confirm("Add a protocol", format!("Add the protocol in {}?", path.display()), move |clinic| {
        clinic.add_protocol(&path).map(|protocol| format!("Added {}.", protocol.name))
    })
}

fn permission_help() -> Pager {
    let commands = [
        "tremorlab devices udev | sudo tee /etc/udev/rules.d/70-tremorlab.rules",
        "sudo usermod -aG dialout,plugdev $USER",
    ];
    let cure = Section::new("Run these, plug the device in again, and log in again", commands.map(|line| row![line]));
    Pager::new("Permission", vec![cure, Section::new("The rule", UDEV_RULE.lines().map(|line| row![line]))])
}

impl Devices {
    pub fn as_set_up_step() -> Self {
        Self { is_set_up_step: true, ..Self::default() }
    }

    fn test(&mut self, cx: &mut Cx<Self>) {
        let listed = self.listed[self.cursor.at].clone();
        self.findings = vec!["Listening. Keep it still; on a tablet, rest the pen.".into()];
        cx.ask(
            move |clinic| Ok(clinic.bench()?.test(&listed)),
            |this, outcome, _| {
                this.findings = match outcome.unwrap_or(Ok(Vec::new())) {
                    Ok(healths) => healths.iter().map(|health| format!("{health}.")).collect(),
                    Err(error) => vec![format!("It failed: {error}.")],
                };
            },
        );
    }

    fn choose(&mut self, cx: &mut Cx<Self>) {
        cx.open(match self.listed.get(self.cursor.at) {
            Some(Listed::Chosen(chosen, _)) => choice_form(chosen.port.clone(), Some(chosen)),
            Some(Listed::Port(port)) => choice_form(port.path.clone(), None),
            _ => choice_form(String::new(), None),
        });
    }

    fn forget(&mut self, cx: &mut Cx<Self>) {
        let Listed::Chosen(Chosen { port, kind, .. }, _) = self.listed[self.cursor.at].clone() else { return };
        let question = format!("Stop using the {kind} on {port}? It can be chosen again with c.");
        cx.open(Form::confirm("Forget a device", question, move |clinic| {
            clinic.change_bench(|bench| bench.serial.retain(|one| one.port != port)).map(|()| "Forgotten.".into())
        }));
    }

    fn check(&self, check: TapCheck, cx: &mut Cx<Self>) {
        if let Listed::Tablet(found) = &self.listed[self.cursor.at] {
            Taps::open(check, found.clone(), cx);
        }
    }
}

impl Listing for Devices {
    fn cursor(&mut self) -> &mut Cursor {
        &mut self.cursor
    }
}

impl Screen for Devices {
    const TERMS: Terms = terms::DEVICES;

    fn shown(&mut self, cx: &mut Cx<Self>) {
        cx.ask(
            |clinic| Ok(clinic.bench()?.list()),
            |this, listed, _| {
                this.cursor.set_count(listed.len());
                this.listed = listed;
            },
        );
    }

    fn pace(&self) -> Option<std::time::Duration> {
        Some(std::time::Duration::from_secs(2))
    }

    /// A device appears as it is plugged in.
    fn tick(&mut self, cx: &mut Cx<Self>) {
        self.shown(cx);
    }

    fn keys(&self) -> Vec<Binding<Self>> {
        let selected = self.listed.get(self.cursor.at);
        let (is_tablet, is_chosen) =
            (matches!(selected, Some(Listed::Tablet(_))), matches!(selected, Some(Listed::Chosen(..))));
        let has_wearables =
            self.listed.iter().any(|one| matches!(one, Listed::Chosen(chosen, _) if chosen.kind != Kind::Patriot));
        vec![
            bind::<Self>("Enter", "Finish set-up", |_, cx| go_home(cx)).when(self.is_set_up_step),
            bind("t", "Test", Self::test).when(is_tablet || is_chosen),
            bind("c", "Choose a port", Self::choose),
            bind("x", "Forget", Self::forget).when(is_chosen),
            bind::<Self>("s", "Where each is worn", |_, cx| Shake::open(cx)).when(has_wearables),
            bind::<Self>("r", "Ruler check", |this, cx| this.check(TapCheck::Ruler, cx)).when(is_tablet),
            bind("w", "Templates", |_, cx| cx.open(template_form())),
            bind::<Self>("l", "Locate template", |this, cx| this.check(TapCheck::Template, cx)).when(is_tablet),
            bind("p", "Practise", |_, cx| acquire::open(None, Treatment::default(), cx)),
            bind("A", "Access", |_, cx| cx.open(permission_help())),
            bind::<Self>("a", "Add a protocol", |_, cx| {
                cx.open(Picker::one("A protocol's TOML file", protocol_form).only("toml"))
            })
            .needs(Action::AddProtocol)
            .quiet(),
            Self::moves(),
        ]
    }

    fn view(&self, frame: &mut Frame, area: Rect, look: &Look) {
        let area = heading(
            frame,
            area,
            if self.is_set_up_step { "Set up tremorlab, step 3 of 3: devices" } else { "Devices" },
            look,
        );
        let has_none = !self.listed.iter().any(|one| matches!(one, Listed::Tablet(_) | Listed::Chosen(..)));
        let words: &[&str] = match (has_none, self.is_set_up_step) {
            (true, true) => &[NO_DEVICE, "Enter finishes set-up. Devices can be added later, under 7."],
            (true, false) => &[NO_DEVICE],
            (false, true) => &SET_UP,
            (false, false) => &[],
        };
        let steps = if words.is_empty() { 0 } else { words.len() as u16 + 1 };
        let [guide, list, about] = area.layout(&Layout::vertical([steps.into(), Constraint::Fill(1), 6.into()]));
        frame.render_widget(prose(words), guide);
        let when_empty = "Files can be imported without one.";
        self.cursor.list(frame, list, &Listed::HEADING, when_empty, look, |place| self.listed[place].cells().into());
        match self.listed.get(self.cursor.at) {
            Some(Listed::Refused(reason)) => frame.render_widget(prose([reason]), about),
            _ => frame.render_widget(prose(&self.findings), about),
        }
    }
}

//! The sections of the workstation, and the keys that work on every screen.

use ratatui::prelude::*;

use super::keys::{Binding, bind};
use super::screen::{AnyScreen, Cx, Effect, Screen, Shell};
use super::screens::{self, Accounts, Devices, Inboxes, Jobs, Menu, Models, Patients, Rounds, StyleCheck};
use super::theme::{Look, THEMES};
use crate::clinic::Action;
use crate::registry::{BackupState, Home};

pub struct Section {
    pub key: &'static str,
    pub name: &'static str,
    pub needs: Action,
    screen: fn() -> Box<dyn AnyScreen>,
}

pub const SECTIONS: [Section; 8] = [
    Section { key: "1", name: "Patients", needs: Action::ListPatients, screen: fresh::<Patients> },
    Section { key: "2", name: "Rate", needs: Action::Rate, screen: fresh::<Inboxes> },
    Section { key: "3", name: "Rounds", needs: Action::ManageRounds, screen: fresh::<Rounds> },
    Section { key: "4", name: "Models", needs: Action::ViewModels, screen: fresh::<Models> },
    Section { key: "5", name: "Jobs", needs: Action::ViewModels, screen: fresh::<Jobs> },
    Section { key: "6", name: "Admin", needs: Action::ManageAccounts, screen: fresh::<Accounts> },
    Section { key: "7", name: "Devices", needs: Action::Devices, screen: fresh::<Devices> },
    Section { key: "8", name: "Today", needs: Action::ViewPatient, screen: fresh::<screens::Today> },
];

fn fresh<S: Screen + Default>() -> Box<dyn AnyScreen> {
    Box::new(S::default())
}

fn go(shell: &mut Shell, is_wanted: impl Fn(&Section) -> bool) {
    if let Some(section) = SECTIONS.iter().find(|section| shell.may(section.needs) && is_wanted(section)) {
        shell.effects.push(Effect::Start(section.name, (section.screen)()));
    }
}

/// Opens the first section that the account may use.
pub fn go_home(shell: &mut Shell) {
    go(shell, |_| true);
}

pub fn go_to(shell: &mut Shell, name: &str) {
    go(shell, |section| section.name == name);
}

/// Never drawn: it only holds bindings.
pub struct Everywhere {
    /// `None` in the demo.
    pub home: Option<Home>,
    pub depth: usize,
    pub is_signed_in: bool,
    /// Whether an open screen holds something that leaving would lose.
    pub is_at_work: bool,
}

fn section<const PLACE: usize>() -> Binding<Everywhere> {
    let Section { key, name, needs, .. } = SECTIONS[PLACE];
    bind(key, name, |_, cx: &mut Cx<Everywhere>| go_to(cx, SECTIONS[PLACE].name)).needs(needs).quiet()
}

impl Screen for Everywhere {
    fn keys(&self) -> Vec<Binding<Self>> {
        let mut keys = vec![
            section::<0>(),
            section::<1>(),
            section::<2>(),
            section::<3>(),
            section::<4>(),
            section::<5>(),
            section::<6>(),
            section::<7>(),
        ];
        keys.iter_mut().for_each(|binding| binding.hint.is_live = !self.is_at_work);
        let is_at_the_door = !self.is_signed_in && self.depth == 1 && crate::remote::account().is_none();
        keys.extend([
            bind::<Self>("", "Export", |_, cx| screens::exports::open(cx)).needs(Action::Export),
            bind::<Self>("", "Choose a theme", |_, cx| cx.open(theme_menu())).when(self.is_signed_in),
            bind::<Self>("", "Choose how charts are drawn", |_, cx| cx.open(StyleCheck)).when(self.is_signed_in),
            bind::<Self>("", "Change my password", |_, cx| {
                let form = screens::password_form(cx.account_name());
                cx.open(form);
            })
            .when(self.is_signed_in && self.home.is_some()),
            bind("Ctrl-L", "Sign out", Self::sign_out)
                .when(self.is_signed_in && !self.is_at_work && self.home.is_some())
                .quiet(),
            bind::<Self>("F2", "Lost password", |this, cx| {
                this.home.iter().for_each(|home| cx.open(screens::recovery_form(home.clone())))
            })
            .when(is_at_the_door && self.home.as_ref().is_some_and(Home::has_registry)),
            bind::<Self>("", "Accept the clock", |this, cx| {
                this.home.iter().for_each(|home| cx.open(screens::clock_form(home.clone())))
            })
            .when(is_at_the_door && self.home.as_ref().is_some_and(Home::has_registry)),
            bind::<Self>("F3", "Restore a backup", |this, cx| {
                let Some(home) = this.home.clone() else { return };
                cx.folder = BackupState::load(&home)
                    .map(|own| own.get_directory(&home))
                    .ok()
                    .filter(|own| own.is_dir())
                    .unwrap_or(cx.folder.clone());
                cx.open(
                    screens::Picker::one("A backup", move |backup| screens::restore_form(home.clone(), backup))
                        .only("backup"),
                );
            })
            .when(is_at_the_door),
            bind::<Self>("", "Take the tour", |_, cx| cx.open(screens::Tour::default())).when(self.home.is_none()),
            bind::<Self>("Esc", "Back", |_, cx| cx.effects.push(Effect::Back)).when(self.depth > 1),
            bind("R Ctrl-R", "Switch role", Self::switch_role).when(!self.is_at_work && self.home.is_none()).quiet(),
            bind::<Self>("q", "Quit", |_, cx| cx.effects.push(Effect::Quit)).when(self.depth == 1),
            bind::<Self>("Ctrl-C", "Quit at once", |_, cx| cx.effects.push(Effect::Quit)).quiet(),
            bind(": Ctrl-P", "Palette", |_, cx| cx.effects.push(Effect::Palette)),
            bind("? F1", "Help", |_, cx| cx.effects.push(Effect::Help)),
        ]);
        keys
    }

    fn view(&self, _: &mut Frame, _: Rect, _: &Look) {}
}

impl Everywhere {
    fn sign_out(&mut self, cx: &mut Cx<Self>) {
        let forget = |clinic: &mut Option<_>| Ok(clinic.take().map(drop));
        cx.send(true, forget, |this, _, cx| this.home.iter().for_each(|home| screens::door(home, cx)));
    }

    fn switch_role(&mut self, cx: &mut Cx<Self>) {
        let switch = |clinic: &mut crate::clinic::Clinic| {
            clinic
                .switch_demo_account()
                .map(|()| format!("{}, with the roles: {}", clinic.account().name, clinic.account().roles_in_words()))
        };
        cx.ask(switch, |_, roles, cx| {
            go_home(cx);
            cx.say(format_args!("You are now {roles}."));
        });
    }
}

fn theme_menu() -> Menu {
    THEMES.iter().fold(Menu::new("Theme"), |menu, (name, _)| {
        menu.asking(*name, "", |cx| {
            cx.finish(|clinic| clinic.set_appearance(Some(name), None).map(|()| "Saved.".into()))
        })
    })
}

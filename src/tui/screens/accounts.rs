//! The admin's section: accounts, and the way to exports and upkeep.

use ratatui::prelude::*;
use strum::VariantArray;

use super::Pager;
use super::door::{confirmed, new_password};
use super::form::{Field, Form, choice, text};
use crate::doctor::{self, State};
use crate::domain::{Role, Word};
use crate::registry::Account;
use crate::report::{Section, row};
use crate::tui::keys::{Binding, bind};
use crate::tui::screen::{Cx, Screen};
use crate::tui::theme::Look;
use crate::tui::widgets::{Cursor, Listing, heading, prose};

#[derive(Default)]
pub struct Accounts {
    accounts: Vec<Account>,
    backups: Option<(State, String)>,
    cursor: Cursor,
}

fn role_fields(held: &[Role]) -> [Field; 3] {
    let field = |role: Role, help| {
        choice(role.word(), ["no", "yes"]).at(if held.contains(&role) { "yes" } else { "no" }).help(help)
    };
    [
        field(Role::Clinician, "Registers patients, files drawings, and sees results."),
        field(Role::Rater, "Grades drawings blind. With no other role, sees nothing else."),
        field(Role::Admin, "Accounts, rounds, models and exports."),
    ]
}

fn roles(answers: [String; 3]) -> Vec<Role> {
    Role::VARIANTS.iter().zip(answers).filter(|(_, answer)| answer == "yes").map(|(role, _)| *role).collect()
}

fn account_form() -> Form {
    let [clinician, rater, admin] = role_fields(&[]);
    let [password, again] = new_password("Password");
    let fields = [text("Account", "").required(), clinician.stop(), rater.stop(), admin.stop(), password, again];
    Form::new("New account", fields, |[name, answers @ .., password, again], cx| {
        let password = confirmed(password, &again)?;
        cx.finish(move |clinic| {
            clinic.add_account(&name, &roles(answers), &password).map(|()| format!("Added {name}."))
        });
        Ok(())
    })
}

pub fn password_form(name: String) -> Form {
    Form::new(format!("New password for {name}"), new_password("Password"), move |[password, again], cx| {
        let (name, password) = (name.clone(), confirmed(password, &again)?);
        cx.finish(move |clinic| clinic.set_password(&name, &password).map(|()| "The password is set.".into()));
        Ok(())
    })
}

impl Accounts {
    fn change_roles(&mut self, cx: &mut Cx<Self>) {
        let Account { name, roles: held, .. } = self.accounts[self.cursor.at].clone();
        let form = Form::new(format!("Roles of {name}"), role_fields(&held), move |answers, cx| {
            let (name, roles) = (name.clone(), roles(answers));
            let disabled = format!("{name} is disabled. If they have left, change the database key: see the palette.");
            cx.finish(move |clinic| {
                clinic.set_roles(&name, &roles).map(|()| if roles.is_empty() { disabled } else { "Saved.".into() })
            });
            Ok(())
        });
        cx.open(form.preface(["With no role the account is disabled. A new password enables it."]));
    }

    fn set_password(&mut self, cx: &mut Cx<Self>) {
        let account = self.accounts[self.cursor.at].clone();
        let roles = Account { is_disabled: false, ..account.clone() }.roles_in_words();
        let warning = format!("{} is disabled. A password lets them in again, as: {roles}.", account.name);
        cx.open(password_form(account.name).preface(account.is_disabled.then_some(warning)));
    }

    fn add_ssh_key(&mut self, cx: &mut Cx<Self>) {
        let name = self.accounts[self.cursor.at].name.clone();
        let form = move |key: std::path::PathBuf| {
            let name = name.clone();
            Form::ask_yes_or_no(format!("Let {name} in through SSH"), move |cx| {
                let (name, key) = (name.clone(), key.clone());
                cx.ask(
                    move |clinic| clinic.add_ssh_key(&name, &key, None),
                    |_, token, cx| {
                        let lines = [
                            "For commands, they put this in their ~/.ssh/config. It is shown only now.".into(),
                            format!("SetEnv LC_TREMORLAB_TOKEN={token}"),
                        ];
                        cx.replace(Pager::new(
                            "The key is added",
                            vec![Section::new("", lines.map(|line| vec![line]))],
                        ));
                    },
                );
            })
        };
        cx.open(super::picker::Picker::one("Their public key", form));
    }
}

impl Listing for Accounts {
    fn cursor(&mut self) -> &mut Cursor {
        &mut self.cursor
    }
}

impl Screen for Accounts {
    fn shown(&mut self, cx: &mut Cx<Self>) {
        cx.ask(
            |clinic| Ok((clinic.accounts()?, clinic.backups().map(|(ledger, home)| doctor::backups(&ledger, &home))?)),
            |this, (accounts, backups), _| {
                this.backups = Some(backups);
                this.cursor.set_count(accounts.len());
                this.accounts = accounts;
            },
        );
    }

    fn keys(&self) -> Vec<Binding<Self>> {
        let has_rows = !self.accounts.is_empty();
        vec![
            bind("Enter", "Roles", Self::change_roles).when(has_rows),
            bind("n", "New account", |_, cx| cx.open(account_form())),
            bind("p", "Set password", Self::set_password).when(has_rows),
            bind("s", "SSH key", Self::add_ssh_key).when(has_rows),
            bind::<Self>("S", "Revoke SSH", |this, cx| {
                let name = this.accounts[this.cursor.at].name.clone();
                cx.change("Their SSH keys and token are revoked.", move |clinic| {
                    clinic.revoke_ssh(&name, None).map(drop)
                });
            })
            .when(has_rows)
            .quiet(),
            bind("E", "Export", |_, cx| super::exports::open(cx)),
            Self::moves(),
        ]
        .into_iter()
        .chain(super::upkeep::keys())
        .collect()
    }

    fn view(&self, frame: &mut Frame, area: Rect, look: &Look) {
        let [area, below] = area.layout(&Layout::vertical([Constraint::Fill(1), 4.into()]));
        let (area, below) = (heading(frame, area, "Accounts", look), heading(frame, below, "Backups", look));
        if let Some((state, says)) = &self.backups {
            let colour = match state {
                State::Good => look.theme.good,
                State::Note => look.theme.warning,
                State::Fault => look.theme.error,
            };
            frame.render_widget(
                prose([
                    "One is made each day. b makes one now, and chooses the folder.".into(),
                    format!("State: {says}."),
                ])
                .fg(colour),
                below,
            );
        }
        let cells = |place: usize| row![self.accounts[place].name, self.accounts[place].roles_in_words()];
        self.cursor.list(frame, area, &["Account", "Roles"], "", look, cells);
    }
}

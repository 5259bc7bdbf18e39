//! Restoring a backup, before anyone has signed in.

use std::path::PathBuf;

use zeroize::Zeroizing;

use super::door::door;
use super::form::{Form, choice, secret, text};
use crate::clinic::{Clinic, Error, RestoreRequest};
use crate::registry::Home;
use crate::tui::screen::{Cx, Effect};

pub fn restore_form(home: Home, backup: PathBuf) -> Form {
    let preface = [backup.display().to_string(), "Any registry that is here is set aside, not deleted.".into()];
    let fields = [
        text("Admin", "").required().help("An admin's account when the backup was made."),
        secret("Password").help("Their password then, or the recovery key."),
        choice("Now", ["only check it", "restore it"]).at("").required(),
    ];
    let form = Form::new("Restore a backup", fields, move |[account, password, action], cx| {
        let request = RestoreRequest {
            backup: backup.clone(),
            account,
            password: Zeroizing::new(password),
            is_dry_run: action != "restore it",
            accepted_risks: Vec::new(),
        };
        restore(home.clone(), request, cx);
        Ok(())
    });
    form.preface(preface)
}

fn restore(home: Home, request: RestoreRequest, cx: &mut Cx<Form>) {
    let work = move |_: &mut Option<Clinic>| Ok((Clinic::restore(&home, &request), home, request));
    cx.send(true, work, |_, (outcome, home, mut request), cx| match outcome {
        Ok(message) => {
            if !request.is_dry_run {
                cx.effects.push(Effect::ForgetParked);
                door(&home, cx);
            }
            cx.say(message);
        }
        Err(Error::UnconfirmedRestore(risk, explanation)) => {
            request.accepted_risks.push(risk);
            cx.replace(confirmation_form(home, request, &explanation));
        }
        Err(error) => cx.complain(error),
    });
}

fn confirmation_form(home: Home, request: RestoreRequest, explanation: &str) -> Form {
    let field = choice("Now", ["cancel", "restore it anyway"]);
    let form = Form::new("Restore a backup", [field], move |[action], cx| {
        if action == "cancel" {
            cx.close()
        } else {
            restore(home.clone(), request.clone(), cx)
        }
        Ok(())
    });
    form.preface([format!("Not restored: {explanation}.")])
}

//! First set-up, signing in, and the recovery key.

use anyhow::{Result, ensure};

use super::form::{Field, Form, secret, text};
use crate::clinic::{self, Clinic, Founding};
use crate::registry::Home;
use crate::tui::screen::{Cx, Effect, Shell};
use crate::tui::sections::go_home;

pub fn door(home: &Home, shell: &mut Shell) {
    if home.has_registry() || crate::remote::account().is_some() {
        show_sign_in(home, std::env::var("TREMORLAB_USER").ok(), shell);
    } else {
        shell.effects.push(Effect::Start("", Box::new(set_up(home.clone()))));
    }
}

pub fn new_password(label: &'static str) -> [Field; 2] {
    [
        secret(label)
            .help("At least 8 characters that are hard to guess, such as three unrelated words.")
            .checked(|typed| Ok(clinic::validate_password(typed, &[])?)),
        secret("Once more"),
    ]
}

pub fn confirmed(password: String, again: &str) -> Result<String> {
    ensure!(password == again, "the two passwords differ; Ctrl-U empties a field");
    Ok(password)
}

/// Makes `work`'s clinic the session's, and hands its other result to `then`.
fn enter<T: Send + 'static>(
    cx: &mut Cx<Form>,
    work: impl FnOnce() -> clinic::Result<(Clinic, T)> + Send + 'static,
    then: fn(T, &mut Shell),
) {
    let attempt = |session: &mut Option<Clinic>| {
        let (clinic, value) = work()?;
        *session = Some(clinic.with_worker(std::env::current_exe()?)?);
        Ok(value)
    };
    cx.send(
        true,
        |session| Ok(attempt(session)),
        move |form, outcome, cx| match outcome {
            Ok(value) => then(value, cx),
            Err(error) => {
                if matches!(error, clinic::Error::SignIn) {
                    form.forget_secrets();
                }
                cx.complain(error);
            }
        },
    );
}

fn set_up(home: Home) -> Form {
    let preface = [
        "Welcome. This makes an encrypted registry in".into(),
        home.0.display().to_string(),
        "Your account gets every role; add colleagues later, under Admin.".into(),
    ];
    let [password, again] = new_password("Password");
    let fields = [
        text("Clinic's name", "").required(),
        text("Your user name", "").required().help("What you will sign in with."),
        password,
        again,
    ];
    let form = Form::new("Set up tremorlab, step 1 of 3", fields, move |[clinic, account, password, again], cx| {
        let (home, password) = (home.clone(), confirmed(password, &again)?);
        let found = move || Clinic::found(&home, &Founding { clinic: &clinic, account: &account, password: &password });
        enter(cx, found, |key, shell| {
            let devices = |_, cx: &mut Cx<Form>| {
                cx.effects.push(Effect::Start("Devices", Box::new(super::Devices::as_set_up_step())))
            };
            shell
                .effects
                .push(Effect::Start("", Box::new(recovery_key("Set up tremorlab, step 2 of 3", key, devices))));
        });
        Ok(())
    });
    form.preface(preface)
}

pub fn recovery_key(title: &str, key: String, then: fn(String, &mut Cx<Form>)) -> Form {
    let preface = [
        "Write down this recovery key, and keep it away from the computer:",
        "",
        &format!("    {key}"),
        "",
        "It is shown only now, and is the only way in if every password is lost.",
    ];
    let fields = [text("Type its last 4 characters", "").required()];
    let form = Form::new(title, fields, move |[typed], cx| {
        let is_copied = key.rsplit('-').next().is_some_and(|last| last.eq_ignore_ascii_case(typed.trim()));
        ensure!(is_copied, "type the key's last four characters, to show that you have it");
        then(key.clone(), cx);
        Ok(())
    });
    form.preface(preface)
}

/// With an account prefilled, the focus starts at the password, which would otherwise be typed in clear.
pub fn show_sign_in(home: &Home, account_name: Option<String>, shell: &mut Shell) {
    let account_name = crate::remote::account().map(String::from).or(account_name);
    let account = text("Account", account_name.unwrap_or_default()).required();
    let password = secret("Password").help("If it is lost, an admin can set a new one.");
    let home = home.clone();
    let form = Form::new("Sign in", [account, password], move |[account, password], cx| {
        let home = home.clone();
        enter(cx, move || Ok((Clinic::sign_in(&home, &account, &password)?, ())), |(), shell| go_home(shell));
        Ok(())
    });
    shell.effects.push(Effect::Start("", Box::new(form.focus_first_missing())));
}

pub fn recovery_form(home: Home) -> Form {
    let key = text("Recovery key", "").required().help("As it was written down at set-up.");
    let [password, again] = new_password("New password");
    let fields = [text("Account", "").required(), key, password, again];
    Form::new("Set a password with the recovery key", fields, move |[account, key, password, again], cx| {
        let (home, password) = (home.clone(), confirmed(password, &again)?);
        enter(cx, move || Ok((Clinic::recover(&home, &key, &account, &password)?, ())), |(), shell| go_home(shell));
        Ok(())
    })
}

pub fn clock_form(home: Home) -> Form {
    let form = Form::new(
        "Accept the clock",
        [text("Admin", "").required(), secret("Password")],
        move |[account, password], cx| {
            let home = home.clone();
            cx.send(
                true,
                move |_| Clinic::accept_clock(&home, &account, &password),
                |_, (), cx| {
                    cx.close();
                    cx.say(clinic::CLOCK_ACCEPTED);
                },
            );
            Ok(())
        },
    );
    form.preface(["Only if this computer's clock is right now, and ran ahead before."])
}

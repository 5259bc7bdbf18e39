//! One table for each screen drives dispatch, the footer, the help and the palette.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::screen::Cx;
use crate::clinic::Action;

/// What a binding says of itself.
#[derive(Clone, Copy)]
pub struct Hint {
    /// Key names with spaces between. Empty where only the palette reaches it.
    pub keys: &'static str,
    /// How the keys are shown, where that is not the first of them.
    shown: Option<&'static str>,
    pub label: &'static str,
    pub is_in_footer: bool,
    pub is_live: bool,
    pub needs: Option<Action>,
}

pub struct Binding<S> {
    pub hint: Hint,
    pub act: fn(&mut S, &mut Cx<S>),
}

pub fn bind<S>(keys: &'static str, label: &'static str, act: fn(&mut S, &mut Cx<S>)) -> Binding<S> {
    Binding { hint: Hint { keys, shown: None, label, is_in_footer: true, is_live: true, needs: None }, act }
}

impl<S> Binding<S> {
    pub fn when(self, holds: bool) -> Self {
        Self { hint: Hint { is_live: self.hint.is_live && holds, ..self.hint }, ..self }
    }

    pub fn needs(self, action: Action) -> Self {
        Self { hint: Hint { needs: Some(action), ..self.hint }, ..self }
    }

    /// Leaves it to the help and the palette.
    pub fn quiet(self) -> Self {
        Self { hint: Hint { is_in_footer: false, ..self.hint }, ..self }
    }

    /// For a family of keys, among which the action tells by [`Shell::key`](super::screen::Shell::key).
    pub fn family(self, shown: &'static str) -> Self {
        Self { hint: Hint { shown: Some(shown), ..self.hint }, ..self }
    }
}

impl Hint {
    pub fn takes(&self, key: &str) -> bool {
        self.keys.split_whitespace().any(|own| own == key)
    }

    pub fn shown(&self) -> &'static str {
        self.shown.or(self.keys.split_whitespace().next()).unwrap_or_default()
    }

    pub fn is_family(&self) -> bool {
        self.shown.is_some()
    }
}

pub fn name(key: KeyEvent) -> String {
    match key.code {
        // Some terminals send this for Backspace.
        KeyCode::Char('h') if key.modifiers == KeyModifiers::CONTROL => "Backspace".into(),
        KeyCode::Char(c) if key.modifiers.contains(KeyModifiers::CONTROL) => format!("Ctrl-{}", c.to_uppercase()),
        KeyCode::Char(c) if key.modifiers.contains(KeyModifiers::ALT) => format!("Alt-{c}"),
        KeyCode::Char(' ') => "Space".into(),
        KeyCode::Char(c) => c.into(),
        KeyCode::F(number) => format!("F{number}"),
        other => format!("{other:?}"),
    }
}

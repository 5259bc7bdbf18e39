//! Colours by meaning, and how this terminal draws.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use ratatui::style::{Color, Style};
use ratatui_image::picker::Picker;
use ratatui_image::protocol::Protocol;

use crate::domain::{DrawingStyle, Verdict};
use crate::figure::Ink;
use crate::registry::Account;

pub const THEMES: [(&str, &str); 4] = [
    ("dark", include_str!("../../themes/dark.toml")),
    ("light", include_str!("../../themes/light.toml")),
    ("high-contrast", include_str!("../../themes/high-contrast.toml")),
    ("plain", include_str!("../../themes/plain.toml")),
];

/// The default is the terminal's own colours throughout.
#[derive(Clone, Copy, Default, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Theme {
    #[serde(default)]
    pub is_plain: bool,
    pub background: Color,
    pub text: Color,
    pub dim: Color,
    pub border: Color,
    pub title: Color,
    pub key: Color,
    pub good: Color,
    pub warning: Color,
    pub error: Color,
    pub main: Color,
    pub second: Color,
}

impl Theme {
    /// The account's choice, or else the environment's.
    fn chosen(name: Option<&str>) -> Self {
        let variable = |name| std::env::var(name).unwrap_or_default();
        let usual = if variable("TERM") == "linux" { "plain" } else { "dark" };
        let named = |name: &str| toml::from_str::<Self>(THEMES.iter().find(|(own, _)| *own == name)?.1).ok();
        let theme = [name.unwrap_or_default(), &variable("TREMORLAB_THEME"), usual]
            .into_iter()
            .find_map(named)
            .unwrap_or_default();
        if variable("NO_COLOR").is_empty() { theme } else { Self { is_plain: theme.is_plain, ..Self::default() } }
    }

    pub fn base(&self) -> Style {
        Style::new().fg(self.text).bg(self.background)
    }

    pub fn ink(&self, ink: Ink) -> Color {
        match ink {
            Ink::Guide => self.border,
            Ink::Main => self.main,
            Ink::Second => self.second,
            Ink::Alert => self.error,
        }
    }

    pub fn verdict(&self, verdict: Verdict) -> Color {
        match verdict {
            Verdict::Good => self.good,
            Verdict::Usable => self.warning,
            Verdict::Retake => self.error,
        }
    }
}

#[derive(Default)]
pub struct Look {
    pub theme: Theme,
    theme_name: Option<String>,
    /// `None` until the account has been through the check.
    pub chosen_style: Option<DrawingStyle>,
    pub graphics: Option<Picker>,
    pub is_covered: Cell<bool>,
    /// Encoded images by the hash of their pixels, since encoding takes longer than a frame.
    pub images: RefCell<HashMap<u64, Protocol>>,
}

impl Look {
    pub fn new(graphics: Option<Picker>) -> Self {
        Self { theme: Theme::chosen(None), graphics, ..Self::default() }
    }

    pub fn follow(&mut self, account: Option<&Account>) {
        self.chosen_style = account.and_then(|account| account.drawing_style);
        let name = account.and_then(|account| account.theme.clone());
        if name != self.theme_name {
            (self.theme, self.theme_name) = (Theme::chosen(name.as_deref()), name);
            self.images.get_mut().clear();
        }
    }

    /// The account's choice, as far as this terminal and theme allow it.
    pub fn style(&self) -> DrawingStyle {
        match self.chosen_style {
            _ if self.theme.is_plain => DrawingStyle::Blocks,
            Some(DrawingStyle::Graphics) if self.graphics.is_none() => DrawingStyle::Braille,
            chosen => chosen.unwrap_or(DrawingStyle::Braille),
        }
    }
}

#[test]
fn every_theme_parses_and_only_the_plain_one_keeps_to_sixteen_colours() {
    for (name, text) in THEMES {
        let theme: Theme = toml::from_str(text).unwrap();
        assert_eq!(theme.is_plain, name == "plain");
        assert_eq!(theme.is_plain, !text.lines().any(|line| line.contains("= \"") && line.contains(char::is_numeric)));
    }
}

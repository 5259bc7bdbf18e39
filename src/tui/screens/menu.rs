//! A list of things to do, narrowed by typing.

use crossterm::event::KeyEvent;
use ratatui::prelude::*;
use tui_input::Input;

use crate::domain::text::folded;
use crate::tui::keys::{Binding, bind};
use crate::tui::screen::{Cx, Screen, Shell};
use crate::tui::theme::Look;
use crate::tui::widgets::{self, Cursor, Listing, popup};

type Act = Box<dyn Fn(&mut Cx<Menu>)>;

struct Item {
    label: String,
    aside: String,
    act: Act,
}

pub struct Menu {
    title: String,
    items: Vec<Item>,
    query: Input,
    cursor: Cursor,
}

impl Menu {
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), items: Vec::new(), query: Input::default(), cursor: Cursor::default() }
    }

    /// An item that closes the menu, then acts.
    pub fn item(self, label: impl Into<String>, aside: impl Into<String>, act: impl Fn(&mut Shell) + 'static) -> Self {
        self.asking(label, aside, move |cx| {
            cx.close();
            act(cx);
        })
    }

    /// An item whose answer closes the menu.
    pub fn asking(
        mut self,
        label: impl Into<String>,
        aside: impl Into<String>,
        act: impl Fn(&mut Cx<Self>) + 'static,
    ) -> Self {
        self.items.push(Item { label: label.into(), aside: aside.into(), act: Box::new(act) });
        self.cursor.set_count(self.items.len());
        self
    }

    /// An exact match comes first, then those that start with the query.
    fn matches(&self) -> Vec<&Item> {
        let query = folded(self.query.value());
        let has_every_word = |item: &&Item| query.split(' ').all(|word| folded(&item.label).contains(word));
        let mut matches: Vec<&Item> = self.items.iter().filter(has_every_word).collect();
        matches.sort_by_cached_key(|item| {
            let label = folded(&item.label);
            (label != query, !label.starts_with(&query))
        });
        matches
    }
}

impl Listing for Menu {
    fn cursor(&mut self) -> &mut Cursor {
        &mut self.cursor
    }
}

impl Screen for Menu {
    const IS_POPUP: bool = true;

    fn keys(&self) -> Vec<Binding<Self>> {
        let choose = bind::<Self>("Enter", "Choose", |menu, cx| (menu.matches()[menu.cursor.at].act)(cx));
        vec![choose.when(self.cursor.count > 0), Self::moves()]
    }

    fn takes_text(&self) -> bool {
        true
    }

    fn typed(&mut self, key: KeyEvent, _: &mut Cx<Self>) {
        if widgets::edit(&mut self.query, key) {
            (self.cursor.at, self.cursor.count) = (0, self.matches().len());
        }
    }

    fn view(&self, frame: &mut Frame, area: Rect, look: &Look) {
        let inner = popup(frame, area, &self.title, self.items.len() + 1, look);
        let [query, list] = inner.layout(&Layout::vertical([1.into(), Constraint::Fill(1)]));
        widgets::query(frame, query, &self.query, "type to narrow the list", look);
        let matches = self.matches();
        let cells =
            |place: usize| vec![matches[place].label.as_str().into(), matches[place].aside.as_str().fg(look.theme.key)];
        self.cursor.table(frame, list, &[], look, cells);
    }
}

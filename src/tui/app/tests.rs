//! Wanders through the demo at random, at every size.

use std::collections::{HashMap, HashSet};

use crossterm::event::{KeyCode, KeyModifiers};
use rand::RngExt;
use rand::seq::IndexedRandom;
use ratatui::Terminal;
use ratatui::backend::TestBackend;

use super::*;
use crate::clinic::{Clinic, Demo};
use crate::registry::Home;

fn key_named(name: &str) -> KeyEvent {
    use KeyCode::*;
    let codes = [Enter, Esc, Tab, BackTab, Backspace, Up, Down, Left, Right, PageUp, PageDown, Home, End, F(1)];
    let plain = codes.into_iter().chain((' '..='~').map(Char)).map(KeyEvent::from);
    let control = ('a'..='z').map(|letter| KeyEvent::new(Char(letter), KeyModifiers::CONTROL));
    plain.chain(control).find(|key| keys::name(*key) == name).unwrap_or_else(|| panic!("no key is named {name}"))
}

#[test]
fn no_key_is_claimed_twice_and_no_walk_panics() {
    let folder = tempfile::tempdir().unwrap();
    let samples = folder.path().join("samples");
    std::fs::create_dir(&samples).unwrap();
    let pen = crate::synth::Drawing { seconds: 0.5, ..Default::default() }.draw().pen;
    pen.write_csv(std::fs::File::create(samples.join("a.csv")).unwrap()).unwrap();
    let clinic = Clinic::open_demo(
        &Home(folder.path().into()),
        &Demo { patients: 10, drawings: 40, seed: 1, has_every_task: true },
    )
    .unwrap();
    let mut app = App::new(Start::Demo(Box::new(clinic), samples), None);
    app.shell.output_folder = folder.path().into();
    let (mut random, mut reached) = (crate::stats::random(1, 0), HashMap::new());
    for step in 0..12_000 {
        if step % 60 == 0 {
            sections::go_to(&mut app.shell, sections::SECTIONS[step / 60 % 10 % 7].name);
            app.settle();
        }
        app.await_replies();
        let size = [(80, 24), (200, 50), (60, 18), (1, 1), (random.random_range(1..170), random.random_range(1..45))];
        let (width, height) = *size.choose(&mut random).unwrap();
        Terminal::new(TestBackend::new(width, height)).unwrap().draw(|frame| app.view(frame)).unwrap();

        let own = app.stack.last().unwrap().1.hints();
        let mut claimed = HashSet::new();
        for key in own.iter().filter(|hint| hint.is_live).flat_map(|hint| hint.keys.split_whitespace()) {
            assert!(claimed.insert(key), "{key} is claimed twice");
        }
        // The walk stays open, inside its own folder, and away from what takes seconds.
        let is_barred = |hint: &Hint| {
            hint.label.starts_with("Quit")
                || ["Folder above", "Palette", "Switch role", "Test", "Sites by shaking", "Protocol", "Choose a port"]
                    .contains(&hint.label)
        };
        let live = app.live();
        let (id, _, hint) = live
            .sample(&mut random, 2)
            .min_by_key(|(id, _, hint)| (*id == EVERYWHERE, reached.get(hint.label)))
            .unwrap();
        let name = match hint.keys.split_whitespace().collect::<Vec<_>>().choose(&mut random) {
            _ if app.stack.last().unwrap().1.traits().takes_text && random.random_bool(0.4) => {
                ["a", "r", "3"].choose(&mut random).unwrap()
            }
            Some(name) if !is_barred(hint) && (*id != EVERYWHERE || random.random_bool(0.5)) => *name,
            _ => continue,
        };
        *reached.entry(hint.label).or_insert(0) += 1;
        app.press(key_named(name));
    }
    assert!(reached.len() >= 55, "the walk tried only {reached:?}");
}

#[test]
fn an_idle_screen_locks_and_comes_back_only_for_the_same_person() {
    let folder = tempfile::tempdir().unwrap();
    let (home, password) = (Home(folder.path().into()), "kiwitrombone");
    let (clinic, _) =
        Clinic::found(&home, &crate::clinic::Founding { clinic: "Unit", account: "one", password }).unwrap();
    clinic.add_account("two", &[crate::domain::Role::Clinician], password).unwrap();
    let mut app = App::new(Start::Door(home), None);
    let after = |app: &mut App, keys: &str, idle_minutes: u64| {
        for key in keys.split_whitespace().map(key_named) {
            app.press(key);
            app.await_replies();
        }
        app.touched -= Duration::from_mins(idle_minutes);
        app.lock_if_idle();
        app.await_replies();
        let mut terminal = Terminal::new(TestBackend::new(80, 24)).unwrap();
        terminal.draw(|frame| app.view(frame)).unwrap();
        terminal.backend().to_string()
    };
    let sign_in = |name: &str| format!("{name} Enter k i w i t r o m b o n e Enter");
    assert!(after(&mut app, &(sign_in("o n e") + " n Z Q"), 9).contains("ZQ"));
    assert!(after(&mut app, "", 1).contains("Locked while idle"));
    assert!(!after(&mut app, "Esc F1 Esc", 0).contains("ZQ") && app.shell.session.is_none());
    assert!(after(&mut app, &sign_in(""), 0).contains("ZQ"));
    after(&mut app, "", 10);
    assert!(after(&mut app, &sign_in("Up t w o"), 0).contains("A colleague had left a form open"));
    assert!(!after(&mut app, "", 0).contains("ZQ"));

    app.shell.open(Performing);
    app.settle();
    after(&mut app, "", 60);
    assert!(app.shell.session.is_some());
}

struct Performing;

impl crate::tui::screen::Screen for Performing {
    fn keys(&self) -> Vec<keys::Binding<Self>> {
        Vec::new()
    }

    fn view(&self, _: &mut Frame, _: ratatui::layout::Rect, _: &Look) {}

    fn is_recording(&self) -> bool {
        true
    }
}

impl App {
    fn await_replies(&mut self) {
        while self.is_waiting() {
            self.receive(self.replies.recv().unwrap());
        }
    }
}

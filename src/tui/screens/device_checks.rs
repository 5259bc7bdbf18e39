//! The checks that wait for a hand: taps on a tablet, and shaking a sensor.

use std::time::Duration;

use ratatui::prelude::*;
use strum::VariantArray;

use crate::clinic::Clinic;
use crate::device::Rig;
use crate::device::bench::Chosen;
use crate::device::checks::{self, TapCheck};
use crate::device::tablet::{Found, Tablet};
use crate::domain::Site;
use crate::tui::keys::{Binding, bind};
use crate::tui::screen::{Cx, Screen};
use crate::tui::theme::Look;
use crate::tui::widgets::{popup, prose};

const PACE: Option<Duration> = Some(Duration::from_millis(100));

fn checklist(frame: &mut Frame, area: Rect, title: &str, lines: Vec<String>, at: usize, look: &Look) {
    let inner = popup(frame, area, title, lines.len(), look);
    for (place, (line, row)) in lines.into_iter().zip(inner.rows()).enumerate() {
        frame.render_widget(if place == at { prose([line]).reversed() } else { prose([line]).fg(look.theme.dim) }, row);
    }
}

pub struct Taps {
    check: TapCheck,
    tablet: Tablet,
    rig: Rig,
    taps: Vec<(f64, f64)>,
    /// When the last tap was seen to end, on the rig's clock.
    since_s: f64,
}

impl Taps {
    pub fn open<S: Screen>(check: TapCheck, found: Found, cx: &mut Cx<S>) {
        let open = move |clinic: &mut Clinic| Ok((found.tablet.clone(), clinic.bench()?.open_tablet(found)?));
        cx.ask(open, move |_, (tablet, rig), cx| {
            rig.stage.iter().for_each(|stage| stage.tap(&check.ideal_taps_mm()));
            cx.open(Self { check, tablet, rig, taps: Vec::new(), since_s: 0.0 });
        });
    }
}

impl Screen for Taps {
    const IS_POPUP: bool = true;

    fn keys(&self) -> Vec<Binding<Self>> {
        vec![bind::<Self>("Backspace", "Tap that again", |this, _| _ = this.taps.pop()).when(!self.taps.is_empty())]
    }

    fn pace(&self) -> Option<Duration> {
        PACE.filter(|_| self.taps.len() < self.check.taps())
    }

    fn tick(&mut self, cx: &mut Cx<Self>) {
        let now_s = self.rig.now_s();
        if let Some(tap) = checks::taps(&self.rig.since(self.since_s), now_s).first() {
            self.taps.push(*tap);
            self.since_s = now_s;
        }
        self.rig.lost().into_iter().for_each(|reason| cx.complain(reason));
        if self.taps.len() == self.check.taps() {
            let (check, taps, tablet) = (self.check, self.taps.clone(), self.tablet.clone());
            cx.finish(move |clinic| {
                let mut bench = clinic.bench()?;
                let message = check.apply(&taps, &tablet, &mut bench)?;
                clinic.change_bench(|own| *own = bench).map(|()| message)
            });
        }
    }

    fn view(&self, frame: &mut Frame, area: Rect, look: &Look) {
        let title = if self.check == TapCheck::Ruler { "Ruler check" } else { "Locate the template" };
        checklist(frame, area, title, self.check.instructions(), self.taps.len(), look);
    }
}

pub struct Shake {
    wearables: Vec<Chosen>,
    rig: Rig,
    /// For each site so far, the wearable that was shaken for it.
    found: Vec<Option<usize>>,
    since_s: f64,
}

impl Shake {
    pub fn open<S: Screen>(cx: &mut Cx<S>) {
        let open = |clinic: &mut Clinic| {
            let bench = clinic.bench()?;
            Ok((bench.open_serial(&bench.wearables()?)?, bench.wearables()?))
        };
        cx.ask(open, |_, (rig, wearables), cx| {
            rig.stage.iter().for_each(|stage| stage.shake(0));
            cx.open(Self { wearables, rig, found: Vec::new(), since_s: 0.0 });
        });
    }

    fn is_finished(&self) -> bool {
        self.found.len() == Site::VARIANTS.len() || self.found.iter().flatten().count() == self.wearables.len()
    }

    fn answer(&mut self, place: Option<usize>, cx: &mut Cx<Self>) {
        self.found.push(place);
        self.since_s = self.rig.now_s();
        self.rig.stage.iter().for_each(|stage| stage.shake(self.found.iter().flatten().count()));
        if self.is_finished() {
            let site = |place: usize| Some(Site::VARIANTS[self.found.iter().position(|found| *found == Some(place))?]);
            let sited: Vec<Chosen> = self
                .wearables
                .iter()
                .enumerate()
                .map(|(place, chosen)| Chosen { site: site(place), ..chosen.clone() })
                .collect();
            cx.finish(|clinic| {
                clinic
                    .change_bench(|bench| sited.into_iter().for_each(|one| bench.choose(one)))
                    .map(|()| "The sites are saved.".into())
            });
        }
    }
}

impl Screen for Shake {
    const IS_POPUP: bool = true;

    fn keys(&self) -> Vec<Binding<Self>> {
        vec![bind::<Self>("Enter", "No sensor goes there", |this, cx| this.answer(None, cx)).when(!self.is_finished())]
    }

    fn pace(&self) -> Option<Duration> {
        PACE.filter(|_| !self.is_finished())
    }

    fn tick(&mut self, cx: &mut Cx<Self>) {
        self.rig.lost().into_iter().for_each(|reason| cx.complain(reason));
        let from_s = self.rig.now_s() - 0.7;
        let shaken = checks::shaken(&self.rig.since(from_s))
            .filter(|place| from_s > self.since_s && !self.found.contains(&Some(*place)));
        if shaken.is_some() {
            self.answer(shaken, cx);
        }
    }

    fn view(&self, frame: &mut Frame, area: Rect, look: &Look) {
        let line = |(place, site): (usize, &Site)| match self.found.get(place) {
            Some(Some(found)) => format!("{site}: {} on {}", self.wearables[*found].kind, self.wearables[*found].port),
            Some(None) => format!("{site}: none"),
            None => format!("Shake the sensor for the {site}, and leave the others still."),
        };
        checklist(
            frame,
            area,
            "Sites by shaking",
            Site::VARIANTS.iter().enumerate().map(line).collect(),
            self.found.len(),
            look,
        );
    }
}

//! What is plugged in, and how well it works.

use std::path::Path;

use super::Result;
use super::bench::{Bench, Chosen};
use super::checks::{Health, health};
use super::serial::{self, Port};
use super::tablet::Found;

#[derive(Clone)]
pub enum Listed {
    Tablet(Found),
    /// With the reason.
    Refused(String),
    /// With its path, if it is plugged in.
    Chosen(Chosen, Option<String>),
    Port(Port),
}

impl Listed {
    pub const HEADING: [&str; 3] = ["Device", "Port", "State"];

    pub fn cells(&self) -> [String; 3] {
        match self {
            Self::Tablet(Found { tablet, path }) => [tablet.model.clone(), path.clone(), tablet.about()],
            Self::Refused(reason) => ["tablet".into(), String::new(), reason.clone()],
            Self::Port(port) => [port.product.clone(), port.path.clone(), "not chosen".into()],
            Self::Chosen(chosen, path) => {
                let name = chosen.lines.as_ref().map_or(chosen.kind.to_string(), |lines| lines.name.clone());
                let site = chosen.site.map_or("chosen".into(), |site| format!("on the {site}"));
                [
                    name,
                    path.clone().unwrap_or(chosen.port.clone()),
                    if path.is_some() { site } else { "unplugged".into() },
                ]
            }
        }
    }
}

impl Bench {
    /// Opens nothing.
    pub fn list(&self) -> Vec<Listed> {
        let ((found, refused), ports) =
            (self.tablets(), if self.pretence.is_some() { Vec::new() } else { serial::ports() });
        let chosen = |chosen: &Chosen| {
            let path = Port::named(&chosen.port).path;
            Listed::Chosen(chosen.clone(), (self.pretence.is_some() || Path::new(&path).exists()).then_some(path))
        };
        let others = ports.into_iter().filter(|port| self.serial.iter().all(|chosen| chosen.port != port.identity));
        let tablets =
            found.into_iter().map(Listed::Tablet).chain(refused.iter().map(|error| Listed::Refused(error.to_string())));
        tablets.chain(self.serial.iter().map(chosen)).chain(others.map(Listed::Port)).collect()
    }

    /// Listens for two seconds. `None` for what may not be opened.
    pub fn test(&self, listed: &Listed) -> Option<Result<Vec<Health>>> {
        let rig = match listed {
            Listed::Tablet(found) => self.open_tablet(found.clone()),
            Listed::Chosen(chosen, _) => self.open_serial(std::slice::from_ref(chosen)),
            Listed::Refused(_) | Listed::Port(_) => return None,
        };
        Some(rig.map(|rig| {
            std::thread::sleep(std::time::Duration::from_secs(2));
            health(&rig.since(0.0))
        }))
    }
}

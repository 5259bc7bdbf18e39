//! Reads pen files: tables with named columns, `.svc`, and the UCI spiral layout.

use std::collections::BTreeMap;

use super::file::{FileError, Hints, Part, TIME, seconds, stated_ticks_per_second, ticks_per_second};
use super::{Pen, Recorded};
use crate::domain::Task;
use crate::stats::extent;
use crate::table::{Table, TableError, name_key};

const X: &str = "x_mm|x_cm|x_in|x|x_px|pos_x|x_pos|pen_x|x_position|x_coordinate";
const Y: &str = "y_mm|y_cm|y_in|y|y_px|pos_y|y_pos|pen_y|y_position|y_coordinate";
const PRESSURE: &str = "pressure|press|p|pen_pressure|force";
const CONTACT: &str = "contact|pen_down|pen_status|on_surface|tip";
const PART: &str = "part|test_id|trial";

/// Which column holds what.
#[derive(Default)]
struct Layout {
    position: [usize; 2],
    time: Option<usize>,
    pressure: Option<usize>,
    contact: Option<usize>,
    part: Option<usize>,
    ticks_per_second: Option<f64>,
    mm_per_unit: Option<f64>,
    is_uci: bool,
}

pub fn parts(mut table: Table, hints: &Hints) -> Result<Vec<Part>, FileError> {
    let layout = layout(&mut table, &hints.columns)?;
    if layout.mm_per_unit.zip(hints.mm_per_unit).is_some_and(|(stated, given)| stated != given) {
        return Err(FileError::ScaledTwice);
    }
    let wanted = [layout.time, Some(layout.position[0]), Some(layout.position[1]), layout.pressure, layout.contact];
    // A column that is named but never filled in is as good as absent.
    let wanted = wanted.map(|column| column.filter(|at| table.rows().any(|row| !matches!(row.number(*at), Ok(None)))));
    let mut series: BTreeMap<&str, [Vec<f64>; 5]> = BTreeMap::new();
    'rows: for (index, row) in table.rows().enumerate() {
        let mut sample = [index as f64; 5];
        for (value, column) in sample.iter_mut().zip(wanted) {
            // A sample with an empty cell is a lost frame.
            let Some(number) = column.map_or(Ok(Some(*value)), |column| row.number(column))? else { continue 'rows };
            *value = number;
        }
        let part = series.entry(row.text(layout.part)).or_default();
        part.iter_mut().zip(sample).for_each(|(values, value)| values.push(value));
    }
    if series.is_empty() || wanted[1].is_none() || wanted[2].is_none() {
        return Err(TableError::Empty.into());
    }
    let ticks_per_second = match wanted[0] {
        None => hints.rate_hz.ok_or(FileError::NoTime)?,
        Some(_) => ticks_per_second(series.values().map(|[time, ..]| &time[..]), layout.ticks_per_second)?,
    };
    let part = |(name, [time, x, y, pressure, contact]): (&str, [Vec<f64>; 5])| {
        if x.iter().chain(&y).chain(&pressure).any(|value| value.abs() > 1e9) {
            return Err(FileError::Implausible);
        }
        let time_s = seconds(&time, ticks_per_second)?;
        let is_a_share = extent(pressure.iter().copied()).1 <= 1.0;
        let pen = Pen {
            time_s,
            x,
            y,
            pressure: wanted[3].map(|_| pressure),
            contact: wanted[4].map(|_| contact),
            mm_per_unit: layout.mm_per_unit.or(hints.mm_per_unit),
            full_pressure: hints.full_pressure.or(layout.is_uci.then_some(1023.0)).or(is_a_share.then_some(1.0)),
        };
        let task = layout.is_uci.then_some(if name == "2" { Task::Circle } else { Task::Spiral });
        Ok(Part { name: layout.part.map(|_| name.to_owned()), task, ..Part::of(Recorded::Pen(pen)) })
    };
    series.into_iter().map(part).collect()
}

fn layout(table: &mut Table, columns: &[String]) -> Result<Layout, FileError> {
    if columns.iter().any(|column| column.contains('=')) {
        let mut names = Vec::new();
        let pairs = columns.iter().map(|pair| pair.split_once('=').ok_or_else(|| FileError::Columns(pair.clone())));
        let pairs: Vec<_> = pairs.collect::<Result<_, _>>()?;
        let header = table.header([pairs[0].1], [])?;
        names.resize(header.names.len(), "-".to_owned());
        for (meaning, name) in pairs {
            let at = header.names.iter().position(|found| name_key(found) == name_key(name));
            let absent = || TableError::NoColumn { missing: name.into(), found: header.names.join(", ") };
            names[at.ok_or_else(absent)?] = meaning.into();
        }
        return listed(&names);
    }
    if !columns.is_empty() {
        table.start_at(|row| row.width >= columns.len() && row.is_numeric()).ok_or(TableError::Empty)?;
        return listed(columns);
    }
    let missing = match table.header([X, Y], [TIME, PRESSURE, CONTACT, PART]) {
        Ok(header) => return named(header.needed, header.optional, &header.names),
        Err(missing @ TableError::NoColumn { .. }) => missing,
        Err(other) => return Err(other.into()),
    };
    let has_words = table.rows().next().is_some_and(|row| !row.is_numeric());
    let unknown = if has_words { missing.into() } else { FileError::UnknownLayout };
    if table.start_at(|row| row.width == 7 && row.is_numeric()).is_none() {
        return Err(unknown);
    }
    // Both layouts have seven numbers a row. They differ in where the clock and the small whole numbers are.
    let all_within = |column: usize, top: f64| {
        table.rows().all(
            |row| matches!(row.number(column), Ok(Some(value)) if value.fract() == 0.0 && (0.0..=top).contains(&value)),
        )
    };
    let plain = Layout { position: [0, 1], ..Layout::default() };
    match (all_within(3, 1.0), all_within(6, 2.0)) {
        (true, _) => Ok(Layout { time: Some(2), contact: Some(3), pressure: Some(6), ..plain }),
        (_, true) => Ok(Layout { time: Some(5), pressure: Some(3), part: Some(6), is_uci: true, ..plain }),
        _ => Err(unknown),
    }
}

/// The layout in which each column holds what `names` says.
fn listed(names: &[String]) -> Result<Layout, FileError> {
    let is_called = |name: &str, column: &str| column.split('|').any(|known| name_key(known) == name_key(name));
    let kinds = [X, Y, TIME, PRESSURE, CONTACT, PART];
    let misfit = |name: &str| FileError::Columns(name.into());
    if let Some(name) = names.iter().find(|name| !name_key(name).is_empty() && !is_called(name, &kinds.join("|"))) {
        return Err(misfit(name));
    }
    let [x, y, optional @ ..] = kinds.map(|column| names.iter().position(|name| is_called(name, column)));
    let (x, y) = x.zip(y).ok_or_else(|| misfit(&names.join(",")))?;
    named([x, y], optional, names)
}

fn named(position: [usize; 2], optional: [Option<usize>; 4], names: &[String]) -> Result<Layout, FileError> {
    let unit = |column: usize, units: &[(&str, f64)]| {
        units.iter().find(|(suffix, _)| name_key(&names[column]).ends_with(suffix)).map(|(_, size)| *size)
    };
    let [mm_per_unit, mm_per_y] = position.map(|column| unit(column, &[("mm", 1.0), ("cm", 10.0), ("in", 25.4)]));
    let [time, pressure, contact, part] = optional;
    let ticks_per_second = time.and_then(|time| stated_ticks_per_second(&names[time]));
    let layout = Layout { position, time, pressure, contact, part, ticks_per_second, mm_per_unit, is_uci: false };
    if mm_per_unit == mm_per_y { Ok(layout) } else { Err(FileError::MixedUnits) }
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use super::*;

    fn read(text: &str, columns: &str) -> Result<Vec<Part>, FileError> {
        let columns = columns.split(',').filter(|name| !name.is_empty()).map(String::from).collect();
        parts(Table::from_bytes(text.as_bytes(), None)?, &Hints { columns, ..Hints::default() })
    }

    #[test]
    fn every_layout_gives_the_same_samples() {
        let files = [
            ("time_s,x,y,pressure\n1,5,7,300\n1.01,6,8,0\n", ""),
            ("Y;Pressure;Time (ms);X\n7;300;1000;5\n8;0;1010;6\n", ""),
            ("t x y p\n1000000 5 7 300\n1010000 6 8 0\n", ""),
            ("3\n5 7 1000 1 90 45 300\n6 8 1010 0 90 45 0\n", ""),
            ("5;7;0;300;830;1000;1\r\n6;8;0;0;830;1010;1\r\n", ""),
            ("9,7,5,1000,300\n9,8,6,1010,0\n", "-,y,x,time_ms,pressure"),
            ("Zeit,B,A,Druck\n1000,7,5,300\n1010,8,6,0\n", "x=A,y=B,time=Zeit,pressure=Druck"),
        ];
        for (text, columns) in files {
            let pen = read(text, columns).unwrap().remove(0).recorded.pen().unwrap().clone();
            assert_eq!((&pen.time_s[..], &pen.x[..], &pen.y[..]), (&[1.0, 1.01][..], &[5.0, 6.0][..], &[7.0, 8.0][..]));
            assert!(pen.is_down(0) && !pen.is_down(1) && pen.mm_per_unit.is_none(), "{text}");
        }
    }

    #[test]
    fn units_come_only_from_the_header() {
        assert_eq!(
            read("t,X [cm],Y [cm]\n0,1,1\n0.01,2,2", "").unwrap()[0].recorded.pen().unwrap().mm_per_unit,
            Some(10.0)
        );
        assert_matches!(read("t,x_mm,y_cm\n0,1,1\n0.01,2,2", ""), Err(FileError::MixedUnits));
        assert_matches!(read("time_s,x,y\n0,1,1\n10,2,2", ""), Err(FileError::Rate(_)));
        assert_matches!(read("time_s,x,y\n1,1,1\n0.99,2,2", ""), Err(FileError::NotInOrder));
        assert_matches!(read("x,y\n1,1\n2,2", ""), Err(FileError::NoTime));
        assert_matches!(read("1,2,3\n4,5,6", ""), Err(FileError::UnknownLayout));
    }
}

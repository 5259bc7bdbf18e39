//! Numbers with either decimal mark, and with or without grouped thousands.

const MISSING: [&str; 8] = ["", "-", "na", "n/a", "#n/a", "nan", "null", "none"];

fn is_spacing(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\'' | '’')
}

/// The decimal mark that a cell shows beyond doubt. `1,234` shows none, as it may be grouped thousands.
fn shown_mark(cell: &str) -> Option<char> {
    if !cell.chars().all(|c| c.is_ascii_digit() || is_spacing(c) || ".,+-−eE".contains(c)) {
        return None;
    }
    let at = cell.rfind(['.', ','])?;
    let (whole, fraction) = (cell[..at].trim_start_matches(['+', '-', '−']), &cell[at + 1..]);
    let mark = char::from(cell.as_bytes()[at]);
    let may_group = fraction.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0');
    (!may_group && !whole.contains(mark)).then_some(mark)
}

/// The decimal mark of a table: the one that most of its cells show.
pub fn decimal_mark<'a>(cells: impl IntoIterator<Item = &'a str>) -> Option<char> {
    let votes = cells.into_iter().filter_map(shown_mark).take(1000);
    let lead: i32 = votes.map(|mark| if mark == ',' { 1 } else { -1 }).sum();
    (lead != 0).then_some(if lead > 0 { ',' } else { '.' })
}

/// Reads a cell. The table's decimal mark is asked for only where the cell has a point or a comma.
pub fn parse(cell: &str, table_mark: impl FnOnce() -> Option<char>) -> Result<Option<f64>, String> {
    let mark = if cell.contains(['.', ',']) { table_mark() } else { Some('.') };
    if let (Ok(value), None | Some('.')) = (cell.parse::<f64>(), mark)
        && value.is_finite()
    {
        return Ok(Some(value));
    }
    if MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word)) {
        return Ok(None);
    }
    let read = |mark: char| {
        let (whole, fraction) = cell.split_once(mark).unwrap_or((cell, ""));
        let mut groups = whole.split(|c| is_spacing(c) || c == '.' || c == ',');
        let mut plain = groups.next()?.to_owned();
        for group in groups {
            plain += Some(group).filter(|group| group.len() == 3)?;
        }
        if !fraction.is_empty() {
            plain = format!("{plain}.{fraction}");
        }
        plain.replace('−', "-").parse::<f64>().ok().filter(|value| value.is_finite())
    };
    match (shown_mark(cell).or(mark), read('.'), read(',')) {
        (Some('.'), Some(value), _) | (Some(','), _, Some(value)) => Ok(Some(value)),
        (None, Some(value), None) | (None, None, Some(value)) => Ok(Some(value)),
        (None, Some(_), Some(_)) => Err(format!(
            "\"{cell}\" could have a decimal comma or grouped thousands; save numbers with a decimal point"
        )),
        _ => Err(format!("\"{cell}\" is not a number; correct or empty the cell")),
    }
}

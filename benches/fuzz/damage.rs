//! Ways in which files go wrong.

use rand::RngExt;
use rand::seq::IndexedRandom;
use tremorlab::stats::Random;

const TOKENS: &str = "0|-0|1|-1|2|13|255|256|65536|1e-300|1e-9|0.5|1e6|999999999|4294967296|18446744073709551615|1e308|\
    -1e308|NaN|inf|null|true||,|;|\t|\n|\r|\"|'| |.|-|:|[|]|{|}|[]|=|\
    \0|\u{FEFF}|é|İ|李|−|\x1b|9999-12-31|0000-01-01|+14:00";

pub fn damaged(input: &[u8], corpus: &[Vec<u8>], random: &mut Random) -> Vec<u8> {
    let (mut bytes, tokens) = (input.to_vec(), TOKENS.split('|').collect::<Vec<_>>());
    for _ in 0..*[1, 1, 1, 2, 4, 16].choose(random).unwrap() {
        // Headers are where a file says how to read the rest.
        let within = if random.random_bool(0.3) { bytes.len().min(200) } else { bytes.len() };
        let at = random.random_range(0..=within);
        let end = (at + (1 << random.random_range(0..14))).min(bytes.len());
        let token = tokens.choose(random).unwrap().bytes();
        match random.random_range(0..10) {
            0 => bytes.get_mut(at).into_iter().for_each(|byte| *byte ^= 1 << random.random_range(0..8)),
            1 => bytes.get_mut(at).into_iter().for_each(|byte| *byte = random.random()),
            2 => drop(bytes.drain(at..end)),
            3 => drop(bytes.splice(at..at, token)),
            4 => drop(bytes.splice(at..at, bytes[at..end].repeat(random.random_range(1..20)))),
            5 if random.random_bool(0.5) => bytes.truncate(at),
            5 => drop(bytes.splice(at..end, corpus.choose(random).unwrap().iter().skip(at).take(end - at).copied())),
            6 => bytes = with_column(&bytes, random.random_range(0..8), &token.collect::<Vec<_>>(), at),
            _ => {
                let is_edge = |byte: &u8| !byte.is_ascii_alphanumeric() && !b".-".contains(byte);
                let from = bytes[..at].iter().rposition(is_edge).map_or(0, |edge| edge + 1);
                let to = bytes[at..].iter().position(is_edge).map_or(bytes.len(), |edge| at + edge);
                bytes.splice(from..to, token);
            }
        }
    }
    bytes
}

/// A channel that sticks at one value from some row on.
fn with_column(bytes: &[u8], column: usize, value: &[u8], from: usize) -> Vec<u8> {
    let row = |row: &[u8]| {
        let cells = row.split(|byte| *byte == b',').enumerate();
        cells.map(|(at, cell)| if at == column { value } else { cell }).collect::<Vec<_>>().join(&b',')
    };
    [&bytes[..from], &bytes[from..].split(|byte| *byte == b'\n').map(row).collect::<Vec<_>>().join(&b'\n')].concat()
}

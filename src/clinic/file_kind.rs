//! Recognising a file that an output would replace.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use memchr::memmem;

use crate::registry::Home;

/// Holds the hash of a simulated recording, whose contents are otherwise those of a real one.
const SYNTHETIC_ATTRIBUTE: &str = "user.tremorlab.synthetic";
const MAX_INSPECTED_BYTES: u64 = 128 << 20;
const HEAD_BYTES: u64 = 4 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileKind {
    /// Nothing, an empty file, a device or a pipe.
    Vacant,
    /// A report, an export, a template, a model or a simulated recording, which can be made again.
    Reproducible,
    Backup,
    RegistryFile,
    /// It may be the only copy of a recording, or a password.
    Unknown,
}

pub fn identify_file(path: &Path) -> io::Result<FileKind> {
    if Home::holds(path) {
        return Ok(FileKind::RegistryFile);
    }
    if path == Path::new("-") || !path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > 0) {
        return Ok(FileKind::Vacant);
    }
    let head = read_prefix(path, HEAD_BYTES)?;
    let is_reproducible = if head.starts_with(b"PK") {
        let Ok(archive) = zip::ZipArchive::new(File::open(path)?) else { return Ok(FileKind::Unknown) };
        if crate::registry::is_backup_archive(&archive) {
            return Ok(FileKind::Backup);
        }
        is_exported_archive(&archive)
    } else if head.starts_with(b"%PDF") {
        is_generated_pdf(&read_prefix(path, MAX_INSPECTED_BYTES)?)
    } else {
        is_generated_text(&head) || is_marked_synthetic(path)?
    };
    Ok(if is_reproducible { FileKind::Reproducible } else { FileKind::Unknown })
}

/// Lets a later output replace this file. Without extended attributes it stays protected, as a real recording is.
pub fn mark_as_synthetic(path: &Path, contents: &[u8]) {
    crate::os::set_extended_attribute(path, SYNTHETIC_ATTRIBUTE, blake3::hash(contents).as_bytes()).ok();
}

/// The hash is compared because copying a real recording over the file keeps its attributes.
fn is_marked_synthetic(path: &Path) -> io::Result<bool> {
    let Some(hash) = crate::os::get_extended_attribute(path, SYNTHETIC_ATTRIBUTE) else { return Ok(false) };
    Ok(blake3::Hasher::new().update_reader(File::open(path)?)?.finalize() == hash)
}

fn read_prefix(path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(max_bytes).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// REDCap, BIDS, a batch of reports, or a workbook that no spreadsheet program has saved since.
fn is_exported_archive(archive: &zip::ZipArchive<File>) -> bool {
    let contains = |name: &str| archive.index_for_name(name).is_some();
    let is_report = |name: &str| name.starts_with("report-") && name.ends_with(".pdf");
    let is_workbook = archive.index_for_name("xl/worksheets/sheet1.xml") == Some(0) && !contains("docProps/app.xml");
    is_workbook
        || contains("set-up.txt") && contains("records.csv")
        || contains("scans.json") && contains("participants.json")
        || archive.file_names().all(|name| name.is_ok_and(|name| is_report(&name)))
}

/// A scan of a paper spiral holds an image, and other programs name themselves as the producer.
fn is_generated_pdf(bytes: &[u8]) -> bool {
    let contains = |text: &str| memmem::find(bytes, text.as_bytes()).is_some();
    contains("+DejaVuSans") && !contains("/Producer") && !contains("/XObject")
}

fn is_generated_text(head: &[u8]) -> bool {
    const PREFIXES: [&str; 4] = [
        "<!doctype html><html lang=en><meta charset=utf-8>",
        r#"{"resourceType":"Bundle","type":"collection""#,
        "name,is,unit,meaning\n",
        "tremorlab model ",
    ];
    let text = String::from_utf8_lossy(head);
    let mut lines = text.lines();
    let is_table = lines.next().is_some_and(|header| header.starts_with("patient,") && header.ends_with(",last_row"));
    let is_report = lines.next().is_some_and(|imprint| imprint.contains(". tremorlab "));
    is_table || is_report || PREFIXES.iter().any(|prefix| text.starts_with(prefix))
}

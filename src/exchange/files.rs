//! Where a format of many files goes: into a folder, or into one ZIP archive that streams.

use std::fs::File;
use std::io::{BufWriter, Result, Write};
use std::mem::ManuallyDrop;
use std::path::Path;

use zip::write::{SimpleFileOptions, StreamWriter, ZipWriter};

pub trait Files {
    /// Ends the file before it. Names are the product's own, never a user's text.
    fn open(&mut self, name: &str) -> Result<&mut dyn Write>;
}

/// Dropping the writer would finish the archive, and one that failed would then look whole.
pub struct Archive<'a>(ManuallyDrop<BufWriter<ZipWriter<StreamWriter<&'a mut dyn Write>>>>, SimpleFileOptions);

impl<'a> Archive<'a> {
    pub fn new(out: &'a mut dyn Write) -> Self {
        let options = SimpleFileOptions::default().compression_level(Some(2)).unix_permissions(0o600);
        Self(ManuallyDrop::new(BufWriter::with_capacity(1 << 16, ZipWriter::new_stream(out))), options)
    }

    /// For encrypted files, which do not compress, and may pass 4 GB.
    pub fn stored(out: &'a mut dyn Write) -> Self {
        let Self(writer, options) = Self::new(out);
        Self(
            writer,
            options.compression_method(zip::CompressionMethod::Stored).compression_level(None).large_file(true),
        )
    }

    pub fn finish(self) -> Result<()> {
        ManuallyDrop::into_inner(self.0).into_inner()?.finish()?.flush()
    }
}

impl Files for Archive<'_> {
    fn open(&mut self, name: &str) -> Result<&mut dyn Write> {
        self.0.flush()?;
        self.0.get_mut().start_file(name, self.1)?;
        Ok(self)
    }
}

impl Write for Archive<'_> {
    fn write(&mut self, bytes: &[u8]) -> Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> Result<()> {
        self.0.flush()
    }
}

pub struct Folder<'a> {
    root: &'a Path,
    file: Option<BufWriter<File>>,
}

impl<'a> Folder<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self { root, file: None }
    }

    pub fn finish(&mut self) -> Result<()> {
        self.file.take().map_or(Ok(()), |mut file| file.flush())
    }
}

impl Files for Folder<'_> {
    fn open(&mut self, name: &str) -> Result<&mut dyn Write> {
        self.finish()?;
        let path = self.root.join(name);
        path.parent().map(crate::os::private_folder).transpose()?;
        Ok(self.file.insert(BufWriter::new(crate::os::private_file(&path)?)))
    }
}

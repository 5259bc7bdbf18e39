//! One report, as text, HTML or PDF.

use std::io;

use super::{Section, html, layout, pdf};
use crate::domain::words;
use crate::figure::Figure;

words! {
    pub enum Format { Text, Html, Pdf }
}

pub enum Block {
    Section(Section),

    /// Side by side, under a title. Text has no figures, so each must also be told by a table.
    Figures(String, Vec<Figure>),
}

pub struct Document {
    pub title: String,
    /// At the foot of every page.
    pub imprint: String,
    pub blocks: Vec<Block>,
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Text => "txt",
            Self::Html => "html",
            Self::Pdf => "pdf",
        }
    }
}

impl Document {
    fn text(&self) -> String {
        let sections = self.blocks.iter().filter_map(|block| match block {
            Block::Section(section) => Some(section.to_string()),
            Block::Figures(..) => None,
        });
        let top = Section::new("", [&self.title, &self.imprint].map(|line| vec![line.clone()]));
        [top.to_string()].into_iter().chain(sections).collect::<Vec<_>>().join("\n")
    }

    pub fn bytes(&self, format: Format) -> io::Result<Vec<u8>> {
        match format {
            Format::Text => Ok(self.text().into()),
            Format::Html => Ok(html::page(self).into()),
            Format::Pdf => pdf::document(&layout::pages(self)),
        }
    }
}

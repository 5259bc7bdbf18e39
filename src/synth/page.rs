//! A drawing on paper, and the scanner or the phone that takes its picture.

use image::GrayImage;
use imageproc::geometric_transformations::Projection;
use rand::RngExt;

use super::{CENTRE_MM, Drawing};
use crate::domain::sheet;
use crate::stats::random;

/// A4, on its side.
const PAGE_MM: (f32, f32) = (297.0, 210.0);

#[derive(Clone, Debug)]
pub struct Scan {
    pub dpi: f64,
    pub pen_mm: f64,
    /// From 0 for black; a pencil is about 150.
    pub pen_grey: u8,
    pub is_own_sheet: bool,
    /// A black guide under the drawing, as on other forms.
    pub has_guide: bool,
    pub turned_deg: f64,
    /// From the page's centre to each drawing's.
    pub places_mm: Vec<(f64, f64)>,
    /// Zero for a flatbed. Otherwise a phone, which sees the far edge shorter by this share, on a table, in uneven
    /// light.
    pub slant: f64,
}

impl Default for Scan {
    fn default() -> Self {
        let places_mm = vec![sheet::BOXES[1].1];
        Self {
            dpi: 300.0,
            pen_mm: 0.5,
            pen_grey: 40,
            is_own_sheet: true,
            has_guide: false,
            turned_deg: 0.0,
            places_mm,
            slant: 0.0,
        }
    }
}

struct Camera {
    picture: GrayImage,
    onto: Projection,
}

impl Camera {
    fn disc(&mut self, (x, y): (f64, f64), radius_mm: f64, grey: u8) {
        let [(x, y), (edge_x, edge_y)] = [x, x + radius_mm].map(|x| self.onto * (x as f32, y as f32));
        let radius = (edge_x - x).hypot(edge_y - y);
        let near = |at: f32, end: u32| (at - radius - 1.0) as u32..((at + radius + 2.0) as u32).min(end);
        let (columns, rows) = (near(x, self.picture.width()), near(y, self.picture.height()));
        for (column, row) in rows.flat_map(|row| columns.clone().map(move |column| (column, row))) {
            let cover =
                (radius + 0.5 - ((column as f32 - x).powi(2) + (row as f32 - y).powi(2)).sqrt()).clamp(0.0, 1.0);
            let pixel = &mut self.picture.get_pixel_mut(column, row).0[0];
            let over = |under: u8| (f32::from(under) + cover * (f32::from(grey) - f32::from(under))) as u8;
            *pixel = if grey == 255 { over(*pixel) } else { over(255).min(*pixel) };
        }
    }

    fn line(&mut self, points: &[(f64, f64)], width_mm: f64, grey: u8) {
        for [from, to] in points.array_windows() {
            let steps = ((to.0 - from.0).hypot(to.1 - from.1) / (0.15 * width_mm)).ceil();
            let between = (0..steps as usize)
                .map(|step| step as f64 / steps)
                .map(|share| (from.0 + share * (to.0 - from.0), from.1 + share * (to.1 - from.1)));
            between.for_each(|point| self.disc(point, width_mm / 2.0, grey));
        }
    }
}

impl Scan {
    pub fn of(&self, drawing: &Drawing) -> GrayImage {
        let (scale, (width, height), slant) = (self.dpi as f32 / 25.4, PAGE_MM, self.slant as f32);
        let corners =
            [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)].map(|(x, y)| (x * width / 2.0, y * height / 2.0));
        let slanted = Projection::from_control_points(
            corners,
            corners.map(|(x, y)| (if y < 0.0 { x * (1.0 - slant) } else { x }, y * (1.0 - slant / 2.0))),
        );
        let (width, height) = if slant > 0.0 { (1.25 * width, 1.25 * width * 0.75) } else { (width, height) };
        let onto = Projection::scale(scale, scale)
            * Projection::translate(width / 2.0, height / 2.0)
            * Projection::rotate(self.turned_deg.to_radians() as f32);
        let picture =
            GrayImage::from_pixel((width * scale).round() as u32, (height * scale).round() as u32, [255].into());
        let mut camera = Camera { picture, onto: slanted.map_or(onto, |slanted| onto * slanted) };
        for sheet::Disc { at_mm, radius_mm, colour } in sheet::discs().into_iter().filter(|_| self.is_own_sheet) {
            camera.disc(at_mm, radius_mm, (colour.map(u16::from).iter().sum::<u16>() / 3) as u8);
        }
        let pen = Drawing { rate_hz: 400.0, noise_mm: 0.0, ..drawing.clone() }.draw().pen;
        for (across, down) in &self.places_mm {
            let guide = (0..=2_000)
                .map(|step| drawing.task.template_point(f64::from(step) / 2_000.0))
                .map(|(x, y)| (x + across, y + down));
            camera.line(&guide.filter(|_| self.has_guide).collect::<Vec<_>>(), 0.4, 20);
            let points: Vec<_> =
                pen.x.iter().zip(&pen.y).map(|(x, y)| (x - CENTRE_MM.0 + across, y - CENTRE_MM.1 + down)).collect();
            camera.line(&points, self.pen_mm, self.pen_grey);
        }
        if slant == 0.0 {
            return camera.picture;
        }
        let (mut picture, back, mut random) =
            (imageproc::filter::gaussian_blur_f32(&camera.picture, 0.7), camera.onto.invert(), random(drawing.seed, 8));
        for (x, y, pixel) in picture.enumerate_pixels_mut() {
            let (x, y) = back * (x as f32, y as f32);
            let seen = if x.abs() < PAGE_MM.0 / 2.0 && y.abs() < PAGE_MM.1 / 2.0 { f32::from(pixel[0]) } else { 80.0 };
            // A gradient, and the soft edge of a shadow that crosses the right box.
            let light = (0.8 - 0.001 * x) * (0.65 + 0.35 * ((70.0 - x + 0.5 * y) / 6.0).clamp(0.0, 1.0));
            pixel.0 = [(seen * light + random.random_range(-4.0..4.0)) as u8];
        }
        picture
    }
}

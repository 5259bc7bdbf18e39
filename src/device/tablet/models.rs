//! Wacom's models by USB id. The older ones describe no pen, so their layout and size can only be looked up.

use super::layouts::{Fields, LayoutA};
use super::{Layout, Scale, Tablet};

/// Name, layout, counts in a millimetre, top pressure; then each size's products, and greatest x and y.
type Family = (&'static str, char, f64, i32, &'static [(&'static [u16], i32, i32)]);

#[rustfmt::skip]
const FAMILIES: &[Family] = &[
    ("Intuos2", 'A', 100.0, 1023, &[
        (&[0x41], 12700, 10600), (&[0x42, 0x47], 20320, 16240), (&[0x43], 30480, 24060), (&[0x44], 30480, 31680),
        (&[0x45], 45720, 31680),
    ]),
    ("Intuos3", 'A', 200.0, 1023, &[
        (&[0xB0], 25400, 20320), (&[0xB1], 40640, 30480), (&[0xB2], 60960, 45720), (&[0xB3], 60960, 60960),
        (&[0xB4], 97536, 60960), (&[0xB5], 54204, 31750), (&[0xB7], 31496, 19685),
    ]),
    ("Intuos4", 'A', 200.0, 2047, &[
        (&[0xB8], 31496, 19685), (&[0xB9], 44704, 27940), (&[0xBA], 65024, 40640), (&[0xBB], 97536, 60960),
        (&[0xBC], 40640, 25400),
    ]),
    ("Intuos5 or Pro", 'A', 200.0, 2047, &[
        (&[0x26, 0x29, 0x314], 31496, 19685), (&[0x27, 0x2A, 0x315], 44704, 27940), (&[0x28, 0x317], 65024, 40640),
    ]),
    ("Intuos 490 or 690", 'A', 100.0, 2047, &[(&[0x33B, 0x33C], 15200, 9500), (&[0x33D, 0x33E], 21600, 13500)]),
    ("Bamboo", 'B', 100.0, 1023, &[
        (&[0xD4, 0xDD], 14720, 9200), (&[0x300, 0x30E, 0x302], 15200, 9500), (&[0x301, 0x323, 0x303], 21600, 13500),
    ]),
    ("One by Wacom", 'B', 100.0, 2047, &[(&[0x37A], 15200, 9500), (&[0x37B], 21600, 13500)]),
    ("Intuos 4100 or 6100", 'C', 100.0, 4095, &[
        (&[0x374, 0x376, 0x3C5], 15200, 9500), (&[0x375, 0x378, 0x3C7], 21600, 13500),
    ]),
    ("Intuos Pro 2", 'C', 200.0, 8191, &[
        (&[0x392, 0x3DC], 31920, 19950), (&[0x357], 44800, 29600), (&[0x358], 62200, 43200),
    ]),
    ("Intuos Pro 3", 'D', 200.0, 8191, &[(&[0x3F5], 37400, 21000), (&[0x3F7], 52600, 29600), (&[0x3F9], 69800, 39000)]),
    ("One", 'E', 100.0, 4095, &[(&[0x100], 15200, 9500), (&[0x102, 0x103], 21600, 13500)]),
];

pub fn known(vendor: u16, product: u16) -> Option<Tablet> {
    let mut families = FAMILIES.iter().filter(|family| vendor == if family.1 == 'E' { 0x0531 } else { 0x056A });
    families.find_map(|(name, layout, counts_per_mm, top_pressure, sizes)| {
        let (_, x, y) = sizes.iter().find(|(products, ..)| products.contains(&product))?;
        let scale =
            Scale { extent: [*x, *y], top_pressure: *top_pressure, mm_per_count: Some([counts_per_mm.recip(); 2]) };
        let layout = match (layout, product) {
            ('A', 0x33B..=0x33E) => Layout::A(LayoutA::new(0x10, false, false)),
            ('A', _) => Layout::A(LayoutA::new(0x02, *name == "Intuos2", true)),
            _ => Layout::Fields(vec![Fields::wacom(*layout, scale)]),
        };
        Some(Tablet { vendor, product, model: format!("Wacom {name}"), calibration: None, scale, layout })
    })
}

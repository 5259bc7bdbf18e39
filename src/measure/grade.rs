//! A tremor's grade from its amplitude alone, by the amplitude anchors of MDS-UPDRS items 3.15 to 3.17.

use crate::domain::Site;

/// The lower bounds of grades 2, 3 and 4.
const ANCHORS_MM: [f64; 3] = [10.0, 30.0, 100.0];

/// The smallest peak-to-peak amplitude that a clinician sees. A wrist moves less than the fingertip that is watched.
pub fn get_visible_floor_mm(site: Option<Site>) -> f64 {
    if site == Some(Site::Wrist) { 0.5 } else { 1.0 }
}

pub fn estimate_grade(amplitude_mm: f64, site: Option<Site>) -> f64 {
    let bounds_mm = [get_visible_floor_mm(site)].into_iter().chain(ANCHORS_MM);
    bounds_mm.filter(|bound_mm| amplitude_mm >= *bound_mm).count() as f64
}

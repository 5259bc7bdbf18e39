//! Linear discriminant analysis, as a projection and as a classifier. Checked against: scikit-learn's.

use faer::{Mat, MatRef};

use super::Dataset;
use super::algebra::{Affine, centred, eigen};

/// Axes on which each class has unit variance, those that part the classes most first. `x` is centred.
pub fn axes(x: MatRef<f64>, data: &Dataset) -> Mat<f64> {
    let (counts, means) = (data.class_counts(), class_means(x, data));
    let within = Mat::from_fn(x.nrows(), x.ncols(), |row, at| x[(row, at)] - means[(data.class(row), at)]);
    let freedom = (x.nrows() as f64 - counts.iter().filter(|count| **count > 0.0).count() as f64).max(1.0);
    let (variances, vectors) = eigen((within.transpose() * &within).as_ref());
    let whitening =
        Mat::from_fn(x.ncols(), variances.len(), |at, axis| vectors[(at, axis)] * (freedom / variances[axis]).sqrt());
    let between = Mat::from_fn(data.classes, x.ncols(), |class, at| means[(class, at)] * counts[class].sqrt());
    let between = between * &whitening;
    let turned = eigen((between.transpose() * &between).as_ref()).1;
    whitening * turned.subcols(0, turned.ncols().min(data.classes - 1))
}

fn class_means(x: MatRef<f64>, data: &Dataset) -> Mat<f64> {
    let counts = data.class_counts();
    let share = |class: usize, row: usize| if data.class(row) == class { counts[class].recip() } else { 0.0 };
    Mat::from_fn(data.classes, x.nrows(), share) * x
}

/// Gives each class's log probability, up to a constant.
pub fn classifier(data: &Dataset) -> Affine {
    let (x, origin) = centred(data.matrix());
    let axes = axes(x.as_ref(), data);
    let means = class_means(x.as_ref(), data) * &axes;
    let mut logs = Affine::along((&axes * means.transpose()).as_ref(), &origin);
    for ((offset, mean), count) in logs.offsets.iter_mut().zip(means.row_iter()).zip(data.class_counts()) {
        *offset += count.max(1e-300).ln() - mean.squared_norm_l2() / 2.0;
    }
    logs
}

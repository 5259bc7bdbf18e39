//! Splits that keep each group whole.

use std::collections::BTreeMap;

use rand::seq::SliceRandom;

use crate::stats::Random;

/// Deals the groups into up to `count` folds of row indices, each with a like spread of labels.
pub fn by_group(groups: &[usize], labels: &[f64], count: usize, random: &mut Random) -> Vec<Vec<usize>> {
    let mut rows_by_group: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (row, group) in groups.iter().enumerate() {
        rows_by_group.entry(*group).or_default().push(row);
    }
    let level = |rows: &[usize]| rows.iter().map(|row| labels[*row]).sum::<f64>() / rows.len() as f64;
    let mut ranked: Vec<(f64, Vec<usize>)> = rows_by_group.into_values().map(|rows| (level(&rows), rows)).collect();
    ranked.shuffle(random);
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut folds = vec![Vec::new(); count.min(ranked.len())];
    for stratum in ranked.chunks(count) {
        folds.shuffle(random);
        folds.iter_mut().zip(stratum).for_each(|(fold, (_, rows))| fold.extend(rows));
    }
    folds.iter_mut().for_each(|fold| fold.sort_unstable());
    folds
}

/// The rows below `count` that are not in the sorted `fold`.
pub fn complement(fold: &[usize], count: usize) -> Vec<usize> {
    (0..count).filter(|row| fold.binary_search(row).is_err()).collect()
}

#[cfg(test)]
mod tests {
    proptest::proptest! {
        #![proptest_config(crate::seeded_cases(100))]
        #[test]
        fn each_row_is_in_one_fold_with_all_of_its_group(groups in proptest::collection::vec(0..20usize, 1..80)) {
            let labels: Vec<f64> = (0..groups.len()).map(|row| (row % 7) as f64).collect();
            let folds = super::by_group(&groups, &labels, 5, &mut crate::stats::random(0, 0));
            assert_eq!(folds.concat().len(), groups.len());
            for fold in &folds {
                let outside = super::complement(fold, groups.len());
                assert!(!fold.is_empty() && fold.iter().all(|a| outside.iter().all(|b| groups[*a] != groups[*b])));
            }
        }
    }
}

//! A random forest: whole trees on bootstrap samples, each split chosen among a few columns.
//!
//! Deviation: a column with over 128 values is split only between 128 quantiles, so that no node sorts anything.
//! Checked against: scikit-learn's, within its spread over seeds.

use rand::RngExt;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Dataset, mean_of};
use crate::stats::{Random, random};

const BINS: usize = u128::BITS as usize;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Forest(Vec<Tree>);

/// Depth first, so the lower branch follows its split.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Tree {
    nodes: Vec<Node>,
    /// The leaves' values, end to end.
    values: Vec<f64>,
    width: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Node {
    /// A column, its threshold, and how many nodes the lower branch has.
    Split(u32, f64, u32),
    Leaf(u32),
}

struct Binned {
    bins: Vec<u8>,
    /// Each bin's least and greatest value.
    spans: Vec<(f64, f64)>,
}

impl Binned {
    fn new(values: &[f64]) -> Self {
        let mut levels = values.to_vec();
        levels.sort_unstable_by(f64::total_cmp);
        levels.dedup();
        let spans: Vec<_> =
            levels.chunks(levels.len().div_ceil(BINS)).map(|bin| (bin[0], bin[bin.len() - 1])).collect();
        Self { bins: values.iter().map(|value| spans.partition_point(|span| span.1 < *value) as u8).collect(), spans }
    }
}

/// A row that was drawn: how often, then its target times that. `N` is fixed so that sums stay in registers.
#[derive(Clone, Copy)]
struct Drawn<const N: usize> {
    row: usize,
    sums: [f64; N],
}

struct Grower<'a, const N: usize> {
    data: &'a Dataset,
    columns: &'a [Binned],
    order: Vec<usize>,
    tried: usize,
    /// All zero between uses.
    histogram: [[f64; N]; BINS],
    random: Random,
    tree: Tree,
}

fn add<const N: usize>(a: [f64; N], b: &[f64; N]) -> [f64; N] {
    std::array::from_fn(|at| a[at] + b[at])
}

/// What a branch explains. For classes, this orders splits as Gini's impurity does.
fn purity<const N: usize>(sums: [f64; N]) -> f64 {
    sums[1..].iter().map(|sum| sum * sum).sum::<f64>() / sums[0]
}

impl<const N: usize> Grower<'_, N> {
    /// The best purity, and the bins on either side of that cut. `None` where the column does not vary here.
    fn best_cut(&mut self, column: usize, drawn: &[Drawn<N>], total: [f64; N]) -> Option<(f64, usize, usize)> {
        let (bins, mut filled) = (&self.columns[column].bins, 0u128);
        for one in drawn {
            let bin = usize::from(bins[one.row]) % BINS;
            self.histogram[bin] = add(self.histogram[bin], &one.sums);
            filled |= 1 << bin;
        }
        let (mut lower, mut best) = ([0.0; N], (f64::MIN, 0, 0));
        loop {
            let bin = filled.trailing_zeros() as usize % BINS;
            lower = add(lower, &std::mem::replace(&mut self.histogram[bin], [0.0; N]));
            filled &= filled.wrapping_sub(1);
            if filled == 0 {
                return (best.0 > f64::MIN).then_some(best);
            }
            let gain = purity(lower) + purity::<N>(std::array::from_fn(|at| total[at] - lower[at]));
            best = std::hint::select_unpredictable(gain > best.0, (gain, bin, filled.trailing_zeros() as usize), best);
        }
    }

    fn grow(&mut self, drawn: &mut [Drawn<N>], depth: usize) {
        const DEEPEST: usize = 100;
        let total = drawn.iter().fold([0.0; N], |sum, one| add(sum, &one.sums));
        let labels = &self.data.labels;
        let is_mixed = depth < DEEPEST && drawn.iter().any(|one| labels[one.row] != labels[drawn[0].row]);
        let (mut best, mut tried) = (None::<(usize, (f64, usize, usize))>, 0);
        for place in (0..self.order.len()).filter(|_| is_mixed) {
            let other = self.random.random_range(place..self.order.len());
            self.order.swap(place, other);
            let Some(cut) = self.best_cut(self.order[place], drawn, total) else { continue };
            best = best.filter(|(_, known)| known.0 >= cut.0).or(Some((self.order[place], cut)));
            tried += 1;
            if tried == self.tried {
                break;
            }
        }
        let at = self.tree.nodes.len();
        self.tree.nodes.push(Node::Leaf(self.tree.values.len() as u32));
        let Some((column, (_, below, above))) = best else {
            return self.tree.values.extend(total[1..=self.tree.width].iter().map(|sum| sum / total[0]));
        };
        let (Binned { bins, spans }, mut lower) = (&self.columns[column], 0);
        for place in 0..drawn.len() {
            drawn.swap(lower, place);
            lower += usize::from(usize::from(bins[drawn[lower].row]) <= below);
        }
        let (lower, upper) = drawn.split_at_mut(lower);
        self.grow(lower, depth + 1);
        let threshold = spans[below].1.midpoint(spans[above].0);
        self.tree.nodes[at] = Node::Split(column as u32, threshold, (self.tree.nodes.len() - at - 1) as u32);
        self.grow(upper, depth + 1);
    }
}

fn tree<const N: usize>(data: &Dataset, columns: &[Binned], mut random: Random) -> Tree {
    let mut draws = vec![0.0; data.rows()];
    (0..data.rows()).for_each(|_| draws[random.random_range(0..data.rows())] += 1.0);
    let weighted = |(row, count): (usize, f64)| {
        let mut sums = [0.0; N];
        let (place, value) = if data.classes == 0 { (1, data.labels[row]) } else { (1 + data.class(row), 1.0) };
        (sums[0], sums[place]) = (count, count * value);
        Drawn { row, sums }
    };
    let mut drawn: Vec<_> = draws.into_iter().enumerate().filter(|(_, count)| *count > 0.0).map(weighted).collect();
    // Breiman's numbers of columns to try.
    let tried = if data.classes == 0 { data.columns / 3 } else { data.columns.isqrt() }.max(1);
    let (order, tree) = ((0..data.columns).collect(), Tree { width: data.classes.max(1), ..Tree::default() });
    let mut grower = Grower { data, columns, order, tried, histogram: [[0.0; N]; BINS], random, tree };
    grower.grow(&mut drawn, 0);
    grower.tree
}

impl Tree {
    /// `None` only for a damaged tree.
    fn leaf(&self, row: &[f64]) -> Option<&[f64]> {
        let mut at = 0;
        loop {
            match *self.nodes.get(at)? {
                Node::Leaf(first) => return self.values.get(first as usize..)?.get(..self.width),
                Node::Split(column, threshold, lower) => {
                    at += 1 + if *row.get(column as usize)? <= threshold { 0 } else { lower as usize };
                }
            }
        }
    }
}

impl Forest {
    pub fn fit(data: &Dataset, trees: usize, seed: u64) -> Self {
        let columns: Vec<Binned> = (0..data.columns).map(|column| Binned::new(&data.column(column))).collect();
        let grow = match data.classes {
            0 => tree::<2>,
            1..4 => tree::<4>,
            _ => tree::<{ Dataset::MOST_CLASSES + 1 }>,
        };
        Self((0..trees as u64).into_par_iter().map(|place| grow(data, &columns, random(seed, place))).collect())
    }

    pub fn predict(&self, row: &[f64]) -> Vec<f64> {
        mean_of(self.0.iter().filter_map(|tree| tree.leaf(row)))
    }
}

//! The (1 + 4) search. Only active nodes are computed, over all rows at once, and only from the first that changed.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use strum::VariantArray;

use super::{Function, Node, Program, Reading};
use crate::domain::words;
use crate::learn::Dataset;
use crate::simd::{dot, vectorised};
use crate::stats::{Line, auc, mean, random};

const NODES: usize = 15;
/// Three for each node, and the output.
const GENES: usize = 3 * NODES + 1;
const CHILDREN: usize = 4;
const MUTATION: f64 = 0.05;
/// Accuracy alone is flat around a rule's parts, so the share of variance between classes is added with this weight.
const SEPARATION: f64 = 0.3;

words! {
    /// `Auc` is for two classes; more are judged by accuracy.
    pub enum Fitness { Accuracy, Auc }
}

pub struct Evolution {
    pub runs: usize,
    pub generations: usize,
    pub fitness: Fitness,
}

#[derive(Clone, Copy)]
struct Genome([u16; GENES]);

/// Bit n stands for node n.
type Nodes = u32;

impl Genome {
    fn node(&self, node: usize) -> Node {
        let [function, a, b] = self.0.as_chunks::<3>().0[node].map(usize::from);
        Node { function: Function::VARIANTS[function], operands: [a, b] }
    }

    fn output(&self) -> usize {
        self.0[GENES - 1].into()
    }

    fn draw(&mut self, gene: usize, inputs: usize, random: &mut Xoshiro256PlusPlus) {
        let is_function = gene.is_multiple_of(3) && gene < GENES - 1;
        self.0[gene] =
            random.random_range(0..if is_function { Function::VARIANTS.len() } else { inputs + gene / 3 } as u16);
    }

    #[inline(always)]
    fn active(&self, inputs: usize) -> Nodes {
        let mut active = bit(self.output(), inputs);
        for node in (0..NODES).rev() {
            let [a, b] = self.node(node).operands;
            active |= (active >> node & 1) * (bit(a, inputs) | bit(b, inputs));
        }
        active
    }
}

#[inline(always)]
fn bit(operand: usize, inputs: usize) -> Nodes {
    operand.checked_sub(inputs).map_or(0, |node| 1 << node)
}

#[inline(always)]
fn each(mut nodes: Nodes) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || (nodes != 0).then(|| (nodes.trailing_zeros() as usize, nodes &= nodes - 1).0))
}

/// Rows sorted by class, so that a class is a slice.
struct Table {
    columns: Vec<Vec<f64>>,
    /// Less their mean.
    labels: Vec<f64>,
    classes: Vec<std::ops::Range<usize>>,
    fitness: Fitness,
}

impl Table {
    #[inline(always)]
    fn judge(&self, output: &[f64]) -> f64 {
        let mut means = [f64::INFINITY; Dataset::MOST_CLASSES];
        for (mean, rows) in means.iter_mut().zip(&self.classes).filter(|(_, rows)| !rows.is_empty()) {
            *mean = sum(&output[rows.clone()]) / rows.len() as f64;
            if mean.is_nan() || mean.abs() > 1e9 {
                return -1.0;
            }
        }
        match (&self.classes[..], self.fitness) {
            ([], _) => {
                let (squares, spread) =
                    (dot(output, output), dot(output, output) - sum(output).powi(2) / output.len() as f64);
                if spread > 1e-9 * squares && squares < 1e18 {
                    dot(output, &self.labels).powi(2) / spread
                } else {
                    -1.0
                }
            }
            ([first, second], Fitness::Auc) => {
                (auc(&output[second.clone()], &output[first.clone()]) - 0.5) * (means[1] - means[0]).signum()
            }
            (classes, _) => {
                let mut right = 0;
                for (class, rows) in classes.iter().enumerate() {
                    // Between the midpoints to the nearest means. A class that shares its mean gets nothing.
                    let (own, mut low, mut high) = (means[class], f64::MIN, f64::MAX);
                    for other in (0..classes.len()).filter(|other| *other != class).map(|other| means[other]) {
                        low = if other < own + 1e-9 { low.max((own + other) / 2.0) } else { low };
                        high = if other > own - 1e-9 { high.min((own + other) / 2.0) } else { high };
                    }
                    right = output[rows.clone()].iter().fold(right, |right: usize, value| {
                        right.wrapping_add(usize::from((low < *value) & (*value < high)))
                    });
                }
                let (count, usual) = (output.len() as f64, sum(output) / output.len() as f64);
                let filled = classes.iter().zip(means).filter(|(rows, _)| !rows.is_empty());
                let between: f64 = filled.map(|(rows, mean)| rows.len() as f64 * (mean - usual).powi(2)).sum();
                right as f64 / count
                    + SEPARATION * (between / (dot(output, output) - count * usual * usual + 1e-9)).clamp(0.0, 1.0)
            }
        }
    }
}

#[inline(always)]
fn sum(values: &[f64]) -> f64 {
    let (chunks, rest) = values.as_chunks::<8>();
    let lanes = chunks.iter().fold([0.0; 8], |sums, chunk| std::array::from_fn(|lane| sums[lane] + chunk[lane]));
    lanes.iter().chain(rest).sum()
}

/// A genome with the values of its nodes.
struct Individual {
    genome: Genome,
    active: Nodes,
    /// Where `values` holds its own. For its other active nodes, its parent's stand.
    computed: Nodes,
    values: Vec<Vec<f64>>,
    fitness: f64,
}

impl Individual {
    /// `known` is where `parent` has values that still hold, unless an operand of theirs has changed.
    #[inline(always)]
    fn evaluate(&mut self, table: &Table, parent: &[Vec<f64>], known: Nodes) {
        let inputs = table.columns.len();
        (self.active, self.computed) = (self.genome.active(inputs), 0);
        for node in each(self.active) {
            let Node { function, operands: [a, b] } = self.genome.node(node);
            if known >> node & 1 == 1 && (bit(a, inputs) | bit(b, inputs)) & self.computed == 0 {
                continue;
            }
            let (earlier, later) = self.values.split_at_mut(node);
            let [a, b] = [a, b].map(|operand| source(operand, table, parent, earlier, self.computed));
            // One loop for each function, so that each is compiled to vector instructions.
            macro_rules! fill {
                ($($name:ident)+) => {
                    match function {
                        $(Function::$name => for ((value, a), b) in later[0].iter_mut().zip(a).zip(b) {
                            *value = Function::$name.apply(*a, *b);
                        })+
                    }
                };
            }
            fill!(Add Subtract Multiply Divide Mean Min Max Mod);
            self.computed |= 1 << node;
        }
        self.fitness = table.judge(source(self.genome.output(), table, parent, &self.values, self.computed));
    }
}

#[inline(always)]
fn source<'a>(
    operand: usize,
    table: &'a Table,
    parent: &'a [Vec<f64>],
    own: &'a [Vec<f64>],
    computed: Nodes,
) -> &'a [f64] {
    match operand.checked_sub(table.columns.len()) {
        None => &table.columns[operand],
        Some(node) if computed >> node & 1 == 1 => &own[node],
        Some(node) => &parent[node],
    }
}

impl Evolution {
    pub const PAPER: Self = Self { runs: 10, generations: 10_000, fitness: Fitness::Accuracy };

    #[inline(always)]
    fn evolve(&self, table: &Table, random: &mut Xoshiro256PlusPlus) -> Individual {
        let (inputs, mut genome) = (table.columns.len(), Genome([0; GENES]));
        (0..GENES).for_each(|gene| genome.draw(gene, inputs, random));
        let blank = || Individual {
            genome,
            active: 0,
            computed: 0,
            values: vec![vec![0.0; table.labels.len()]; NODES],
            fitness: 0.0,
        };
        let (mut parent, mut best, mut child) = (blank(), blank(), blank());
        parent.evaluate(table, &[], 0);
        // Drawing the gap to the next mutated gene is quicker than a draw for each gene.
        let gaps: Vec<usize> =
            (0..4096).map(|at| (((f64::from(at) + 0.5) / 4096.0).ln() / (1.0 - MUTATION).ln()) as usize).collect();
        for _ in 0..self.generations {
            best.fitness = f64::MIN;
            for _ in 0..CHILDREN {
                let (mut gene, mut changed) = (0, 0);
                child.genome = parent.genome;
                loop {
                    gene += gaps[random.random::<u32>() as usize % 4096];
                    if gene >= GENES {
                        break;
                    }
                    child.genome.draw(gene, inputs, random);
                    changed |= Nodes::from(child.genome.0[gene] != parent.genome.0[gene]) << (gene / 3);
                    gene += 1;
                }
                match changed & (parent.active | 1 << NODES) {
                    0 => (child.active, child.computed, child.fitness) = (parent.active, 0, parent.fitness),
                    _ => child.evaluate(table, &parent.values, parent.active & !changed),
                }
                if child.fitness >= best.fitness {
                    std::mem::swap(&mut best, &mut child);
                }
            }
            if best.fitness >= parent.fitness {
                each(best.computed).for_each(|node| std::mem::swap(&mut parent.values[node], &mut best.values[node]));
                (parent.genome, parent.active, parent.fitness) = (best.genome, best.active, best.fitness);
            }
        }
        parent
    }

    /// The fittest first; of equals, the smallest.
    pub fn runs(&self, data: &Dataset, seed: u64) -> Vec<Program> {
        let mut order: Vec<usize> = (0..data.rows()).collect();
        order.sort_by(|a, b| data.labels[*a].total_cmp(&data.labels[*b]));
        let (data, usual) = (data.subset(&order), mean(&data.labels));
        let start = |class: usize| data.labels.partition_point(|label| *label < class as f64);
        let table = Table {
            columns: (0..data.columns).map(|column| data.column(column)).collect(),
            labels: data.labels.iter().map(|label| label - usual).collect(),
            classes: (0..data.classes).map(|class| start(class)..start(class + 1)).collect(),
            fitness: self.fitness,
        };
        let run = |run: usize| {
            let mut random = Xoshiro256PlusPlus::from_rng(&mut random(seed, run as u64));
            let found = vectorised!(self.evolve(&table, &mut random));
            (found.fitness, program(&found, &table, &data))
        };
        let mut runs: Vec<(f64, Program)> = (0..self.runs).into_par_iter().map(run).collect();
        runs.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.nodes.len().cmp(&b.1.nodes.len())));
        runs.into_iter().map(|(_, program)| program).collect()
    }
}

fn program(found: &Individual, table: &Table, data: &Dataset) -> Program {
    let (inputs, active) = (data.columns, each(found.active).collect::<Vec<_>>());
    let place = |operand: usize| operand.min(inputs) + active.iter().filter(|node| inputs + **node < operand).count();
    let renumbered = |node: Node| Node { operands: node.operands.map(place), ..node };
    let output = source(found.genome.output(), table, &found.values, &[], 0);
    let reading = if data.classes == 0 {
        let Line { offset, slope } = Line::fit(output, &data.labels);
        Reading::Line { offset, slope }
    } else {
        let means: Vec<_> =
            table.classes.iter().map(|rows| (!rows.is_empty()).then(|| mean(&output[rows.clone()]))).collect();
        let squares =
            output.iter().enumerate().map(|(row, value)| (value - means[data.class(row)].unwrap_or(0.0)).powi(2));
        Reading::Nearest { variance: (squares.sum::<f64>() / output.len() as f64).max(1e-12), means }
    };
    let nodes = active.iter().map(|node| renumbered(found.genome.node(*node))).collect();
    Program { inputs, nodes, output: place(found.genome.output()), reading }
}

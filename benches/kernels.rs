//! The numerical kernels, for `benches/beside_peers.py` to time and `tests/peers` to check beside their peers.
//!
//! `cargo bench --bench kernels` times them on a synthetic drawing. Each mode prints one JSON object.

use std::hint::black_box;
use std::path::Path;

use anyhow::{Context, Result, bail};
use rustix::time::{ClockId, clock_gettime};
use serde_json::{Value, json};
use tremorlab::device::files;
use tremorlab::domain::Task;
use tremorlab::learn::Dataset;
use tremorlab::learn::lasso::Problem;
use tremorlab::learn::reservoir::Reservoir;
use tremorlab::measure::circle::reservoir_input;
use tremorlab::measure::{Track, analyse};
use tremorlab::model::{Kind, Preset, Size};
use tremorlab::recording::file::Hints;
use tremorlab::recording::{Pen, pen_file};
use tremorlab::synth::Drawing;
use tremorlab::table::Table;

/// The least CPU time of several runs.
fn cpu_s<T>(runs: usize, mut work: impl FnMut() -> T) -> f64 {
    let now_s = || {
        let time = clock_gettime(ClockId::ProcessCPUTime);
        time.tv_sec as f64 + 1e-9 * time.tv_nsec as f64
    };
    let once = |_| {
        let start_s = now_s();
        black_box(work());
        now_s() - start_s
    };
    (0..runs).map(once).fold(f64::INFINITY, f64::min)
}

fn papers_reservoirs(every: usize) -> Vec<Reservoir> {
    let preset = Preset { size: Size::Paper, ..Preset::new(Kind::Ensemble) };
    (0..preset.members()).step_by(every).filter_map(|step| preset.reservoir(0, step)).collect()
}

fn read_pen(path: &str) -> Result<Pen> {
    let parts = pen_file::parts(Table::open(Path::new(path), None)?, &Default::default())?;
    parts[0].recorded.pen().cloned().context("it holds no drawing")
}

/// The 23 features, with the tremor measures and the verdict that come with them.
fn measures(pen: &Pen) -> Value {
    json!({ "cpu_s": cpu_s(20, || analyse(pen, Task::Circle)) })
}

fn reservoirs(pen: &Pen) -> Result<Value> {
    let mut all = Vec::new();
    let tuning_cpu_s = cpu_s(1, || all = papers_reservoirs(1));
    let signal = reservoir_input(&Track::new(pen)).context("the drawing is too short")?;
    let features_cpu_s = cpu_s(5, || all.iter().map(|reservoir| reservoir.features(&signal)).collect::<Vec<_>>());
    let exponents: Vec<_> = all.iter().map(|reservoir| (reservoir.target_exponent, reservoir.exponent)).collect();
    Ok(json!({ "cpu_s": features_cpu_s, "tuning_cpu_s": tuning_cpu_s, "exponents": exponents }))
}

fn states(pen: &Pen) -> Result<Value> {
    let signal = reservoir_input(&Track::new(pen)).context("the drawing is too short")?;
    let case = |reservoir: Reservoir| {
        let (states, features) = (reservoir.states(&signal.values[..300]), reservoir.features(&signal));
        json!({ "states": states, "features": features, "reservoir": reservoir })
    };
    let cases: Vec<Value> = papers_reservoirs(13).into_iter().map(case).collect();
    Ok(json!({ "input": signal.values, "counts": signal.counts, "scale": signal.scale, "cases": cases }))
}

/// The table has no header: the label, then the features. Row `i` is in fold `i % 5`.
fn lasso(path: &str) -> Result<Value> {
    let mut data = Dataset::default();
    for row in Table::open(Path::new(path), None)?.rows() {
        let values = row.cells().map(str::parse).collect::<Result<Vec<f64>, _>>()?;
        data.columns = values.len() - 1;
        data.groups.push(data.labels.len());
        data.labels.push(values[0]);
        data.values.extend(&values[1..]);
    }
    let folds = [(0..5).map(|fold| data.groups.iter().copied().filter(|row| row % 5 == fold).collect()).collect()];
    let solve = || {
        let problem = Problem::new(&data, &data.groups);
        let penalties = problem.tune_on(&folds);
        (problem.grid(), penalties, penalties.map(|penalty| problem.fit(penalty)))
    };
    let (grid, penalties, fits) = solve();
    let predictions = fits.map(|fit| data.groups.iter().map(|row| fit.predict(data.row(*row))).collect::<Vec<_>>());
    Ok(json!({ "cpu_s": cpu_s(5, solve), "grid": grid, "penalties": penalties, "predictions": predictions }))
}

fn main() -> Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let result = match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => {
            let pen = Drawing { tremor_mm: 2.0, ..Drawing::default() }.draw().pen;
            json!({ "measures_cpu_s": measures(&pen)["cpu_s"], "reservoirs_cpu_s": reservoirs(&pen)?["cpu_s"] })
        }
        ["measures", path] => measures(&read_pen(path)?),
        ["reservoirs", path] => reservoirs(&read_pen(path)?)?,
        ["states", path] => states(&read_pen(path)?)?,
        ["lasso", path] => lasso(path)?,
        ["gait", path] => {
            let hints = Hints { rate_hz: Some(204.8), ..Hints::default() };
            let feet = files::read(Path::new(path), &hints, Task::Gait)?;
            let strides = || feet.iter().map(|foot| foot.recorded.analyse(Task::Gait)).collect::<Vec<_>>();
            json!({ "cpu_s": cpu_s(20, strides) })
        }
        _ => bail!("give no arguments, or one of measures, reservoirs, states, lasso and gait with a file"),
    };
    println!("{result}");
    Ok(())
}

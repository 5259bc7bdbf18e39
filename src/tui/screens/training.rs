//! What to train: first the task, then the questions that it needs.

use anyhow::Context;
use strum::VariantArray;

use super::Menu;
use super::form::{Field, Form, choice, listed, text, word};
use crate::clinic::Readiness;
use crate::domain::text::number_within;
use crate::domain::{Material, Task, Word};
use crate::learn::lasso::Penalty;
use crate::learn::{Learner, Selector};
use crate::model::{Features, Kind, Method, Plan, Preset, Recipe, Size};
use crate::tui::screen::Cx;
use crate::tui::sections::go_to;

fn shared_fields() -> [Field; 2] {
    [
        text("Seed", 0),
        choice("Shareable", ["no", "yes"]).help("yes: only patients who agreed to research, so it may be exported."),
    ]
}

fn queue(recipe: Recipe, [seed, shareable]: [String; 2], cx: &mut Cx<Form>) -> anyhow::Result<()> {
    let recipe = Recipe {
        seed: seed.trim().parse().context("the seed must be a whole number")?,
        shareable: shareable == "yes",
        ..recipe
    };
    cx.ask(move |clinic| clinic.train(&recipe), |_, _, cx| go_to(cx, "Jobs"));
    Ok(())
}

fn circle_form(task: Material, readiness: &[Readiness]) -> Form {
    let [seed, shareable] = shared_fields();
    let fields = [
        choice("Scale", readiness.iter().map(|one| &one.target)),
        word("Features", Some(Kind::Ts)).help(
            "ts: the 23 measures, which is quickest. esn: small random networks, called reservoirs. ensemble: both.",
        ),
        word("Reservoirs", Some(Size::Quick)).help("quick: 12. paper: 216, which takes minutes. Not used by ts."),
        word("Penalty", Some(Penalty::Min))
            .help("min: least error. 1se: the simplest within one standard error.")
            .rare(),
        text("Repeats", 1).help("Runs with new seeds, to show the spread. The first is kept."),
        seed,
        shareable,
    ];
    let form = Form::new("Train a model", fields, move |[target, kind, size, penalty, repeats, shared @ ..], cx| {
        let repeats = repeats.trim().parse().context("the repeats must be a whole number")?;
        let preset = Preset { kind: kind.parse()?, size: size.parse()?, penalty: penalty.parse()?, repeats };
        queue(Recipe::of(task, target.into(), Method::Preset(preset)), shared, cx)
    });
    form.preface(readiness)
}

fn plan_form(task: Material, readiness: &[Readiness]) -> Form {
    let ([seed, shareable], usual) = (shared_fields(), Plan::usual(task, Features::Measures, None));
    let features = &Features::VARIANTS[..if task == Material::Task(Task::Spiral) { 4 } else { 1 }];
    let fields = [
        text("Target", readiness.first().map_or("mds_updrs3".into(), |one| one.target.to_string()))
            .required()
            .help("SCALE for its total, SCALE:ITEM, or group."),
        word::<Learner>("Learner", Some(usual.pipeline.learner)).help("The one shown is the usual one for this task."),
        text("Cut-offs", "").help("For classes: where each after the first starts, such as 1,20."),
        choice("Answer", ["value", "class"]).help("Cut-offs, a group, curves, lda and bayes always give a class."),
        choice("Features", features).help("Radius, residue and both are a tablet spiral's curves."),
        choice("Selector", ["usual"].into_iter().chain(Selector::words())).rare(),
        word("Validation", Some(usual.scheme)),
        seed,
        shareable,
    ];
    let form = Form::new(
        format!("Train on {task}"),
        fields,
        move |[target, learner, cutoffs, answer, features, selector, scheme, shared @ ..], cx| {
            let cutoffs = listed(&cutoffs)
                .iter()
                .map(|cutoff| number_within(cutoff, &(0.0..=1000.0)))
                .collect::<Result<_, _>>()
                .map_err(anyhow::Error::msg)?;
            let mut plan = Plan {
                cutoffs,
                classify: answer == "class",
                scheme: scheme.parse()?,
                ..Plan::usual(task, features.parse()?, Some(learner.parse()?))
            };
            plan.pipeline.selector = selector.parse().unwrap_or(plan.pipeline.selector);
            queue(Recipe::of(task, target.into(), Method::Plan(plan)), shared, cx)
        },
    );
    form.preface(readiness.iter().take(3))
}

/// The tasks with most ratings come first.
pub fn menu(readiness: &[Readiness]) -> Menu {
    let of = |task: Material| {
        let mut own: Vec<Readiness> = readiness.iter().filter(|one| one.task == task).cloned().collect();
        own.sort_by_key(|one| std::cmp::Reverse(one.rated_recordings));
        own
    };
    let rated = |task: Material| of(task).first().map_or(0, |one| one.rated_recordings);
    let mut tasks = Material::VARIANTS.to_vec();
    tasks.sort_by_key(|task| std::cmp::Reverse(rated(*task)));
    tasks.into_iter().fold(Menu::new("Train on which task?"), |menu, task| {
        let (own, form) = (of(task), if task.is_circle() { circle_form } else { plan_form });
        menu.item(task.to_string(), format!("{} rated", rated(task)), move |shell| shell.open(form(task, &own)))
    })
}

//! Training, judging, activating and sharing models.

use std::io::Read;
use std::path::Path;

use super::error::require;
use super::worker::Input;
use super::{Action, Clinic, Error, Result, jobs, labels, note, scales};
use crate::domain::scale::Target;
use crate::domain::text::counted;
use crate::domain::{JobId, Material, ModelId, Purpose, Task};
use crate::learn::Learner;

use crate::model::{Features, Method, Model, Plan, Recipe, Shortfall};
use crate::registry::{Db, Rubric, StoredModel, Work};

/// How near a target is to having a model.
#[derive(Clone, serde::Serialize)]
pub struct Readiness {
    pub target: Target,
    pub task: Material,
    pub rated_recordings: usize,
    pub shortfall: Option<Shortfall>,
}

impl std::fmt::Display for Readiness {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}; ", self.target, counted(self.rated_recordings, &format!("rated {}", self.task.noun())))?;
        match self.shortfall {
            Some(shortfall) => write!(f, "needs {shortfall}"),
            None => write!(f, "ready to train"),
        }
    }
}

pub(super) fn stored(db: Db, id: ModelId) -> Result<StoredModel> {
    db.stored_model(id)?.ok_or_else(|| Error::NotFound(format!("model {id}"), "model list"))
}

impl Clinic {
    /// The latest first.
    pub fn models(&self) -> Result<Vec<StoredModel>> {
        self.read(Action::ViewModels, |db| Ok(db.models()?))
    }

    pub fn model(&self, id: ModelId) -> Result<StoredModel> {
        self.read(Action::ViewModels, |db| stored(db, id))
    }

    pub fn readiness(&self) -> Result<Vec<Readiness>> {
        self.read(Action::ViewModels, |db| {
            let shown = |Rubric { target, item, .. }: Rubric| {
                item.shown_by.into_iter().map(move |task| (target.clone(), Material::Task(task)))
            };
            let pairs = scales::rubrics(db)?
                .into_iter()
                .flat_map(shown)
                .chain([("mds_updrs3".to_owned().into(), Material::Battery)]);
            let of = |(target, task): (Target, Material)| {
                let plan = Method::Plan(Plan::usual(task, Features::Measures, Some(Learner::Linear)));
                let cases = labels::training(db, &Recipe::of(task, target.clone(), plan))?.cases;
                Ok(Readiness { target, task, rated_recordings: cases.len(), shortfall: Shortfall::of(&cases, task) })
            };
            let mut all = pairs.map(of).collect::<Result<Vec<_>>>()?;
            all.retain(|one| one.rated_recordings > 0 || one.task == Material::Task(Task::Circle));
            Ok(all)
        })
    }

    /// Queues training on the ratings as they stand now.
    pub fn train(&self, recipe: &Recipe) -> Result<JobId> {
        self.wait_for_remeasuring()?;
        recipe.fault().map_or_else(|| self.queue(recipe, None), |fault| Err(Error::Refused(fault)))
    }

    /// Queues the test of another clinic's model on local ratings. Only its result can be activated.
    pub fn import_model(&self, path: &Path) -> Result<JobId> {
        self.wait_for_remeasuring()?;
        self.check(Action::Train)?;
        let mut bytes = Vec::new();
        let read = crate::remote::require_local()
            .and_then(|()| std::fs::File::open(path))
            .and_then(|file| file.take(100 << 20).read_to_end(&mut bytes));
        read.map_err(|error| Error::in_file(path, error))?;
        let model = Model::from_bytes(&bytes).map_err(|error| Error::in_file(path, error))?;
        // It would be judged on the very drawings that it learnt from.
        self.read(Action::Train, |db| {
            for own in db.models()?.iter().filter(|own| !own.is_imported && own.recipe == model.recipe) {
                require(!db.model(own.id)?.learnt_the_same_as(&model), || {
                    format!("that is this clinic's own model {}; use that", own.id)
                })?;
            }
            Ok(())
        })?;
        self.queue(&Recipe { shareable: false, ..model.recipe.clone() }, Some(model))
    }

    fn queue(&self, recipe: &Recipe, imported: Option<Model>) -> Result<JobId> {
        let training = self.read(Action::Train, |db| {
            let left_out = db.count_left_out_of_training(recipe.shareable)? as usize;
            Ok(crate::model::Training { left_out, ..labels::training(db, recipe)? })
        })?;
        Shortfall::of(&training.cases, recipe.task).map_or(Ok(()), |shortfall| Err(Error::TooFewRatings(shortfall)))?;
        training.fault().map_or(Ok(()), |fault| Err(Error::Refused(fault)))?;
        let recipe = training.recipe.clone();
        let work = match &imported {
            None => Work::Train(recipe),
            Some(model) => {
                require(model.top == training.top && model.classes() == training.classes, || {
                    format!("the model's {} has other grades than ours", recipe.target)
                })?;
                let unfit = training.cases.iter().find_map(|labelled| model.may_read(&labelled.case).err());
                unfit.map_or(Ok(()), |why| Err(Error::Refused(format!("this model cannot be used here: {why}"))))?;
                Work::Check(recipe)
            }
        };
        let input = Input { training, imported };
        let bytes = serde_json::to_vec(&input)?;
        let id = self.write(Action::Train, |db, notes| {
            let id = db.add_job(&work, input.steps(), &bytes, self.account.id)?;
            notes.push(note(format!("job {id}"), work.to_string()));
            Ok(id)
        })?;
        self.wake_worker().map(|()| id)
    }

    /// From now on this model scores each drawing. The history is scored again in the background.
    pub fn activate(&self, id: ModelId) -> Result<()> {
        self.read(Action::Activate, |db| {
            let model = stored(db, id)?;
            let judged = &model.card.validation;
            require(judged.beats_the_baseline(), || {
                format!(
                    "model {id} is not clearly better than {} on unseen patients; rate more, and train again",
                    judged.baseline()
                )
            })?;
            require(model.recipe.has_same_features_as(model.method_version), || {
                crate::model::NoScore::OldMethod.to_string()
            })
        })?;
        self.change_active(id, "activated", |db| Ok(db.activate(id)?))
    }

    /// Goes back from an active model to the one before it, or to none.
    pub fn roll_back(&self, id: ModelId) -> Result<()> {
        self.change_active(id, "rolled back", |db| {
            require(stored(db, id)?.is_active, || format!("model {id} is not active; name the active one"))?;
            Ok(db.roll_back(id)?)
        })
    }

    fn change_active(&self, id: ModelId, what: &str, change: impl FnOnce(Db) -> Result<()>) -> Result<()> {
        self.write(Action::Activate, |db, notes| {
            change(db)?;
            notes.push(note(format!("model {id}"), what));
            jobs::queue_rescore(db, self.account.id)
        })?;
        self.wake_worker()
    }

    /// The file holds weights and summary statistics, and no row of any patient.
    pub fn export_model(&self, id: ModelId, path: &Path) -> Result<()> {
        let mut model = self.read(Action::ExportModel, |db| {
            let refusing = db.model_patients_refusing(stored(db, id)?.id, Purpose::Research)? as usize;
            require(refusing == 0, || {
                let patients = counted(refusing, "patient");
                format!("model {id} rests on {patients} with no research consent; train a shareable one (--shareable)")
            })?;
            let model = db.model(id)?;
            let diagnoses = db.list_diagnoses()?;
            let is_code = |class: &String| diagnoses.iter().any(|diagnosis| diagnosis.code == *class);
            require(!model.recipe.target.is_group() || model.classes().iter().all(is_code), || {
                format!("model {id} has free text as a class; add each diagnosis to the clinic's list, and train again")
            })?;
            Ok(model)
        })?;
        require(!model.holds_rows(), || {
            format!(
                "model {id} contains its patients' own measures, so it stays here; to share, train a lasso, linear, \
                    lda, anfis or cgp"
            )
        })?;
        // Tablets are named in the clinic's own words, and the receiver learns its own.
        model.familiar.devices.clear();
        self.write_output(path, |out| {
            self.log(Action::ExportModel, note(format!("model {id}"), format!("to {}", path.display())))?;
            Ok(out.write_all(&model.to_bytes()?)?)
        })
    }
}

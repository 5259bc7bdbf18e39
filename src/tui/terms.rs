//! What the words on each screen mean, for its help.

/// A term and its meaning. Each pair fits one line of 80 columns.
pub type Terms = &'static [(&'static str, &'static str)];

pub const TIMELINE: Terms = &[
    ("State", "Medication ON (working) or OFF (worn off), and any stimulation"),
    ("2.1 mm 5 Hz", "Tremor: its size from peak to peak, and its swings a second"),
    ("0.2 mm no peak", "Shaking at 3-12 Hz with no one frequency; under 1 mm is not seen"),
    ("1.5%", "A size against the drawing's width, where mm are unknown"),
    ("SD 20°", "How far a paper spiral's line wavers from its course"),
    ("20x 2 Hz 50 mm", "Repeated movement: its count, speed and size"),
    ("Score", "The grade that the clinic's active model would give"),
    ("Quality", "good and usable count; retake does not"),
    ("2-14 Hz", "Shaking from slow to fast: one tall bar is a tremor"),
    ("Trend", "Results of the selected task in the same treatment state"),
    ("Upright line", "A change of drugs or of stimulation"),
    ("Level lines", "Day-to-day variation around the visit before"),
];

pub const CHARTS: Terms = &[
    ("Path", "What was drawn"),
    ("Deviation", "The shaking alone. Each step up the axis is several times more"),
    ("Strength", "How much shaking there is at each speed: a peak is a tremor"),
    ("Hz", "Swings a second. Most tremor lies from 4 to 12"),
    ("~mm", "The scale is unknown, so the drawing is taken to be 130 mm wide"),
    ("Grades", "0 is normal, and the top of the scale the most severe"),
    ("Example", "A recording that the clinic has chosen to stand for a grade"),
];

pub const ROUNDS: Terms = &[
    ("Round", "Recordings that raters grade blind, on one item of a scale"),
    ("standing", "A round that also takes in each new recording"),
    ("Disputed", "Two raters are far apart, so a third is asked"),
    ("Repeats", "One in ten comes back unannounced; only a rater's list counts them"),
];

pub const MODELS: Terms = &[
    ("Held out", "Judged on patients whom the model had not seen"),
    ("r", "How closely scores follow grades: 1 is exactly, 0 not at all"),
    ("MAE, RMSE", "The usual error in points; RMSE weighs large errors more"),
    ("AUC", "How well classes are told apart: 1 is always, 0.5 is chance"),
    ("ICC", "How well raters agree with each other: 1 is exactly"),
    ("(95%)", "The range in which the true figure probably lies"),
    ("active", "It scores each new recording"),
    ("retrain", "The measures that it reads have changed, so it gives no score"),
    ("weak", "It is no better than a guess, and cannot be activated"),
    ("ts", "A weighted sum of a circle's 23 measures"),
    ("esn", "The same, of small random networks (reservoirs) fed with the pen"),
    ("ensemble", "Both together; x12 is the number of reservoirs"),
    ("cgp", "A short formula, found by evolution"),
];

pub const DEVICES: Terms = &[
    ("witmotion, ximu3", "Wearable motion sensors"),
    ("patriot", "The Polhemus motion tracker"),
    ("lines", "Any sensor that prints one line for each sample"),
    ("not chosen", "A serial port that tremorlab leaves alone"),
    ("Site", "Where a sensor is worn. Shaking each in turn tells them apart"),
    ("Template", "The printed circle or spiral that lies on the tablet"),
];

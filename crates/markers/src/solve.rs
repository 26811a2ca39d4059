//! Solves every subject of a take, a window at a time.

use glam::{Quat, Vec3};
use rayon::prelude::*;
use walla_anim::RawClip;
use walla_base::{Diagnostic, Diagnostics, Place, Progress, Result, did_you_mean};
use walla_rig::Character;

use crate::calibration::{FRAMES, calibrate};
use crate::cloud::spread;
use crate::face::Face;
use crate::props::Prop;
use crate::take::Window;
use crate::tracking::Tracker;
use crate::{Gains, Kind, MarkerTake, Report, Subject, body};

/// What the user asks of a solve.
#[derive(Clone, Copy, Default)]
pub struct Solving<'a> {
    /// A take of the same subjects to measure them from, in place of this one.
    pub range_of_motion: Option<&'a MarkerTake>,
    /// The only subject that is wanted.
    pub subject: Option<&'a str>,
    /// A character in metres whose face has the common units, if any subject is a face.
    pub head: Option<&'a Character>,
    /// The frame on which faces are at rest, in the take that they are measured from.
    pub neutral: usize,
    /// What their regions are multiplied by.
    pub gains: Gains,
}

/// One subject's motion.
pub struct Solved {
    /// Whose it is.
    pub subject: Subject,
    /// A skeleton and one clip, in metres with Y up. A face has its head's skin too.
    pub take: Character,
    /// An actor's markers that are on no bone, or the units of a face that no marker shows.
    pub left_out: Vec<String>,
}

enum Solver {
    Actor(Tracker),
    Prop(Prop),
    Face(Box<Face>),
}

struct Job<'a> {
    subject: &'a Subject,
    solver: Solver,
    roots: Vec<Vec3>,
    rotations: Vec<Quat>,
}

impl MarkerTake {
    /// Cleans and solves it. A residual is how far a marker, as it was seen, is from where the solve has it.
    pub fn solve(
        &self,
        solving: &Solving,
        progress: &dyn Progress,
        diagnostics: &mut Diagnostics,
    ) -> Result<(Vec<Solved>, Report)> {
        let (subjects, mut jobs) = (self.wanted(solving.subject, diagnostics)?, Vec::new());
        let begin = |from: &Self, window: &Window| {
            let jobs = subjects.iter().map(|&subject| {
                Ok(Job {
                    subject,
                    solver: from.solver(subject, window, solving)?,
                    roots: Vec::new(),
                    rotations: Vec::new(),
                })
            });
            jobs.collect::<Result<Vec<_>>>().map_err(|error| error.or_at(&Place::file(&from.file.path)))
        };
        progress.begin("Solving", self.file.header.frames as u64);
        if let Some(other) = solving.range_of_motion {
            other.windows(|window, _| begin(other, window).map(|all| jobs = all).map(|()| false))?;
        }
        let report = self.windows(|window, report| {
            if jobs.is_empty() {
                jobs = begin(self, window)?;
            }
            let residuals: Vec<_> = jobs.par_iter_mut().map(|job| job.follow(window)).collect();
            for (job, all) in jobs.iter().zip(residuals) {
                job.subject
                    .markers
                    .iter()
                    .cycle()
                    .zip(all)
                    .for_each(|(&marker, own)| report.markers[marker].add_residual(own));
            }
            progress.advance(window.core.len() as u64);
            Ok(true)
        })?;
        let solved = jobs.into_iter().map(|job| job.finish(solving.gains, self.file.header.rate.fps()));
        Ok((solved.collect::<Result<_>>()?, report))
    }

    fn wanted(&self, name: Option<&str>, diagnostics: &mut Diagnostics) -> Result<Vec<&Subject>> {
        let (names, place) =
            (|| self.subjects.iter().map(|subject| subject.name.as_str()), Place::file(&self.file.path));
        if let Some(name) = name.filter(|name| !names().any(|own| own == *name)) {
            let hint =
                did_you_mean(name, names()).unwrap_or_else(|| format!("it has {:?}", names().collect::<Vec<_>>()));
            return Err(Diagnostic::error(format!("this take has no subject called {name:?}"))
                .at(place)
                .hint(hint)
                .into());
        }
        let named = self.subjects.iter().filter(|subject| name.is_none_or(|name| name == subject.name));
        let (others, wanted): (Vec<_>, Vec<_>) = named.partition(|subject| subject.kind == Kind::Other);
        let say = if wanted.is_empty() { Diagnostic::error } else { Diagnostic::warning };
        diagnostics.extend(others.into_iter().map(|Subject { name, markers, .. }| {
            let cause: String = format!(
                "the {} markers of {name:?} are no actor, face or rigid prop that Walla can tell",
                markers.len()
            );
            say(cause)
                .at(place.clone())
                .hint("say where they are worn with --markers, or label them from a pose with --pose")
        }));
        diagnostics.stop_on_errors().map(|()| wanted)
    }

    /// Measures another take's subject, or one of its own, from a window of this one.
    fn solver(&self, subject: &Subject, Window { seen, clean, .. }: &Window, solving: &Solving) -> Result<Solver> {
        let alike: Vec<_> = self.subjects.iter().filter(|own| own.kind == subject.kind).collect();
        let own = alike.iter().find(|own| own.name == subject.name).or(alike.first().filter(|_| alike.len() == 1));
        let own = own.ok_or_else(|| Diagnostic::error(format!("this take has no {:?} to measure", subject.name)))?;
        // A marker that this take lacks is on a track that is never seen.
        let mut clouds = [seen.clone(), clean.clone()];
        clouds.iter_mut().for_each(|cloud| cloud.0.push(vec![Vec3::NAN; clean.frames()]));
        let marker = |name: &String| {
            own.names.iter().position(|other| other == name).map_or(clean.0.len(), |at| own.markers[at])
        };
        let markers: Vec<_> = subject.names.iter().map(marker).collect();
        let frames: Vec<_> = spread(clean.frames(), FRAMES).map(|frame| clouds[1].some(&markers, frame)).collect();
        Ok(match subject.kind {
            Kind::Actor => {
                Solver::Actor(calibrate(subject.names.iter().map(|name| self.set.place(name)).collect(), frames)?)
            }
            Kind::Face if solving.neutral >= clean.frames() => {
                let cause = format!("the neutral frame has to be among the first {}", clean.frames());
                return Err(Diagnostic::error(cause).into());
            }
            Kind::Face => {
                let head = solving.head.ok_or_else(|| Diagnostic::error("a face needs a head to be solved on"))?;
                Solver::Face(Face::new(head, clouds.each_ref(), (&markers, solving.neutral), self.fps())?.into())
            }
            _ => Solver::Prop(Prop::new(&frames)),
        })
    }
}

impl Job<'_> {
    /// Gives each marker's residual on each frame in turn.
    fn follow(&mut self, Window { seen, clean, core }: &Window) -> Vec<f32> {
        let mut residuals = Vec::new();
        for frame in core.clone() {
            let points = clean.some(&self.subject.markers, frame);
            let places: Vec<_> = match &mut self.solver {
                Solver::Actor(tracker) => {
                    tracker.follow(&points);
                    self.roots.push(tracker.pose.root.translation);
                    self.rotations.extend(tracker.rotations());
                    let posed = tracker.model.posed(&tracker.pose);
                    tracker.model.worn.iter().map(|own| own.map_or(Vec3::NAN, |own| posed.place(&own))).collect()
                }
                Solver::Prop(prop) => {
                    prop.follow(&points);
                    self.roots.push(prop.place.translation);
                    self.rotations.push(prop.place.rotation);
                    prop.shape.iter().map(|&own| prop.place.point(own)).collect()
                }
                Solver::Face(face) => {
                    face.follow(&points);
                    face.places.clone()
                }
            };
            residuals.extend(
                self.subject.markers.iter().zip(places).map(|(&marker, place)| seen.0[marker][frame].distance(place)),
            );
        }
        residuals
    }

    fn finish(self, gains: Gains, fps: f64) -> Result<Solved> {
        let Subject { name, names, .. } = self.subject;
        let (skeleton, left_out) = match self.solver {
            Solver::Actor(Tracker { model, .. }) => {
                let unplaced = names.iter().zip(&model.worn).filter(|own| own.1.is_none()).map(|own| own.0.clone());
                (body::skeleton(&model.offsets, model.size)?, unplaced.collect())
            }
            Solver::Prop(prop) => (prop.skeleton(name, names)?, Vec::new()),
            Solver::Face(face) => {
                return Ok(Solved {
                    subject: self.subject.clone(),
                    left_out: face.unseen(),
                    take: face.finish(name, gains, fps)?,
                });
            }
        };
        let clips = vec![RawClip::captured(name.clone(), fps, self.roots, &self.rotations)];
        Ok(Solved {
            subject: self.subject.clone(),
            take: Character { name: name.clone(), skeleton, clips, ..Character::default() },
            left_out,
        })
    }
}

//! Swings one loose thing from frame to frame, in small steps that each move the nodes and then correct them.

mod forces;
mod links;

use glam::{Affine3A, DAffine3, DVec3, Mat3A, Vec3A};
use walla_base::Random;
use walla_crowd::{Capsule, Contacts, Dials, Hanging, Kind, Loose};
use walla_scene::{Air, Weather};

/// There are at least this many steps a second, and twice as many for what flies.
const STEP_RATE: f32 = 96.0;
/// Roots whose velocity changes by more than this in a frame have been put somewhere else. Metres a second.
const JUMP: f32 = 25.0;

/// What a frame gives the solver.
#[derive(Clone, Copy)]
pub(crate) struct Moment<'a> {
    pub frame: f64,
    /// The goals and the capsules, in the wearer's space.
    pub hanging: &'a Hanging,
    pub world_from_wearer: DAffine3,
    pub air: &'a Air,
    /// Whether the plane under the wearer's origin is a floor.
    pub has_floor: bool,
}

/// The goals and the capsules of one frame, about the solver's origin.
#[derive(Default)]
struct Aim {
    goals: Vec<Vec3A>,
    capsules: Vec<Capsule>,
}

pub(crate) struct Solver<'a> {
    loose: &'a Loose,
    dials: &'a Dials,
    weather: &'a Weather,
    random: Random,
    /// A frame's length, and how many steps it has.
    seconds: f32,
    steps: usize,
    /// Where in the world its points are measured from. It follows the wearer.
    origin: DVec3,
    /// Of its roots over the last frame, and the wearer's space then.
    pace: Vec3A,
    from_wearer: Affine3A,
    /// The velocity of its roots, if they were put somewhere else on the last frame.
    leap: Option<Vec3A>,
    aims: [Aim; 2],
    points: Vec<Vec3A>,
    velocities: Vec<Vec3A>,
    before: Vec<Vec3A>,
    goals: Vec<Vec3A>,
    /// For each node, the length of its link to the one above, and the least and the most of that to the next in its row.
    lengths: Vec<f32>,
    wefts: Vec<[f32; 2]>,
    /// What holds each in its modelled shape against gravity, in the space of the first tied joint.
    preloads: Vec<Vec3A>,
    /// Over one frame: each node's acceleration, its wind, and its cloth's normal.
    forces: Vec<Vec3A>,
    winds: Vec<Vec3A>,
    normals: Vec<Vec3A>,
    /// Each link's direction, and its two numbers in the system that keeps the chains' lengths.
    links: Vec<(Vec3A, f32, f32)>,
    /// Pairs of strands that keep together, and how far apart they may get.
    tethers: Vec<(usize, usize, f32)>,
    /// The capsules in this step.
    capsules: Vec<Capsule>,
    contacts: Contacts,
    /// How many steps it has taken.
    count: usize,
}

impl<'a> Solver<'a> {
    /// One that hangs still at its goals. Frames are so many `seconds` apart.
    pub fn new(
        loose: &'a Loose,
        (dials, weather): (&'a Dials, &'a Weather),
        random: Random,
        seconds: f32,
        at: Moment,
    ) -> Self {
        let (count, chains, rests) = (loose.nodes.len(), loose.chains, &at.hanging.rests);
        let (scale, zeros) = (at.world_from_wearer.matrix3.x_axis.length() as f32, || vec![Vec3A::ZERO; count]);
        let apart = |a: usize, b: usize| rests[a].distance(rests[b]) * scale;
        let lengths: Vec<f32> =
            (0..count).map(|at| at.checked_sub(chains).map_or(0.0, |above| apart(at, above))).collect();
        let pairs = (chains..count).flat_map(|a| (a + 1..(a / chains + 1) * chains).map(move |b| (a, b)));
        let are_tethered = |&(a, b): &(usize, usize)| loose.kind == Kind::Hair && apart(a, b) < 0.1 * scale;
        let mut solver = Self {
            tethers: pairs.filter(are_tethered).map(|(a, b)| (a, b, 1.25 * apart(a, b))).collect(),
            steps: steps(loose, (dials, weather), &lengths, seconds),
            origin: at.world_from_wearer.translation,
            pace: Vec3A::ZERO,
            from_wearer: Affine3A::IDENTITY,
            leap: None,
            aims: Default::default(),
            points: zeros(),
            velocities: zeros(),
            before: zeros(),
            goals: zeros(),
            wefts: vec![[0.0; 2]; count],
            preloads: forces::preloads(loose, rests),
            forces: zeros(),
            winds: zeros(),
            normals: zeros(),
            capsules: Vec::new(),
            contacts: Contacts::default(),
            links: vec![Default::default(); count],
            count: 0,
            loose,
            dials,
            weather,
            random,
            seconds,
            lengths,
        };
        solver.take_aim(at);
        solver.points.clone_from(&solver.aims[1].goals);
        solver
    }

    fn take_aim(&mut self, Moment { hanging, world_from_wearer, .. }: Moment) {
        let about = DAffine3 { translation: world_from_wearer.translation - self.origin, ..world_from_wearer };
        let (moved, scale) = (about.as_affine3a(), about.matrix3.x_axis.length() as f32);
        self.aims.swap(0, 1);
        let Aim { goals, capsules } = &mut self.aims[1];
        goals.clear();
        goals.extend(hanging.goals.iter().map(|&goal| moved.transform_point3a(goal)));
        capsules.clear();
        capsules.extend(hanging.capsules.iter().map(|own| {
            Capsule::new(moved.transform_point3a(own.start), moved.matrix3 * own.along, own.radii.map(|it| it * scale))
        }));
        self.from_wearer = moved * Affine3A::from_quat(hanging.turn);
    }

    /// Appends how far each node strays, as [`Hanging::strays`] has it.
    pub fn strays(&self, into: &mut Vec<Vec3A>) {
        let back = self.from_wearer.matrix3.inverse();
        into.extend(self.points.iter().zip(&self.aims[1].goals).map(|(&point, &goal)| back * (point - goal)));
    }

    /// Takes it on to the next frame.
    pub fn advance(&mut self, at: Moment) {
        let shift = Vec3A::from((at.world_from_wearer.translation - self.origin).as_vec3());
        let (last, is_first) = (self.from_wearer.matrix3, self.count == 0);
        self.origin = at.world_from_wearer.translation;
        self.take_aim(at);
        let [old, new] = &mut self.aims;
        let pace = (new.goals[0] + shift - old.goals[0]) / self.seconds;
        let has_spun = (last.x_axis.normalize().dot(self.from_wearer.matrix3.x_axis.normalize())) < 0.0;
        let is_lost = !self.points.iter().sum::<Vec3A>().is_finite();
        // Two leaps alike are no leaps: it has set off at that speed.
        let is_first = is_first
            || self.leap.take().is_some_and(|leap| pace.distance(leap) < JUMP && pace.distance(self.pace) > JUMP);
        if pace.distance(self.pace) > JUMP || has_spun || is_lost || is_first {
            // It is carried over as it hangs, and loses nothing but one frame of its swing.
            let turn = if is_lost { Mat3A::ZERO } else { self.from_wearer.matrix3 * last.inverse() };
            for at in 0..self.points.len() {
                let carried = |own: Vec3A| if is_lost { Vec3A::ZERO } else { turn * own };
                self.points[at] = new.goals[at] + carried(self.points[at] - old.goals[at]);
                self.velocities[at] = carried(self.velocities[at] - self.pace);
            }
            self.pace = if is_first { pace } else { self.pace };
            self.velocities.iter_mut().for_each(|velocity| *velocity += self.pace);
            self.leap = Some(pace);
            return self.count += 1;
        }
        self.pace = pace;
        self.points.iter_mut().chain(&mut old.goals).for_each(|point| *point -= shift);
        old.capsules.iter_mut().for_each(|capsule| capsule.start -= shift);
        self.prepare(at);
        (1..=self.steps).for_each(|step| self.step(step as f32 / self.steps as f32, at));
    }

    /// One small step, which ends a share of the way through the frame.
    fn step(&mut self, share: f32, at: Moment) {
        let seconds = self.seconds / self.steps as f32;
        self.fly(share, seconds, at.frame);
        self.bend(seconds, at.frame);
        self.weave();
        self.repel();
        let is_cloth = self.loose.kind.is_cloth();
        if !is_cloth {
            self.collide(share, at);
        }
        self.keep_lengths();
        if is_cloth {
            self.collide(share, at);
        }
        for ((velocity, &point), &before) in self.velocities.iter_mut().zip(&self.points).zip(&self.before) {
            *velocity = (point - before) / seconds;
        }
        self.count += 1;
    }
}

/// How many steps a frame of some seconds takes. A wave on a chain must not cross a whole link in one, and it is
/// quickest at the root, where the tension is greatest.
fn steps(loose: &Loose, (dials, weather): (&Dials, &Weather), lengths: &[f32], seconds: f32) -> usize {
    let weight = dials.weight.keys().iter().map(|key| key.1.abs()).fold(0.0, f32::max);
    let gravity = weather.gravity.keys().iter().map(|key| key.1.length()).fold(0.0, f32::max);
    let link = lengths.iter().sum::<f32>() / (lengths.len() - loose.chains) as f32;
    let crossings = (loose.rows() as f32 * weight * gravity / link.max(1e-3)).sqrt();
    let usual = STEP_RATE * if loose.kind.flies() { 2.0 } else { 1.0 };
    ((seconds * (2.2 * crossings).clamp(usual, 12.0 * STEP_RATE) - 0.01).ceil() as usize).max(1)
}

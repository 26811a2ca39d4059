//! Swings one loose thing from frame to frame, in small steps that each move the nodes and then correct them.

use glam::{Affine3A, DAffine3, DVec3, Mat3A, Vec3, Vec3A};
use walla_base::Random;
use walla_base::math::ease_between;
use walla_crowd::{Capsule, Contacts, Dials, Hanging, Kind, Loose};
use walla_scene::{Air, Weather};

/// There are at least this many steps a second, and twice as many for what flies.
const STEP_RATE: f32 = 96.0;
/// Roots whose velocity changes by more than this in a frame have been put somewhere else. Metres a second.
const JUMP: f32 = 25.0;
/// No node goes faster than this past its goal. Metres a second.
const FASTEST: f32 = 25.0;
/// No link is longer than this many times its own length.
const LONGEST: f32 = 1.01;
/// At a stiffness of 1, nodes spring to their goals at this rate. Radians a second.
const SPRING: f32 = 45.0;
/// The share of its stretch that a link between chains takes back in a step, and of its shrinking.
const WEFT: [f32; 2] = [0.9, 0.04];
/// Folds of cloth keep this share of the gap between two chains apart.
const THICKNESS: f32 = 0.55;
/// The share of its depth in the field round the body that a strand is moved out by in a step.
const FIELD: f32 = 0.03;
/// The share of its slide over the floor that a node loses in a step.
const FLOOR_FRICTION: f32 = 0.3;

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
            preloads: preloads(loose, rests),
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

    /// Finds what holds for a whole frame.
    fn prepare(&mut self, at: Moment) {
        let (loose, dials, frame) = (self.loose, self.dials, at.frame);
        let (chains, scale) = (loose.chains, self.from_wearer.matrix3.x_axis.length());
        let broad = if loose.kind == Kind::Flag { dials.style.at(frame).clamp(0.0, 1.0) } else { 0.0 };
        let weight = dials.weight.at(frame) * (1.0 - 0.85 * broad);
        let (gravity, held) = (Vec3A::from(at.air.gravity) * weight, self.from_wearer.matrix3 * (1.0 / scale));
        // It was modelled as it hangs on Earth, so with less gravity than that it must not be flung up.
        let share = (gravity.length() / Weather::GRAVITY).min(1.0) * (4.0 * dials.stiffness.at(frame)).clamp(0.0, 1.0);
        self.forces.iter_mut().zip(&self.preloads).for_each(|(force, &own)| *force = gravity + held * own * share);
        let (origin, mut wind) = (self.origin.as_vec3(), Vec3A::ZERO);
        for (row, (points, winds)) in self.points.chunks(chains).zip(self.winds.chunks_mut(chains)).enumerate() {
            if row == 0 || loose.kind.flies() && broad < 1.0 && row % 2 == 0 {
                wind = wind.lerp(
                    at.air.wind(origin + Vec3::from(points[chains / 2])).into(),
                    if row == 0 { 1.0 } else { 1.0 - broad },
                );
            }
            winds.fill(wind);
        }
        for (row, chain) in (1..loose.rows()).flat_map(|row| (0..chains).map(move |chain| (row, chain))) {
            let (node, goals) = (row * chains + chain, &self.aims[1].goals);
            if let Some(next) = loose.beside(row, chain) {
                // Skinning stretches a narrow skirt between the legs, and the cloth has to allow as much.
                let rest = at.hanging.rests[node].distance(at.hanging.rests[next]) * scale;
                self.wefts[node] = [rest, rest.max(goals[node].distance(goals[next]))];
            }
            if loose.kind.is_cloth() {
                let [down, across] = loose.tangents(&self.points, row, chain);
                self.normals[node] = across.cross(down).normalize_or_zero();
            }
        }
        match loose.kind {
            Kind::Flag => self.flutter(frame, broad),
            Kind::Flame => self.flicker(frame),
            _ => {}
        }
        self.attract(at);
    }

    /// Drag alone would stream a flag out flat. What makes it flap is a wave that runs down it, so that is given.
    fn flutter(&mut self, frame: f64, broad: f32) {
        let (rows, chains) = (self.loose.rows(), self.loose.chains);
        let length: f32 = self.lengths.iter().step_by(chains).sum();
        let (speed, pace) =
            ((self.winds[0] - self.pace).length(), self.random.between(0.85, 1.15) / length.max(0.1).sqrt());
        // A real flag flaps faster in a stronger wind. Fixed rates are faded between, so that a loop still closes.
        let rates = [(1.3, 1.5), (2.3, 4.0), (3.7, 8.0)].map(|(rate, best): (f32, f32)| {
            (
                rate,
                (1.0 - broad)
                    * speed.min(9.0)
                    * ease_between(2.2 * best + 2.0, best, speed.min(9.0))
                    * ease_between(0.0, best, speed),
                1.5,
            )
        });
        for (at, (rate, gain, waves)) in
            rates.into_iter().chain([(0.85, 1.1 * broad * speed.min(6.0), 0.95)]).enumerate()
        {
            let phase = self.weather.phase(rate * pace, frame) + 6.0 * self.random.with(at as u64).unit();
            for node in (chains..rows * chains).filter(|_| gain > 0.0) {
                let (along, across) =
                    ((node / chains) as f32 / (rows - 1) as f32, (node % chains) as f32 / chains as f32);
                let angle = phase - std::f32::consts::TAU * waves * along + 1.8 * (1.0 - 0.6 * broad) * across;
                self.winds[node] += self.normals[node] * (0.42 * gain * along.sqrt() * libm::sinf(angle));
            }
        }
    }

    /// A flame makes eddies of its own, which rise through it.
    fn flicker(&mut self, frame: f64) {
        let (rows, chains, amount) = (self.loose.rows(), self.loose.chains, self.dials.flicker.at(frame));
        for (at, rate) in [2.3, 3.9, 5.3, 7.1, 3.1, 6.2].into_iter().enumerate() {
            let (random, axis) = (self.random.with(at as u64), [Vec3A::X, Vec3A::Z][at % 2]);
            let phase = self.weather.phase(rate * random.between(0.9, 1.1), frame) + 6.0 * random.named("phase").unit();
            for (node, wind) in self.winds.iter_mut().enumerate() {
                let angle = phase - 5.0 * (node / chains) as f32 / rows as f32 + 0.5 * (node % chains) as f32;
                *wind += axis * (1.3 * amount * libm::sinf(angle));
            }
        }
    }

    fn attract(&mut self, Moment { frame, world_from_wearer, .. }: Moment) {
        for magnet in &self.dials.magnets {
            let position = magnet.position.at(frame).as_dvec3();
            let position = if magnet.is_carried { world_from_wearer.transform_point3(position) } else { position };
            let (position, radius) =
                (Vec3A::from((position - self.origin).as_vec3()), magnet.radius.at(frame).max(1e-3));
            let strength = magnet.strength.at(frame) * Weather::GRAVITY;
            for (force, &point) in self.forces.iter_mut().zip(&self.points) {
                let distance = position.distance(point);
                *force +=
                    (position - point) * (strength * ease_between(radius, 0.5 * radius, distance) / (distance + 0.05));
            }
        }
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

    /// Moves each node by its own velocity, under its forces, the air and its spring.
    fn fly(&mut self, share: f32, seconds: f32, frame: f64) {
        let (dial, chains) = (|own: &walla_base::Keyed<f32>| own.at(frame).clamp(0.0, 1.0), self.loose.chains);
        let (stiffness, damping, air) = (dial(&self.dials.stiffness), dial(&self.dials.damping), dial(&self.dials.air));
        let (damped, rows) = (1.0 - 1.0 / (1.0 + 30.0 * damping * damping * seconds), self.loose.rows());
        let (drag, [old, new]) = (14.0 * air * air * seconds, &self.aims);
        // Air slides along cloth, and presses on its face.
        let skimmed = if self.loose.kind.is_cloth() { 0.12 } else { 1.0 };
        self.before.copy_from_slice(&self.points);
        for row in 0..rows {
            // Nodes near the roots keep closer to their goals, which carries the tight part into the loose.
            let rate = SPRING * stiffness * stiffness * (1.0 + 6.0 / (row * row).max(1) as f32) * seconds;
            let pull = rate * rate / (1.0 + rate * rate);
            for at in row * chains..(row + 1) * chains {
                let (travel, normal) = (new.goals[at] - old.goals[at], self.normals[at]);
                let (goal, carried) = (old.goals[at] + travel * share, travel / self.seconds);
                let own = (self.velocities[at] - carried).clamp_length_max(FASTEST) * (1.0 - damped);
                let velocity = carried + own + self.forces[at] * seconds;
                let wind = self.winds[at] - velocity;
                let grip = drag * (1.0 + wind.length());
                let pressed = normal * wind.dot(normal);
                let blown = pressed * (grip / (1.0 + grip)) + (wind - pressed) * (skimmed * grip / (1.0 + grip));
                let point = self.points[at] + (velocity + blown) * seconds;
                (self.goals[at], self.points[at]) = (goal, if row == 0 { goal } else { point.lerp(goal, pull) });
            }
        }
    }

    /// Hinges: each chain, and each row of cloth, tends to the curve that its goals have.
    fn bend(&mut self, seconds: f32, frame: f64) {
        let broad = if self.loose.kind == Kind::Flag { self.dials.style.at(frame).clamp(0.0, 1.0) } else { 0.0 };
        let (rate, chains) = (110.0 * self.dials.stiffness.at(frame).clamp(0.0, 1.0) * seconds, self.loose.chains);
        let (points, goals) = (&mut self.points, &self.goals);
        // A flag's goals stick out stiffly from its pole, so it tends to be flat instead.
        let (flying, rate) =
            if self.loose.kind.flies() { (0.0, rate + (25.0 + 90.0 * broad) * seconds) } else { (1.0, rate) };
        let firm = rate * rate / (1.0 + rate * rate) / 6.0;
        let mut hinge = |[a, at, b]: [usize; 3], firm: f32, is_rooted: bool| {
            let bend = |all: &[Vec3A]| all[a] + all[b] - 2.0 * all[at];
            let push = (bend(points) - bend(goals) * flying) * firm;
            points[at] += 2.0 * push;
            points[b] -= push;
            points[a] -= if is_rooted { Vec3A::ZERO } else { push };
        };
        let count = if firm > 0.0 { goals.len() } else { 0 };
        (chains..count.saturating_sub(chains))
            .for_each(|at| hinge([at - chains, at, at + chains], firm, at < 2 * chains));
        if self.loose.kind == Kind::Flag {
            let inner = (chains..count).filter(|at| (1..chains - 1).contains(&(at % chains)));
            inner.for_each(|at| hinge([at - 1, at, at + 1], firm, false));
        }
    }

    /// Springs between the chains.
    fn weave(&mut self) {
        let (points, loose) = (&mut self.points, self.loose);
        let mut spring = |a: usize, b: usize, [least, most]: [f32; 2], [stretch, shrink]: [f32; 2]| {
            let way = points[b] - points[a];
            let length = way.length().max(1e-6);
            let push = way * (0.5 * ((length - most).max(0.0) * stretch + (length - least).min(0.0) * shrink) / length);
            points[a] += push;
            points[b] -= push;
        };
        self.tethers.iter().for_each(|&(a, b, most)| spring(a, b, [0.5 * most, most], [0.3, 0.02]));
        if loose.chains < 2 || matches!(loose.kind, Kind::Hair) {
            return;
        }
        let weft = if loose.kind.flies() { [0.9, 0.4] } else { WEFT };
        // A link at a time down each column, so that none waits for the last. The way round changes with each step.
        for turn in 0..loose.chains {
            let chain = if self.count.is_multiple_of(2) { turn } else { loose.chains - 1 - turn };
            for row in 1..loose.rows() {
                let at = row * loose.chains + chain;
                loose.beside(row, chain).into_iter().for_each(|next| spring(at, next, self.wefts[at], weft));
            }
        }
        // Diagonals keep a flag from folding up along its pole.
        let cells =
            (2 * loose.chains..self.wefts.len()).filter(|at| loose.kind == Kind::Flag && (at + 1) % loose.chains > 0);
        for at in cells {
            let diagonal = (self.lengths[at].powi(2) + self.wefts[at][0].powi(2)).sqrt();
            for (a, b) in [(at, at + 1 - loose.chains), (at + 1, at - loose.chains)] {
                spring(a, b, [0.0, 1.04 * diagonal], [0.5, 0.0]);
            }
        }
    }

    /// Keeps folds of cloth apart. Each step looks at the pairs of one distance round the ring.
    fn repel(&mut self) {
        let chains = self.loose.chains;
        if !self.loose.kind.is_cloth() || chains < 4 {
            return;
        }
        let gap = 2 + self.count % (chains / 2 - 1);
        for (points, wefts) in self.points.chunks_mut(chains).zip(self.wefts.chunks(chains)).skip(2) {
            let room = THICKNESS * wefts[0][0];
            for (a, b) in (0..chains).zip((gap..chains).chain(0..gap)) {
                let way = points[b] - points[a];
                if way.length_squared() < room * room {
                    let push = way * (0.25 * (room / way.length().max(1e-4) - 1.0));
                    (points[a], points[b]) = (points[a] - push, points[b] + push);
                }
            }
        }
    }

    /// Gives every link of every chain its length at once. A link at a time would leave a long chain stretchy.
    fn keep_lengths(&mut self) {
        let (chains, Self { points, links, lengths, .. }) = (self.loose.chains, self);
        for at in chains..points.len() {
            let way = points[at] - points[at - chains];
            let (length, (above, ratio, tension)) = (way.length().max(1e-6), links[at - chains]);
            // The first row has no link, and cannot move.
            let (way, own) = (way / length, if at < 2 * chains { 1.0 } else { 2.0 });
            let coupling = -way.dot(above);
            let pivot = 1.0 / (own + 1e-4 - coupling * coupling * ratio);
            links[at] = (way, pivot, (length - lengths[at] - coupling * tension) * pivot);
        }
        for at in (chains..points.len()).rev() {
            let ((way, pivot, tension), below) = (links[at], links.get(at + chains).copied().unwrap_or_default());
            links[at].2 = tension + way.dot(below.0) * pivot * below.2;
            // Past this the system is no longer near enough to linear, and would fling the node.
            let push = below.0 * below.2 - way * links[at].2;
            points[at] += push.clamp_length_max(lengths[at] + 0.05);
        }
        for at in chains..points.len() {
            let way = points[at] - points[at - chains];
            if way.length_squared() > (LONGEST * lengths[at]).powi(2) {
                points[at] = points[at - chains] + way * (LONGEST * lengths[at] / way.length());
            }
        }
    }

    fn collide(&mut self, share: f32, at: Moment) {
        let (loose, [old, new], scale) = (self.loose, &self.aims, self.from_wearer.matrix3.x_axis.length());
        self.capsules.splice(.., old.capsules.iter().zip(&new.capsules).map(|(a, b)| a.toward(b, share)));
        loose.push_out(&self.capsules, scale, &mut self.points, &mut self.contacts);
        // A field beyond the skin turns a strand aside before it gets there.
        let fields = self.capsules.iter().zip(loose.clearances.chunks(loose.nodes.len()));
        for (capsule, clearances) in fields.filter(|_| !loose.kind.is_cloth()) {
            for (point, clearance) in self.points.iter_mut().zip(clearances).skip(loose.chains) {
                let (gap, radius) = capsule.gap(*point);
                let reach = radius + 2.0 * clearance * scale;
                if *clearance > 0.0 && gap.length_squared() < reach * reach {
                    *point += gap * (FIELD * (reach / gap.length().max(1e-6) - 1.0));
                }
            }
        }
        if at.has_floor {
            let up = Vec3A::from(at.world_from_wearer.matrix3.y_axis.as_vec3()) / scale;
            let level = 0.008 * scale - (self.pace * self.seconds).dot(up) * (1.0 - share);
            for (point, before) in self.points.iter_mut().zip(&self.before).skip(loose.chains) {
                let depth = level - point.dot(up);
                if depth > 0.0 {
                    *point = (*point + up * depth).lerp(*before, FLOOR_FRICTION * f32::from(self.pace.length() < 3.0));
                }
            }
        }
    }
}

/// What has to be added to gravity on Earth for each node to hang as it was modelled, with its chain in tension.
fn preloads(loose: &Loose, rests: &[Vec3A]) -> Vec<Vec3A> {
    let (gravity, mut pulls) = (Vec3A::NEG_Y * Weather::GRAVITY, vec![Vec3A::ZERO; rests.len() + loose.chains]);
    let mut all = vec![Vec3A::ZERO; rests.len()];
    for at in (loose.chains..rests.len()).rev().filter(|_| !loose.kind.flies()) {
        let (way, load) =
            ((rests[at] - rests[at - loose.chains]).normalize_or_zero(), gravity + pulls[at + loose.chains]);
        pulls[at] = way * load.dot(way).max(0.0);
        all[at] = pulls[at] - load;
    }
    all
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

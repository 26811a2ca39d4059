//! Swings what is loose over a whole shot, or over a clip, and turns the results into layers.

use glam::{DAffine3, DQuat, DVec3, Vec3A};
use walla_anim::{ClipId, Playhead};
use walla_base::math::{ease, raised};
use walla_base::{FrameRange, Keyed, Random};
use walla_crowd::{
    AgentId, Cast, Clock, Crowd, Effect, Hanging, Layer, LoosePlan, Pose, Recipe, RootSpace, Strays, Support, Swing,
};
use walla_scene::Weather;

use crate::solver::{Moment, Solver};

/// Frames in a layer.
const WINDOW: usize = 48;
/// Samples a second of what is baked for a clip, and the seconds that it swings for before that.
const BAKED: (f32, f32) = (24.0, 1.5);

/// The frames that are kept: the shot's, and its handles.
pub(crate) fn kept_frames(weather: &Weather) -> FrameRange {
    weather.frames.with_handles(weather.rate)
}

/// The frames that are swung. A loop is swung from well before its start, to have something to fade into at its end.
pub(crate) fn swung_frames(weather: &Weather) -> FrameRange {
    let kept = kept_frames(weather);
    FrameRange { first: kept.first - weather.preroll as i32, ..kept }
}

/// Of the strays of `nodes` on each frame that was swung, those of the frames that are kept. In a loop, the last
/// second fades into what came before the first frame, and the handles go round.
pub(crate) fn kept(weather: &Weather, nodes: usize, mut swung: Vec<Vec3A>) -> Vec<Vec3A> {
    let (frames, first) = (weather.frames, swung_frames(weather).first);
    if !weather.is_looped {
        return swung.split_off(weather.preroll as usize * nodes);
    }
    let (count, at) = (frames.count() as i32, |frame: i32| &swung[(frame - first) as usize * nodes..][..nodes]);
    let fade = (weather.rate.fps() as i32).min(count);
    let looped = |frame: i32| {
        let frame = frames.first + (frame - frames.first).rem_euclid(count);
        let (share, early) = (ease(1.0 - (frames.last + 1 - frame) as f32 / fade as f32), (frame - count).max(first));
        at(frame).iter().zip(at(early)).map(move |(own, early)| own.lerp(*early, share))
    };
    kept_frames(weather).iter().flat_map(looped).collect()
}

fn layers(loose: usize, nodes: usize, (strays, first_beat): (&[Vec3A], i32)) -> impl Iterator<Item = Layer> {
    let samples = strays.len() / nodes;
    (0..samples.saturating_sub(1)).step_by(WINDOW).map(move |from| {
        let (to, beat) =
            ((from + WINDOW).min(samples - 1), |sample: usize| first_beat + sample as i32 * Clock::FRAME_BEATS);
        let strays = Strays::new(nodes, &strays[from * nodes..(to + 1) * nodes]);
        Layer { start: beat(from), end: beat(to), fade: 0, effect: Effect::Swing(Swing { loose, strays }) }
    })
}

/// The layers of an agent's own swinging: of all that is loose on it if it `is_near`, or else of what flies.
pub fn swing(crowd: &Crowd, (agent, is_near): (AgentId, bool), plans: &[LoosePlan], weather: &Weather) -> Vec<Layer> {
    let (look, roster, frames) = (crowd.look_of(agent), crowd.roster(), swung_frames(weather));
    let things: Vec<_> =
        look.loose().filter(|own| own.1.plan < plans.len() && (is_near || own.1.kind.flies())).collect();
    let (mut pose, mut hanging) = (Pose::default(), Hanging::default());
    let random = roster.random_of(agent).named("swing");
    let room = |own: &(usize, &walla_crowd::Loose)| Vec::with_capacity(own.1.nodes.len() * frames.count() as usize);
    let (mut solvers, mut strays) = (Vec::<Solver>::new(), things.iter().map(room).collect::<Vec<_>>());
    for frame in frames.iter().map(f64::from).take_while(|_| !things.is_empty()) {
        let (time, air) = (weather.rate.time(frame), weather.at(frame));
        crowd.stiff_pose(agent, time, &mut pose);
        let recipe = crowd.recipe(agent, time);
        let is_carried = matches!(recipe.stretch(&roster.clock, roster.clock.beat(time)).space, RootSpace::Joint(..));
        for (at, &(index, loose)) in things.iter().enumerate() {
            loose.aim(look.loose_toward(index), (&pose.joints, pose.joint_from_rest()), &mut hanging);
            let has_floor = !is_carried && recipe.carriage.support != Support::Air;
            let moment =
                Moment { frame, hanging: &hanging, world_from_wearer: pose.world_from_agent, air: &air, has_floor };
            if let Some(solver) = solvers.get_mut(at) {
                solver.advance(moment);
            } else {
                let (dials, seconds) = (&plans[loose.plan].dials, 1.0 / weather.rate.fps() as f32);
                solvers.push(Solver::new(loose, (dials, weather), random.with(index as u64), seconds, moment));
            }
            solvers[at].strays(&mut strays[at]);
        }
    }
    let first_beat = roster.clock.beat_of_frame(kept_frames(weather).first.into()) as i32;
    let of = |(&(index, loose), swung): (&(usize, &walla_crowd::Loose), Vec<Vec3A>)| {
        let strays = kept(weather, loose.nodes.len(), swung);
        layers(index, loose.nodes.len(), (&strays, first_beat)).collect::<Vec<_>>()
    };
    things.iter().zip(strays).flat_map(of).collect()
}

/// How one loose thing of a body swings over a clip or its mirror image, with no wind, and with the first frame's dials.
pub fn bake(
    cast: &Cast,
    (member, loose): (usize, usize),
    (clip, mirrored): (ClipId, bool),
    plan: &LoosePlan,
    weather: &Weather,
) -> Strays {
    let (body, source, frame) = (&cast.members[member], &cast.motion[clip], f64::from(weather.frames.first));
    let (loose, calm) = (&body.loose[loose], Weather { winds: Vec::new(), ..weather.clone() });
    let steps = (source.duration() * BAKED.0).round().max(1.0) as i32;
    let (seconds, air, nodes) = (source.duration() / steps as f32, calm.at(frame), loose.nodes.len());
    let (mut pose, mut hanging, mut strays, mut solver) =
        (Pose::default(), Hanging::default(), Vec::new(), None::<Solver>);
    for step in -((BAKED.1 / seconds) as i32).min(8 * steps.max(8))..=steps {
        let inside = source.inside(f64::from(step as f32 * seconds));
        let root = source.root(if source.looped { step as f32 * seconds } else { inside });
        let root = if mirrored { root.mirrored() } else { root };
        let place: DVec3 = raised(root.position * body.fit.scale, 0.0).as_dvec3();
        let world_from_wearer = DAffine3::from_rotation_translation(DQuat::from_rotation_y(root.heading.into()), place);
        cast.stiff_pose(member, Playhead { clip, mirrored, seconds: inside }, &mut pose);
        loose.aim(None, (&pose.joints, pose.joint_from_rest()), &mut hanging);
        let moment =
            Moment { frame, hanging: &hanging, world_from_wearer, air: &air, has_floor: !body.fit.legs.is_empty() };
        solver.iter_mut().for_each(|solver| solver.advance(moment));
        let solver =
            solver.get_or_insert_with(|| Solver::new(loose, (&plan.dials, &calm), Random::new(0), seconds, moment));
        if step >= 0 {
            solver.strays(&mut strays);
        }
    }
    if source.looped {
        // What is left between a cycle's end and its start is spread over it.
        let gaps: Vec<_> = strays[..nodes].iter().zip(&strays[strays.len() - nodes..]).map(|(a, b)| a - b).collect();
        for (step, sample) in strays.chunks_mut(nodes).enumerate() {
            sample.iter_mut().zip(&gaps).for_each(|(own, gap)| *own += gap * (step as f32 / steps as f32));
        }
    }
    Strays::new(nodes, &strays)
}

/// Makes each frame of one loose thing's layers show the swinging of the frame that `time` gives.
pub fn retime(recipe: &mut Recipe, (loose, nodes): (usize, usize), time: &Keyed<f32>, clock: &Clock) {
    let is_own = |layer: &mut Layer| matches!(&layer.effect, Effect::Swing(swing) if swing.loose == loose);
    let mut old: Vec<Layer> = recipe.layers.extract_if(.., is_own).collect();
    old.sort_by_key(|layer| layer.start);
    let Some((start, end)) = old.first().zip(old.last()).map(|(first, last)| (first.start, last.end)) else { return };
    let mut strays = Vec::new();
    for beat in (start..=end).step_by(Clock::FRAME_BEATS as usize) {
        let shown = clock.beat_of_frame(time.at(clock.frame_of_beat(beat)).into());
        let (layer, first) =
            (&old[old.partition_point(|own| f64::from(own.end) < shown).min(old.len() - 1)], strays.len());
        strays.resize(first + nodes, Vec3A::ZERO);
        if let Effect::Swing(swing) = &layer.effect {
            let share = (shown - f64::from(layer.start)) / f64::from(layer.end - layer.start);
            swing.strays.add_to(share as f32, 1.0, &mut strays[first..]);
        }
    }
    recipe.layers.extend(layers(loose, nodes, (&strays, start)));
}

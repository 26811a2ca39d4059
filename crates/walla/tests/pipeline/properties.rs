//! What has to hold of any shot, on shots that are drawn from seeds. `WALLA_SEEDS` asks for more of them.

use std::fs;
use std::ops::Range;

use glam::Vec3;
use walla::{Quiet, Selection};
use walla_base::{FrameRange, Interval, Random};
use walla_crowd::{AgentId, CacheWriter, Crowd, Deformed, Pose, cast_blocks};

use crate::cache::assert_bounded;
use crate::stage::{folder, open, pose, shot, simulate};

fn seeds() -> Range<u64> {
    0..std::env::var("WALLA_SEEDS").map_or(6, |count| count.parse().unwrap())
}

/// Draws one thing after another.
struct Dice(Random);

impl Dice {
    fn next(&mut self) -> Random {
        self.0 = self.0.with(1);
        self.0
    }

    fn whole(&mut self, range: Range<i32>) -> i32 {
        range.start + self.next().index(range.len()) as i32
    }

    fn number(&mut self, low: f32, high: f32) -> f32 {
        self.next().between(low, high)
    }

    fn one_of<T: Clone>(&mut self, all: &[T]) -> T {
        all[self.next().index(all.len())].clone()
    }

    fn point(&mut self) -> String {
        format!("[{}, 0, {}]", self.number(-12.0, 12.0), self.number(-12.0, 12.0))
    }

    fn frame(&mut self, frames: FrameRange) -> i32 {
        self.whole(frames.first..frames.last + 1)
    }

    fn action(&mut self) -> String {
        let all = [
            format!("go_to = {}, within = 3, speed = {}", self.point(), self.number(0.9, 3.0)),
            format!("go_along = {}", self.point()),
            format!("idle = true, look_at = {}, face = 'talk'", self.point()),
            "play = 'wave', hands = 'fist'".to_owned(),
        ];
        self.one_of(&all)
    }

    /// Three groups at any rate, on any frames, of which some shots have more than one chunk.
    fn shot(&mut self) -> (String, FrameRange) {
        let (fps, first) = (self.one_of(&[12.0, 23.976, 24.0, 25.0, 29.97, 60.0]), self.one_of(&[-40, 0, 1, 86_400]));
        let frames = FrameRange { first, last: first + (fps * self.one_of(&[0.5, 3.0, 15.0])) as i32 };
        let (seed, preroll) = (self.whole(0..1000), self.one_of(&[0, 7]));
        let mut text =
            format!("frames = [{first}, {}]\nfps = {fps}\nseed = {seed}\npreroll = {preroll}\n", frames.last);
        for name in ["a", "b", "c"] {
            let cues = [self.action(), format!("when = {{ frame = {} }}, {}", self.frame(frames), self.action())];
            text += &format!(
                "[[group]]\nname = '{name}'\ncount = {}\nheight = [1.3, 2]\nplace = {{ disc = {}, radius = 3 }}\ncue = [{{ {} }}]\n",
                self.whole(1..4),
                self.point(),
                cues.join(" }, { ")
            );
        }
        (text, frames)
    }

    fn edit(&mut self, frames: FrameRange) -> String {
        let (at, later) = (self.frame(frames), self.whole(4..60));
        let all = [
            format!("delay = {}", self.whole(-70..70)),
            format!("retime = {}\nframes = [{at}, {}]", self.number(0.6, 1.6), at + later),
            format!("move = {}", self.point()),
            format!("turn = {}\nat = {at}", self.number(-180.0, 180.0)),
            format!("path = [{}, {}]\nat = {at}", self.point(), self.point()),
            format!("play = 'wave'\nat = {at}"),
            format!("play = 'wave'\njoints = 'arms'\nframes = [{at}, {}]", at + later),
            format!("look_at = {}\nface = 'smile'\nat = {at}", self.point()),
            format!("add.head.turn = [{}, 0, 0]", self.number(-30.0, 30.0)),
            format!("recast = {{ height = {} }}", self.number(1.3, 2.0)),
            format!("remove = true\nat = {at}"),
        ];
        format!("[[edit]]\ngroup = 'a'\n{}\n", self.one_of(&all))
    }
}

/// A seed's shot, with the dice to go on with.
fn drawn(purpose: &str, seed: u64) -> (String, Crowd, Dice) {
    let mut dice = Dice(Random::new(seed).named(purpose));
    let (text, _) = dice.shot();
    println!("seed {seed}:\n{text}");
    (text.clone(), simulate(purpose, &text), dice)
}

fn any_moment(dice: &mut Dice, crowd: &Crowd) -> f64 {
    f64::from(dice.frame(crowd.roster().frames.grown(10))) + f64::from(dice.number(0.0, 1.0))
}

fn in_world(crowd: &Crowd, agent: AgentId, frame: f64) -> Vec<Vec3> {
    let Pose { world_from_agent, joints, .. } = pose(crowd, agent, frame);
    joints.iter().map(|joint| world_from_agent.transform_point3(joint.translation.as_dvec3()).as_vec3()).collect()
}

#[track_caller]
fn assert_near(one: &[Vec3], other: &[Vec3], metres: f32) {
    let apart = one.iter().zip(other).map(|(a, b)| a.distance(*b)).max_by(f32::total_cmp).unwrap();
    assert!(one.len() == other.len() && apart <= metres, "{apart} m apart");
}

#[test]
fn a_pose_at_any_time_is_whole_bounded_and_the_same_in_any_order() {
    for seed in seeds() {
        let (_, crowd, mut dice) = drawn("anytime", seed);
        let (rate, mut reused) = (crowd.roster().clock.rate, Pose::default());
        let odd = [f64::NAN, f64::INFINITY, f64::MIN, 1e12, -0.0, f64::MIN_POSITIVE];
        let moments: Vec<_> = (0..30).map(|_| any_moment(&mut dice, &crowd)).chain(odd).collect();
        for frame in moments {
            let agent = AgentId(dice.whole(0..crowd.agents().len() as i32) as u32);
            crowd.pose(agent, rate.time(frame), walla_anim::Detail::Full, &mut reused);
            let fresh = pose(&crowd, agent, frame);
            assert_eq!((&reused.joints, &reused.morphs), (&fresh.joints, &fresh.morphs), "at {frame}");
            let is_rigid = |joint: &walla_anim::Rigid| joint.translation.is_finite() && joint.rotation.is_normalized();
            assert!(fresh.world_from_agent.is_finite() && fresh.joints.iter().all(is_rigid), "at {frame}");
            assert_bounded(&crowd, agent, frame, dice.whole(0..5) as usize);
            // No joint goes at 20 m/s, so anything more is a jump.
            assert_near(&in_world(&crowd, agent, frame), &in_world(&crowd, agent, frame + rate.fps() * 1e-4), 0.002);
        }
    }
}

#[test]
fn a_cache_that_is_read_whole_or_in_part_and_written_again_is_the_same() {
    for seed in seeds() {
        let (_, crowd, mut dice) = drawn("rewritten", seed);
        let [path, copy] = ["out/rewritten.walla", "rewritten.walla"].map(|name| folder().join(name));
        let casts = cast_blocks(&path).unwrap();
        let casts: Vec<_> = casts.iter().map(|(name, block)| (name.as_str(), &block[..])).collect();
        let writer = CacheWriter::create(&copy, crowd.roster(), &casts).unwrap();
        writer.finish(|agent| crowd.whole_recipe(AgentId(agent as u32))).unwrap();
        assert!(fs::read(&path).unwrap() == fs::read(&copy).unwrap());
        let frame = any_moment(&mut dice, &crowd);
        let part = Crowd::open(&copy, Some(FrameRange { first: frame as i32, last: frame as i32 })).unwrap();
        crowd.agents().for_each(|agent| assert_eq!(in_world(&part, agent, frame), in_world(&crowd, agent, frame)));
    }
}

#[test]
fn an_export_that_is_read_back_has_the_crowds_points() {
    for seed in seeds() {
        let (_, crowd, mut dice) = drawn("handed_on", seed);
        let (frames, rate) = (crowd.roster().frames, crowd.roster().clock.rate);
        let (agent, last) = (AgentId(dice.whole(0..3) as u32), dice.frame(frames).max(frames.first + 2));
        let (mut posed, mut points, mut selection) = (Pose::default(), Vec::new(), Selection::default());
        crowd.deform(agent, rate.time(last.into()), 0, &mut posed, Deformed { points: &mut points, normals: None });
        let points = points.iter().map(|point| posed.world_from_agent.transform_point3(point.as_dvec3()).as_vec3());
        let points: Vec<_> = points.collect();
        (selection.frames, selection.agents) = (Some(last - 2..=last), Some(vec![crowd.roster().name(agent)]));
        let path = folder().join(["back.glb", "back.fbx", "back.wpc"][seed as usize % 3]);
        walla::export_cache(folder().join("out/handed_on.walla"), &path, &selection, &Quiet).unwrap();
        let back = walla_formats::read_sequence(&path, None, &mut Default::default()).unwrap();
        // A point cache has a sample beyond each end.
        for point in back.samples[back.samples.len() - if seed % 3 == 2 { 2 } else { 1 }].iter().step_by(97) {
            let nearest = points.iter().map(|own| own.distance(*point)).fold(f32::MAX, f32::min);
            assert!(nearest < 0.001, "{} is {nearest} m off", path.display());
        }
    }
}

#[test]
fn any_edits_leave_the_others_exactly_as_they_were_and_the_edited_in_their_bounds() {
    for seed in seeds() {
        let (text, before, mut dice) = drawn("noted", seed);
        let edits: String = (0..3).map(|_| dice.edit(before.roster().frames)).collect();
        println!("{edits}");
        let after =
            Crowd::open(&open(&shot("noted", &(text + &edits)), &[]).unwrap().simulate().unwrap(), None).unwrap();
        for agent in before.agents().flat_map(|agent| [agent; 4]) {
            let frame = any_moment(&mut dice, &before);
            let is_there = |frame: f64| after.is_present(agent, Interval::at(after.roster().clock.rate.time(frame)));
            if before.roster().group(agent).name != "a" {
                assert_eq!(in_world(&after, agent, frame), in_world(&before, agent, frame));
            } else if is_there(frame) {
                assert_bounded(&after, agent, frame, 1);
            }
        }
    }
}

#[test]
fn a_move_and_a_delay_on_level_ground_are_only_that() {
    for seed in seeds() {
        let (text, before, mut dice) = drawn("shifted", seed);
        let (by, delay) = (Vec3::new(dice.number(-9.0, 9.0), 0.0, dice.number(-9.0, 9.0)), dice.whole(-4..5));
        let after = simulate("shifted", &format!("{text}[[edit]]\ngroup = 'a'\nmove = {by}\ndelay = {delay}\n"));
        for frame in (0..8).map(|_| f64::from(dice.frame(before.roster().frames))) {
            let root =
                |crowd: &Crowd, frame: f64| crowd.root(AgentId(0), crowd.roster().clock.rate.time(frame)).as_vec3();
            // A delay that is no whole number of root keys samples the track anew.
            assert_near(&[root(&before, frame) + by], &[root(&after, frame + f64::from(delay))], 0.01);
        }
    }
}

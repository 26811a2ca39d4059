//! What hangs loose, from the shot file to poses.

use glam::Vec3;
use walla_base::Interval;
use walla_crowd::{AgentId, Crowd, Deformed, Pose};

use crate::stage;

const ONE: AgentId = AgentId(0);
const CAST: &str = "[cast.dancers]\nbodies = ['stock:people#ada']\nclips = ['stock:clips#idle', 'stock:clips#walk']\n\
    carry = [{ mesh = 'stock:torch' }, { mesh = 'stock:flag', joint = 'left_hand' }]\ndent = true\n";

fn shot(name: &str, skirt: &str, rest: &str) -> walla::Result<Crowd> {
    let loose = format!(
        "loose = [{{ skirt = 'legs_maxi', {skirt} }}, {{ hair = 'hair_long' }}, {{ flag = 'flag' }}, {{ flame = 'flame_*' }}]"
    );
    let group = "[[group]]\nwith = ['legs_maxi', 'hair_long']\ncue = [{ go_along = [1, 0, 0], speed = 1.3 }]";
    let path = stage::write(&format!("{name}.toml"), &format!("frames = [1, 60]\n{CAST}{loose}\n{group}\n{rest}"));
    Ok(Crowd::open(&stage::open(&path, &[])?.simulate()?, None).unwrap())
}

/// The nodes of the thing of one plan, in the wearer's space.
fn nodes(crowd: &Crowd, plan: usize, frame: f64) -> Vec<Vec3> {
    let (pose, (_, loose)) =
        (stage::pose(crowd, ONE, frame), crowd.look_of(ONE).loose().find(|own| own.1.plan == plan).unwrap());
    loose.nodes.iter().flat_map(|node| node.joint).map(|joint| pose.joints[joint.index()].translation).collect()
}

fn apart(a: &[Vec3], b: &[Vec3]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a.distance(*b)).fold(0.0, f32::max)
}

fn assert_bounded(crowd: &Crowd) {
    for time in (1..60).step_by(7).map(|frame| crowd.roster().clock.rate.time(f64::from(frame) + 0.3)) {
        let (mut points, mut pose, bounds) = (Vec::new(), Pose::default(), crowd.bounds(ONE, Interval::at(time)));
        crowd.deform(ONE, time, 0, &mut pose, Deformed { points: &mut points, normals: None });
        assert!(
            points
                .iter()
                .all(|point| bounds.contains(pose.world_from_agent.transform_point3(point.as_dvec3()).as_vec3()))
        );
    }
}

#[test]
fn styling_and_retiming_go_on_top_without_swinging_again() {
    let plain = shot("styled", "scale = 1", "").unwrap();
    let swung = || stage::folder().join("out/styled.unstyled.walla").metadata().unwrap().modified().unwrap();
    let (before, lifted) = (swung(), shot("styled", "lift = { keys = [[20, 0], [40, 50]] }", "").unwrap());
    let hem = |crowd: &Crowd, frame| nodes(crowd, 0, frame).last().unwrap().y;
    assert!(
        apart(&nodes(&plain, 0, 10.0), &nodes(&lifted, 0, 10.0)) < 1e-6
            && hem(&lifted, 45.0) > hem(&plain, 45.0) + 0.15
    );
    [&plain, &lifted].into_iter().for_each(assert_bounded);
    let (frozen, none) = (shot("styled", "time = 30", "").unwrap(), shot("styled", "amount = 0", "").unwrap());
    assert!(apart(&nodes(&frozen, 0, 30.0), &nodes(&plain, 0, 30.0)) < 1e-3);
    assert!(apart(&nodes(&frozen, 0, 41.0), &nodes(&plain, 0, 41.0)) > 0.01);
    assert!(apart(&nodes(&none, 0, 41.0), &nodes(&plain, 0, 41.0)) > 0.01);
    assert_eq!(before, swung());
}

#[test]
fn someone_far_away_plays_what_was_baked_and_looks_much_as_if_near() {
    let [near, far] =
        [("near", ""), ("far", "[dynamics]\nnear = 0")].map(|(name, rest)| shot(name, "air = 0.25", rest).unwrap());
    let stiff = shot("stiff", "amount = 0", "").unwrap();
    let swings = |crowd: &Crowd| crowd.recipe(ONE, crowd.roster().clock.rate.time(30.0)).swings(100.0, 100.0).count();
    assert_eq!([swings(&near), swings(&far)], [6, 4]);
    let gap = |other: &Crowd| {
        (20..60).map(|frame| apart(&nodes(&near, 0, frame.into()), &nodes(other, 0, frame.into()))).sum::<f32>()
    };
    assert!(gap(&far) < 0.6 * gap(&stiff), "{} {}", gap(&far), gap(&stiff));
    assert_bounded(&far);
}

#[test]
fn wind_takes_a_flag_its_way_strands_keep_their_length_and_a_loop_closes() {
    let crowd = shot("blown", "air = 0.3", "[[wind]]\nvelocity = [0, 0, -9]\n[dynamics]\nloop = true").unwrap();
    let (pose, flag) = (stage::pose(&crowd, ONE, 30.0), nodes(&crowd, 2, 30.0));
    assert!(pose.world_from_agent.transform_vector3((flag[flag.len() - 4] - flag[3]).as_dvec3()).z < -0.8);
    let (_, hair) = crowd.look_of(ONE).loose().find(|own| own.1.plan == 1).unwrap();
    for now in (0..240).map(|frame| nodes(&crowd, 1, 1.0 + f64::from(frame) / 4.0)) {
        let length = |at: usize| hair.nodes[at].rest.distance(hair.nodes[at - hair.chains].rest);
        assert!((hair.chains..now.len()).all(|at| now[at].distance(now[at - hair.chains]) < 1.02 * length(at)));
    }
    let strays = |frame: f64| {
        let (beat, mut all) = (crowd.roster().clock.beat_of_frame(frame), vec![glam::Vec3A::ZERO; hair.nodes.len()]);
        for (layer, swing) in crowd
            .whole_recipe(ONE)
            .swings(beat, beat)
            .filter(|own| crowd.member(ONE).loose[own.1.loose].plan == 1)
            .take(1)
        {
            swing.strays.add_to((beat as f32 - layer.start as f32) / (layer.end - layer.start) as f32, 1.0, &mut all);
        }
        all.into_iter().map(Vec3::from).collect::<Vec<_>>()
    };
    assert!(apart(&strays(1.0), &strays(61.0)) < 1e-3 && apart(&strays(1.0), &strays(20.0)) > 0.005);
    let lamps = crowd.lamps(ONE, crowd.roster().clock.rate.time(30.0));
    assert!(lamps.len() == 1 && lamps[0].light.x > 1.0);
}

#[test]
fn a_name_that_fits_nothing_is_an_error_with_a_hint() {
    let text = format!("frames = [1, 2]\n{CAST}loose = [{{ skirt = 'legs_skrit' }}]\n[[group]]");
    let error =
        stage::open(&stage::write("misspelt_skirt.toml", &text), &[]).unwrap().simulate().unwrap_err().to_string();
    assert!(error.contains("can hang loose") && error.contains("legs_skirt"), "{error}");
}

#[test]
fn a_hand_dents_the_thigh_that_it_presses_on() {
    let pressed = |name: &str, turn: i32| {
        let keys = format!("[[edit]]\ngroup = 'group'\nadd = {{ right_upper_arm = {{ turn = [0, 0, {turn}] }} }}");
        let text = format!("frames = [1, 2]\n[[group]]\n{keys}\n{}dent = true", stage::CAST);
        let crowd =
            Crowd::open(&stage::open(&stage::write(name, &text), &[]).unwrap().simulate().unwrap(), None).unwrap();
        let (pose, dents) = (stage::pose(&crowd, ONE, 1.0), &crowd.member(ONE).flesh.dents);
        pose.morphs.iter().filter(|own| dents.iter().any(|dent| dent.morph == own.0)).map(|own| own.1).sum::<f32>()
    };
    assert!(pressed("apart.toml", -25) == 0.0 && pressed("pressed.toml", 7) > 0.2, "{}", pressed("pressed.toml", 7));
}

#[test]
fn those_who_are_frozen_take_no_new_style() {
    let approved = shot("approved_skirt", "scale = 1", "").unwrap();
    std::fs::copy(stage::folder().join("out/approved_skirt.walla"), stage::folder().join("skirt.walla")).unwrap();
    for style in ["lift = 50", "time = 30"] {
        let frozen = shot("approved_skirt_again", style, "[freeze]\ncache = 'skirt.walla'").unwrap();
        assert_eq!(nodes(&frozen, 0, 45.0), nodes(&approved, 0, 45.0), "{style}");
    }
}

//! Renders a field of bodies that swing their limbs, to tune the renderer without a simulation.
//!
//!     cargo run --release -p walla-render --example walkers -- OUT BODY.glb... [KEY=VALUE...]
//!
//! It writes OUT.png and OUT.exr, or numbered frames and OUT.mp4. The keys are in `main`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use glam::{Affine3A, DAffine3, Quat, Vec3};
use walla_base::{Diagnostics, FrameRate, Interval, Keyed, Random, Result, Time};
use walla_geom::{Aabb, Mesh};
use walla_render::{Figure, Figures, Model, RenderSettings, Renderer, write_movie};
use walla_rig::Body;
use walla_scene::{Camera, Daylight};

/// Metres a second.
const SPEED: f32 = 1.3;

struct Walkers {
    bodies: Vec<Body>,
    models: Vec<Model>,
    count: usize,
    /// Of the square that they start in.
    side: f32,
}

impl Walkers {
    fn world_from_agent(&self, agent: usize, time: Time) -> Affine3A {
        let (key, row) = (Random::new(agent as u64), (self.count as f32).sqrt().ceil() as usize);
        let along =
            |cell: usize, axis| ((cell as f32 + key.named(axis).between(0.15, 0.85)) / row as f32 - 0.5) * self.side;
        let turn = Quat::from_rotation_y([90f32, 180.0][key.named("stream").index(2)].to_radians());
        let start = Vec3::new(along(agent % row, "x"), 0.0, along(agent / row, "z"));
        Affine3A::from_rotation_translation(turn, start + turn * Vec3::Z * SPEED * time.seconds() as f32)
    }

    fn agent_from_rest(&self, agent: usize, time: Time) -> Vec<Affine3A> {
        let skeleton = &self.bodies[agent % self.bodies.len()].skeleton;
        let phase = time.seconds() as f32 * 5.8 + Random::new(agent as u64).between(0.0, 7.0);
        let mut matrices: Vec<Affine3A> = Vec::new();
        for (joint, rest) in skeleton.joints().iter().zip(skeleton.rest_model()) {
            let side = rest.translation.x.signum();
            let turn = match joint.name.split('_').next() {
                Some("thigh") => {
                    Quat::from_rotation_x(0.4 * side * phase.sin() - 0.1) * Quat::from_rotation_z(-0.07 * side)
                }
                Some("calf") => Quat::from_rotation_x(0.7 * (-side * phase.cos()).max(0.0)),
                Some("upperarm") => {
                    Quat::from_rotation_x(0.2 - 0.3 * side * phase.sin()) * Quat::from_rotation_z(-0.6 * side)
                }
                _ => Quat::IDENTITY,
            };
            let own = Affine3A::from_rotation_translation(turn, rest.translation - turn * rest.translation);
            matrices.push(joint.parent.map_or(own, |parent| matrices[parent.index()] * own));
        }
        matrices
    }
}

impl Figures for Walkers {
    fn models(&self) -> &[Model] {
        &self.models
    }

    fn parts(&self, model: usize, level: usize) -> Vec<&Mesh> {
        self.bodies[model].parts().iter().map(|part| part.mesh(level)).collect()
    }

    fn count(&self) -> usize {
        self.count
    }

    fn figure(&self, agent: usize, interval: Interval) -> Option<Figure> {
        let reach = Aabb { min: Vec3::new(-0.45, -0.1, -0.75), max: Vec3::new(0.45, 2.05, 0.7) };
        let [open, close] =
            [interval.start, interval.end].map(|time| reach.transformed(&self.world_from_agent(agent, time)));
        Some(Figure { model: agent % self.bodies.len(), bounds: open.union(close), scale: 1.0 })
    }

    fn color(&self, agent: usize, material: usize) -> Option<Vec3> {
        let plain = self.models[agent % self.models.len()].materials[material].name.contains("suit");
        plain.then(|| Vec3::from([0, 1, 2].map(|channel| Random::new(agent as u64).with(channel).unit().powi(2) * 0.5)))
    }

    fn deform(
        &self,
        agent: usize,
        time: Time,
        level: usize,
        points: &mut Vec<Vec3>,
        normals: &mut Vec<Vec3>,
    ) -> DAffine3 {
        self.bodies[agent % self.bodies.len()].skin(
            level,
            &self.agent_from_rest(agent, time),
            &[],
            points,
            Some(normals),
        );
        self.world_from_agent(agent, time).as_daffine3()
    }
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let keys: HashMap<&str, &str> = arguments.iter().filter_map(|argument| argument.split_once('=')).collect();
    let paths: Vec<&String> = arguments.iter().filter(|argument| !argument.contains('=')).collect();
    let [out, ..] = paths[..] else { panic!("usage: walkers OUT BODY.glb... [KEY=VALUE...]") };
    let parse = |text: &str| text.parse::<f32>().expect("a number");
    let number = |key: &str, default: f32| keys.get(key).map_or(default, |text| parse(text));
    let vector = |key: &str, default: Vec3| {
        keys.get(key).map_or(default, |text| Vec3::from_slice(&text.split(',').map(parse).collect::<Vec<_>>()))
    };
    let point = |key: &str, default: Vec3| Keyed::constant(vector(key, default));

    let mut notes = Diagnostics::default();
    let read = |path: &&String| Body::build(walla_formats::read_character(Path::new(path), &mut notes)?);
    let bodies: Vec<Body> = paths[1..].iter().map(read).collect::<Result<_>>()?;
    let set = keys.get("set").map(|path| walla_formats::read_set(Path::new(path), &mut notes)).transpose()?;
    let model = |body: &Body| Model {
        materials: body.materials.clone(),
        level_errors: (0..Body::LEVELS).map(|level| body.level_error(level)).collect(),
    };
    let (count, side) = (if bodies.is_empty() { 0 } else { number("agents", 1000.0) as usize }, number("side", 44.0));
    let walkers = Walkers { models: bodies.iter().map(model).collect(), bodies, count, side };
    let camera = Camera {
        position: point("from", Vec3::new(0.0, 4.4, 24.7)),
        look_at: point("to", Vec3::new(0.0, 0.0, 14.2)),
        focal_length: Keyed::constant(number("lens", 28.0)),
        film_width: 36.0,
    };
    let day = Daylight::default();
    let daylight = Daylight {
        to_sun: vector("to_sun", day.to_sun),
        sun: vector("sun", day.sun),
        sun_angle: number("sun_angle", day.sun_angle),
        zenith: vector("zenith", day.zenith),
        horizon: vector("horizon", day.horizon),
    };
    let (usual, width) = (RenderSettings::default(), number("width", 960.0) as u32);
    let settings = RenderSettings {
        size: [width, width * 9 / 16],
        samples: number("samples", 16.0) as u32,
        bounces: number("bounces", 4.0) as u32,
        denoise: number("denoise", 0.0) > 0.0,
        shutter: number("shutter", usual.shutter),
        detail: number("detail", usual.detail),
        geometry_budget: (number("megabytes", (usual.geometry_budget >> 20) as f32) as usize) << 20,
        seed: number("seed", 0.0) as u64,
        ..usual
    };

    let (renderer, frames) = (Renderer::new(set.as_ref(), &walkers)?, number("frames", 1.0) as u32);
    let mut written = Vec::new();
    for frame in 1..=frames {
        let picture = renderer.frame(&camera, &daylight, frame.into(), FrameRate::FILM, &settings)?;
        let name = PathBuf::from(if frames == 1 { format!("{out}.png") } else { format!("{out}.{frame}.png") });
        picture.write_png(&name)?;
        if frames == 1 {
            println!("{:?}", picture.stats);
            return picture.write_exr(&name.with_extension("exr"));
        }
        written.push(name);
    }
    write_movie(&written, FrameRate::FILM, Path::new(&format!("{out}.mp4")))
}

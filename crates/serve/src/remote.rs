//! A server's crowd, as the renderer asks for one.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use glam::{DAffine3, DMat4, Vec3};
use serde::Deserialize;
use walla_base::{FrameRange, FrameRate, Interval, Result, Time};
use walla_geom::{Aabb, Mesh, MeshPiece};
use walla_host::{BodyNote, Description};
use walla_render::{Figure, Figures, Likeness, Model, Worn};

use crate::arrays::Arrays;
use crate::client::Client;
use crate::routes::{MOST_AGENTS, Question};

/// The agent that a thread fetched last.
#[derive(Default)]
struct Fetched {
    worn: Vec<Worn>,
    colors: Vec<Vec3>,
    /// At each end of the shutter: world_from_agent, the points and the normals.
    samples: Vec<(Time, DAffine3, Vec<Vec3>, Vec<Vec3>)>,
}

thread_local! {
    static FETCHED: RefCell<Fetched> = RefCell::default();
}

/// The frame that is being rendered.
#[derive(Default)]
struct Frame {
    /// The ends of its shutter, or its one moment.
    times: Vec<Time>,
    figures: Vec<Option<Figure>>,
    likenesses: Vec<Likeness>,
}

/// The crowd of a server.
pub struct Remote {
    client: Client,
    description: Description,
    rate: FrameRate,
    models: Vec<Model>,
    /// By body, part and level. Each is fetched once.
    meshes: Vec<Vec<Vec<OnceLock<Result<Mesh>>>>>,
    frame: RwLock<Frame>,
}

impl Remote {
    /// The paths of the props that its agents hold.
    pub fn held(&self) -> &[walla_host::Held] {
        &self.description.held
    }

    /// Each group's name and agents.
    pub fn groups(&self) -> impl Iterator<Item = (&str, std::ops::Range<u32>)> {
        self.description.groups.iter().map(|own| (own.name.as_str(), own.first..own.first.saturating_add(own.count)))
    }

    /// Fetches what a server's bodies are made of, but none of their geometry.
    pub fn connect(url: &str, token: Option<&str>) -> Result<Self> {
        #[derive(Deserialize)]
        struct Answer {
            identity: String,
            #[serde(flatten)]
            description: Description,
        }
        let mut client = Client::new(url, token)?;
        let answer = serde_json::from_slice(&client.ask("crowd", None)?).ok();
        let answer = answer
            .filter(|it: &Answer| is_sound(&it.description))
            .and_then(|it| Some((FrameRate::new(it.description.fps)?, it)));
        let (rate, Answer { identity, description }) = answer.ok_or_else(|| client.garbled("a crowd"))?;
        client.identity = Some(identity);
        let mut images = HashMap::new();
        let mut image = |at: usize| {
            images.entry(at).or_insert_with(|| client.ask(&format!("images/{at}"), None).map(Arc::new)).clone()
        };
        let model = |body: &BodyNote| {
            Ok(Model {
                materials: body.materials.iter().map(|own| own.material(&mut image)).collect::<Result<_>>()?,
                level_errors: body.level_errors.clone(),
                wardrobe: body.parts.iter().map(|part| part.topology).filter(|_| body.has_wardrobe).collect(),
            })
        };
        let models = description.bodies.iter().map(model).collect::<Result<_>>()?;
        let levels = |body: &BodyNote| body.parts.iter().map(|_| vec![OnceLock::new(); description.levels]).collect();
        let meshes = description.bodies.iter().map(levels).collect();
        Ok(Self { client, description, rate, models, meshes, frame: RwLock::default() })
    }

    /// Stands for the content of the server's cache.
    pub fn identity(&self) -> &str {
        self.client.identity.as_deref().unwrap_or_default()
    }

    /// The crowd's frames, and their rate.
    pub fn timing(&self) -> (FrameRange, FrameRate) {
        let [first, last] = self.description.frames;
        (FrameRange { first, last }, self.rate)
    }

    fn mesh(&self, (body, part): (usize, usize), level: usize) -> Result<&Mesh> {
        let fetch = || {
            let bytes = self.client.ask(&format!("topology/{body}/{part}/{level}"), None)?;
            mesh(Arrays(&bytes), self.models[body].materials.len()).ok_or_else(|| self.client.garbled("a mesh"))
        };
        self.meshes[body][part][level].get_or_init(fetch).as_ref().map_err(Clone::clone)
    }

    fn question(&self, agents: impl Iterator<Item = usize>, times: &[Time]) -> Question {
        let frames = times.iter().map(|&time| self.rate.frame(time)).collect();
        Question { agents: agents.map(Into::into).collect(), frames, ..Question::default() }
    }
}

fn is_sound(Description { bodies, levels, agents, .. }: &Description) -> bool {
    let has = |(body, part): (usize, usize)| bodies.get(body).is_some_and(|body| part < body.parts.len());
    let is_whole = |body: &BodyNote| {
        body.level_errors.len() == *levels
            && body
                .parts
                .iter()
                .all(|part| has(part.topology) && (!body.has_wardrobe || bodies[part.topology.0].has_wardrobe))
    };
    (1..256).contains(levels) && *agents as u64 <= walla_base::limits::AGENTS.most && bodies.iter().all(is_whole)
}

fn mesh(mut arrays: Arrays, materials: usize) -> Option<Mesh> {
    let (positions, normals): (Vec<Vec3>, Vec<Vec3>) = (arrays.next("rest_points")?, arrays.next("rest_normals")?);
    let (uvs, colors): (Vec<_>, Vec<_>) = (arrays.next("uvs")?, arrays.next("colors")?);
    let (triangles, used): (Vec<[u32; 3]>, Vec<u32>) = (arrays.next("triangles")?, arrays.next("triangle_materials")?);
    let mut end = 0;
    let piece = |run: &[u32]| {
        end += run.len() as u32;
        MeshPiece { triangles: end - run.len() as u32..end, material: run[0] }
    };
    let (pieces, count) = (used.chunk_by(|a, b| a == b).map(piece).collect(), positions.len());
    let is_sound = [uvs.len(), colors.len()].iter().all(|&own| own == 0 || own == count)
        && (normals.len(), used.len()) == (count, triangles.len())
        && positions.iter().all(|point| point.is_finite())
        && triangles.as_flattened().iter().all(|&vertex| (vertex as usize) < count)
        && used.iter().all(|&material| (material as usize) < materials);
    is_sound.then(|| Mesh { positions, normals, uvs, colors, triangles, pieces, ..Mesh::default() })
}

impl Figures for Remote {
    fn begin(&self, shutter: Interval, _: &dyn Fn(Aabb) -> f32) -> Result<()> {
        let mut frame = Frame { times: vec![shutter.start, shutter.end], ..Frame::default() };
        frame.times.dedup();
        for first in (0..self.count()).step_by(MOST_AGENTS) {
            let agents = first..self.count().min(first + MOST_AGENTS);
            let question = Question { likeness: true, ..self.question(agents.clone(), &frame.times) };
            let bytes = self.client.ask("bounds", Some(&question))?;
            let read = |mut arrays: Arrays| {
                let (boxes, bodies): (Vec<[Vec3; 2]>, Vec<u32>) = (arrays.next("bounds")?, arrays.next("bodies")?);
                let figure = |(([min, max], body), scale): (([Vec3; 2], u32), f32)| {
                    (!min.is_nan()).then_some(Figure { model: body as usize, bounds: Aabb { min, max }, scale })
                };
                let all: Vec<_> = boxes.into_iter().zip(bodies).zip(arrays.next("scales")?).map(figure).collect();
                let classes = arrays.next("classes")?.into_iter().zip(arrays.next("class_tolerances")?);
                let likeness = |((classes, tolerances), roots)| Likeness { classes, tolerances, roots };
                let likenesses: Vec<_> = classes.zip(arrays.next("roots")?).map(likeness).collect();
                (all.len() == agents.len() && likenesses.len() == agents.len()).then_some((all, likenesses))
            };
            let (figures, likenesses) = read(Arrays(&bytes)).ok_or_else(|| self.client.garbled("bounds"))?;
            frame.figures.extend(figures);
            frame.likenesses.extend(likenesses);
        }
        *self.frame.write().unwrap_or_else(PoisonError::into_inner) = frame;
        Ok(())
    }

    fn fetch(&self, agent: usize, level: usize) -> Result<()> {
        let (frame, garbled) =
            (self.frame.read().unwrap_or_else(PoisonError::into_inner), || self.client.garbled("an agent"));
        let body = frame.figures[agent].ok_or_else(garbled)?.model;
        let question = Question {
            level: level as u64,
            normals: true,
            look: true,
            ..self.question([agent].into_iter(), &frame.times)
        };
        let (bytes, BodyNote { parts, has_wardrobe, .. }) =
            (self.client.ask("deform", Some(&question))?, &self.description.bodies[body]);
        let mut arrays = Arrays(&bytes);
        let (worn, colors): (Vec<u32>, _) = arrays.next("parts").zip(arrays.next("colors")).ok_or_else(garbled)?;
        let mut fetched = Fetched { colors, ..Fetched::default() };
        for part in worn.into_iter().map(|part| part as usize) {
            let holder = parts.get(part).ok_or_else(garbled)?.topology;
            let triangles = self.mesh(if *has_wardrobe { holder } else { (body, part) }, level)?.triangles.len();
            let bits =
                arrays.next::<u8>("hidden").filter(|bits| bits.is_empty() || bits.len() == triangles.div_ceil(8));
            let hidden =
                bits.ok_or_else(garbled)?.into_iter().flat_map(|byte| (0..8).map(move |bit| byte >> bit & 1 == 1));
            fetched.worn.push(Worn { part, hidden: hidden.take(triangles).collect() });
        }
        for &time in &frame.times {
            let mut sample = || {
                let world_from_agent = DAffine3::from_mat4(*arrays.next::<DMat4>("world_from_agent")?.first()?);
                Some((time, world_from_agent, arrays.next("points")?, arrays.next("normals")?))
            };
            fetched.samples.push(sample().ok_or_else(garbled)?);
        }
        FETCHED.set(fetched);
        Ok(())
    }

    fn models(&self) -> &[Model] {
        &self.models
    }

    fn parts(&self, model: usize, level: usize) -> Vec<Cow<'_, Mesh>> {
        (0..self.meshes[model].len()).map(|part| self.part(model, part, level)).collect()
    }

    fn part(&self, model: usize, part: usize, level: usize) -> Cow<'_, Mesh> {
        self.mesh((model, part), level).map(Cow::Borrowed).unwrap_or_default()
    }

    fn outfit(&self, _: usize, _: usize) -> Vec<Worn> {
        FETCHED.with_borrow_mut(|fetched| std::mem::take(&mut fetched.worn))
    }

    fn count(&self) -> usize {
        self.description.agents
    }

    fn figure(&self, agent: usize, _: Interval) -> Option<Figure> {
        self.frame.read().unwrap_or_else(PoisonError::into_inner).figures[agent]
    }

    fn likeness(&self, agent: usize, _: Interval) -> Option<Likeness> {
        self.frame.read().unwrap_or_else(PoisonError::into_inner).likenesses.get(agent).copied()
    }

    fn color(&self, _: usize, material: usize) -> Option<Vec3> {
        FETCHED.with_borrow(|fetched| fetched.colors.get(material).copied())
    }

    fn deform(&self, _: usize, time: Time, _: usize, points: &mut Vec<Vec3>, normals: &mut Vec<Vec3>) -> DAffine3 {
        FETCHED.with_borrow_mut(|fetched| {
            let sample =
                fetched.samples.iter_mut().find(|sample| sample.0 == time).map(std::mem::take).unwrap_or_default();
            (*points, *normals) = (sample.2, sample.3);
            sample.1
        })
    }
}

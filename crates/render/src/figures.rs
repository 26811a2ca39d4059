//! What the renderer asks of a crowd.

use std::borrow::Cow;

use glam::{DAffine3, Vec3};
use walla_base::{Interval, Result, Time};
use walla_geom::{Aabb, Material, Mesh};
use walla_scene::Lamp;

/// A mesh that many agents share, each in a pose of its own.
#[derive(Clone, Debug)]
pub struct Model {
    /// What its parts' pieces index.
    pub materials: Vec<Material>,
    /// How far each level of detail strays from the first, in metres. There is at least one, and they never fall.
    pub level_errors: Vec<f32>,
    /// Empty if its agents all have all its parts. Otherwise, for each part, a model and a part with the same triangles
    /// and the same materials at the same indices: the first such, so that they are made ready for rays only once.
    pub wardrobe: Vec<(usize, usize)>,
}

/// A part that an agent has on.
#[derive(Clone, Debug, Default)]
pub struct Worn {
    /// An index into its model's wardrobe.
    pub part: usize,
    /// For each triangle, whether other parts cover it. Empty if none is covered.
    pub hidden: Vec<bool>,
}

/// What is known of an agent without posing it.
#[derive(Clone, Copy, Debug)]
pub struct Figure {
    /// An index into [`Figures::models`].
    pub model: usize,
    /// In world space, around every level of detail at every moment asked for.
    pub bounds: Aabb,
    /// Its size over its model's.
    pub scale: f32,
}

/// Tells who is posed like whom, without posing anyone.
#[derive(Clone, Copy, Debug)]
pub struct Likeness {
    /// From the narrowest to the widest. 0 is none.
    pub classes: [u32; 3],
    /// For each, how many metres apart about their roots two agents of one model and that class may be.
    pub tolerances: [f32; 3],
    /// In the world, at both ends of the interval.
    pub roots: [Vec3; 2],
}

impl From<([u32; 3], [f32; 3], [Vec3; 2])> for Likeness {
    fn from((classes, tolerances, roots): ([u32; 3], [f32; 3], [Vec3; 2])) -> Self {
        Self { classes, tolerances, roots }
    }
}

/// Deforming geometry, made on demand. Every answer depends on its arguments and the frame alone. Calls come from many threads,
/// and `parts` and `deform` must not use rayon: a thread that waits there could take up work that waits for it.
pub trait Figures: Sync {
    /// Is called before anything else of a frame, on the thread that renders it. `pixels_tall` measures a box.
    fn begin(&self, _shutter: Interval, _pixels_tall: &dyn Fn(Aabb) -> f32) -> Result<()> {
        Ok(())
    }

    /// Is called by a thread that is about to ask for an agent's outfit, parts, points and colours, once each. If those
    /// come from afar, this is where they can fail.
    fn fetch(&self, _agent: usize, _level: usize) -> Result<()> {
        Ok(())
    }

    /// Every model.
    fn models(&self) -> &[Model];

    /// A model's meshes at rest. Only levels that a ray needs are asked for.
    fn parts(&self, model: usize, level: usize) -> Vec<Cow<'_, Mesh>>;

    /// One of them, for a model that has a wardrobe.
    fn part(&self, model: usize, part: usize, level: usize) -> Cow<'_, Mesh> {
        self.parts(model, level).swap_remove(part)
    }

    /// What an agent wears, if its model has a wardrobe. [`deform`](Self::deform) then gives only these, in this order.
    fn outfit(&self, _agent: usize, _level: usize) -> Vec<Worn> {
        Vec::new()
    }

    /// How many agents there are.
    fn count(&self) -> usize;

    /// An agent over an interval, unless it is absent.
    fn figure(&self, agent: usize, interval: Interval) -> Option<Figure>;

    /// Is asked only of agents who are small in the picture.
    fn likeness(&self, _agent: usize, _interval: Interval) -> Option<Likeness> {
        None
    }

    /// The light of their flames, in the world.
    fn lamps(&self, _time: Time) -> Vec<Lamp> {
        Vec::new()
    }

    /// The few whose glowing triangles are drawn as lamps, each with its model, which has no wardrobe.
    fn lanterns(&self) -> Vec<(usize, usize)> {
        Vec::new()
    }

    /// What replaces a material's base colour on this agent. Textures and vertex colours still multiply it.
    fn color(&self, agent: usize, material: usize) -> Option<Vec3>;

    /// For a liquid: the share of the camera's rays that go through it, where it has no foam. If any do, no other ray meets it.
    fn clarity(&self, _agent: usize) -> f32 {
        0.0
    }

    /// For a liquid: how much of it is foam at each of its points, from 0 to 1.
    fn foam(&self, _agent: usize) -> Vec<f32> {
        Vec::new()
    }

    /// Replaces `points` and `normals` with those of each of the level's parts in turn, in the agent's space, and
    /// gives world_from_agent. It is called at both ends of an interval for which the agent has a figure.
    fn deform(
        &self,
        agent: usize,
        time: Time,
        level: usize,
        points: &mut Vec<Vec3>,
        normals: &mut Vec<Vec3>,
    ) -> DAffine3;
}

/// The triangles of a figure that show at full detail, and its points at rest, in the order in which it is deformed.
pub fn shown_triangles(figures: &dyn Figures, agent: usize, model: usize) -> (Vec<[u32; 3]>, Vec<Vec3>) {
    let parts: Vec<_> = match figures.models()[model].wardrobe.is_empty() {
        true => figures.parts(model, 0).into_iter().map(|mesh| (mesh, Vec::new())).collect(),
        false => {
            figures.outfit(agent, 0).into_iter().map(|worn| (figures.part(model, worn.part, 0), worn.hidden)).collect()
        }
    };
    let (mut triangles, mut points) = (Vec::new(), Vec::new());
    for (mesh, hidden) in parts {
        let shown = mesh.triangles.iter().enumerate().filter(|own| hidden.get(own.0) != Some(&true));
        triangles.extend(shown.map(|own| own.1.map(|id| id + points.len() as u32)));
        points.extend(&mesh.positions);
    }
    (triangles, points)
}

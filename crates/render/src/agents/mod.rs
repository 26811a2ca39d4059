//! The agents of one frame: where they are, how much detail they need, and their poses when a ray asks.

mod near;

use std::sync::{Arc, OnceLock};

use glam::{DVec3, Mat3A, Vec3, Vec3A};
use rayon::prelude::*;
use walla_base::{Diagnostic, Interval, Result};
use walla_geom::Aabb;

use crate::bvh::{Boxes, Tree};
use crate::detail::{COAT, Choice, FINER, color_of};
use crate::finish::Finish;
use crate::hair::Coat;
use crate::lanes::LANES;
use crate::lens::Lens;
use crate::models::Models;
use crate::outfit::Outfit;
use crate::shape::{Colors, Form, Placed, Pose, Shape};
use crate::twins::{Candidate, Twin, pair};
use crate::{Figure, Grade, RenderSettings};
use near::Hairy;

/// Scattered rays allow this many times the error that the camera does: what they see is blurred over a hemisphere.
const SCATTERED_ERROR: f32 = 16.0;
/// Agents share geometry within this many times that error, which is a pixel by default. No likeness is closer than that
/// share of a box's longest side.
const SHARING: (f32, f32) = (4.0, 0.08);

/// An agent that is present in this frame.
#[derive(Clone, Copy)]
pub(crate) struct Member {
    pub agent: u32,
    pub model: u32,
    /// For rays that keep their focus, and for those that have been scattered.
    pub choices: [Choice; 2],
    /// An index into the twins, if it is one.
    twin: u32,
}

/// A member at one level of detail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PoseId {
    pub member: u32,
    pub level: u8,
}

/// A [`Form`] that owns what is the agent's alone.
enum Held<'a> {
    Whole(&'a Shape),
    Dressed(Outfit<'a>),
}

/// An agent's points, with the mean of them at each end of the shutter.
struct Geometry<'a> {
    form: Held<'a>,
    pose: Pose,
    centres: [Vec3; 2],
}

/// Geometry that a class has between it, once a ray has needed it.
type Shared<'a> = OnceLock<Result<Arc<Geometry<'a>>>>;

/// An agent that has been deformed.
pub(crate) struct Deformed<'a> {
    geometry: Arc<Geometry<'a>>,
    /// Whether that belongs to a class, which keeps it.
    is_twin: bool,
    colors: Colors,
    anchor: Vec3,
    drift: Vec3,
    /// At the level that stands for hair, where it has no triangles.
    pub coat: Option<Box<Coat>>,
}

/// The least and the greatest corners of a box about the camera.
pub(crate) type Bounds = [Vec3A; 2];

impl Deformed<'_> {
    #[inline(always)]
    pub fn placed(&self) -> Placed<'_> {
        let form = match &self.geometry.form {
            Held::Whole(shape) => Form::Whole(shape),
            Held::Dressed(outfit) => Form::Dressed(outfit),
        };
        Placed { form, pose: &self.geometry.pose, colors: &self.colors, anchor: self.anchor, drift: self.drift }
    }

    /// A few boxes that between them hold it over the whole shutter. Some may be empty.
    pub fn outline(&self) -> [Bounds; LANES] {
        if let Some(coat) = &self.coat {
            return [[coat.bounds().min, coat.bounds().max].map(Vec3A::from); LANES];
        }
        let (anchor, end) = (self.anchor, self.anchor + self.drift);
        let margin = anchor.abs().max_element() * 1e-6 + 1e-5;
        let placed = |own: Aabb| [own.min + anchor.min(end) - margin, own.max + anchor.max(end) + margin];
        self.geometry.pose.patches.outline().map(|own| placed(own).map(Vec3A::from))
    }

    /// The box around its outline.
    pub fn bounds(&self) -> Bounds {
        self.outline()
            .into_iter()
            .fold([Vec3A::INFINITY, Vec3A::NEG_INFINITY], |all, [low, high]| [all[0].min(low), all[1].max(high)])
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        let Geometry { form, pose: Pose { patches, normals, foam }, .. } = &*self.geometry;
        let outfit = if let Held::Dressed(outfit) = form { outfit.bytes() } else { 0 };
        let colors = if let Colors::Each(colors) = &self.colors { size_of_val(&colors[..]) } else { 0 };
        let own = size_of::<Geometry>() + outfit + patches.bytes() + size_of_val(&normals[..]) + size_of_val(&foam[..]);
        // The cache's own record of it is about as large.
        2 * size_of::<Self>()
            + self.coat.as_ref().map_or(0, |coat| coat.bytes())
            + colors
            + if self.is_twin { 0 } else { own }
    }
}

/// Lists to deform into, kept between agents.
#[derive(Default)]
pub(crate) struct Scratch {
    points: Vec<Vec3>,
    /// At each end of the shutter, as are the next.
    normals: [Vec<Vec3>; 2],
    /// Along the world's axes, about their mean.
    turned: [Vec<Vec3A>; 2],
}

pub(crate) struct Agents<'a> {
    pub models: &'a Models<'a>,
    shutter: Interval,
    /// In the middle of that.
    pub frame: f64,
    camera: DVec3,
    pub hairy: Option<Hairy>,
    /// The poses that the camera sees from near enough for light to show under their skin.
    pub scattering: Vec<PoseId>,
    /// One for each leaf of the tree.
    pub members: Vec<Member>,
    /// If any is a clear liquid: for each, whether it is not, and whether it is.
    pub clear: Option<[Vec<bool>; 2]>,
    pub tree: Tree,
    pub boxes: Vec<Boxes>,
    shows_levels: bool,
    twins: Vec<Twin>,
    /// For each class, its first agent and that one's geometry at each level.
    classes: Vec<(u32, Vec<Shared<'a>>)>,
}

impl<'a> Agents<'a> {
    /// Nobody.
    pub fn none(models: &'a Models<'a>, (shutter, frame): (Interval, f64), camera: DVec3) -> Self {
        let (tree, (hairy, scattering, members, twins, classes)) = (Tree::over(&[]), Default::default());
        Self {
            models,
            shutter,
            frame,
            camera,
            hairy,
            scattering,
            members,
            clear: None,
            boxes: tree.fit(&[]),
            tree,
            shows_levels: false,
            twins,
            classes,
        }
    }

    pub fn new(
        models: &'a Models<'a>,
        (shutter, frame): (Interval, f64),
        lens: &Lens,
        settings: &RenderSettings,
    ) -> Result<Self> {
        let figures = models.figures;
        let about = |corner: Vec3| (corner.as_dvec3() - lens.position).as_vec3();
        let about = |bounds: Aabb| Aabb { min: about(bounds.min), max: about(bounds.max) };
        figures.begin(shutter, &|bounds| bounds.size().y / lens.pixel_width_at(about(bounds)))?;
        let enrol = |(agent, figure): (usize, Figure)| {
            let near = about(figure.bounds);
            let model = figures.models().get(figure.model).filter(|_| near.size().is_finite());
            let errors =
                &model.ok_or_else(|| fault(agent, "its bounds are not finite, or it has no model"))?.level_errors;
            let grade = models.grades.iter().rfind(|own| own.0.contains(&(agent as u32))).map(|own| own.1);
            let bias = if let Some(Grade::Bias(bias)) = grade { bias.exp2() } else { 1.0 };
            let allowed = settings.detail * bias * lens.pixel_width_at(near);
            let (choices, apart) = match grade {
                Some(Grade::Level(level)) => ([Choice::only(usize::from(level).min(errors.len() - 1) as u8); 2], 0.0),
                _ => {
                    let own = allowed / figure.scale.abs().max(1e-6);
                    let mut choices = [1.0, SCATTERED_ERROR].map(|times| Choice::new(errors, own * times));
                    if settings.subdivide > 0 && choices[0].coarse == 0 {
                        // The first level is about as far from a smooth surface as the second is from it.
                        let error = errors.get(1).unwrap_or(&0.0) + models.displacements[figure.model];
                        choices[0] =
                            if error > 0.0 { Choice::subdivided(error, settings.subdivide, own) } else { choices[0] };
                    }
                    (choices, SHARING.0 * allowed)
                }
            };
            let likeness = (apart > SHARING.1 * near.size().max_element()).then(|| figures.likeness(agent, shutter));
            let member = Member { agent: agent as u32, model: figure.model as u32, choices, twin: u32::MAX };
            // World coordinates are rounded more coarsely than the points about the camera are.
            let bulge = if choices[0].fine > FINER {
                (0.01 + models.displacements[figure.model]) * figure.scale.abs()
            } else {
                0.0
            };
            let bounds = near.grown(figure.bounds.centre().abs().max_element() * 2e-7 + 1e-5 + bulge);
            Ok((member, (bounds, likeness.flatten().and_then(|own| Candidate::new(figure.model, own, apart)))))
        };
        let present = |agent| Some((agent, figures.figure(agent, shutter).filter(|it| !it.bounds.is_empty())?));
        let enrolled: Vec<Result<_>> = (0..figures.count()).into_par_iter().filter_map(present).map(enrol).collect();
        let (mut members, (mut bounds, candidates)): (Vec<Member>, (Vec<Aabb>, Vec<_>)) =
            enrolled.into_iter().collect::<Result<_>>()?;
        let ((firsts, paired), mut twins) = (pair(&candidates), Vec::new());
        for (at, twin) in paired.into_iter().enumerate().filter_map(|(at, twin)| Some((at, twin?))) {
            (members[at].twin, bounds[at]) = (twins.len() as u32, twin.bounds(bounds[firsts[twin.class as usize]]));
            twins.push(twin);
        }
        let levels =
            |first: &Member| figures.models()[first.model as usize].level_errors.iter().map(|_| OnceLock::new());
        let classes = firsts.iter().map(|&at| (members[at].agent, levels(&members[at]).collect())).collect();
        let (tree, leaves) = Tree::build(&bounds, 1, |_| false);
        let (members, bounds): (_, Vec<_>) =
            leaves.iter().map(|items| (members[items[0] as usize], bounds[items[0] as usize])).unzip();
        let (camera, boxes, shows_levels) = (lens.position, tree.fit(&bounds), settings.shows_levels);
        let mut all =
            Self { members, boxes, tree, shows_levels, twins, classes, ..Self::none(models, (shutter, frame), camera) };
        let is_clear: Vec<_> = all.members.iter().map(|own| figures.clarity(own.agent as usize) > 0.0).collect();
        all.clear = is_clear.contains(&true).then(|| [is_clear.iter().map(|is| !is).collect(), is_clear]);
        all.look_closely(&bounds, lens, settings.detail);
        Ok(all)
    }

    /// How many have the geometry of a class, and how many classes there are.
    pub fn twin_counts(&self) -> [usize; 2] {
        [self.twins.len(), self.classes.len()]
    }

    /// A member in its own colours, with its own geometry or that of its class.
    pub fn deform(&self, id: PoseId, scratch: &mut Scratch) -> Result<Deformed<'a>> {
        let Member { agent, model, twin, .. } = self.members[id.member as usize];
        if id.level == COAT {
            return self.coat(id.member);
        }
        let (figures, level) = (self.models.figures, if id.level < FINER { usize::from(id.level) } else { 0 });
        let twin = self.twins.get(twin as usize).filter(|_| id.level < FINER);
        let mut geometry =
            |agent: u32| self.geometry((agent as usize, model), (id.level, level), scratch).map(Arc::new);
        let geometry = match twin.map(|twin| &self.classes[twin.class as usize]) {
            None => geometry(agent)?,
            Some((first, levels)) => {
                let shared = levels[level].get_or_init(|| geometry(*first)).clone()?;
                figures.fetch(agent as usize, level).map(|()| shared)?
            }
        };
        let finishes = &self.models.finishes[model as usize];
        let color = |(index, finish): (usize, &Finish)| {
            (index + 1 < finishes.len()).then(|| figures.color(agent as usize, index)).flatten().unwrap_or(finish.color)
        };
        let colors = match self.shows_levels && figures.models()[model as usize].level_errors.len() > 1 {
            true => Colors::Flat(color_of(level as u8)),
            false => Colors::Each(finishes.iter().enumerate().map(color).collect()),
        };
        let [open, close] = [0, 1].map(|end| geometry.centres[end] + twin.map_or(Vec3::ZERO, |twin| twin.shifts[end]));
        Ok(Deformed { geometry, is_twin: twin.is_some(), colors, anchor: open, drift: close - open, coat: None })
    }

    /// Deforms an agent at both ends of the shutter. Its mean travel is taken out of the points and given to the rays,
    /// so that a walker's boxes are hardly larger than a still figure's. It is `shown` at a level that may be finer than the
    /// `level` that is deformed.
    fn geometry(
        &self,
        (agent, model): (usize, u32),
        (shown, level): (u8, usize),
        scratch: &mut Scratch,
    ) -> Result<Geometry<'a>> {
        let figures = self.models.figures;
        let (model, wardrobe) = (model as usize, &figures.models()[model as usize].wardrobe);
        figures.fetch(agent, level)?;
        let worn = if wardrobe.is_empty() { Vec::new() } else { figures.outfit(agent, level) };
        let part = |(holder, part): (usize, usize)| self.models.shape(holder, Some(part), shown);
        let mut shapes: Vec<_> = worn.iter().map(|worn| part(wardrobe[worn.part])).collect();
        shapes.extend(wardrobe.is_empty().then(|| self.models.shape(model, None, shown)));
        let refinements = || shapes.iter().flat_map(|shape| &shape.refinements);
        let vertex_count: usize = match shown < FINER {
            true => shapes.iter().map(|shape| shape.vertex_count).sum(),
            false => refinements().map(|own| own.coarse_count).sum(),
        };
        let moves = self.shutter.start != self.shutter.end;
        let Scratch { points, normals, turned } = scratch;
        let (last, mut centres, mut for_normals) = (usize::from(moves), [Vec3::ZERO; 2], Mat3A::ZERO);
        for (key, &time) in [self.shutter.start, self.shutter.end][..=last].iter().enumerate() {
            let world_from_agent = figures.deform(agent, time, level, points, &mut normals[key]);
            if points.len() != vertex_count || normals[key].len() != vertex_count {
                return Err(fault(agent, "its points do not match its model's").into());
            }
            if shown > FINER {
                let coarse = [std::mem::take(points), std::mem::take(&mut normals[key])];
                refinements().fold(0, |start, own| {
                    let (first, end) = (points.len(), start + own.coarse_count);
                    points.extend(&coarse[0][start..end]);
                    normals[key].extend(&coarse[1][start..end]);
                    own.apply(first, points, &mut normals[key]);
                    end
                });
            }
            // In doubles, so that the order of the points does not show in the picture.
            let mean =
                (points.iter().map(|point| point.as_dvec3()).sum::<DVec3>() / points.len().max(1) as f64).as_vec3();
            centres[key] = (world_from_agent.transform_point3(mean.as_dvec3()) - self.camera).as_vec3();
            let turn = Mat3A::from(world_from_agent.matrix3.as_mat3());
            if !centres[key].is_finite() || !turn.is_finite() {
                return Err(fault(agent, "its points are not finite").into());
            }
            let shift = -(turn * Vec3A::from(mean));
            turned[key].clear();
            turned[key].extend(points.iter().map(|&point| applied(turn, point) + shift));
            for_normals += turn.inverse().transpose();
        }
        let pairs = normals[0].iter().zip(&normals[last]);
        let normals = pairs.map(|(&open, &close)| applied(for_normals, open + close).into()).collect();
        let (open, close) = (&turned[0], moves.then_some(&turned[1][..]));
        let (form, patches) = if wardrobe.is_empty() {
            (Held::Whole(shapes[0]), shapes[0].patches.pose(open, close))
        } else {
            let (outfit, patches) = Outfit::pose(&shapes, &worn, open, close);
            (Held::Dressed(outfit), patches)
        };
        let foam = if shown > FINER { Vec::new() } else { figures.foam(agent) };
        Ok(Geometry { form, pose: Pose { patches, normals, foam }, centres: [centres[0], centres[last]] })
    }
}

/// A matrix times a vector, without first gathering the vector into a register.
#[inline(always)]
fn applied(matrix: Mat3A, vector: Vec3) -> Vec3A {
    matrix.x_axis * vector.x + matrix.y_axis * vector.y + matrix.z_axis * vector.z
}

fn fault(agent: usize, why: &str) -> Diagnostic {
    Diagnostic::error(format!("agent number {agent} cannot be rendered: {why}"))
}

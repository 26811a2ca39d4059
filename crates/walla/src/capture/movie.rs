//! Preview movies: a performance on its characters, beside its capture or its reference.

use std::path::Path;
use std::sync::Arc;

use glam::{Affine3A, IVec2, Vec3};
use image::RgbImage;
use image::imageops::{self, FilterType};
use walla_anim::Rigid;
use walla_base::math::{direction_of, heading_of, plan, raised};
use walla_base::series::{envelope, smooth};
use walla_base::{FrameRate, Keyed, Progress, Result};
use walla_crowd::{AgentId, Crowd, Roster};
use walla_geom::{Aabb, Material, Mesh, MeshPiece};
use walla_mocap::stage::PropTake;
use walla_render::{Movie, RenderSettings, Renderer, WithProps};
use walla_scene::{Camera, Daylight, Prop, PropPath, PropRole, Set};

use super::company::{Company, Staged};
use crate::filming::figures::CrowdFigures;
use crate::lettering::burn_in;

/// Each side's pixels, and a draft's.
const SIZES: [[u32; 2]; 2] = [[540, 600], [324, 360]];
/// A faster performance is shown at a whole fraction of its rate that is no faster than this.
const MOST_FPS: f64 = 30.5;
/// The camera stands this far round from where the actors face. Radians.
const ASIDE: f32 = 0.6;
/// How high the standard body's pelvis is. Metres.
const HIPS: f32 = 0.9;
/// No floor has more squares along a side.
const MOST_SQUARES: f32 = 160.0;

/// Tapered rods from point to point, as one rigid thing with a place on each frame. None if they have no length.
pub(super) fn rods(name: &str, rods: &[[Vec3; 2]], thickest: f32, places: impl Iterator<Item = Rigid>) -> Option<Prop> {
    let mut mesh = Mesh { name: name.to_owned(), ..Mesh::default() };
    for (&[from, to], way) in rods.iter().filter_map(|rod| Some((rod, (rod[1] - rod[0]).try_normalize()?))) {
        let ((across, up), radius) = (way.any_orthonormal_pair(), thickest.min(0.2 * from.distance(to)));
        let ring = [across, up, -across, -up].map(|out| from.lerp(to, 0.2) + out * radius);
        mesh.positions
            .extend((0..4).flat_map(|at| [ring[at], ring[(at + 1) % 4], to, ring[(at + 1) % 4], ring[at], from]));
    }
    mesh.triangles = (0..mesh.positions.len() as u32 / 3).map(|at| [0, 1, 2].map(|corner| 3 * at + corner)).collect();
    mesh.pieces = vec![MeshPiece { triangles: 0..mesh.triangles.len() as u32, material: 0 }];
    mesh.compute_normals();
    let keys: Vec<_> = places.zip(0..).map(|(own, frame)| (f64::from(frame), own.translation, own.rotation)).collect();
    let (path, bounds) = (PropPath::through(&keys).filter(|_| !mesh.triangles.is_empty())?, mesh.bounds());
    let set = Set::new(vec![mesh], vec![Material::plain("rod", Vec3::new(0.8, 0.25, 0.03))]);
    Some(Prop { name: name.to_owned(), role: PropRole::Scenery, set, bounds, path, bending: None, glows: Vec::new() })
}

/// A captured prop as rods from its origin to its markers, at some times its size. It has so many `samples` of its
/// `places` in a frame.
pub(super) fn prop_rods(take: &PropTake, scale: f32, (places, samples): (&[Rigid], usize)) -> Option<Prop> {
    let ends: Vec<_> = take.points.iter().map(|&point| [Vec3::ZERO, point * scale]).collect();
    rods(&take.name, &ends, 0.012 * scale, places.iter().copied().step_by(samples))
}

/// Squares under some room, against which a sliding foot shows.
fn chequers(room: Aabb, side: f32) -> Set {
    let side = side.max(room.size().max_element() / MOST_SQUARES);
    let [low, high] = [room.min, room.max].map(|corner| (plan(corner) / side).floor().as_ivec2());
    let squares = |shade: u32| {
        let all = (low.x..=high.x).flat_map(|x| (low.y..=high.y).map(move |z| IVec2::new(x, z)));
        let corners = |at: IVec2| {
            [IVec2::ZERO, IVec2::Y, IVec2::ONE, IVec2::X].map(|corner| raised((at + corner).as_vec2() * side, 0.0))
        };
        let positions: Vec<_> =
            all.filter(|at| (at.x + at.y).rem_euclid(2) as u32 == shade).flat_map(corners).collect();
        let triangles: Vec<_> = (0..positions.len() as u32)
            .step_by(4)
            .flat_map(|at| [[at, at + 1, at + 2], [at, at + 2, at + 3]])
            .collect();
        let pieces = vec![MeshPiece { triangles: 0..triangles.len() as u32, material: shade }];
        Mesh { normals: vec![Vec3::Y; positions.len()], positions, triangles, pieces, ..Mesh::default() }
    };
    Set::new(vec![squares(0), squares(1)], [0.2, 0.27].map(|grey| Material::plain("floor", Vec3::splat(grey))).into())
}

/// Something to look at.
pub(super) struct View<'a> {
    pub props: &'a [Prop],
    /// For each frame: around the actors' pelvises.
    pub rooms: Vec<Aabb>,
    /// The tallest one's height.
    pub height: f32,
    /// What the set is multiplied by.
    pub scale: f32,
}

impl View<'_> {
    fn camera(&self, heading: f32, rate: FrameRate) -> Camera {
        let sigma = 0.5 * rate.fps() as f32;
        let middles = smooth(&self.rooms.iter().map(|room| room.centre()).collect::<Vec<_>>(), sigma);
        let spans = envelope(&self.rooms.iter().map(|room| room.size().length()).collect::<Vec<_>>(), sigma);
        let keyed = |point: &dyn Fn(usize) -> Vec3| {
            Keyed::new((0..middles.len()).map(|at| (at as f64, point(at))).collect())
                .unwrap_or(Keyed::constant(point(0)))
        };
        let away =
            |at: usize| raised(direction_of(heading + ASIDE), 0.16) * (2.15 * self.height + 1.6 * spans[at].max(0.0));
        Camera::level(keyed(&|at| middles[at] + away(at)), keyed(&|at| middles[at]), Keyed::constant(64.0))
    }

    fn set(&self, set: Option<&Set>) -> Set {
        let room = self.rooms.iter().fold(Aabb::EMPTY, |all, &room| all.union(room)).grown(8.0 * self.height);
        let mut own = set.cloned().unwrap_or_else(|| chequers(room, 0.5));
        own.meshes
            .iter_mut()
            .filter(|_| set.is_some())
            .for_each(|mesh| mesh.transform(&Affine3A::from_scale(Vec3::splat(self.scale))));
        own
    }
}

/// What is shown beside a performance.
pub(super) enum Beside<'a> {
    Nothing,
    /// Its capture, on the left.
    Capture(View<'a>),
    /// Any picture for a frame, on the right.
    Pictures(&'a dyn Fn(usize) -> Result<Option<RgbImage>>),
}

impl Staged {
    /// `captions` gives what is written under a frame, at the left and at the right.
    pub fn preview(
        &self,
        (company, heading): (&Company, f32),
        (beside, captions): (Beside, &dyn Fn(usize) -> [String; 2]),
        to: &Path,
        progress: &dyn Progress,
    ) -> Result<()> {
        let (roster, size) = (self.crowd.roster(), SIZES[usize::from(company.staging.preview == Some(true))]);
        let (rate, count) = (roster.clock.rate, roster.frames.count() as usize);
        // Two who face each other would hide each other from the front.
        let heading = match &self.played.actors[..] {
            [one, other, ..] => {
                let apart = plan(one.path.iter().zip(&other.path).map(|(a, b)| a - b).sum());
                let across = apart.perp() * apart.perp().dot(direction_of(heading + ASIDE)).signum();
                heading_of(across) - 0.7 * ASIDE
            }
            _ => heading,
        };
        // A large head puts the middle of a body far over its pelvis.
        let rise = |agent: AgentId| {
            Vec3::Y * (0.5 * self.crowd.member(agent).height - company.player(agent.index()).size() * HIPS)
        };
        let room = |frame: usize| {
            Aabb::around(
                self.played
                    .actors
                    .iter()
                    .zip(self.crowd.agents())
                    .map(|(acted, agent)| acted.path[frame * self.samples] + rise(agent)),
            )
        };
        let height = self.crowd.agents().map(|agent| self.crowd.member(agent).height).fold(0.0, f32::max);
        let result = View { props: &self.props, rooms: (0..count).map(room).collect(), height, scale: 1.0 };
        let nobody =
            Crowd::of(Roster::plain(roster.clock, roster.frames, Vec::new(), Vec::new()), Arc::new([]), Vec::new());
        let views: Vec<_> = if let Beside::Capture(view) = &beside {
            vec![(view, &nobody), (&result, &self.crowd)]
        } else {
            vec![(&result, &self.crowd)]
        };
        let crowds: Vec<_> = views.iter().map(|own| CrowdFigures::new(own.1)).collect();
        let figures: Vec<_> =
            views.iter().zip(&crowds).map(|(own, crowd)| WithProps::new(crowd, own.0.props, rate)).collect();
        let side = |((view, _), figures): (&(&View, _), _)| {
            Ok((Renderer::new(Some(&view.set(company.set.as_ref())), figures)?, view.camera(heading, rate)))
        };
        let sides = views.iter().zip(figures.iter().map(|own| own as _)).map(side).collect::<Result<Vec<_>>>()?;

        let settings = RenderSettings {
            size,
            samples: if size == SIZES[0] { 2 } else { 1 },
            bounces: 1,
            shutter: 0.0,
            detail: 0.5,
            ..RenderSettings::default()
        };
        let daylight = Daylight { to_sun: raised(direction_of(heading - 0.2), 1.1).normalize(), ..Daylight::default() };
        let (skip, width) =
            ((rate.fps() / MOST_FPS).ceil() as usize, size[0] * if matches!(beside, Beside::Nothing) { 1 } else { 2 });
        let mut movie = Movie::create(to, [width, size[1]], FrameRate::new(rate.fps() / skip as f64).unwrap_or(rate))?;
        progress.begin("Previewing", count.div_ceil(skip) as u64);
        for frame in (0..count).step_by(skip) {
            let mut whole = RgbImage::new(width, size[1]);
            for ((renderer, camera), left) in sides.iter().zip([0, size[0]]) {
                let pixels = renderer.frame(camera, &daylight, frame as f64, rate, &settings)?.to_display();
                RgbImage::from_raw(size[0], size[1], pixels)
                    .iter()
                    .for_each(|own| imageops::replace(&mut whole, own, left.into(), 0));
            }
            if let Some(own) = if let Beside::Pictures(picture) = &beside { picture(frame)? } else { None } {
                let own = image::DynamicImage::from(own).resize(size[0], size[1], FilterType::Triangle).into_rgb8();
                imageops::replace(
                    &mut whole,
                    &own,
                    (size[0] + (size[0] - own.width()) / 2).into(),
                    ((size[1] - own.height()) / 2).into(),
                );
            }
            let [left, right] = captions(frame);
            burn_in(&mut whole, &left, &right);
            movie.add(&whole)?;
            progress.advance(1);
        }
        movie.finish(None, None)?.commit()
    }
}

//! A shot that is ready to be drawn. What has not changed since the one before is shared with that.

use std::sync::{Arc, Mutex, MutexGuard};

use glam::Vec3;
use walla::Shot;
use walla::live::{Glance, Scene};
use walla_base::{FrameRange, FrameRate, Result};
use walla_geom::Triangles;
use walla_render::EndlessGround;
use walla_scene::{Ground, Set};

use crate::draw::{Kind, Kit, Solid, Troupe};
use crate::eye::Eye;
use crate::guides::Guides;
use crate::locked;
use crate::sound::{Cue, Track};

/// What stands still.
pub struct Backdrop {
    pub solid: Solid,
    /// For the pointer.
    pub triangles: Option<Triangles>,
    pub ground: Ground,
    pub endless: EndlessGround,
}

pub struct Stage {
    pub kit: Arc<Kit>,
    pub scene: Arc<Scene>,
    troupe: Arc<Mutex<Troupe>>,
    pub backdrop: Arc<Backdrop>,
    /// Beside the scene's.
    pub props: Arc<[Solid]>,
    /// Beside the scene's forests.
    pub kinds: Arc<[Kind]>,
    pub guides: Guides,
    pub sound: Option<Arc<Track>>,
}

impl Backdrop {
    fn new(kit: &Kit, set: Option<&Set>) -> Result<Self> {
        let origin = set.map_or(Vec3::ZERO, Set::origin);
        Ok(Self {
            solid: Solid::new(kit, set.unwrap_or(&Set::default()), origin, false)?,
            triangles: set
                .map(|set| set.triangles().collect::<Vec<_>>())
                .filter(|all| !all.is_empty())
                .map(Triangles::new),
            ground: Ground::new(set),
            endless: EndlessGround::beyond(set)?,
        })
    }

    /// A point, on the floor under it or else the one over it.
    pub fn landed(&self, point: Vec3) -> Vec3 {
        self.ground
            .under(point, 1.0)
            .or_else(|| self.ground.under(point, 1e4))
            .map_or(point, |hit| point.with_y(hit.height))
    }
}

fn props_of(kit: &Kit, scene: &Scene) -> Result<Arc<[Solid]>> {
    scene.props.iter().map(|prop| Solid::new(kit, &prop.set, Vec3::ZERO, prop.bending.is_some())).collect()
}

impl Stage {
    /// Runs the shot's stages that are out of date.
    pub fn new(kit: &Arc<Kit>, shot: &Shot, last: Option<&Self>) -> Result<Self> {
        Self::of(kit, Scene::new(shot, last.map(|last| &*last.scene))?.into(), last)
    }

    /// It submits nothing to the GPU: a window cannot be resized while another thread does that on its device.
    pub fn of(kit: &Arc<Kit>, scene: Arc<Scene>, last: Option<&Self>) -> Result<Self> {
        let of_same_crowd = last.filter(|last| Arc::ptr_eq(&last.scene.crowd, &scene.crowd));
        let troupe = match of_same_crowd {
            Some(last) => last.troupe.clone(),
            None => Arc::new(Mutex::new(Troupe::new(kit, scene.crowd.clone())?)),
        };
        let backdrop = match last.filter(|last| Arc::ptr_eq(&last.scene.set, &scene.set)) {
            Some(last) => last.backdrop.clone(),
            None => Arc::new(Backdrop::new(kit, scene.set.as_ref().as_ref())?),
        };
        let props = last.filter(|last| Arc::ptr_eq(&last.scene.props, &scene.props));
        let props = props.map_or_else(|| props_of(kit, &scene), |last| Ok(last.props.clone()))?;
        let kinds = match last.filter(|last| Arc::ptr_eq(&last.scene.forests, &scene.forests)) {
            Some(last) => last.kinds.clone(),
            None => scene.forests.iter().map(|forest| Kind::new(kit, forest)).collect::<Result<_>>()?,
        };
        let sound = match (last.and_then(|last| last.sound.as_ref()), Cue::of(&scene.plan)) {
            (Some(last), Some(source)) if last.source == source => Some(last.clone()),
            (_, source) => source.map(Track::read).transpose()?.map(Arc::new),
        };
        let guides = Guides::new(&kit.gpu, &scene, &backdrop, of_same_crowd.map(|last| &last.guides));
        kit.gpu.check().map(|()| Self { kit: kit.clone(), scene, troupe, backdrop, props, kinds, guides, sound })
    }

    pub fn troupe(&self) -> MutexGuard<'_, Troupe> {
        locked(&self.troupe)
    }

    pub fn frames(&self) -> FrameRange {
        self.scene.plan.direction.frames
    }

    pub fn rate(&self) -> FrameRate {
        self.scene.plan.direction.rate
    }

    /// What the effects of a picture are asked for by. They are of whole frames.
    pub fn glance(&self, eye: &Eye, frame: f64) -> Glance {
        let view = Some(eye.view).filter(|view| *view != self.eye(frame).view);
        Glance { frame: frame.floor() as i32, view, size: eye.size }
    }

    /// The shot's camera and picture.
    pub fn eye(&self, frame: f64) -> Eye {
        Eye { view: self.scene.camera().view(frame), size: self.scene.plan.look.render.size }
    }
}

//! Props, which are traced as figures.

use std::borrow::Cow;

use glam::{DAffine3, Vec3};
use walla_base::{FrameRate, Interval, Result, Time};
use walla_geom::{Aabb, Mesh};
use walla_scene::Prop;

use crate::{Figure, Figures, Likeness, Model, Worn};

/// Some figures, and after them some props.
pub struct WithProps<'a> {
    figures: &'a dyn Figures,
    props: &'a [Prop],
    rate: FrameRate,
    /// The figures', then one for each prop.
    models: Vec<Model>,
}

impl<'a> WithProps<'a> {
    /// The props' keys are frames at `rate`.
    pub fn new(figures: &'a dyn Figures, props: &'a [Prop], rate: FrameRate) -> Self {
        let model = |prop: &Prop| Model {
            materials: prop.set.materials.clone(),
            level_errors: vec![0.0],
            wardrobe: Vec::new(),
        };
        Self { figures, props, rate, models: figures.models().iter().cloned().chain(props.iter().map(model)).collect() }
    }

    fn prop(&self, agent: usize) -> Option<&Prop> {
        self.props.get(agent.checked_sub(self.figures.count())?)
    }
}

impl Figures for WithProps<'_> {
    fn begin(&self, shutter: Interval, pixels_tall: &dyn Fn(Aabb) -> f32) -> Result<()> {
        self.figures.begin(shutter, pixels_tall)
    }

    fn fetch(&self, agent: usize, level: usize) -> Result<()> {
        self.prop(agent).map_or_else(|| self.figures.fetch(agent, level), |_| Ok(()))
    }

    fn models(&self) -> &[Model] {
        &self.models
    }

    fn parts(&self, model: usize, level: usize) -> Vec<Cow<'_, Mesh>> {
        match model.checked_sub(self.figures.models().len()) {
            Some(prop) => self.props[prop].set.meshes.iter().map(Cow::Borrowed).collect(),
            None => self.figures.parts(model, level),
        }
    }

    fn part(&self, model: usize, part: usize, level: usize) -> Cow<'_, Mesh> {
        self.figures.part(model, part, level)
    }

    fn outfit(&self, agent: usize, level: usize) -> Vec<Worn> {
        self.figures.outfit(agent, level)
    }

    fn count(&self) -> usize {
        self.figures.count() + self.props.len()
    }

    fn figure(&self, agent: usize, interval: Interval) -> Option<Figure> {
        let Some(prop) = self.prop(agent) else { return self.figures.figure(agent, interval) };
        let [open, close] = [interval.start, interval.end]
            .map(|time| prop.bounds.transformed(&prop.world_from_prop(self.rate.frame(time))));
        let model = self.figures.models().len() + agent - self.figures.count();
        Some(Figure { model, bounds: open.union(close).grown(1e-3), scale: 1.0 })
    }

    fn likeness(&self, agent: usize, interval: Interval) -> Option<Likeness> {
        self.prop(agent).is_none().then(|| self.figures.likeness(agent, interval)).flatten()
    }

    fn color(&self, agent: usize, material: usize) -> Option<Vec3> {
        self.prop(agent).is_none().then(|| self.figures.color(agent, material)).flatten()
    }

    fn deform(
        &self,
        agent: usize,
        time: Time,
        level: usize,
        points: &mut Vec<Vec3>,
        normals: &mut Vec<Vec3>,
    ) -> DAffine3 {
        let Some(prop) = self.prop(agent) else { return self.figures.deform(agent, time, level, points, normals) };
        points.clear();
        normals.clear();
        prop.shape(self.rate.frame(time), points, normals);
        prop.world_from_prop(self.rate.frame(time)).as_daffine3()
    }
}

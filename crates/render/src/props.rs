//! Props and patches, which are traced as figures.

use std::borrow::Cow;

use glam::{DAffine3, Vec3};
use walla_base::{FrameRate, Interval, Result, Time};
use walla_geom::{Aabb, Mesh};
use walla_scene::{Lamp, Prop};

use crate::{Figure, Figures, Likeness, Model, Patchwork, Worn};

/// Some figures, and after them some props, and then the patches of some covers.
pub struct WithProps<'a> {
    figures: &'a dyn Figures,
    props: &'a [Prop],
    covers: &'a [&'a dyn Patchwork],
    rate: FrameRate,
    /// The figures', then one for each prop, and one for each cover.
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
        let models = figures.models().iter().cloned().chain(props.iter().map(model)).collect();
        Self { figures, props, covers: &[], rate, models }
    }

    /// The same with grass, trodden ground or water.
    #[must_use]
    pub fn with_covers(mut self, covers: &'a [&'a dyn Patchwork]) -> Self {
        self.models.extend(covers.iter().map(|cover| cover.model()));
        Self { covers, ..self }
    }

    /// A cover's index, and a patch of it.
    fn patch(&self, agent: usize) -> Option<(usize, usize)> {
        let mut patch = agent.checked_sub(self.figures.count() + self.props.len())?;
        let holds = |cover: &&dyn Patchwork| patch.checked_sub(cover.patch_count()).map(|rest| patch = rest).is_none();
        Some((self.covers.iter().position(holds)?, patch))
    }

    fn is_agent(&self, agent: usize) -> bool {
        agent < self.figures.count()
    }

    fn prop(&self, agent: usize) -> Option<&Prop> {
        self.props.get(agent.checked_sub(self.figures.count())?)
    }
}

impl Figures for WithProps<'_> {
    fn begin(&self, shutter: Interval, pixels_tall: &dyn Fn(Aabb) -> f32) -> Result<()> {
        let middle = self.rate.frame(shutter.start).midpoint(self.rate.frame(shutter.end));
        self.covers.iter().try_for_each(|cover| cover.begin(middle))?;
        self.figures.begin(shutter, pixels_tall)
    }

    fn fetch(&self, agent: usize, level: usize) -> Result<()> {
        if self.is_agent(agent) { self.figures.fetch(agent, level) } else { Ok(()) }
    }

    fn models(&self) -> &[Model] {
        &self.models
    }

    fn parts(&self, model: usize, level: usize) -> Vec<Cow<'_, Mesh>> {
        match model.checked_sub(self.figures.models().len()) {
            Some(own) if own >= self.props.len() => {
                vec![Cow::Owned(self.covers[own - self.props.len()].mesh(level))]
            }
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
        self.figures.count() + self.props.len() + self.covers.iter().map(|cover| cover.patch_count()).sum::<usize>()
    }

    fn figure(&self, agent: usize, interval: Interval) -> Option<Figure> {
        if let Some((cover, patch)) = self.patch(agent) {
            let [open, close] =
                [interval.start, interval.end].map(|time| self.covers[cover].bounds(patch, self.rate.frame(time)));
            return Some(Figure {
                model: self.models.len() - self.covers.len() + cover,
                bounds: open.union(close),
                scale: 1.0,
            });
        }
        let Some(prop) = self.prop(agent) else { return self.figures.figure(agent, interval) };
        let [open, close] = [interval.start, interval.end]
            .map(|time| prop.bounds.transformed(&prop.world_from_prop(self.rate.frame(time))));
        let model = self.figures.models().len() + agent - self.figures.count();
        Some(Figure { model, bounds: open.union(close).grown(1e-3), scale: 1.0 })
    }

    fn likeness(&self, agent: usize, interval: Interval) -> Option<Likeness> {
        self.is_agent(agent).then(|| self.figures.likeness(agent, interval)).flatten()
    }

    fn lamps(&self, time: Time) -> Vec<Lamp> {
        let of_props = self.props.iter().flat_map(|prop| prop.lamps(self.rate.frame(time)));
        self.figures.lamps(time).into_iter().chain(of_props).collect()
    }

    fn lanterns(&self) -> Vec<(usize, usize)> {
        // A flame has a lamp that stands for it.
        let unlit = (0..self.props.len()).filter(|&prop| self.props[prop].glows.is_empty());
        unlit.map(|prop| (self.figures.count() + prop, self.figures.models().len() + prop)).collect()
    }

    fn color(&self, agent: usize, material: usize) -> Option<Vec3> {
        let of_patch = self.patch(agent).and_then(|(cover, patch)| self.covers[cover].color(patch, material));
        if self.is_agent(agent) { self.figures.color(agent, material) } else { of_patch }
    }

    fn clarity(&self, agent: usize) -> f32 {
        self.patch(agent).map_or(0.0, |(cover, _)| self.covers[cover].clarity())
    }

    fn foam(&self, agent: usize) -> Vec<f32> {
        self.patch(agent).map_or(Vec::new(), |(cover, patch)| self.covers[cover].foam(patch))
    }

    fn deform(
        &self,
        agent: usize,
        time: Time,
        level: usize,
        points: &mut Vec<Vec3>,
        normals: &mut Vec<Vec3>,
    ) -> DAffine3 {
        if let Some((cover, patch)) = self.patch(agent) {
            return self.covers[cover].shape((patch, level), self.rate.frame(time), points, normals);
        }
        let Some(prop) = self.prop(agent) else { return self.figures.deform(agent, time, level, points, normals) };
        points.clear();
        normals.clear();
        prop.shape(self.rate.frame(time), points, normals);
        prop.world_from_prop(self.rate.frame(time)).as_daffine3()
    }
}

//! What all the agents of a model share, over all frames: finishes, shapes at each level, and grooms.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use walla_base::Result;

use crate::detail::{FINER, MOST_STEPS};
use crate::finish::{Finish, Finisher};
use crate::hair::Barber;
use crate::lamps::note_glowing;
use crate::shape::Shape;
use crate::{Figures, Grade, Model};

/// Every model's finishes, and each of its levels once a ray has needed it.
pub(crate) struct Models<'a> {
    pub figures: &'a dyn Figures,
    pub finishes: Vec<Arc<[Finish]>>,
    /// By model, then by part of its wardrobe if it has one, then by level, with those that are subdivided first.
    shapes: Vec<Vec<Vec<OnceLock<Shape>>>>,
    /// For each, the most by which a material displaces it.
    pub displacements: Vec<f32>,
    pub barber: Barber<'a>,
    /// For some agents. The last that has one holds.
    pub grades: Vec<(Range<u32>, Grade)>,
}

impl<'a> Models<'a> {
    pub fn new(figures: &'a dyn Figures, finisher: &mut Finisher<'a>) -> Result<Self> {
        let models = figures.models();
        let mut finishes = models.iter().map(|model| finisher.all(&model.materials)).collect::<Result<Vec<_>>>()?;
        for (_, model) in figures.lanterns() {
            note_glowing(figures.parts(model, 0).iter().map(|part| &**part), &mut finishes[model]);
        }
        let levels =
            |model: &Model| (0..model.level_errors.len() + usize::from(MOST_STEPS)).map(|_| OnceLock::new()).collect();
        let parts = |model: &Model| (0..model.wardrobe.len().max(1)).map(|_| levels(model)).collect();
        let furthest =
            |all: &Vec<Finish>| all.iter().filter_map(Finish::displacement).map(|own| own.1.abs()).fold(0.0, f32::max);
        Ok(Self {
            figures,
            displacements: finishes.iter().map(furthest).collect(),
            finishes: finishes.into_iter().map(Arc::from).collect(),
            shapes: models.iter().map(parts).collect(),
            barber: Barber::new(models, finisher)?,
            grades: Vec::new(),
        })
    }

    /// A part of a model's wardrobe, or with none, all of the model.
    pub fn shape(&self, model: usize, part: Option<usize>, level: u8) -> &Shape {
        let (steps, own) = level.checked_sub(FINER).map_or((0, usize::from(level)), |steps| (steps, 0));
        self.shapes[model][part.unwrap_or(0)][own + usize::from(MOST_STEPS - steps)].get_or_init(|| {
            let parts =
                part.map_or_else(|| self.figures.parts(model, own), |part| vec![self.figures.part(model, part, own)]);
            let (parts, finishes) = (Vec::from_iter(parts.iter().map(|part| &**part)), self.finishes[model].clone());
            // A prop has one level, and its edges are meant to be straight.
            let is_curved = self.figures.models()[model].level_errors.len() > 1;
            if steps == 0 {
                Shape::new(&parts, finishes, false)
            } else {
                Shape::refined(&parts, finishes, (steps, is_curved))
            }
        })
    }
}

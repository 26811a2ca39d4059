use std::borrow::Cow;

use super::*;
use walla_render::Worn;

/// Two agents in a row, each a ball and one of two lids, with a wedge of the ball hidden.
struct Dressed {
    models: Vec<Model>,
    parts: [Mesh; 3],
}

impl Dressed {
    /// The plain twin has a model for each agent, with only what shows.
    fn new(is_plain: bool) -> Self {
        let lid = |up: f32| card(Vec3::Y * up, Vec3::X * 1.1, Vec3::new(0.0, 0.3, -0.8), 1);
        let materials = vec![grey(0.7), Material::plain("lid", Vec3::new(0.8, 0.2, 0.1))];
        let wardrobe = (0..if is_plain { 0 } else { 3 }).map(|part| (0, part)).collect();
        Self {
            models: vec![Model { materials, level_errors: vec![0.0], wardrobe }; 2],
            parts: [sphere(24), lid(0.9), lid(-0.5)],
        }
    }
}

impl Figures for Dressed {
    fn models(&self) -> &[Model] {
        &self.models
    }

    fn parts(&self, model: usize, _: usize) -> Vec<Cow<'_, Mesh>> {
        let shown = |Worn { part, hidden }: Worn| {
            let mut mesh = self.parts[part].clone();
            mesh.retain(|triangle, _| hidden.get(triangle) != Some(&true));
            Cow::Owned(mesh)
        };
        self.outfit(model, 0).into_iter().map(shown).collect()
    }

    fn part(&self, _: usize, part: usize, _: usize) -> Cow<'_, Mesh> {
        Cow::Borrowed(&self.parts[part])
    }

    fn outfit(&self, agent: usize, _: usize) -> Vec<Worn> {
        let hidden = self.parts[0].corners().map(|[a, ..]| a.z > 0.0 && a.x * (agent as f32 - 0.5) > 0.07).collect();
        vec![Worn { part: 1 + agent, hidden: Vec::new() }, Worn { part: 0, hidden }]
    }

    fn count(&self) -> usize {
        2
    }

    fn figure(&self, agent: usize, _: Interval) -> Option<Figure> {
        Some(Figure { model: agent, bounds: Aabb::around([Vec3::X * 2.5 * agent as f32]).grown(2.0), scale: 1.0 })
    }

    fn color(&self, _: usize, _: usize) -> Option<Vec3> {
        None
    }

    fn deform(&self, agent: usize, time: Time, _: usize, points: &mut Vec<Vec3>, normals: &mut Vec<Vec3>) -> DAffine3 {
        let worn = [&self.parts[1 + agent], &self.parts[0]];
        *points =
            worn.iter().flat_map(|mesh| &mesh.positions).map(|at| at * (1.0 + 9.0 * time.seconds() as f32)).collect();
        *normals = worn.iter().flat_map(|mesh| mesh.normals.clone()).collect();
        DAffine3::from_translation((Vec3::X * 2.5 * agent as f32).as_dvec3())
    }
}

#[test]
fn an_agent_that_is_joined_from_parts_renders_as_one_mesh_of_what_shows() {
    let view = camera(Vec3::new(1.25, 2.0, 9.0), Vec3::X * 1.25, 6.0);
    let [dressed, plain] = [false, true].map(Dressed::new).map(|figures| {
        let renderer = Renderer::new(None, &figures).unwrap();
        renderer.frame(&view, &Daylight::default(), 0.0, FrameRate::FILM, &raw(96, 4)).unwrap()
    });
    let empty = render(None, &Balls::none(), &view, &Daylight::default(), &raw(96, 4));
    assert!(difference(&dressed, &plain) < 1e-3 && difference(&dressed, &empty) > 0.03);
}

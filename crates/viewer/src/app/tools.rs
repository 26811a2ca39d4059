//! What the pointer does in the picture: selecting, moving, turning and drawing.

use std::collections::BTreeSet;

use eframe::egui::{
    Align2, Color32, Painter as Brush, PointerButton, Pos2, Rect, Response, Shape, Stroke, StrokeKind, Ui, vec2,
};
use glam::Vec3;
use walla_crowd::{AgentId, RootSpace};

use super::viewport::caption;
use super::{App, free_name};
use crate::Overlay;
use crate::document::{Drawing, Gesture, Handle, Note};
use crate::draw::{Nudge, ring};
use crate::picking::on_plane;
use crate::stage::Stage;

/// A handle is taken from within this many points.
const REACH: f32 = 9.0;
/// Degrees of a turn for each point that the pointer moves.
const TURN: f32 = 0.5;
/// A stroke leaves a point on its path every so many points of the window.
const STROKE: f32 = 45.0;
/// A smaller move or shape is a slip of the hand. Metres.
const LEAST: f32 = 0.02;
const INK: Color32 = Color32::from_rgb(255, 170, 40);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tool {
    #[default]
    Select,
    Move,
    Turn,
    Box,
    Disc,
    Polygon,
    Path,
    Operate,
}

/// What a drag is doing.
enum Drag {
    Marquee(Pos2),
    /// The root of the one who was taken, and the way to that from the pointer.
    Agents(Vec3, eframe::egui::Vec2),
    Turn(Pos2),
    /// With where it is now.
    Handle(Handle, Vec3),
    /// From a point on the ground.
    Shape(Vec3),
    Stroke,
}

#[derive(Default)]
pub struct Hand {
    pub tool: Tool,
    drag: Option<Drag>,
    /// Of the polygon or the path that is being drawn.
    points: Vec<Vec3>,
}

impl Hand {
    pub fn take(&mut self, tool: Tool) {
        *self = Self { tool, ..Self::default() };
    }

    pub fn is_dragging(&self) -> bool {
        self.drag.is_some()
    }

    pub fn is_drawing(&self) -> bool {
        !self.points.is_empty()
    }

    pub fn drop_point(&mut self) {
        self.points.pop();
    }

    /// Those that its tool needs.
    pub fn overlays(&self) -> impl Iterator<Item = Overlay> {
        match self.tool {
            Tool::Move => &[Overlay::Regions, Overlay::Goals][..],
            Tool::Box | Tool::Disc | Tool::Polygon | Tool::Path => &[Overlay::Regions],
            _ => &[],
        }
        .iter()
        .copied()
    }
}

impl App {
    /// Writes an edit of the selected.
    pub(super) fn note(&mut self, stage: &Stage, mut note: Note) -> bool {
        if matches!(note, Note::Move(_) | Note::Turn(..) | Note::Path(..) | Note::Delay(_)) {
            self.select_mounts(stage);
        }
        // Those on a platform are moved in its space. Whoever carries another comes first.
        let time = stage.rate().time(self.transport.frame);
        let own_from_world = self.selection.first().map(|&agent| stage.scene.crowd.space_of(agent, time).inverse());
        match (&mut note, own_from_world) {
            (Note::Move(by), Some(own)) => *by = own.transform_vector3(by.as_dvec3()).as_vec3(),
            (Note::Path(through, _), Some(own)) => {
                through.iter_mut().for_each(|at| *at = own.transform_point3(at.as_dvec3()).as_vec3())
            }
            _ => {}
        }
        let ids: Vec<_> = self.selection.iter().map(|&agent| stage.scene.crowd.roster().name(agent)).collect();
        !ids.is_empty() && self.write(&Gesture::Edit(ids, note))
    }

    /// A rider goes nowhere without its mount, nor a mount without its rider.
    fn select_mounts(&mut self, stage: &Stage) {
        let (crowd, time) = (&stage.scene.crowd, stage.rate().time(self.transport.frame));
        let carrier = |&agent: &AgentId| match crowd.recipe(agent, time).stretches[0].space {
            RootSpace::Joint(carrier, _) => Some(carrier),
            _ => None,
        };
        let lowest = |agent: AgentId| std::iter::successors(Some(agent), carrier).last();
        let mounts: BTreeSet<_> = self.selection.iter().map(|&agent| lowest(agent)).collect();
        self.select(crowd.agents().filter(|&agent| mounts.contains(&lowest(agent)) && crowd.is_ever_present(agent)));
    }

    fn add_region(&mut self, stage: &Stage, stem: &str, drawing: Drawing) {
        let unread = self.document.as_ref().map(|document| document.names("region")).unwrap_or_default();
        let name = free_name(stem, |name| {
            stage.scene.plan.regions.iter().map(|own| &own.name).chain(&unread).any(|own| own == name)
        });
        self.write(&Gesture::Region(name, drawing));
    }

    /// Ends a polygon or a path. A path is for the selected, or else is a region that cues can follow.
    pub(super) fn finish_drawing(&mut self, stage: &Stage) {
        let mut points = std::mem::take(&mut self.hand.points);
        points.dedup_by(|next, kept| next.distance(*kept) < 5.0 * LEAST);
        match (self.hand.tool, points.len()) {
            (Tool::Polygon, 3..) => self.add_region(stage, "region", Drawing::Polygon(points)),
            (Tool::Path, 2..) if self.selection.is_empty() => self.add_region(stage, "path", Drawing::Curve(points)),
            (Tool::Path, 2..) => _ = self.note(stage, Note::Path(points, self.transport.whole())),
            _ => self.hand.points = points,
        }
    }

    fn handle_at(&self, stage: &Stage, at: Pos2) -> Option<&Handle> {
        let apart = |handle: &Handle| Some(self.viewport.place_of(stage.backdrop.landed(handle.point))?.distance(at));
        let near =
            self.handles.iter().filter_map(|handle| Some((apart(handle).filter(|&apart| apart < REACH)?, handle)));
        near.min_by(|a, b| a.0.total_cmp(&b.0)).map(|own| own.1).filter(|_| self.hand.tool == Tool::Move)
    }

    fn ground(&self, stage: &Stage, at: Pos2) -> Option<Vec3> {
        stage.ground_at(&self.viewport.drawn.as_ref()?.eye, self.viewport.within(at))
    }

    fn begin_drag(&mut self, stage: &Stage, at: Pos2) -> Option<Drag> {
        let (eye, frame) = self.viewport.drawn.as_ref().map(|drawn| (drawn.eye, drawn.frame))?;
        if let Some(handle) = self.handle_at(stage, at) {
            return Some(Drag::Handle(handle.clone(), handle.point));
        }
        match self.hand.tool {
            Tool::Box | Tool::Disc => return self.ground(stage, at).map(Drag::Shape),
            Tool::Polygon | Tool::Path => {
                self.hand.points.extend(self.ground(stage, at));
                return Some(Drag::Stroke);
            }
            _ => {}
        }
        let taken = stage.agent_at((&eye, frame), self.viewport.within(at)).filter(|_| self.hand.tool != Tool::Select);
        taken.filter(|agent| !self.selection.contains(agent)).into_iter().for_each(|agent| self.select([agent]));
        if self.hand.tool != Tool::Select {
            self.select_mounts(stage);
        }
        match (self.hand.tool, taken) {
            (Tool::Move, Some(agent)) => {
                self.transport.go_to(self.transport.whole());
                // The point of the ground under the pointer is far behind someone who is taken by the chest.
                let root = stage.scene.crowd.root(agent, stage.rate().time(frame)).as_vec3();
                Some(Drag::Agents(root, self.viewport.place_of(root)? - at))
            }
            (Tool::Turn, _) if !self.selection.is_empty() => {
                self.transport.go_to(self.transport.whole());
                Some(Drag::Turn(at))
            }
            _ => Some(Drag::Marquee(at)),
        }
    }

    fn go_on(&mut self, stage: &Stage, at: Pos2) -> Option<()> {
        let (eye, ground, agents) = (self.viewport.drawn.as_ref()?.eye, self.ground(stage, at), self.selection.clone());
        match self.hand.drag.as_mut()? {
            Drag::Agents(root, to_feet) => {
                let to = on_plane(&eye, self.viewport.within(at + *to_feet), root.y)?;
                self.nudge =
                    Some(Nudge { agents, shift: stage.backdrop.landed(to) - stage.backdrop.landed(*root), turn: 0.0 });
            }
            Drag::Turn(from) => {
                self.nudge = Some(Nudge { agents, shift: Vec3::ZERO, turn: ((at.x - from.x) * TURN).to_radians() })
            }
            Drag::Handle(_, to) => *to = ground?,
            Drag::Stroke => {
                let last = self.hand.points.last().and_then(|&last| self.viewport.place_of(last));
                self.hand.points.extend(ground.filter(|_| last.is_none_or(|last| last.distance(at) > STROKE)));
            }
            Drag::Marquee(_) | Drag::Shape(_) => {}
        }
        Some(())
    }

    fn shape_to(&self, stage: &Stage, from: Vec3, at: Pos2) -> Option<Drawing> {
        let to = on_plane(&self.viewport.drawn.as_ref()?.eye, self.viewport.within(at), from.y)
            .filter(|to| to.distance(from) > LEAST)?;
        Some(if self.hand.tool == Tool::Box {
            Drawing::Box([from, stage.backdrop.landed(to)])
        } else {
            Drawing::Disc(from, to.distance(from))
        })
    }

    fn end_drag(&mut self, stage: &Stage, drag: Drag, (at, adds): (Pos2, bool)) -> Option<()> {
        match drag {
            Drag::Marquee(from) => {
                let found = stage
                    .agents_within(&self.viewport.drawn.as_ref()?.eye, [from, at].map(|at| self.viewport.within(at)));
                self.select([found, if adds { self.selection.to_vec() } else { Vec::new() }].concat());
            }
            Drag::Agents(..) | Drag::Turn(_) => {
                let nudge =
                    self.nudge.take().filter(|own| own.shift.length() > LEAST || own.turn.to_degrees().abs() >= 0.5)?;
                let note = if nudge.turn == 0.0 {
                    Note::Move(nudge.shift)
                } else {
                    Note::Turn(nudge.turn.to_degrees(), self.transport.whole())
                };
                self.nudge = self.note(stage, note).then_some(nudge);
            }
            Drag::Handle(handle, to) => _ = self.write(&Gesture::Drag(handle, to)),
            Drag::Shape(from) => self.add_region(stage, "region", self.shape_to(stage, from, at)?),
            Drag::Stroke => {
                self.hand.points.extend(self.ground(stage, at));
                self.finish_drawing(stage);
            }
        }
        Some(())
    }

    fn click(&mut self, stage: &Stage, response: &Response, (at, adds): (Pos2, bool)) -> Option<()> {
        let drawn = self.viewport.drawn.as_ref()?;
        if matches!(self.hand.tool, Tool::Polygon | Tool::Path) {
            let last = self.hand.points.last().and_then(|&last| self.viewport.place_of(last));
            match response.double_clicked() && last.is_some_and(|last| last.distance(at) < REACH) {
                true => self.finish_drawing(stage),
                false => self.hand.points.extend(self.ground(stage, at)),
            }
            return None;
        }
        let picked = stage.agent_at((&drawn.eye, drawn.frame), self.viewport.within(at));
        let kept = self.selection.iter().copied().filter(|&agent| adds && Some(agent) != picked);
        self.select(kept.chain(picked.filter(|agent| !adds || !self.selection.contains(agent))).collect::<Vec<_>>());
        Some(())
    }

    pub(super) fn gesture(&mut self, ui: &Ui, stage: &Stage, response: &Response) {
        let (origin, at, adds) =
            ui.input(|input| (input.pointer.press_origin(), input.pointer.latest_pos(), input.modifiers.shift));
        if response.drag_started_by(PointerButton::Primary) {
            self.hand.drag = origin.and_then(|origin| self.begin_drag(stage, origin));
        }
        at.and_then(|at| self.go_on(stage, at));
        if let Some(drag) = self.hand.drag.take_if(|_| !response.dragged_by(PointerButton::Primary)) {
            match at.or(response.interact_pointer_pos()) {
                Some(at) => _ = self.end_drag(stage, drag, (at, adds)),
                None => self.nudge = None,
            }
        } else if let Some(at) = response.interact_pointer_pos().filter(|_| response.clicked()) {
            self.click(stage, response, (at, adds));
        }
    }

    /// Draws the handles, and the gesture that is under way.
    pub(super) fn draw_hand(&self, brush: &Brush, stage: &Stage, pointer: Option<Pos2>) {
        let (stroke, place) = (Stroke::new(2.0, INK), |point: Vec3| self.viewport.place_of(point));
        let line =
            |points: Vec<Vec3>| _ = brush.add(Shape::line(points.into_iter().filter_map(place).collect(), stroke));
        let dot = |at: Pos2| _ = brush.circle(at, 4.5, INK, Stroke::new(1.0, Color32::BLACK));
        let handles =
            self.handles.iter().filter(|_| self.hand.tool == Tool::Move).map(|own| stage.backdrop.landed(own.point));
        handles.chain(self.hand.points.iter().copied()).filter_map(place).for_each(dot);
        let ahead = pointer.filter(|_| self.hand.is_drawing()).and_then(|at| self.ground(stage, at));
        let closing = self.hand.points.first().copied().filter(|_| self.hand.tool == Tool::Polygon);
        line(self.hand.points.iter().copied().chain(ahead).chain(closing).collect());
        let Some(at) = pointer else { return };
        let say = |text: &str| caption(brush, (at + vec2(16.0, 12.0), Align2::LEFT_TOP), text, Color32::WHITE);
        let space = stage.scene.plan.direction.space;
        match (&self.hand.drag, &self.nudge) {
            (Some(Drag::Marquee(from)), _) => {
                brush.rect(
                    Rect::from_two_pos(*from, at),
                    0.0,
                    INK.gamma_multiply(0.15),
                    Stroke::new(1.0, INK),
                    StrokeKind::Inside,
                );
            }
            (Some(Drag::Agents(..)), Some(nudge)) => {
                say(&format!(
                    "{:.2} {}",
                    f64::from(nudge.shift.length()) / space.metres_per_unit,
                    space.unit_name().unwrap_or_default()
                ));
            }
            (Some(Drag::Turn(_)), Some(nudge)) => say(&format!("{:.0}°", nudge.turn.to_degrees())),
            (Some(Drag::Handle(handle, to)), _) => {
                line(vec![stage.backdrop.landed(handle.point), *to]);
                say(&handle.label);
            }
            (Some(Drag::Shape(from)), _) => match self.shape_to(stage, *from, at) {
                Some(Drawing::Box([a, b])) => line(vec![a, a.with_x(b.x), b, b.with_x(a.x), a]),
                Some(Drawing::Disc(middle, radius)) => line(ring(middle, radius).collect()),
                _ => {}
            },
            _ => self.handle_at(stage, at).into_iter().for_each(|handle| say(&handle.label)),
        }
    }
}

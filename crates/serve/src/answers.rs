//! The answer to a request that has been checked, a piece at a time.

use std::io;
use std::sync::{Condvar, Mutex, PoisonError};

use glam::{DMat4, Mat4, Vec3};
use serde_json::json;
use walla_base::Time;
use walla_crowd::AgentId;
use walla_host::{Scratch, triangle_materials};

use crate::arrays::put;
use crate::http::Reply;
use crate::routes::{Job, Routes};

/// What one connection works in.
#[derive(Default)]
pub(crate) struct Desk {
    scratch: Scratch,
    points: Vec<Vec3>,
    normals: Vec<Vec3>,
}

/// Lets so many threads work at once. None waits for a client while it has a turn.
pub(crate) struct Turns(Mutex<usize>, Condvar);

struct Turn<'a>(&'a Turns);

impl Turns {
    pub fn new(threads: usize) -> Self {
        Self(threads.max(1).into(), Condvar::new())
    }

    fn take(&self) -> Turn<'_> {
        let free = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        *self.1.wait_while(free, |free| *free == 0).unwrap_or_else(PoisonError::into_inner) -= 1;
        Turn(self)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        *self.0.0.lock().unwrap_or_else(PoisonError::into_inner) += 1;
        self.0.1.notify_one();
    }
}

impl Routes {
    pub fn answer(&self, job: &Job, desk: &mut Desk, mut reply: Reply) -> io::Result<()> {
        let mut piece = |work: &mut dyn FnMut(&mut Vec<u8>)| {
            let turn = self.turns.take();
            work(reply.bytes);
            drop(turn);
            reply.pass_on()
        };
        match *job {
            Job::Crowd => piece(&mut |out| out.extend_from_slice(self.crowd.as_bytes()))?,
            Job::Image(image) => {
                for bytes in self.description.images[image].chunks(1 << 18) {
                    piece(&mut |out| out.extend_from_slice(bytes))?;
                }
            }
            Job::Topology { body, part, level } => piece(&mut |out| self.topology((body, part, level), out))?,
            Job::Looks(ref agents) => {
                for (at, &agent) in agents.iter().enumerate() {
                    let (before, after) =
                        (if at == 0 { "[" } else { "," }, if at + 1 == agents.len() { "]" } else { "" });
                    piece(&mut |out| out.extend(format!("{before}{}{after}", json!(self.host.look(agent))).bytes()))?;
                }
            }
            Job::Bounds(ref agents, times, has_likeness) => {
                piece(&mut |out| self.bounds((agents, times), has_likeness, out))?
            }
            Job::Pose(ref agents, ref times) => {
                for &agent in agents {
                    piece(&mut |out| self.pose(agent, times, desk, out))?;
                }
            }
            Job::Deform { ref agents, ref times, level, has_normals, has_look } => {
                for &agent in agents {
                    piece(&mut |out| self.opening(agent, has_look.then_some(level), out))?;
                    for &time in times {
                        piece(&mut |out| self.deform((agent, time, level), has_normals, desk, out))?;
                    }
                }
            }
        }
        reply.finish()
    }

    fn topology(&self, (body, part, level): (usize, usize, usize), out: &mut Vec<u8>) {
        let mesh = self.host.mesh(body, part, level);
        put::<f32>(out, "rest_points", &mesh.positions);
        put::<f32>(out, "rest_normals", &mesh.normals);
        put::<f32>(out, "uvs", &mesh.uvs);
        put::<f32>(out, "colors", &mesh.colors);
        put::<u32>(out, "source_vertices", &self.host.source_vertices(body, part, level));
        put::<u32>(out, "triangles", &mesh.triangles);
        put::<u32>(out, "triangle_materials", &triangle_materials(&mesh));
        let Some(polygons) = &mesh.polygons else { return };
        put::<u32>(out, "point_count", &[polygons.points]);
        put::<u32>(out, "triangle_faces", &polygons.faces);
        put::<u32>(out, "face_counts", &polygons.counts);
        put::<u32>(out, "face_vertices", &polygons.corners);
        put::<u32>(out, "face_points", &polygons.corners.iter().map(|&at| polygons.point_of(at)).collect::<Vec<_>>());
        put::<u8>(out, "is_clockwise", &[u8::from(polygons.is_clockwise)]);
        for set in &polygons.uv_sets {
            put::<u8>(out, "uv_set", set.name.as_bytes());
            put::<f32>(out, "uv_values", &set.values);
            put::<u32>(out, "uv_indices", &set.indices);
        }
        let Some(smooth) = &polygons.subdivision else { return };
        put::<u8>(out, "scheme", smooth.scheme.as_bytes());
        put::<u32>(out, "creases", &smooth.creases.iter().map(|crease| crease.0).collect::<Vec<_>>());
        put::<f32>(out, "crease_sharpnesses", &smooth.creases.iter().map(|crease| crease.1).collect::<Vec<_>>());
        put::<u32>(out, "corners", &smooth.corners.iter().map(|corner| corner.0).collect::<Vec<_>>());
        put::<f32>(out, "corner_sharpnesses", &smooth.corners.iter().map(|corner| corner.1).collect::<Vec<_>>());
        for (name, value) in &smooth.rules {
            put::<u8>(out, "rule", name.as_bytes());
            put::<u8>(out, "rule_value", value.as_bytes());
        }
    }

    fn bounds(&self, (agents, times): (&[AgentId], [Time; 2]), has_likeness: bool, out: &mut Vec<u8>) {
        let corners = |&agent: &AgentId| self.host.bounds(agent, times).map_or([Vec3::NAN; 2], |it| [it.min, it.max]);
        let scale = |agent: &AgentId| self.host.crowd().roster().agents[agent.index()].scale;
        put::<f32>(out, "bounds", &agents.iter().map(corners).collect::<Vec<_>>());
        put::<u32>(out, "bodies", &agents.iter().map(|&agent| self.host.body_of(agent) as u32).collect::<Vec<_>>());
        put::<f32>(out, "scales", &agents.iter().map(scale).collect::<Vec<_>>());
        if has_likeness {
            let of = |&agent: &AgentId| {
                self.host.crowd().likeness(agent, walla_base::Interval { start: times[0], end: times[1] })
            };
            let (classes, tolerances, roots): (Vec<_>, Vec<_>, Vec<_>) = agents.iter().map(of).collect();
            put::<u32>(out, "classes", &classes);
            put::<f32>(out, "class_tolerances", &tolerances);
            put::<f32>(out, "roots", &roots);
        }
    }

    fn pose(&self, agent: AgentId, times: &[Time], desk: &mut Desk, out: &mut Vec<u8>) {
        self.opening(agent, None, out);
        for &time in times {
            let pose = self.host.pose(agent, time, &mut desk.scratch);
            put::<f64>(out, "world_from_agent", &[DMat4::from(pose.world_from_agent)]);
            put::<f32>(
                out,
                "agent_from_joint",
                &pose.joints.iter().map(|it| Mat4::from(it.matrix())).collect::<Vec<_>>(),
            );
            put::<f32>(out, "controls", &self.host.controls(agent, pose));
        }
    }

    /// What comes before an agent's frames, with its look at a level if that is given.
    fn opening(&self, agent: AgentId, look: Option<usize>, out: &mut Vec<u8>) {
        put::<u32>(out, "agent", &[agent.0]);
        let Some(level) = look else { return };
        let parts = self.host.parts_of(agent);
        put::<u32>(out, "parts", &parts.iter().map(|&part| part as u32).collect::<Vec<_>>());
        put::<f32>(out, "colors", &self.host.colors(agent));
        for part in parts {
            let byte = |eight: &[bool]| eight.iter().rev().fold(0, |bits, &is_hidden| bits << 1 | u8::from(is_hidden));
            put::<u8>(out, "hidden", &self.host.hidden(agent, part, level).chunks(8).map(byte).collect::<Vec<u8>>());
        }
    }

    fn deform(&self, asked: (AgentId, Time, usize), has_normals: bool, desk: &mut Desk, out: &mut Vec<u8>) {
        let (Desk { scratch, points, normals }, count) = (desk, self.host.vertex_count(asked.0, asked.2));
        points.resize(count, Vec3::ZERO);
        normals.resize(count, Vec3::ZERO);
        let world_from_agent = self.host.deform(asked, scratch, points, has_normals.then_some(normals));
        put::<f64>(out, "world_from_agent", &[DMat4::from(world_from_agent)]);
        put::<f32>(out, "points", points);
        if has_normals {
            put::<f32>(out, "normals", normals);
        }
    }
}

//! What each request asks for, and its answer. A request is checked whole before any of the answer is made.

use std::io;
use std::sync::{Condvar, Mutex, PoisonError};

use glam::{DMat4, Mat4, Vec3};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use walla_base::Time;
use walla_crowd::AgentId;
use walla_host::{Description, Host, Scratch, triangle_materials};

use crate::arrays::put;
use crate::http::{Head, MOST_BODY_BYTES, Refusal, Reply};
use crate::server::MOST_CONNECTIONS;

pub(crate) const MOST_AGENTS: usize = 65_536;
const MOST_FRAMES: usize = 16;

/// The body of a POST.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Question {
    /// IDs or numbers.
    pub agents: Vec<Value>,
    pub frames: Vec<f64>,
    pub level: u64,
    /// Whether `deform` gives these too.
    pub normals: bool,
    pub look: bool,
    /// Whether `bounds` does.
    pub likeness: bool,
}

/// A request that has been checked.
pub(crate) enum Job {
    Crowd,
    Image(usize),
    Topology { body: usize, part: usize, level: usize },
    Looks(Vec<AgentId>),
    Bounds(Vec<AgentId>, [Time; 2], bool),
    Pose(Vec<AgentId>, Vec<Time>),
    Deform { agents: Vec<AgentId>, times: Vec<Time>, level: usize, has_normals: bool, has_look: bool },
}

impl Job {
    pub fn content_type(&self) -> &'static str {
        if matches!(self, Self::Crowd | Self::Looks(_)) { "application/json" } else { "application/octet-stream" }
    }
}

/// What one connection works in.
#[derive(Default)]
pub(crate) struct Desk {
    scratch: Scratch,
    points: Vec<Vec3>,
    normals: Vec<Vec3>,
}

/// Lets so many threads work at once. None waits for a client while it has a turn.
struct Turns(Mutex<usize>, Condvar);

struct Turn<'a>(&'a Turns);

impl Turns {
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

pub(crate) struct Routes {
    host: Host,
    description: Description,
    identity: String,
    /// The answer to `/v1/crowd`.
    crowd: String,
    turns: Turns,
}

fn refused(status: u16) -> impl Fn(walla_base::Error) -> Refusal {
    move |error| {
        let fault = &error.diagnostics()[0];
        Refusal::new(status, fault.hint.as_ref().map_or(fault.cause.clone(), |hint| format!("{}; {hint}", fault.cause)))
    }
}

impl Routes {
    pub fn new(host: Host, identity: String, threads: usize) -> Self {
        let description = host.describe();
        let mut crowd = json!(description);
        crowd["identity"] = identity.as_str().into();
        crowd["limits"] = json!({ "agents": MOST_AGENTS, "frames": MOST_FRAMES, "body_bytes": MOST_BODY_BYTES, "connections": MOST_CONNECTIONS });
        Self {
            host,
            description,
            identity,
            crowd: crowd.to_string(),
            turns: Turns(threads.max(1).into(), Condvar::new()),
        }
    }

    pub fn job(&self, head: &Head, body: &[u8]) -> Result<Job, Refusal> {
        if head.header("if-match").is_some_and(|tag| tag != "*" && tag.trim_matches('"') != self.identity) {
            return Err(Refusal::new(412, "the server has another cache now"));
        }
        let missing = || Refusal::new(404, format!("there is no {}; /v1/crowd tells what there is", head.path));
        let number = |text: &str| text.parse::<usize>().map_err(|_| missing());
        let steps: Vec<_> = head.path.strip_prefix("/v1/").ok_or_else(missing)?.split('/').collect();
        let method = match steps[..] {
            ["crowd"] | ["images", _] | ["topology", _, _, _] => "GET",
            ["looks" | "bounds" | "pose" | "deform"] => "POST",
            _ => return Err(missing()),
        };
        if head.method != method {
            return Err(Refusal::new(405, format!("{} takes {method}", head.path)));
        }
        match steps[..] {
            ["crowd"] => Ok(Job::Crowd),
            ["images", image] => Some(number(image)?)
                .filter(|&at| at < self.description.images.len())
                .map(Job::Image)
                .ok_or_else(missing),
            ["topology", body, part, level] => {
                let (body, part) = (number(body)?, number(part)?);
                self.host.part(body, part).map_err(refused(404))?;
                Ok(Job::Topology { body, part, level: Host::level(number(level)? as u64).map_err(refused(404))? })
            }
            _ => self.asked(steps[0], body),
        }
    }

    fn asked(&self, route: &str, body: &[u8]) -> Result<Job, Refusal> {
        let malformed = |error| Refusal::new(400, format!("the body is not the JSON that this route takes: {error}"));
        let question: Question = serde_json::from_slice(body).map_err(malformed)?;
        if question.agents.len() > MOST_AGENTS || question.frames.len() > MOST_FRAMES {
            return Err(Refusal::new(
                413,
                format!("a request has at most {MOST_AGENTS} agents and {MOST_FRAMES} frames"),
            ));
        }
        if question.agents.is_empty() || question.frames.is_empty() && route != "looks" {
            return Err(Refusal::new(
                400,
                "a request needs a list of `agents`, and, unless it is for looks, of `frames`",
            ));
        }
        let agent = |named: &Value| match (named.as_str(), named.as_u64()) {
            (Some(id), _) => self.host.crowd().roster().agent(id).map_err(refused(404)),
            (_, Some(number)) => self.host.agent(number).map_err(refused(404)),
            _ => Err(Refusal::new(400, "each of the `agents` is an ID such as \"east_12\", or a number from 0")),
        };
        let agents = question.agents.iter().map(agent).collect::<Result<_, _>>()?;
        let times = question.frames.iter().map(|&frame| self.host.time(frame).map_err(refused(400)));
        let times: Vec<_> = times.collect::<Result<_, _>>()?;
        let level = Host::level(question.level).map_err(refused(400))?;
        Ok(match route {
            "looks" => Job::Looks(agents),
            "bounds" => {
                let ends = times.iter().fold([times[0]; 2], |all, &own| [all[0].min(own), all[1].max(own)]);
                Job::Bounds(agents, ends, question.likeness)
            }
            "pose" => Job::Pose(agents, times),
            _ => Job::Deform { agents, times, level, has_normals: question.normals, has_look: question.look },
        })
    }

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

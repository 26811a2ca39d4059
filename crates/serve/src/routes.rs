//! What each request asks for. A request is checked whole before any of the answer is made.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use walla_base::Time;
use walla_crowd::AgentId;
use walla_host::{Description, Host};

use crate::answers::Turns;
use crate::http::{Head, MOST_BODY_BYTES, Refusal};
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

pub(crate) struct Routes {
    pub host: Host,
    pub description: Description,
    identity: String,
    /// The answer to `/v1/crowd`.
    pub crowd: String,
    pub turns: Turns,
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
        Self { host, description, identity, crowd: crowd.to_string(), turns: Turns::new(threads) }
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
}

//! The library's functions. Each `unsafe` block relies on the header's rule: a pointer is null, or valid for all that
//! its comment says.

use std::cell::RefCell;
use std::ffi::c_char;
use std::sync::OnceLock;

use glam::{DMat4, Mat4, Vec3};
use walla_base::Result;
use walla_host::{Description, Host, LEVELS, Scratch};

use crate::guard::{WallaStatus, check_room, given, given_text, guarded, hand};
use crate::kept::Owned;
use crate::types::{WallaInfo, WallaLook, WallaTopology};

/// The version of this header. A later library keeps all that an earlier one has.
pub const WALLA_API_VERSION: u32 = 1;

/// An open cache.
pub struct WallaCrowd {
    host: Host,
    /// It holds the images that `info` points to.
    _description: Description,
    info: Owned<WallaInfo>,
    /// By body, part and level.
    topologies: Vec<Vec<[OnceLock<Owned<WallaTopology>>; LEVELS]>>,
}

impl WallaCrowd {
    fn topology(&self, body: usize, part: usize, level: usize) -> Result<&WallaTopology> {
        let (host, _) = (&self.host, self.host.part(body, part)?);
        let make = |kept: &mut _| {
            WallaTopology::new(&host.mesh(body, part, level), host.source_vertices(body, part, level), kept)
        };
        Ok(&self.topologies[body][part][level].get_or_init(|| Owned::new(make)).value)
    }
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

/// The library's own `WALLA_API_VERSION`.
#[unsafe(no_mangle)]
pub extern "C" fn walla_api_version() -> u32 {
    WALLA_API_VERSION
}

/// Opens a `.walla` file. `frames` is null for all of it, or the first and the last frame that will be asked for, give
/// or take two. Beyond those, agents hold still.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn walla_open(
    path: *const c_char,
    frames: *const i32,
    crowd: *mut *mut WallaCrowd,
) -> WallaStatus {
    // SAFETY: the header's rule.
    guarded(|| unsafe {
        hand(&[], crowd, "crowd")?;
        let host = Host::open(given_text(path, "path")?.as_ref(), frames.cast::<[i32; 2]>().as_ref().copied())?;
        let description = host.describe();
        let topologies =
            description.bodies.iter().map(|body| body.parts.iter().map(|_| Default::default()).collect()).collect();
        let info = Owned::new(|kept| WallaInfo::new(&description, kept));
        hand(
            &[Box::into_raw(Box::new(WallaCrowd { host, _description: description, info, topologies }))],
            crowd,
            "crowd",
        )
    })
}

/// Frees a crowd, with its info and its topologies. No other call on it may be under way. Null is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn walla_close(crowd: *mut WallaCrowd) {
    // SAFETY: it came from `walla_open`.
    drop((!crowd.is_null()).then(|| unsafe { Box::from_raw(crowd) }));
}

/// What is in a crowd. It is null for null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn walla_info(crowd: *const WallaCrowd) -> *const WallaInfo {
    // SAFETY: the header's rule.
    unsafe { crowd.as_ref() }.map_or(std::ptr::null(), |crowd| &raw const crowd.info.value)
}

/// The number of the agent with an ID such as "east_12".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn walla_find(crowd: *const WallaCrowd, id: *const c_char, agent: *mut u32) -> WallaStatus {
    // SAFETY: the header's rule.
    guarded(|| unsafe {
        hand(&[given(crowd, "crowd")?.host.crowd().roster().agent(given_text(id, "id")?)?.0], agent, "agent")
    })
}

/// The crowd's host, and one of its agents.
unsafe fn subject<'a>(crowd: *const WallaCrowd, agent: u32) -> Result<(&'a Host, walla_crowd::AgentId)> {
    // SAFETY: the header's rule.
    let host = &unsafe { given(crowd, "crowd") }?.host;
    Ok((host, host.agent(agent.into())?))
}

/// An agent's look, which is the caller's to give to `walla_free_look`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn walla_look(crowd: *const WallaCrowd, agent: u32, look: *mut *const WallaLook) -> WallaStatus {
    // SAFETY: the header's rule.
    guarded(|| unsafe {
        let (host, agent) = hand(&[], look, "look").and_then(|()| subject(crowd, agent))?;
        let owned = Box::into_raw(Box::new(Owned::new(|kept| WallaLook::new(&host.look(agent), kept))));
        hand(&[owned.cast_const().cast()], look, "look")
    })
}

/// Frees a look. Null is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn walla_free_look(look: *const WallaLook) {
    // SAFETY: it came from `walla_look`, and has the address of what owns it.
    drop((!look.is_null()).then(|| unsafe { Box::from_raw(look.cast_mut().cast::<Owned<WallaLook>>()) }));
}

/// A body's part at a level of detail. It is made when first asked for, and lasts as long as the crowd.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn walla_topology(
    crowd: *const WallaCrowd,
    body: u32,
    part: u32,
    level: u32,
    topology: *mut *const WallaTopology,
) -> WallaStatus {
    // SAFETY: the header's rule.
    guarded(|| unsafe {
        let found = given(crowd, "crowd")?.topology(body as usize, part as usize, Host::level(level.into())?)?;
        hand(&[std::ptr::from_ref(found)], topology, "topology")
    })
}

/// For each triangle of a part of an agent's body, 1 if the agent's other parts cover it, and 0 if it is to be drawn.
/// `hidden` has room for `triangle_room`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn walla_hidden(
    crowd: *const WallaCrowd,
    agent: u32,
    part: u32,
    level: u32,
    hidden: *mut u8,
    triangle_room: usize,
) -> WallaStatus {
    // SAFETY: the header's rule.
    guarded(|| unsafe {
        let ((host, agent), level) = (subject(crowd, agent)?, Host::level(level.into())?);
        let count = given(crowd, "crowd")?.topology(host.body_of(agent), part as usize, level)?.triangle_count as usize;
        check_room(triangle_room, count, "triangles")?;
        let mut all: Vec<u8> = host.hidden(agent, part as usize, level).into_iter().map(u8::from).collect();
        all.resize(count, 0);
        hand(&all, hidden, "hidden")
    })
}

/// Whether an agent is there at any moment between two frames. If it is, `corners` gets the least and the greatest
/// corner of a box that holds it, as six numbers. Nobody is posed for it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn walla_bounds(
    crowd: *const WallaCrowd,
    agent: u32,
    from: f64,
    to: f64,
    is_present: *mut bool,
    corners: *mut f32,
) -> WallaStatus {
    // SAFETY: the header's rule.
    guarded(|| unsafe {
        let (host, agent) = hand(&[], is_present, "is_present").and_then(|()| subject(crowd, agent))?;
        let bounds = host.bounds(agent, [host.time(from)?, host.time(to)?]);
        hand(bytemuck::cast_slice(bounds.map(|it| [it.min, it.max]).as_slice()), corners, "corners")?;
        hand(&[bounds.is_some()], is_present, "is_present")
    })
}

/// The coarsest level at which an agent strays by less than some metres, such as a quarter of a pixel's width there.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn walla_level(
    crowd: *const WallaCrowd,
    agent: u32,
    metres: f32,
    level: *mut u32,
) -> WallaStatus {
    // SAFETY: the header's rule.
    guarded(|| unsafe {
        subject(crowd, agent).and_then(|(host, agent)| hand(&[host.level_within(agent, metres) as u32], level, "level"))
    })
}

/// How many vertices an agent has at a level.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn walla_vertex_count(
    crowd: *const WallaCrowd,
    agent: u32,
    level: u32,
    count: *mut u32,
) -> WallaStatus {
    // SAFETY: the header's rule.
    guarded(|| unsafe {
        let (host, agent) = subject(crowd, agent)?;
        hand(&[host.vertex_count(agent, Host::level(level.into())?) as u32], count, "count")
    })
}

/// Poses an agent. `world_from_agent` gets a matrix. Unless they are null, `agent_from_joint` gets one for each joint of
/// its body, and `controls` a weight for each control.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn walla_pose(
    crowd: *const WallaCrowd,
    agent: u32,
    frame: f64,
    world_from_agent: *mut f64,
    agent_from_joint: *mut f32,
    controls: *mut f32,
) -> WallaStatus {
    // SAFETY: the header's rule.
    guarded(|| unsafe {
        let (host, agent) = subject(crowd, agent)?;
        SCRATCH.with_borrow_mut(|scratch| {
            let pose = host.pose(agent, host.time(frame)?, scratch);
            hand(&DMat4::from(pose.world_from_agent).to_cols_array(), world_from_agent, "world_from_agent")?;
            let joints: Vec<_> = pose.joints.iter().map(|joint| Mat4::from(joint.matrix())).collect();
            // These are not wanted if they are null, which is all that can go wrong.
            _ = hand(bytemuck::cast_slice(&joints), agent_from_joint, "");
            _ = hand(&host.controls(agent, pose), controls, "");
            Ok(())
        })
    })
}

/// Deforms an agent. `world_from_agent` gets a matrix. `points`, and `normals` unless it is null, get three numbers for
/// each vertex, in the agent's space. Each has room for `vertex_room` vertices.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn walla_deform(
    crowd: *const WallaCrowd,
    agent: u32,
    frame: f64,
    level: u32,
    world_from_agent: *mut f64,
    points: *mut f32,
    normals: *mut f32,
    vertex_room: usize,
) -> WallaStatus {
    // SAFETY: the header's rule. The lists are cleared before they are borrowed, as they may never have been written.
    guarded(|| unsafe {
        let ((host, agent), level) = (subject(crowd, agent)?, Host::level(level.into())?);
        let (count, time) = (host.vertex_count(agent, level), host.time(frame)?);
        hand(&[], world_from_agent, "world_from_agent").and_then(|()| hand(&[], points, "points"))?;
        check_room(vertex_room, count, "vertices")?;
        let list = |start: *mut f32| {
            start.write_bytes(0, 3 * count);
            std::slice::from_raw_parts_mut(start.cast::<Vec3>(), count)
        };
        let (points, normals) = (list(points), (!normals.is_null()).then(|| list(normals)));
        let place = SCRATCH.with_borrow_mut(|scratch| host.deform((agent, time, level), scratch, points, normals));
        hand(&DMat4::from(place).to_cols_array(), world_from_agent, "world_from_agent")
    })
}

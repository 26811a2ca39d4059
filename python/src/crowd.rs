//! An open cache. All work is done with the GIL released.

use std::path::PathBuf;

use glam::{DMat4, Mat4, Vec3};
use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use rayon::prelude::*;
use serde_json::json;
use walla_base::{Result, Time};
use walla_crowd::AgentId;
use walla_host::{Description, Host, Scratch, triangle_materials};

use crate::arrays::{array, matrices};
use crate::raised;

type Array<'py> = Bound<'py, PyAny>;

#[pyclass(frozen, module = "walla._native")]
pub struct Crowd {
    host: Host,
    description: Description,
}

impl Crowd {
    fn agent(&self, id: &str) -> Result<AgentId> {
        self.host.crowd().roster().agent(id)
    }

    /// Its points and its normals, in the world.
    fn in_world(&self, asked: (AgentId, Time, usize), scratch: &mut Scratch) -> [Vec<Vec3>; 2] {
        let [mut points, mut normals] = [(); 2].map(|()| vec![Vec3::ZERO; self.host.vertex_count(asked.0, asked.2)]);
        let place = self.host.deform(asked, scratch, &mut points, Some(&mut normals));
        let (turn, shift) = (place.matrix3.as_mat3(), place.translation.as_vec3());
        let unscaled = turn * turn.x_axis.length_recip();
        points.iter_mut().for_each(|point| *point = turn * *point + shift);
        normals.iter_mut().for_each(|normal| *normal = unscaled * *normal);
        [points, normals]
    }
}

#[pymethods]
impl Crowd {
    #[new]
    fn new(py: Python, path: PathBuf, frames: Option<[i32; 2]>) -> PyResult<Self> {
        py.detach(|| Host::open(&path, frames).map(|host| Self { description: host.describe(), host })).map_err(raised)
    }

    fn describe(&self) -> String {
        json!(self.description).to_string()
    }

    fn image<'py>(&self, py: Python<'py>, number: usize) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(
            py,
            self.description.images.get(number).ok_or_else(|| raised(format!("there is no image {number}")))?,
        ))
    }

    fn look(&self, id: &str) -> PyResult<String> {
        Ok(json!(self.host.look(self.agent(id).map_err(raised)?)).to_string())
    }

    fn bounds<'py>(&self, py: Python<'py>, ids: Vec<String>, frames: [f64; 2]) -> PyResult<Array<'py>> {
        let all = py.detach(|| {
            let times = [self.host.time(frames[0])?, self.host.time(frames[1])?];
            let corners = |id: &String| {
                Ok(self.host.bounds(self.agent(id)?, times).map_or([Vec3::NAN; 2], |it| [it.min, it.max]))
            };
            ids.iter().map(corners).collect::<Result<Vec<_>>>()
        });
        array::<f32>(py, &all.map_err(raised)?, &[2, 3])
    }

    fn pose<'py>(&self, py: Python<'py>, id: &str, frame: f64) -> PyResult<(usize, Array<'py>, Array<'py>, Vec<f32>)> {
        let (agent, time) = (self.agent(id).map_err(raised)?, self.host.time(frame).map_err(raised)?);
        let (place, joints, controls) = py.detach(|| {
            let mut scratch = Scratch::default();
            let pose = self.host.pose(agent, time, &mut scratch);
            let joints: Vec<_> =
                pose.joints.iter().map(|joint| Mat4::from(joint.matrix()).to_cols_array_2d()).collect();
            (DMat4::from(pose.world_from_agent).to_cols_array_2d(), joints, self.host.controls(agent, pose))
        });
        Ok((self.host.body_of(agent), matrices(py, &[place])?.get_item(0)?, matrices(py, &joints)?, controls))
    }

    fn deform<'py>(&self, py: Python<'py>, ids: Vec<String>, frame: f64, level: u64) -> PyResult<Vec<[Array<'py>; 2]>> {
        let all = py.detach(|| {
            let (time, level) = (self.host.time(frame)?, Host::level(level)?);
            let one = |scratch: &mut Scratch, id: &String| Ok(self.in_world((self.agent(id)?, time, level), scratch));
            match &ids[..] {
                [only] => one(&mut Scratch::default(), only).map(|one| vec![one]),
                _ => ids.par_iter().map_init(Scratch::default, one).collect::<Result<Vec<_>>>(),
            }
        });
        let lent = |list: Vec<Vec3>| bytemuck::cast_vec::<_, f32>(list).into_pyarray(py).into_any();
        Ok(all.map_err(raised)?.into_iter().map(|lists| lists.map(lent)).collect())
    }

    /// Each part's name, its triangles that show, their materials, its UVs and its colours.
    fn meshes<'py>(&self, py: Python<'py>, id: &str, level: u64) -> PyResult<Vec<(String, [Array<'py>; 4])>> {
        let (agent, level) = (self.agent(id).map_err(raised)?, Host::level(level).map_err(raised)?);
        let shown = |part: usize| {
            let (mut mesh, hidden) =
                (self.host.mesh(self.host.body_of(agent), part, level), self.host.hidden(agent, part, level));
            mesh.retain(|at, _| hidden.get(at) != Some(&true));
            mesh.uvs.resize(mesh.positions.len(), glam::Vec2::ZERO);
            mesh.colors.resize(mesh.positions.len(), Vec3::ONE);
            mesh
        };
        let all: Vec<_> = py.detach(|| self.host.parts_of(agent).into_iter().map(shown).collect());
        let lists = all.into_iter().map(|mesh| {
            let (triangles, materials) =
                (array::<u32>(py, &mesh.triangles, &[3])?, array::<u32>(py, &triangle_materials(&mesh), &[])?);
            Ok((
                mesh.name,
                [triangles, materials, array::<f32>(py, &mesh.uvs, &[2])?, array::<f32>(py, &mesh.colors, &[3])?],
            ))
        });
        lists.collect()
    }
}

//! Python functions as a shot's steering and deformer. Each takes the GIL only while it runs.

use std::sync::{Mutex, OnceLock, PoisonError};

use numpy::{PyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use walla::{Deformer, Steering, Step, Subject};

use crate::arrays::{array, matrices};

/// A function, and what stands for it.
pub struct Callback {
    function: Py<PyAny>,
    version: String,
    /// What it raised, to be raised again once the work has stopped.
    failure: Mutex<Option<PyErr>>,
    ids: OnceLock<Py<PyTuple>>,
}

impl Callback {
    pub fn new((function, version): (Py<PyAny>, String)) -> Self {
        Self { function, version, failure: Mutex::default(), ids: OnceLock::new() }
    }

    pub fn take_failure(&self) -> Option<PyErr> {
        self.failure.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    fn attached(&self, work: impl FnOnce(Python) -> PyResult<()>) -> Result<(), String> {
        Python::attach(work).map_err(|error| {
            *self.failure.lock().unwrap_or_else(PoisonError::into_inner) = Some(error);
            "it raised an exception".to_owned()
        })
    }
}

/// The package has seen to it that the shapes agree.
fn read_back(from: &Bound<PyAny>, into: &mut [[f32; 3]]) -> PyResult<()> {
    let from: PyReadonlyArray2<f32> = from.extract()?;
    into.as_flattened_mut().iter_mut().zip(from.as_array()).for_each(|(to, &value)| *to = value);
    Ok(())
}

impl Steering for Callback {
    fn version(&self) -> String {
        self.version.clone()
    }

    fn steer(&self, step: Step) -> Result<(), String> {
        self.attached(|py| {
            if self.ids.get().is_none() {
                _ = self.ids.set(PyTuple::new(py, step.ids)?.unbind());
            }
            let (fields, wanted) = (PyDict::new(py), array::<f32>(py, step.wanted, &[3])?);
            fields.set_item("frame", step.frame)?;
            fields.set_item("seconds", step.seconds)?;
            fields.set_item("ids", self.ids.get())?;
            fields.set_item("positions", array::<f32>(py, step.positions, &[3])?)?;
            fields.set_item("velocities", array::<f32>(py, step.velocities, &[3])?)?;
            fields.set_item("headings", array::<f32>(py, step.headings, &[])?)?;
            fields.set_item("free", PyArray1::from_slice(py, step.is_free))?;
            fields.set_item("wanted", &wanted)?;
            self.function.call1(py, (fields,))?;
            read_back(&wanted, step.wanted)
        })
    }
}

impl Deformer for Callback {
    fn version(&self) -> String {
        self.version.clone()
    }

    fn deform(&self, mut subject: Subject) -> Result<(), String> {
        self.attached(|py| {
            let lists = |mesh: &walla::Skinned| {
                Ok((mesh.name.to_owned(), array::<f32>(py, mesh.rest, &[3])?, array::<f32>(py, mesh.points, &[3])?))
            };
            let (fields, meshes) = (PyDict::new(py), subject.meshes.iter().map(lists).collect::<PyResult<Vec<_>>>()?);
            fields.set_item("id", &subject.id)?;
            fields.set_item("frame", subject.frame)?;
            fields.set_item("body", subject.body)?;
            fields.set_item("slots", &subject.slots)?;
            fields.set_item("joints", &subject.joint_names)?;
            fields.set_item("world_from_agent", matrices(py, &[subject.pose.world_from_agent])?.get_item(0)?)?;
            fields.set_item("agent_from_joint", matrices(py, &subject.pose.agent_from_joint)?)?;
            fields.set_item("rest", matrices(py, &subject.rest)?)?;
            fields.set_item("controls", &subject.controls)?;
            fields.set_item("meshes", &meshes)?;
            self.function.call1(py, (fields,))?;
            meshes.iter().zip(&mut subject.meshes).try_for_each(|(lent, own)| read_back(&lent.2, own.points))
        })
    }
}

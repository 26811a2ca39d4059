//! The compiled half of the Python package. `walla/_native.pyi` describes it, and only `walla/*.py` calls it.

mod arrays;
mod baking;
mod callbacks;
mod crowd;
mod shot;

use std::ffi::OsString;

use pyo3::prelude::*;

pyo3::create_exception!(walla, Error, pyo3::exceptions::PyException, "Bad input, with its place and its cause.");

fn raised(error: impl std::fmt::Display) -> PyErr {
    Error::new_err(error.to_string().trim_start_matches("error: ").to_owned())
}

#[pyfunction]
fn command(py: Python, words: Vec<OsString>, program: Vec<String>) -> u8 {
    py.detach(|| walla_cli::main(words, program))
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("Error", module.py().get_type::<Error>())?;
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<crowd::Crowd>()?;
    module.add_function(wrap_pyfunction!(baking::bake, module)?)?;
    module.add_function(wrap_pyfunction!(baking::calisthenic, module)?)?;
    module.add_function(wrap_pyfunction!(command, module)?)?;
    module.add_function(wrap_pyfunction!(shot::promote, module)?)?;
    module.add_function(wrap_pyfunction!(shot::stage, module)?)?;
    module.add_function(wrap_pyfunction!(shot::write_shot, module)?)
}

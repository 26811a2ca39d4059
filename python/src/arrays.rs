//! Lists as NumPy arrays.

use bytemuck::Pod;
use numpy::{Element, PyArray1, PyArrayMethods};
use pyo3::prelude::*;

/// A copy of things that are each made of some `N`s, with `shape` as the shape of each.
pub fn array<'py, N: Element + Pod>(
    py: Python<'py>,
    values: &[impl Pod],
    shape: &[usize],
) -> PyResult<Bound<'py, PyAny>> {
    let whole = [&[values.len()], shape].concat();
    Ok(PyArray1::<N>::from_slice(py, bytemuck::cast_slice(values)).reshape(whole)?.into_any())
}

/// The same for matrices that are by columns, so that `matrix @ point` is right.
pub fn matrices<'py, N: Element + Pod>(py: Python<'py>, values: &[[[N; 4]; 4]]) -> PyResult<Bound<'py, PyAny>> {
    let by_rows = |matrix: &[[N; 4]; 4]| [0, 1, 2, 3].map(|row| matrix.map(|column| column[row]));
    array::<N>(py, &values.iter().map(by_rows).collect::<Vec<_>>(), &[4, 4])
}

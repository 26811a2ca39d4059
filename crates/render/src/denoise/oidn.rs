//! Intel's Open Image Denoise, which is loaded if the user has it, and is never shipped.
#![expect(unsafe_code, reason = "it is a foreign interface")]

use std::ffi::{CStr, OsString, c_char, c_void};
use std::sync::LazyLock;

use glam::Vec3;
use libloading::{Library, library_filename};
use walla_base::{Diagnostic, Result};

/// Names the library's file, in place of a search where the system keeps libraries.
const VARIABLE: &str = "WALLA_OIDN";
const CPU: i32 = 1;
const FLOAT3: i32 = 3;

type Handle = *mut c_void;

static LIBRARY: LazyLock<std::result::Result<Library, String>> = LazyLock::new(|| {
    // SAFETY: loading it runs only its own initialisers, and it is what the user installed or named.
    let load = |name: OsString| unsafe { Library::new(name) }.map_err(|error| error.to_string());
    match std::env::var_os(VARIABLE) {
        Some(named) => load(named),
        // Windows and macOS would look in the current folder too, which may be that of a stranger's shot.
        None if !cfg!(target_os = "linux") => Err(format!("{VARIABLE} is not set")),
        None => load("libOpenImageDenoise.so.2".into()).or_else(|_| load(library_filename("OpenImageDenoise"))),
    }
});

/// Fails, with the reason, unless Open Image Denoise can be loaded.
pub fn find_oidn() -> Result<()> {
    library().map(|_| ())
}

fn library() -> Result<&'static Library> {
    let fault = |why| Diagnostic::error(format!("cannot load Open Image Denoise: {why}"));
    Ok(LIBRARY
        .as_ref()
        .map_err(|why| fault(why).hint(format!("install version 2, or set {VARIABLE} to its library's file")))?)
}

/// Denoises a picture in place, guided by its albedo and its normals.
pub(crate) fn denoise([width, height]: [usize; 2], pixels: &mut [Vec3], [albedo, normal]: [&[Vec3]; 2]) -> Result<()> {
    assert!([pixels.len(), albedo.len(), normal.len()] == [width * height; 3]);
    let (library, light) = (library()?, pixels.as_mut_ptr());
    let fault = |why: String| {
        Diagnostic::error(format!("Open Image Denoise failed: {why}")).hint("or set denoiser = \"walla\"")
    };
    macro_rules! function {
        ($name:literal, $kind:ty) => {
            // SAFETY: the type is that of this function in oidn.h, version 2.
            *unsafe { library.get::<$kind>($name.as_bytes()) }.map_err(|error| fault(error.to_string()))?
        };
    }
    type Image = unsafe extern "C" fn(Handle, *const c_char, *const Vec3, i32, usize, usize, usize, usize, usize);
    let new_device = function!("oidnNewDevice", unsafe extern "C" fn(i32) -> Handle);
    let new_filter = function!("oidnNewFilter", unsafe extern "C" fn(Handle, *const c_char) -> Handle);
    let set_image = function!("oidnSetSharedFilterImage", Image);
    let set_flag = function!("oidnSetFilterBool", unsafe extern "C" fn(Handle, *const c_char, bool));
    let last_error = function!("oidnGetDeviceError", unsafe extern "C" fn(Handle, *mut *const c_char) -> i32);
    let commit_device = function!("oidnCommitDevice", unsafe extern "C" fn(Handle));
    let commit_filter = function!("oidnCommitFilter", unsafe extern "C" fn(Handle));
    let execute = function!("oidnExecuteFilter", unsafe extern "C" fn(Handle));
    let release_filter = function!("oidnReleaseFilter", unsafe extern "C" fn(Handle));
    let release_device = function!("oidnReleaseDevice", unsafe extern "C" fn(Handle));
    // SAFETY: each image is `width` by `height` packed triples of floats, and outlives the filter, which may work in place. The
    // library checks its handles for null, and its message is copied before the device that owns it is released.
    let error = unsafe {
        let (device, mut message) = (new_device(CPU), std::ptr::null());
        commit_device(device);
        let filter = new_filter(device, c"RT".as_ptr());
        let images = [
            (c"color", light.cast_const()),
            (c"albedo", albedo.as_ptr()),
            (c"normal", normal.as_ptr()),
            (c"output", light),
        ];
        images
            .into_iter()
            .for_each(|(name, first)| set_image(filter, name.as_ptr(), first, FLOAT3, width, height, 0, 0, 0));
        set_flag(filter, c"hdr".as_ptr(), true);
        commit_filter(filter);
        execute(filter);
        let failed = last_error(device, &raw mut message) != 0;
        let error = failed
            .then(|| if message.is_null() { String::new() } else { CStr::from_ptr(message).to_string_lossy().into() });
        release_filter(filter);
        release_device(device);
        error
    };
    error.map_or(Ok(()), |why| Err(fault(why).into()))
}

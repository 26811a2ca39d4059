//! Tests on a real Vulkan driver, which may be a software one. Those of the window go through its real interface.

mod desk;
mod directing;
mod effects;
mod performing;
mod pictures;
mod playing;
mod shooting;

use std::path::PathBuf;
use std::sync::LazyLock;

use crate::draw::Kit;
use crate::stage::Stage;
use crate::{Gpu, Request};

pub const BEN: &str = "[cast.town]\nbodies = [\"stock:people#ben\"]\nclips = [\"stock:clips\"]\n";

static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::find().unwrap());

/// Writes a shot in an empty folder. All share one work folder, and so their prepared casts.
pub fn request(name: &str, text: &str) -> Request {
    let root = std::env::current_exe().unwrap().ancestors().nth(3).unwrap().join("tmp/viewer");
    let _ = std::fs::remove_dir_all(root.join(name));
    let mut request = Request { shot: root.join(name).join(format!("{name}.toml")), ..Request::default() };
    walla_base::files::write(&request.shot, text.as_bytes()).unwrap();
    request.options.work = Some(root.join("work"));
    request
}

pub fn beside(request: &Request, name: &str) -> PathBuf {
    request.shot.with_file_name(name)
}

pub fn stage_of(request: &Request) -> Stage {
    Stage::new(&Kit::new(&GPU).unwrap(), &request.open(&walla::Quiet).unwrap(), None).unwrap()
}

pub fn staged(name: &str, text: &str) -> Stage {
    stage_of(&request(name, text))
}

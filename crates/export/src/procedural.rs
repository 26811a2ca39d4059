//! A small stage that names a cache, for the Hydra procedural to fill at render time.

use std::path::Path;

use walla_base::files::{self, AtomicFile};
use walla_base::{Diagnostic, Diagnostics, Place, Result};
use walla_crowd::Crowd;
use walla_geom::Mesh;
use walla_host::names::{identifier, identifiers};
use walla_rig::Body;

use crate::materials::{Bindings, DISPLAY_COLOR};
use crate::referenced::relative;
use crate::scenery::{PROPS, SET};
use crate::stage::Stage;
use crate::textures::Textures;
use crate::usd::{self, Attribute, Kind, Prim, Reference, Value};
use crate::{Detail, ExportOptions};

/// Writes the stage, and beside it a layer with all that is not the crowd. `cache` is where the crowd lies.
pub fn export(
    (crowd, options): (&Crowd, &ExportOptions),
    cache: &Path,
    path: &Path,
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    let refused = |cause: &str| Diagnostic::error(cause).at(Place::file(path));
    if !usd::is_layer(path) {
        return Err(refused("a procedural is USD").hint("end its name with .usda or .usdc").into());
    }
    let cache = relative(cache, path).filter(|cache| !cache.contains(char::is_control));
    let cache = cache.ok_or_else(|| refused("USD cannot spell the name of this crowd's cache"))?;
    // The user named only the stage, so this has a name that no file of theirs would.
    let beside = identifier(&format!("{}_walla_scenery", files::stem(path))) + ".usdc";
    let (scenery, nobody) = (
        path.with_file_name(&beside),
        ExportOptions { agents: Some(&[]), cull: None, detail: Detail::Level(0), ..*options },
    );
    let (mut textures, mut files) =
        (Textures::beside(path), [AtomicFile::create(&scenery)?, AtomicFile::create(path)?]);

    let stage = Stage::new(crowd, &nobody, &scenery, diagnostics)?;
    let (mut layer, (materials, keepers)) = (stage.layer(&mut files[0])?, materials(crowd, &mut textures));
    stage.write_scenery(&mut *layer, materials, &mut textures)?;
    layer
        .add(&[keepers])
        .and_then(|()| layer.close())
        .and_then(|()| layer.finish())
        .map_err(|error| stage.failed(&error))?;
    drop(layer);

    let reference = Reference { layer: format!("./{beside}"), ..Reference::to("/World".into()) };
    // To the procedural, an empty list of agents means all of them.
    let has_anyone = options.agents.is_none_or(|agents| !agents.is_empty());
    let procedural = has_anyone.then(|| prim(crowd, options, &cache)).transpose()?;
    let world = Prim { reference: Some(reference), ..Prim::def("Xform", "World") }.holding(procedural);
    let clock = (crowd.roster().space, crowd.roster().clock.rate.fps());
    usd::write_whole(&mut files[1], path, clock, stage.frames, world)?;
    let [scenery, main] = files;
    textures.commit_with(scenery).and_then(|()| main.commit())
}

fn prim(crowd: &Crowd, options: &ExportOptions, cache: &str) -> Result<Prim> {
    let (roster, setting) =
        (crowd.roster(), |name: &str, value: Value| Attribute::new(&format!("primvars:walla:{name}"), value));
    let level: i32 = match options.detail {
        Detail::Level(level) => level.into(),
        Detail::Camera => -1,
    };
    let reach = roster.frames.with_handles(roster.clock.rate);
    let ends = [reach.first, reach.last].map(f64::from);
    let agents = options.agents.map(|_| options.agents_of(crowd)).transpose()?.unwrap_or_default();
    let mut prim = Prim::def("GenerativeProcedural", "Crowd").with([
        Attribute::new("primvars:hdGp:proceduralType", Value::token("WallaCrowd")),
        setting("cache", Value::word(Kind::ASSET, cache)),
        Attribute::sampled("primvars:walla:frame", ends.map(|frame| (frame, frame.into())).into()),
        setting("level", level.into()),
        setting("detail", options.detail_pixels.into()),
        setting("width", (options.size[0] as i32).into()),
        setting("cull", options.cull.unwrap_or(-1.0).into()),
        setting("agents", Value::tokens(agents.iter().map(|&agent| roster.name(agent))).of_kind(Kind::STRING)),
    ]);
    // Without the scene index, UsdImaging finds no relationship that has a further namespace.
    prim.bind("HydraGenerativeProceduralAPI", "primvars:wallaMaterials", "/World/Materials".into());
    prim.relationships.extend(options.camera.map(|_| ("primvars:wallaCamera", vec!["/World/Camera".into()])));
    Ok(prim)
}

/// A scope for each body's materials, and empty meshes that are bound to them: without the scene index, UsdImaging gives
/// Hydra only the materials that something is bound to.
fn materials(crowd: &Crowd, textures: &mut Textures) -> (Vec<Prim>, Prim) {
    let bodies: Vec<&Body> = crowd.casts().iter().flat_map(|cast| &cast.1.members).map(|member| &member.body).collect();
    let drawn: Vec<_> = crowd.roster().groups.iter().flat_map(|group| &group.palettes).map(|it| &it.material).collect();
    let (mut scopes, mut keepers) = (Vec::new(), Vec::new());
    for (body, name) in bodies.iter().zip(identifiers(bodies.iter().map(|body| body.name.as_str()), &[SET, PROPS])) {
        // The procedural gives each mesh's first UV set the name that one with no polygons has.
        let meshes: Vec<_> = body.parts().iter().map(|part| Mesh { polygons: None, ..part.source() }).collect();
        let bindings = Bindings::new(&body.materials, format!("/World/Materials/{name}"), &meshes);
        let scope =
            bindings.scope(|at| drawn.contains(&&body.materials[at].name).then(|| DISPLAY_COLOR.to_owned()), textures);
        let keeper =
            |own: &Prim| Prim::def("Mesh", &own.name).with_material(format!("/World/Materials/{name}/{}", own.name));
        keepers.push(Prim::def("Scope", &name).holding(scope.children.iter().map(keeper)));
        scopes.push(scope);
    }
    (
        scopes,
        Prim::def("Scope", "MaterialUsers")
            .with([Attribute::new("visibility", Value::token("invisible"))])
            .holding(keepers),
    )
}

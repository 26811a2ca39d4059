//! `walla pack`.

use super::*;

const FLOOR: &str =
    "mtllib floor.mtl\nusemtl tiles\nv -30 0 -30\nv -30 0 30\nv 30 0 30\nv 30 0 -30\nvt 0 0\nf 1/1 2/1 3/1 4/1";

#[test]
fn a_pack_has_only_what_was_used_and_renders_the_same_once_the_sources_are_gone() {
    let folder = with_shot();
    let here = folder.path();
    json(here, "render tiny.toml -o show/sets --frames 1");
    let floor = toml_text(&here.join("show/sets/floor.obj"));
    for (name, text) in [
        ("show/sets/floor.obj", FLOOR),
        ("show/sets/floor.mtl", "newmtl tiles\nmap_Kd tiny.0001.png"),
        ("show/sets/unused.obj", FLOOR),
        ("show/crowd.toml", SHOT),
        ("show/shots/one.toml", &format!("include = ['../crowd.toml']\nset.mesh = {floor}")),
    ] {
        walla_base::files::write(&here.join(name), text.as_bytes()).unwrap();
    }
    json(here, "render show/shots/one.toml -o before --work out --with group.east.count=12");
    assert_eq!(json(here, "pack show/shots/one.toml -o v1 --work out --with group.east.count=12")["file_count"], 5);
    fails(here, "pack show/shots/one.toml -o v1", 1, "replaces nothing");
    fs::remove_dir_all(here.join("show")).unwrap();
    fs::rename(here.join("v1"), here.join("moved")).unwrap();
    json(here, "render moved -o after");
    assert!(
        contents(&here.join("after")).len() == 3 && contents(&here.join("after")) == contents(&here.join("before"))
    );
    assert_eq!(json(here, "pack moved --verify")["unchanged"], 5);

    fs::write(here.join("moved/files/sets/floor.mtl"), "newmtl tiles").unwrap();
    fs::rename(here.join("moved/files/crowd.toml"), here.join("moved/files/other.toml")).unwrap();
    for said in ["floor.mtl has changed", "crowd.toml is missing", "other.toml has been added"] {
        fails(here, "pack moved --verify", 1, said);
    }
    fails(here, "pack out --verify", 1, "not a pack");
}

fn toml_text(path: &Path) -> String {
    Value::from(path.to_string_lossy()).to_string()
}

use std::fs;

use glam::Vec3;

use super::*;

fn document(text: impl AsRef<[u8]>) -> (Document, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("shot.toml"), text).unwrap();
    (Document::new(folder.path().join("shot.toml")), folder)
}

const AWKWARD: &str = "é \"x\"\n[[edit]] # \\ \u{7F}";

fn gestures() -> [Gesture; 5] {
    [
        Gesture::Edit(vec![AWKWARD.into()], Note::Recast(AWKWARD.into(), AWKWARD.into())),
        Gesture::Edit((0..90).map(|at| format!("extra_{at}")).collect(), Note::Remove),
        Gesture::Region(AWKWARD.into(), Drawing::Disc(Vec3::X, 2.0)),
        Gesture::Take(Some(AWKWARD.into())),
        Gesture::Key(7, [Vec3::Y, Vec3::Z]),
    ]
}

#[test]
fn gestures_fit_any_layout_keep_text_as_text_and_are_undone_to_the_byte() {
    let layouts = [
        "",
        "frames = [1, 2] # no last newline",
        "\u{FEFF}[camera] # é\r\nroll = 2\r\n\r\n[[edit]]\r\ndelay = 1\r\n",
        "\u{FEFF}camera.roll = 2\nregion.a.cost = 2\nedit = []\n",
        "edit = [\n  { delay = 1 }, # first\n]\ncamera = { roll = 2 }\nregion = { a = { cost = 2 } }\n",
        "camera = {}\nregion = {}\nnote = '''\n[camera]\n'''\n",
        "[camera.crane]\narm = 2\n\t[region]\n\ta = { cost = 2 }\n",
        "[camera]",
    ];
    for layout in layouts {
        let (mut document, _folder) = document(layout);
        gestures()
            .iter()
            .for_each(|gesture| document.make(gesture, Space::default()).unwrap_or_else(|it| panic!("{layout}: {it}")));
        let text = document.text().unwrap();
        let (old, new): (toml::Table, toml::Table) = (layout.parse().unwrap(), text.parse().unwrap());
        let edits = &new["edit"].as_array().unwrap()[old.get("edit").map_or(0, |all| all.as_array().unwrap().len())..];
        let texts = [&edits[0]["agents"][0], &edits[0]["recast"][AWKWARD], &new["camera"]["take"]];
        assert!(edits.len() == 2 && texts.iter().all(|own| own.as_str() == Some(AWKWARD)), "{text}");
        assert!(new["region"].get(AWKWARD).is_some() && new["camera"]["look_at"].get("keys").is_some(), "{text}");
        assert!(layout.split('#').skip(1).all(|rest| text.contains(rest.lines().next().unwrap())), "{text}");
        while document.step(true).unwrap().is_some() {}
        assert_eq!(document.text().unwrap(), layout);
        while document.step(false).unwrap().is_some() {}
        assert_eq!(document.text().unwrap(), text);
    }
}

#[test]
fn a_file_that_cannot_be_changed_safely_is_left_alone() {
    let commented = "[camera.position]\nkeys = [\n  [1, [0, 1, 2]], # wide\n]\n";
    for (text, cause) in
        [(&b"frames = [1, "[..], "not TOML"), (b"# caf\xE9\n", "UTF-8"), (commented.as_bytes(), "cannot fit")]
    {
        let (mut document, _folder) = document(text);
        let error = document.make(&gestures()[4], Space::default()).unwrap_err().to_string();
        assert!(error.contains(cause) && error.contains("shot.toml"), "{error}");
        assert!(fs::read(&document.path).unwrap() == text && !document.can_step(true));
    }
}

#[test]
fn undo_takes_the_right_one_of_two_like_edits_and_leaves_an_edit_that_has_gained_a_key() {
    let (mut document, _folder) = document("[[edit]]\nagents = [\"a_0\"]\nremove = true\n# between\n");
    let (first, remove) = (document.text().unwrap(), Gesture::Edit(vec!["a_0".into()], Note::Remove));
    document.make(&remove, Space::default()).unwrap();
    fs::write(&document.path, format!("seed = 2\n\n{}", document.text().unwrap())).unwrap();
    document.step(true).unwrap();
    assert_eq!(document.text().unwrap(), format!("seed = 2\n\n{first}"));

    document.step(false).unwrap();
    let grown = document.text().unwrap() + "at = 30\n";
    fs::write(&document.path, &grown).unwrap();
    assert!(document.step(true).is_err() && document.text().unwrap() == grown);
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link_and_a_file_keeps_its_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let (real, folder) = document("");
    fs::set_permissions(&real.path, PermissionsExt::from_mode(0o660)).unwrap();
    symlink(&real.path, folder.path().join("link.toml")).unwrap();
    Document::new(folder.path().join("link.toml")).make(&gestures()[1], Space::default()).unwrap();
    assert!(folder.path().join("link.toml").is_symlink() && real.text().unwrap().contains("extra_89"));
    assert_eq!(real.path.metadata().unwrap().permissions().mode() & 0o777, 0o660);
}

//! Gestures, and what they leave in the shot's file.

use eframe::egui::{Key, Modifiers, PointerButton, vec2};
use egui_kittest::kittest::Queryable;
use glam::Vec3;
use walla_base::Interval;
use walla_geom::Shape;

use super::desk::{Desk, usual_shot};
use super::{beside, request};

fn moved(desk: &mut Desk, id: &str, by: Vec3) {
    let (chest, root) = (desk.chest_of(id), desk.root(id, 1.0));
    desk.drag(chest, chest + desk.way(root, root + by));
}

#[test]
fn a_drag_moves_an_agent_and_undo_gives_back_every_byte() {
    let mut desk = Desk::usual("moving");
    let [before, other] = ["row_0", "row_1"].map(|id| desk.root(id, 1.0));
    desk.key(Key::W);
    moved(&mut desk, "row_0", Vec3::new(-1.0, 0.0, 2.0));
    assert_eq!(desk.text(), usual_shot() + "\n[[edit]]\nagents = [\"row_0\"]\nmove = [-1, 0, 2]\n");
    assert!(
        desk.root("row_0", 1.0).abs_diff_eq(before + Vec3::new(-1.0, 0.0, 2.0), 0.002)
            && desk.root("row_1", 1.0) == other
    );
    moved(&mut desk, "row_0", Vec3::X * 1.5);
    assert_eq!(desk.text(), usual_shot() + "\n[[edit]]\nagents = [\"row_0\"]\nmove = [0.5, 0, 2]\n");

    desk.chord(Modifiers::COMMAND, Key::Z);
    desk.press("Undo");
    assert!(desk.text() == usual_shot() && desk.root("row_0", 1.0) == before);
    desk.press("Redo");
    assert!(desk.text().ends_with("move = [-1, 0, 2]\n") && desk.root("row_0", 1.0) != before);
}

#[test]
fn what_an_editor_saves_meanwhile_is_never_overwritten() {
    let mut desk = Desk::usual("editor");
    desk.key(Key::W);
    let (chest, edited) = (desk.chest_of("row_2"), usual_shot().replace("two seconds", "ask about this"));
    desk.pull(PointerButton::Primary, chest, chest + vec2(0.0, 40.0));
    std::fs::write(&desk.request.shot, &edited).unwrap();
    desk.button(PointerButton::Primary, chest + vec2(0.0, 40.0), false);
    desk.settle();
    assert!(desk.text().starts_with(&edited) && desk.text().contains("row_2"));

    desk.save(&format!("seed = 4\n{}\n[sun]\nazimuth = 10\n", desk.text()));
    desk.press("Undo");
    assert_eq!(desk.text(), format!("seed = 4\n{edited}\n[sun]\nazimuth = 10\n"));

    desk.key(Key::Delete);
    let changed = desk.text().replace("remove = true", "remove = true # agreed");
    desk.save(&changed);
    desk.press("Undo");
    assert!(desk.text() == changed && desk.shows("has been changed since"));
    desk.press("Dismiss");

    let goal = desk.place_of([4.0, 0.0, -3.0]);
    desk.pull(PointerButton::Primary, goal, goal + vec2(0.0, 40.0));
    let changed = changed.replace("[4, 0, -3]", "[9, 0, -3]");
    std::fs::write(&desk.request.shot, &changed).unwrap();
    desk.button(PointerButton::Primary, goal + vec2(0.0, 40.0), false);
    desk.settle();
    assert!(desk.text() == changed && desk.shows("just been changed in an editor"));
}

#[test]
fn agents_are_turned_delayed_recast_promoted_and_deleted() {
    let mut desk = Desk::usual("notes");
    let [start, later] = [1.0, 25.0].map(|frame| desk.root("walker_0", frame));
    desk.key(Key::E);
    desk.drag(desk.chest_of("walker_0"), desk.chest_of("walker_0") + vec2(180.0, 0.0));
    assert!(desk.root("walker_0", 25.0).abs_diff_eq(start - Vec3::Z * start.distance(later), 0.1), "{}", desk.text());
    let turned = desk.root("walker_0", 25.0);
    desk.press("Delay");
    assert!(desk.root("walker_0", 37.0).abs_diff_eq(turned, 0.01));

    let (agent, wardrobe) = (desk.app().selection[0], desk.stage().scene.crowd.casts()[0].1.wardrobe.clone());
    let slot = wardrobe.slots.iter().position(|slot| slot.0 == "head").unwrap();
    let head = |desk: &Desk| usize::from(desk.stage().scene.crowd.look_of(agent).options()[slot]);
    let other = usize::from(head(&desk) == 0);
    desk.window.get_by_role_and_label(eframe::egui::accesskit::Role::ComboBox, "head").click();
    desk.settle();
    desk.press(&wardrobe.slots[slot].1[other]);
    assert_eq!(head(&desk), other, "{}", desk.text());

    for version in [1, 2] {
        desk.press("Promote");
        assert!(
            desk.text().ends_with(&format!("hero = \"heroes/walker_0.v{version}.glb\"\n")),
            "{:?}",
            desk.app().notice
        );
    }
    assert!(desk.app().failure.is_none() && beside(&desk.request, "heroes/walker_0.v1.glb").is_file());
    assert!(desk.root("walker_0", 37.0).abs_diff_eq(turned, 0.02));
    desk.press("Delete");
    assert!(
        !desk.stage().scene.crowd.is_present(agent, Interval::at(Default::default())) && desk.selected().is_empty()
    );
    assert!(desk.text().starts_with(&usual_shot()) && desk.app().drawn()[0] == 3);
}

#[test]
fn regions_and_paths_are_drawn_in_the_units_of_the_shot() {
    let shot = "units = 'cm'\r\nup = 'Z'\r\nframes = [1, 96]\r\ncamera = { position = [0, -900, 500], look_at = [0, 0, 0] }\r\n\
        [cast.town]\r\nbodies = ['stock:people#ben']\r\nclips = ['stock:clips']\r\n\
        [[group]]\r\nname = 'a'\r\nplace.box = [[-300, 200, 0], [-300, 200, 0]]\r\ncue = [{ go_to = [400, 200, 0] }] # door";
    let mut desk = Desk::open(request("drawing", shot));
    let [a, b, c] = [[-2.0, 0.0, 1.0], [1.0, 0.0, 3.0], [3.0, 0.0, 1.0]].map(|point| desk.place_of(point));
    for (tool, from, to) in [("Box", a, b), ("Disc", c, desk.place_of([2.0, 0.0, 1.0]))] {
        desk.press(tool);
        desk.drag(from, to);
    }
    for tool in [Key::G, Key::P] {
        desk.key(tool);
        [a, b, c].into_iter().for_each(|at| desk.click(at));
        desk.key(Key::Enter);
    }
    assert!(
        desk.text()
            .starts_with(&format!("{shot}\r\n\r\n[region.region1]\r\nbox = [[-200, -100, 0], [100, -300, 0]]\r\n"))
    );
    let shapes: Vec<_> = desk.stage().scene.plan.regions.iter().map(|own| own.shape.clone()).collect();
    assert!(
        matches!(&shapes[..], [Shape::Strip(..), Shape::Box(_), Shape::Disc(_, 1.0), Shape::Polygon(_)]),
        "{shapes:?}"
    );

    desk.key(Key::W);
    desk.drag(desk.place_of([4.0, 0.0, -2.0]), desk.place_of([-3.0, 0.0, -9.0]));
    assert!(desk.text().contains("cue = [{ go_to = [-300, 900, 0] }] # door\r\n") && desk.root("a_0", 96.0).z < -5.0);
    desk.click(desk.chest_of("a_0"));
    desk.key(Key::P);
    desk.drag(desk.place_of([-3.0, 0.0, -4.5]), desk.place_of([3.0, 0.0, -4.5]));
    assert!(desk.text().contains("path = [[-300, 450, 0]") && desk.root("a_0", 96.0).x > -2.0);

    desk.window.get_all_by_label("Fill").nth(1).unwrap().click();
    desk.settle();
    assert_eq!(desk.stage().scene.crowd.agents().len(), 7, "{:?}", desk.app().failure);
    assert!(!desk.text().replace("\r\n", "").contains('\n'));

    desk.key(Key::C);
    desk.press("Key camera");
    desk.key(Key::End);
    desk.key(Key::F);
    let view = desk.app().viewport.drawn.as_ref().unwrap().eye.view;
    desk.press("Key camera");
    let [first, last] = [1.0, 96.0].map(|frame| desk.stage().eye(frame).view);
    assert!(first.position.distance([0.0, 5.0, 9.0].into()) < 0.01 && last.position.distance(view.position) < 0.01);
    assert!(last.rotation.angle_between(view.rotation) < 0.005);
}

#[test]
fn a_rider_is_dragged_with_its_mount_and_a_passenger_along_its_deck() {
    let shot = r#"
        frames = [1, 9]
        camera = { position = [0, 7, 12], look_at = [0, 0, 0] }
        cast.horse = { bodies = ["stock:saddled_horse"], clips = ["stock:horse"] }
        prop = [{ name = "raft", mesh = "raft.obj", role = "platform", position = [3, 0.2, 0], heading = 90 }]
        group = [
          { name = "horse", cast = "horse", place = { box = [[-4, 0, 0], [-4, 0, 0]] } },
          { name = "rider", cast = "town", ride = "horse" },
          { name = "aboard", cast = "town", on = "raft", place = { box = [[0, 0, 0], [0, 0, 0]] } },
        ]
    "#;
    let request = request("carried", &format!("{shot}\n{}", super::BEN));
    std::fs::write(beside(&request, "raft.obj"), "v -3 0 -3\nv -3 0 3\nv 3 0 3\nv 3 0 -3\nf 1 2 3 4\n").unwrap();
    let mut desk = Desk::open(request);
    let [rider, aboard] = ["rider_0", "aboard_0"].map(|id| desk.root(id, 1.0));
    desk.key(Key::W);
    let chest = desk.place_of(rider + 0.4 * Vec3::Y);
    desk.drag(chest, chest + desk.way(rider, rider + Vec3::Z));
    moved(&mut desk, "aboard_0", Vec3::Z);
    for (id, before) in [("rider_0", rider), ("aboard_0", aboard)] {
        assert!(desk.root(id, 1.0).abs_diff_eq(before + Vec3::Z, 0.02), "{}", desk.text());
    }
}

#[test]
fn the_pointer_reaches_the_ground_under_a_canopy() {
    let request = request("canopy", &format!("{}[set]\nmesh = 'set.obj'\n", usual_shot()));
    let set = "v -9 0 -9\nv -9 0 9\nv 9 0 9\nv 9 0 -9\nf 1 2 3 4\nv -3 3 4\nv -3 3 8\nv 3 3 8\nv 3 3 4\nf 5 6 7 8\n";
    std::fs::write(beside(&request, "set.obj"), set).unwrap();
    let (stage, point) = (super::stage_of(&request), Vec3::new(1.0, 0.0, 2.0));
    let eye = stage.eye(1.0);
    assert!(stage.ground_at(&eye, eye.project(point).unwrap()).unwrap().abs_diff_eq(point, 1e-3));
}

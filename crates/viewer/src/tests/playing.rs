//! Time, saving, and seeing why.

use std::sync::Arc;

use eframe::egui::{Key, Modifiers, PointerButton, vec2};
use egui_kittest::kittest::Queryable;

use super::desk::{Desk, usual_shot};
use super::request;

#[test]
fn it_scrubs_steps_plays_and_loops() {
    let mut desk = Desk::usual("time");
    let (ruler, first) = (desk.window.get_by_label("Timeline").rect(), desk.window.render().unwrap());
    desk.drag(ruler.lerp_inside([0.1, 0.5]), ruler.lerp_inside([29.5 / 48.0, 0.5]));
    assert_eq!(desk.app().viewport.drawn.as_ref().unwrap().frame, 30.0);
    assert!(desk.shows("00:00:01:06") && desk.changed_since(&first) > 200);
    desk.key(Key::ArrowRight);
    desk.key(Key::CloseBracket);
    desk.chord(Modifiers::SHIFT, Key::ArrowLeft);
    desk.press("Step");
    desk.key(Key::OpenBracket);
    assert_eq!(desk.app().transport.frame, 8.0);

    desk.press("Play");
    let mut frames = Vec::new();
    for _ in 0..12 {
        desk.window.step();
        frames.push(desk.app().transport.frame);
    }
    assert!(frames.iter().all(|frame| (8.0..32.0).contains(frame)) && !frames.is_sorted());
    assert!(frames.windows(2).all(|pair| ((pair[1] - pair[0]).rem_euclid(24.0) - 2.4).abs() < 1e-3), "{frames:?}");
    desk.press("Loop");
    desk.until(|app| app.transport.pace().is_none());
    assert_eq!(desk.app().transport.frame, 31.0);
}

#[test]
fn a_save_runs_what_changed_and_an_error_shows_over_the_last_good_crowd() {
    let mut desk = Desk::usual("saving");
    let first = desk.stage();
    desk.save(&usual_shot().replace("[0, 5, 9]", "[0, 5, 12]"));
    assert!(Arc::ptr_eq(&desk.stage().scene.crowd, &first.scene.crowd));
    assert_eq!(desk.app().viewport.drawn.as_ref().unwrap().eye.position().z, 12.0);

    desk.save(&usual_shot().replace("count = 3", "cuont = 3"));
    assert!(desk.shows("did you mean `count`?") && desk.shows("saving.toml:14"));
    assert_eq!(desk.app().drawn(), [4, 4]);
    // One that would take minutes gives way to the next.
    let long = usual_shot().replace("[1, 48]", "[1, 900000]") + "[[group]]\ncount = 2000\ncue = [{ wander = 90 }]\n";
    std::fs::write(&desk.request.shot, long).unwrap();
    while !desk.shows("Simulating") {
        desk.until(|app| app.is_busy());
    }
    desk.save(&usual_shot().replace("count = 3", "count = 5"));
    assert!(desk.app().failure.is_none() && desk.app().drawn() == [6, 6]);
}

#[test]
fn a_shot_that_is_wrong_from_the_start_opens_once_its_include_is_mended() {
    let request = request("mending", "include = [\"base.toml\"]\n");
    let base = super::beside(&request, "base.toml");
    std::fs::write(&base, "frames = [1, 48\n").unwrap();
    let mut desk = Desk::open(request);
    assert!(desk.app().stage.is_none() && desk.shows("base.toml:1"));
    std::fs::write(&base, usual_shot()).unwrap();
    desk.until(|app| app.stage.is_some());
    assert_eq!(desk.app().drawn(), [4, 4]);
}

#[test]
fn a_click_picks_an_agent_and_tells_its_story() {
    let mut desk = Desk::usual("picking");
    desk.click(desk.chest_of("walker_0"));
    assert_eq!(desk.selected(), ["walker_0"]);
    assert!(desk.shows("walker_0") && desk.shows("begins `go_to` at picking.toml:22") && desk.shows("hair"));
    desk.save(&format!("\n{}", usual_shot()));
    assert!(desk.shows("picking.toml:23") && desk.selected() == ["walker_0"]);
    desk.save(&usual_shot());
    desk.drag(desk.chest_of("row_1") - vec2(25.0, 30.0), desk.chest_of("row_2") + vec2(25.0, 50.0));
    assert_eq!(desk.selected(), ["row_1", "row_2"]);
    desk.click(desk.place_of([0.0, 0.0, 3.0]));
    assert!(desk.selected().is_empty() && desk.text() == usual_shot());

    let (middle, before) = (desk.app().viewport.rect.center(), desk.chest_of("row_0"));
    desk.pull(PointerButton::Secondary, middle, middle + vec2(200.0, 0.0));
    desk.button(PointerButton::Secondary, middle + vec2(200.0, 0.0), false);
    desk.settle();
    assert!(desk.chest_of("row_0").distance(before) > 20.0);
    desk.click(desk.chest_of("row_0"));
    assert_eq!(desk.selected(), ["row_0"]);
}

#[test]
fn each_overlay_draws_and_a_fault_leads_to_its_agents() {
    let overlapping =
        "[[edit]]\nagents = [\"row_0\"]\nmove = [1.9, 0, 0]\n[region.mud]\ndisc = [2, 0, 2]\nradius = 1\ncost = 3\n";
    let mut desk = Desk::open(request("overlays", &(usual_shot() + overlapping)));
    desk.key(Key::End);
    let plain = desk.window.render().unwrap();
    for name in ["Paths", "Goals", "Regions", "Navmesh", "Skeletons", "Contacts", "Levels", "Faults"] {
        desk.press(name);
        assert!(desk.changed_since(&plain) > 30, "{name}");
        desk.press(name);
        assert_eq!(desk.changed_since(&plain), 0, "{name}");
    }
    desk.key(Key::Num8);
    desk.window.get_by_label_contains("overlap").click();
    desk.settle();
    assert_eq!(desk.selected(), ["row_0", "row_1"]);

    desk.press("Path-trace");
    assert!(desk.app().viewport.still.is_some(), "{:?}", desk.app().notice);
    let still = format!("stills/overlays.{:04}.png", desk.app().transport.whole());
    assert_eq!(image::open(desk.stage().scene.work.join(still)).unwrap().width(), 320);
}

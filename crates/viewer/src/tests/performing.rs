//! An agent that a stream performs.

use std::path::Path;

use walla::Quiet;
use walla_base::Diagnostics;

use super::beside;
use super::desk::Desk;
use crate::app::Performer;

#[test]
fn a_stream_performs_one_agent_among_the_others_and_is_recorded() {
    let mut desk = Desk::usual("live");
    let performers = ["row_1=0", "nobody_9=0"].map(|typed| Performer::new(typed).unwrap());
    let address = performers[0].listener.address;
    assert!(address.ip().is_loopback());
    desk.window.state_mut().performers = performers.into();
    desk.settle();
    assert!(desk.shows("row_1: waiting on") && desk.shows("nobody_9: error"));
    desk.window.state_mut().performers.truncate(1);
    desk.settle();
    desk.press("Record streams");
    assert!(desk.shows("Cut"));
    let before = desk.window.render().unwrap();

    let take = (Path::new("stock:clips#walk"), &Default::default());
    let sent = walla::capture::stream(take, Some(&address.to_string()), (None, false), &Quiet).unwrap();
    let (count, start) = (sent["frames"].as_f64().unwrap() as f32, desk.root("row_1", 1.0));
    let middle = |app: &crate::App| app.performers[0].shown.clone().unwrap().map(|own| own.middle - start);
    // It stood facing +Z, and has walked a stride that way.
    desk.until(|app| middle(app).is_some_and(|own| own.z > 1.2));
    assert!(middle(desk.app()).is_some_and(|own| own.x.abs() < 0.15 && (0.8..1.05).contains(&own.y)));
    assert!(desk.changed_since(&before) > 300 && desk.app().drawn()[0] == 4);

    desk.press("Cut");
    let kept =
        walla_formats::read_character(&beside(&desk.request, "takes/row_1.001.bvh"), &mut Diagnostics::default());
    assert!((kept.unwrap().clips[0].duration * 60.0 - count).abs() < 2.5);
}

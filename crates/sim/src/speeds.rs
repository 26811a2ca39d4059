//! Tells the user when a cue asks for a speed that its group's clips cannot give.

use walla_base::{Diagnostic, Diagnostics};

use crate::choose::{RATES, SLOWEST_PACE};
use crate::stride::{LONGER, SHORTER};
use crate::walker::Walker;
use crate::{Direction, GroupDirection, Troupe};

pub(crate) fn check_speeds(
    (direction, group): (&Direction, &GroupDirection),
    Troupe { moves, .. }: Troupe,
    walkers: &[Walker],
    diagnostics: &mut Diagnostics,
) {
    let going = moves.moments.iter().filter(|moment| moves.reels[moment.reel as usize].chosen && moment.goes());
    let (least, most) = going.fold((f32::INFINITY, 0.0f32), |(least, most), moment| {
        (least.min(moment.later_speed), most.max(moment.later_speed))
    });
    let size = walkers.iter().map(|walker| walker.size).sum::<f32>() / walkers.len() as f32;
    let (least, most) =
        ((least * RATES.0 * (1.0 - SHORTER)).max(SLOWEST_PACE) * size, most * RATES.1 * (1.0 + LONGER) * size);
    for cue in group.cues.iter().filter(|cue| cue.action.travels()) {
        if !moves.can_travel() {
            let error = Diagnostic::error(format!("{:?} has no clip that travels", group.name)).at(cue.place.clone());
            return diagnostics.push(error.hint("add a walk to its cast's `clips`, or widen the group's `tags`"));
        }
        // Keys may pass through slow speeds on their way to a stand, so only the fastest is judged.
        let wanted = cue.action.speed().map(|speed| speed.extremes(direction.frames).1);
        if wanted.is_some_and(|wanted| wanted > most || wanted < least) {
            let [least, most] = [least, most].map(|speed| f64::from(speed) / direction.space.metres_per_unit);
            let cause = format!(
                "the clips of {:?} give speeds from {least:.2} to {most:.2}, and cannot give this one",
                group.name
            );
            diagnostics.push(Diagnostic::warning(cause).at(cue.place.clone()).hint("add a clip that is nearer to it"));
        }
    }
}

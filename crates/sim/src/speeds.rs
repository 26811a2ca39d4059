//! Tells the user when a cue asks for a speed that its group's clips cannot give.

use walla_base::{Diagnostic, Diagnostics};
use walla_mocap::Moves;

use crate::choose::{RATES, SLOWEST_PACE};
use crate::stride::{LONGER, SHORTER};
use crate::walker::Walker;
use crate::{Direction, GroupDirection, Troupe};

/// The least and the most that some moves give, for the standard leg. Metres a second.
pub(crate) fn speed_range(moves: &Moves) -> (f32, f32) {
    let going = moves.moments.iter().filter(|moment| moves.reels[moment.reel as usize].chosen && moment.goes());
    let (least, most) = going.fold((f32::INFINITY, 0.0f32), |(least, most), moment| {
        (least.min(moment.later_speed), most.max(moment.later_speed))
    });
    ((least * RATES.0 * (1.0 - SHORTER)).max(SLOWEST_PACE), (most * RATES.1 * (1.0 + LONGER)).max(0.5))
}

pub(crate) fn check_speeds(
    (direction, group): (&Direction, &GroupDirection),
    Troupe { moves, .. }: Troupe,
    walkers: &[Walker],
    diagnostics: &mut Diagnostics,
) {
    let size = walkers.iter().map(|walker| walker.size).sum::<f32>() / walkers.len() as f32;
    let (least, most) = (speed_range(moves).0 * size, speed_range(moves).1 * size);
    for cue in group.cues.iter().filter(|cue| cue.action.travels()) {
        if !moves.can_travel() {
            let error = Diagnostic::error(format!("{:?} has no clip that travels", group.name)).at(cue.place.clone());
            return diagnostics.push(error.hint("add a walk to its cast's `clips`, or widen the group's `tags`"));
        }
        // Keys may pass through slow speeds on their way to a stand, so only the fastest is judged.
        let wanted = cue.speed.as_ref().and_then(|speed| speed.most(direction.frames));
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

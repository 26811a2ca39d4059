//! Talking and cheering, as pure functions of time and an agent's draws.

use walla_base::Random;
use walla_base::math::{ease, ease_between};
use walla_rig::{Channel, Controls};

use crate::eyes::{slot, wander};

/// How long a talker's syllables and phrases are, and a cheerer's shouts with the breath after. Seconds.
const SYLLABLE: (f32, f32) = (0.19, 0.26);
const PHRASE: (f32, f32) = (2.2, 3.6);
const SHOUT: (f32, f32) = (1.3, 2.2);

/// The mouth for a sound: its jaw, stretch, funnel, pucker, bared teeth and rolled lower lip.
type Viseme = [f32; 6];

/// As in "father", "bed", "see", "go", "too" and "about".
const VOWELS: [Viseme; 6] = [
    [0.4, 0.1, 0.0, 0.0, 0.3, 0.0],
    [0.26, 0.35, 0.0, 0.0, 0.4, 0.0],
    [0.12, 0.55, 0.0, 0.0, 0.5, 0.0],
    [0.28, 0.0, 0.55, 0.25, 0.0, 0.0],
    [0.12, 0.0, 0.3, 0.75, 0.0, 0.0],
    [0.22, 0.05, 0.1, 0.0, 0.2, 0.0],
];
/// As "m", "f", "s", "sh", "t" and "k".
const CONSONANTS: [Viseme; 6] = [
    [0.0, 0.0, 0.0, 0.1, 0.0, 0.15],
    [0.05, 0.1, 0.0, 0.0, 0.25, 0.6],
    [0.04, 0.3, 0.0, 0.0, 0.5, 0.0],
    [0.06, 0.0, 0.45, 0.15, 0.4, 0.0],
    [0.08, 0.15, 0.0, 0.0, 0.3, 0.0],
    [0.13, 0.1, 0.0, 0.0, 0.2, 0.0],
];

/// Adds speech: syllables of a consonant and a vowel, in phrases, with the brows rising on some.
pub(crate) fn talk(seconds: f64, agent: Random, amount: f32, controls: &mut Controls) {
    let (sounds, phrases) = (agent.named("sounds"), agent.named("phrases"));
    let length = phrases.named("pace").between(PHRASE.0, PHRASE.1);
    let (phrase, part) = slot(seconds, length, phrases);
    let (into, ends) = (part * length, length - phrases.with(phrase as u64).between(0.25, 0.8));
    let voiced = amount * ease_between(0.0, 0.12, into) * ease_between(ends, ends - 0.15, into);
    // An uneven beat: time itself runs a little fast and slow.
    let uneven = seconds + f64::from(0.07 * wander(seconds, 0.45, sounds.named("beat")));
    let (syllable, part) = slot(uneven, sounds.named("pace").between(SYLLABLE.0, SYLLABLE.1), sounds);
    let (random, opening) = (sounds.with(syllable as u64), part < 0.45);
    let consonant = CONSONANTS[sounds.with((syllable + i64::from(!opening)) as u64).with(0).index(CONSONANTS.len())];
    let (vowel, stress) = (VOWELS[random.with(1).index(VOWELS.len())], random.with(2).between(0.7, 1.3));
    let open = if opening { ease(part / 0.45) } else { ease((1.0 - part) / 0.55) };
    let [jaw, stretch, funnel, pucker, teeth, roll] =
        std::array::from_fn(|at| voiced * (consonant[at] + (vowel[at] * stress - consonant[at]) * open));
    controls[Channel::JAW_OPEN] += jaw;
    controls[Channel::FUNNEL] += funnel;
    controls[Channel::PUCKER] += pucker;
    controls[Channel::LOWER_LIP_ROLL] += roll;
    controls.add_to_both(Channel::STRETCH, stretch);
    controls.add_to_both(Channel::UPPER_LIP_UP, 0.7 * teeth);
    controls.add_to_both(Channel::LOWER_LIP_DOWN, teeth * (1.0 - roll));
    let accent = voiced * ease_between(0.3, 1.0, wander(seconds, 0.5, phrases.named("brows")));
    controls[Channel::BROW_INNER_UP] += 0.45 * accent;
    controls.add_to_both(Channel::BROW_OUTER_UP, 0.4 * accent);
}

/// Adds cheering: shouts of "yeah" and "woo" with a breath between, over a wide smile.
pub(crate) fn cheer(seconds: f64, agent: Random, amount: f32, controls: &mut Controls) {
    let shouts = agent.named("shouts");
    let length = shouts.named("pace").between(SHOUT.0, SHOUT.1);
    let (shout, part) = slot(seconds, length, shouts);
    let (random, into) = (shouts.with(shout as u64), part * length);
    let ends = length * random.with(0).between(0.65, 0.95);
    let loud = ease_between(0.0, 0.18, into) * ease_between(ends, ends - 0.35, into) * random.with(1).between(0.7, 1.0);
    let loud = amount * loud * (0.92 + 0.08 * wander(seconds, 0.2, shouts.named("waver")));
    let round = if random.with(2).unit() < 0.25 { loud } else { 0.0 };
    controls[Channel::JAW_OPEN] += 0.14 * amount + 0.62 * loud - 0.3 * round;
    controls[Channel::FUNNEL] += 0.75 * round;
    controls[Channel::BROW_INNER_UP] += 0.2 * amount + 0.4 * loud;
    for (pair, value) in [
        (Channel::SMILE, 0.7 * (amount - round)),
        (Channel::UPPER_LIP_UP, 0.3 * amount + 0.3 * loud - 0.5 * round),
        (Channel::LOWER_LIP_DOWN, 0.2 * (amount - round)),
        (Channel::CHEEK_RAISE, 0.4 * amount + 0.2 * loud),
        (Channel::SQUINT, 0.3 * amount),
        (Channel::BROW_OUTER_UP, 0.2 * amount + 0.45 * loud),
    ] {
        controls.add_to_both(pair, value);
    }
}

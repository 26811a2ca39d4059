//! A camera's depth of field, and its two eyes.

use walla_base::Keyed;
use walla_render::{Focus, Pairing, SecondEye, Stereo};
use walla_scene::{Aim, Camera};

use crate::file::{CameraTable, StereoTable};
use crate::resolver::Resolver;
use crate::values::KeyedOrWord;

/// Between a person's eyes, in metres.
const INTEROCULAR: f32 = 0.064;

/// What a camera has beyond one pinhole.
#[derive(Clone, Debug)]
pub struct OpticsPlan {
    f_stop: Option<Keyed<f32>>,
    /// In metres, unless it is what the camera looks at.
    focus: Option<Keyed<f32>>,
    /// Its eyes, if it has two.
    pub stereo: Option<StereoPlan>,
}

/// `[camera.stereo]`.
#[derive(Clone, Debug)]
pub struct StereoPlan {
    /// In metres, unless it is found from the budget.
    pub interocular: Option<Keyed<f32>>,
    /// The most parallax in front of the screen and behind it, as shares of the picture's width. The first is negative.
    pub budget: [f32; 2],
    /// How the PNG shows them.
    pub pairing: Pairing,
    convergence: Option<Keyed<f32>>,
    /// With neither of its lengths yet.
    rest: Stereo,
}

impl OpticsPlan {
    /// The depth of what is in focus.
    fn sharp_at(&self, camera: &Camera, frame: f64) -> f32 {
        let aimed = || match &camera.aim {
            // On a mount, both are in that one's space.
            Aim::At(point) => {
                Camera { mount: None, ..camera.clone() }.view(frame).position.as_vec3().distance(point.at(frame))
            }
            Aim::Turned(_) => 1.0,
        };
        self.focus.as_ref().map_or_else(aimed, |focus| focus.at(frame)).max(0.01)
    }

    /// What is sharp at a frame, unless everything is.
    pub fn focus(&self, camera: &Camera, frame: f64) -> Option<Focus> {
        Some(Focus { f_stop: self.f_stop.as_ref()?.at(frame).max(0.1), distance: self.sharp_at(camera, frame) })
    }

    /// Its eyes at a frame, so many metres apart, if it has two.
    pub fn eyes(&self, camera: &Camera, frame: f64, interocular: f32) -> Option<Stereo> {
        let StereoPlan { convergence, rest, .. } = self.stereo.as_ref()?;
        let convergence =
            convergence.as_ref().map_or_else(|| self.sharp_at(camera, frame), |own| own.at(frame).max(0.01));
        Some(Stereo { interocular: interocular.max(0.0), convergence, ..*rest })
    }
}

impl Resolver<'_> {
    /// `camera` is the one that pictures have.
    pub fn optics(&mut self, table: &CameraTable, camera: &Camera) -> OpticsPlan {
        let has_depth = table.focus.is_some() || matches!(camera.aim, Aim::At(_));
        self.goes_with(&table.f_stop, "this camera has no `look_at`, so give it a `focus`", has_depth);
        let converges = table.stereo.as_ref().is_some_and(|stereo| stereo.convergence.is_some());
        self.goes_with(
            &table.stereo,
            "this camera has no `look_at`, so give it a `convergence`",
            has_depth || converges,
        );
        OpticsPlan {
            f_stop: table.f_stop.is_some().then(|| self.changing(&table.f_stop, "f_stop", 0.1..=1000.0, 8.0)),
            focus: table.focus.is_some().then(|| self.reaching(&table.focus, "focus", [0.01, 1e6], 1.0)),
            stereo: table.stereo.as_ref().map(|table| self.stereo(table)),
        }
    }

    fn stereo(&mut self, table: &StereoTable) -> StereoPlan {
        let (mut typed, mut is_auto) = (None, false);
        match table.interocular.as_ref().map(|own| (own, &own.value)) {
            Some((own, KeyedOrWord::Keyed(keyed))) => typed = Some(own.with(keyed.clone())),
            Some((own, KeyedOrWord::Word(word))) => {
                is_auto = self.word(&Some(own.with(word.clone())), "interocular", &[("auto", ())]).is_some()
            }
            None => {}
        }
        let is_budget =
            |own: &[f32; 2]| (-50.0..=0.0).contains(&own[0]) && (0.0..=50.0).contains(&own[1]) && own[0] < own[1];
        let cause = "`budget` is the percent of the width in front of the screen and behind it, such as [-1, 2]";
        let budget =
            table.budget.as_ref().and_then(|own| self.require(is_budget(own), &own.span, cause).map(|()| own.value));
        let eyes = [("traced", SecondEye::Traced), ("warped", SecondEye::Warped), ("flat", SecondEye::Flat)];
        let pairings =
            [("side_by_side", Pairing::SideBySide), ("anaglyph", Pairing::Anaglyph), ("left", Pairing::Left)];
        StereoPlan {
            interocular: (!is_auto).then(|| self.reaching(&typed, "interocular", [0.0, 1000.0], INTEROCULAR)),
            budget: budget.unwrap_or([-1.0, 2.0]).map(|percent| percent / 100.0),
            pairing: self.word(&table.picture, "stereo picture", &pairings).unwrap_or(Pairing::SideBySide),
            convergence: table
                .convergence
                .is_some()
                .then(|| self.reaching(&table.convergence, "convergence", [0.01, 1e6], 1.0)),
            rest: Stereo {
                interocular: 0.0,
                convergence: 1.0,
                is_centred: self
                    .word(&table.rig, "stereo rig", &[("offset", false), ("centred", true), ("centered", true)])
                    .unwrap_or(false),
                second_eye: self.word(&table.second_eye, "second_eye", &eyes).unwrap_or(SecondEye::Traced),
                depth_of_field: self.number(&table.depth_of_field, "depth_of_field", 0.0..=1.0).unwrap_or(1.0),
                shared_highlights: self.number(&table.shared_highlights, "shared_highlights", 0.0..=1.0).unwrap_or(0.0),
            },
        }
    }
}

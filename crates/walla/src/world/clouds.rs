//! A shot's particles and weather, for an export.

use std::path::Path;

use walla_base::limits::Limit;
use walla_base::{FrameRange, Result};
use walla_crowd::Crowd;
use walla_export::{Cloud, Speck};
use walla_fx::{Fall, Particle, Roofs};
use walla_render::{EndlessGround, Sprite};
use walla_scene::{Camera, Prop, Set};

use super::covers::Covers;
use super::effects::{Grounds, overhead};
use crate::Shot;
use crate::filming::billing::Billing;
use crate::store::Key;

/// At about 160 bytes each while they are written.
const POINTS: Limit = Limit { most: 25_000_000, of: "particles over all the frames of an export" };

/// The sprite's `travel` is that of so many seconds.
fn speck(sprite: &Sprite, seconds: f32, own: Option<&Particle>) -> Speck {
    let Sprite { position, color, opacity, glow, facing: normal, .. } = *sprite;
    let (velocity, life) = (sprite.travel / seconds, own.map(|own| (own.serial, own.age)));
    Speck { position, velocity, width: 2.0 * sprite.radius, color, opacity: opacity.min(1.0), glow, normal, life }
}

impl Shot<'_> {
    /// Those of some frames of a cache.
    pub(crate) fn clouds(
        &self,
        (set, props, covers): (Option<&Set>, &[Prop], &Covers),
        (cache, camera): (&Path, &Camera),
        frames: FrameRange,
    ) -> Result<Vec<Cloud>> {
        let (plan, rate, mut all, mut count) = (&self.plan.effects, self.plan.direction.rate, Vec::new(), 0);
        if plan.is_empty() {
            return Ok(all);
        }
        let mut counted = |frame: i32, specks: Vec<Speck>| {
            count += specks.len() as u64;
            POINTS.check(count).map(|()| (f64::from(frame), specks))
        };
        let crowd = Crowd::open(cache, Some(FrameRange { first: frames.first, last: frames.first }))?;
        let groups = crowd.roster().groups.iter().map(|own| (&*own.name, own.agents.clone()));
        let billing = &Billing::new(groups, (props, &[]), &[]);
        let grounds = Grounds { set, props, covers, billing, crowd: (Some(cache), Key::new("export")), open: None };
        for plan in &plan.particles {
            let (mut own, shown) = (Vec::new(), Vec::from_iter(frames.iter()));
            self.emit((plan, grounds), &shown, &mut |frame, particles| {
                let sprites = plan.rig.appearance.sprites(&particles, 0, self.own_frame(plan, frame).1);
                let specks = sprites.iter().zip(&particles).map(|(sprite, own)| speck(sprite, 1.0, Some(own)));
                own.push(counted(frame, specks.collect())?);
                Ok(())
            })?;
            all.push(Cloud { name: plan.name.clone(), frames: own });
        }
        for (name, fall, range) in &plan.exported_falls {
            let (fall, floor) =
                (Fall { range: *range, ..plan.falls[*fall].clone() }, EndlessGround::beyond(set)?.height);
            // Half are under the ground, as a rule.
            POINTS.check(fall.count() / 2 * frames.iter().count() as u64)?;
            let at = |frame: i32| {
                let (now, eye) = (f64::from(frame), camera.view(frame.into()).position);
                let roofs = Roofs::new(overhead(set, props, now), (eye.as_vec3(), range + 4.0), floor);
                let falling = fall.at((now, rate), self.journey(camera, now), (&roofs, &[]), 0);
                let flakes = falling.flakes(eye, None);
                counted(frame, flakes.iter().map(|own| speck(own, rate.fps().recip() as f32, None)).collect())
            };
            all.push(Cloud { name: (*name).to_owned(), frames: frames.iter().map(at).collect::<Result<_>>()? });
        }
        Ok(all)
    }
}

//! Puts a shot's camera on the prop or the agent that it rides on.

use walla_base::{Diagnostic, Diagnostics, Keyed, Result, unknown_name};
use walla_crowd::Crowd;
use walla_scene::{Aim, Camera, PropPath};
use walla_shot::MountPlan;

use crate::Shot;
use crate::filming::framing::clear_position;
use crate::preparing::sets::hand_over;

impl Shot<'_> {
    /// Whether the camera that pictures have needs the crowd to be found.
    pub(crate) fn is_mounted(&self) -> bool {
        self.plan.look.take.is_none() && self.plan.look.mount.is_some()
    }

    /// The camera that pictures have, over the frames that a crowd has loaded.
    pub(crate) fn camera(&self, crowd: Option<&Crowd>) -> Result<Camera> {
        self.plan.look.take.clone().map_or_else(|| self.travel(crowd), Ok)
    }

    /// The same with no take.
    pub(crate) fn travel(&self, crowd: Option<&Crowd>) -> Result<Camera> {
        let mount = self.plan.look.mount.as_ref().map(|plan| self.mount(plan, crowd)).transpose()?;
        let (mut camera, starts) = (Camera { mount, ..self.plan.look.travel.clone() }, &self.plan.look.framed);
        if let Aim::At(aim) = &camera.aim
            && !starts.is_empty()
            && let Some(set) = self.set_again()?
        {
            camera.position = Keyed::constant(clear_position(&set, starts, camera.position.at(0.0), aim.at(0.0)));
        }
        Ok(camera)
    }

    fn mount(&self, MountPlan { name: (name, place), joint }: &MountPlan, crowd: Option<&Crowd>) -> Result<PropPath> {
        let mut props = self.props(&mut Diagnostics::default())?;
        crowd.into_iter().for_each(|crowd| hand_over(&mut props, &crowd.roster().held));
        if let Some(prop) = props.iter().find(|prop| prop.name == *name) {
            return Ok(prop.path.clone());
        }
        let Some(crowd) = crowd else {
            let error =
                Diagnostic::error("a camera cannot ride on an agent that comes from a server").at(place.clone());
            return Err(error.hint("record a take with `walla view`, and name it as the camera's `take`").into());
        };
        let agent = crowd.roster().agent(name).map_err(|error| match name.rsplit_once('_') {
            Some((_, index)) if index.parse::<u64>().is_ok() => error.or_at(place),
            _ => {
                let (cause, known) = (format!("no prop or agent is called {name:?}"), props.iter().map(|it| &*it.name));
                unknown_name(cause, name, "the shot", known).at(place.clone()).into()
            }
        })?;
        crowd.ride(agent, joint.as_ref().map(|(name, place)| (name.as_str(), place)))
    }
}

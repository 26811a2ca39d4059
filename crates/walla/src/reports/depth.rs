//! The chart of how deep a list of stereo shots is.

use serde_json::{Value, json};
use walla_base::series::quantile;
use walla_base::{Diagnostic, Diagnostics, Result, files};
use walla_check::{DepthChart, DepthReading, DepthShot};
use walla_shot::StereoPlan;

use crate::Shot;
use crate::describe::rounded;
use crate::filming::interocular::Sounding;
use crate::filming::pictures::Supply;
use crate::staging::caches::Simulated;

impl Shot<'_> {
    /// Its parallax over time, once its crowd is up to date.
    pub(crate) fn depth_alone(&self, diagnostics: &mut Diagnostics) -> Result<DepthShot> {
        let Some(stereo) = &self.plan.look.optics.stereo else {
            let error = Diagnostic::error(format!(
                "the shot {:?} has no [camera.stereo], so it has no depth to chart",
                self.plan.name
            ));
            return Err(error.hint("`walla check` takes several shots only to chart their depth").into());
        };
        self.depth_shot(stereo, &self.edited(diagnostics)?)
    }

    /// The same for a caller that has the cache.
    pub(crate) fn depth_shot(&self, stereo: &StereoPlan, cache: &Simulated) -> Result<DepthShot> {
        let frames: Vec<_> = self.plan.direction.frames.iter().collect();
        let soundings = self.soundings(Supply::Cache(cache), &frames)?;
        let reading = |own: &Sounding| {
            let interocular = self.apart(stereo, &soundings, own.frame);
            let percent = |depth: f32| 100.0 * interocular * own.parallax(depth);
            let at_edges =
                own.at_edges.iter().map(|((name, side), &depth)| (name.clone(), *side, percent(depth))).collect();
            DepthReading { frame: own.frame, interocular, parallax: own.depths.map(percent), at_edges }
        };
        Ok(DepthShot {
            name: self.plan.name.clone(),
            budget: stereo.budget.map(|share| 100.0 * share),
            readings: soundings.iter().map(reading).collect(),
        })
    }

    /// Charts some shots, of which this is the first, in its work folder.
    pub(crate) fn chart_depth(&self, shots: &[DepthShot]) -> Result<Value> {
        let (chart, path) = (DepthChart(shots), self.in_work("depth.html"));
        files::write(&path, chart.html().as_bytes())?;
        let shot = |own: &DepthShot| {
            let range = |of: fn(&DepthReading) -> f32| {
                [0.0, 1.0].map(|end| quantile(own.readings.iter().map(of), end).map(rounded))
            };
            let ([nearest, _], [_, furthest]) = (range(|own| own.parallax[0]), range(|own| own.parallax[2]));
            json!({ "shot": own.name, "nearest": nearest, "furthest": furthest, "interocular": range(|own| own.interocular) })
        };
        let flag = |own: walla_check::DepthFlag| json!({ "fault": own.kind, "shot": own.shot, "frame": own.frame, "what": own.what, "percent": rounded(own.percent) });
        let flags: Value = chart.flags().into_iter().map(flag).collect();
        Ok(
            json!({ "shots": shots.iter().map(shot).collect::<Value>(), "flags": flags, "report": path.to_string_lossy() }),
        )
    }
}

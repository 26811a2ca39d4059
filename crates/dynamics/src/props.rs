//! Flags and flames on props.

use glam::{Vec3, Vec3A};
use walla_anim::Rigid;
use walla_base::{Random, Result};
use walla_crowd::{Hanging, Loose, LoosePlan, Strays, is_own_light};
use walla_geom::Aabb;
use walla_scene::{Bending, Glow, Lamp, Prop, Weather};

use crate::rigging::{bare, flying, holder, pieces, unmatched};
use crate::solver::{Moment, Solver};
use crate::swinging::{kept, kept_frames, swung_frames};

fn swung(
    prop: &Prop,
    (loose, plan): (&Loose, &LoosePlan),
    weather: &Weather,
    hanging: &Hanging,
    random: Random,
) -> Strays {
    let (mut solver, mut strays) = (None::<Solver>, Vec::new());
    for frame in swung_frames(weather).iter().map(f64::from) {
        let (air, world_from_wearer) = (weather.at(frame), prop.world_from_prop(frame).as_daffine3());
        let moment = Moment { frame, hanging, world_from_wearer, air: &air, has_floor: false };
        solver.iter_mut().for_each(|solver| solver.advance(moment));
        let start = || Solver::new(loose, (&plan.dials, weather), random, 1.0 / weather.rate.fps() as f32, moment);
        solver.get_or_insert_with(start).strays(&mut strays);
    }
    Strays::new(loose.nodes.len(), &kept(weather, loose.nodes.len(), strays))
}

/// Bends a prop as its flags and its flames swing, and gives it their light.
pub fn swing_prop(prop: &mut Prop, plans: &[LoosePlan], weather: &Weather) -> Result<()> {
    let (frames, meshes) = (kept_frames(weather), &prop.set.meshes);
    let still: Vec<Vec3> = meshes.iter().flat_map(|mesh| mesh.points()).copied().collect();
    let at = |frame: i32| prop.bending.as_ref().map_or_else(|| still.clone(), |bending| bending.at(frame.into()));
    let (mut samples, mut glows): (Vec<Vec<Vec3>>, Vec<Glow>) = (frames.iter().map(at).collect(), Vec::new());
    for (index, plan) in plans.iter().enumerate() {
        let all: Vec<_> = meshes.iter().map(|mesh| pieces(mesh, &prop.set.materials, plan)).collect();
        let rest: Vec<_> = meshes.iter().zip(&all).flat_map(|(mesh, pieces)| holder(mesh, pieces)).collect();
        let firsts = meshes.iter().scan(0, |end, mesh| Some(std::mem::replace(end, *end + mesh.points().len())));
        let each = meshes.iter().zip(firsts).zip(&all).flat_map(|(own, pieces)| pieces.iter().map(move |it| (own, it)));
        let patterns: Vec<_> = each.filter_map(|(own, piece)| Some((own, flying(piece, plan, &rest)?))).collect();
        if patterns.is_empty() {
            let names = meshes.iter().map(|mesh| &*mesh.name).chain(prop.set.materials.iter().map(|own| &*own.name));
            return Err(unmatched(plan, names.collect()).into());
        }
        for (number, ((mesh, first), pattern)) in patterns.into_iter().enumerate() {
            // Shells are told apart by their first joints.
            let (base, mut hanging, mut lamps) = (1 + number * pattern.nodes.len(), Hanging::default(), Vec::new());
            let loose = bare((index, plan.kind), &pattern, &pattern.nodes, base);
            let unbind = vec![Rigid::IDENTITY; base + loose.nodes.len()];
            loose.aim(None, (&unbind, &unbind), &mut hanging);
            let random = Random::new(number as u64).named(&prop.name);
            let (strays, mut moves) = (swung(prop, (&loose, plan), weather, &hanging, random), unbind.clone());
            for (frame, points) in frames.iter().map(f64::from).zip(&mut samples) {
                let shown = plan.time.as_ref().map_or(frame, |time| time.at(frame).into());
                let style = plan.styling.at(frame, (frame - f64::from(weather.frames.first)) / weather.rate.fps());
                hanging.strays.fill(Vec3A::ZERO);
                strays.add_to(
                    (shown as f32 - frames.first as f32) / (frames.count() - 1) as f32,
                    1.0,
                    &mut hanging.strays,
                );
                loose.hang(&mut hanging, &style, (&mut moves, &unbind));
                lamps.extend(loose.lamp(&hanging, &style).map(|lamp| (frame, lamp)));
                for (point, nodes) in points[first..][..mesh.points().len()].iter_mut().zip(&pattern.weights) {
                    *point +=
                        nodes.iter().map(|own| (moves[base + own.0].point(*point) - *point) * own.1).sum::<Vec3>();
                }
            }
            let is_apart = |(frame, new): &(f64, Lamp)| is_own_light(new, glows.iter().map(|old| old.at(*frame)));
            let glow = Glow::through(&lamps).filter(|_| is_apart(&lamps[0]));
            glows.extend(glow);
        }
    }
    prop.bounds = prop.bounds.union(Aabb::around(samples.iter().flatten().copied()));
    (prop.bending, prop.glows) = (Some(Bending { first_frame: frames.first.into(), step: 1.0, samples }), glows);
    Ok(())
}

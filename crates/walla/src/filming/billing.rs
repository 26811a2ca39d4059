//! The names of all that a picture holds, for the keys that choose among it and for ID passes.

use std::ops::Range;

use walla_base::{Result, matches, unknown_name};
use walla_render::{Chosen, Patchwork, Seen};
use walla_scene::Prop;
use walla_shot::{Name, ScatterPlan};

/// What stands for the set, the ground and all that is scattered.
const SET: &str = "set";

pub(crate) struct Billing {
    /// The groups, then each prop, then each cover, with their figures.
    runs: Vec<(String, Range<u32>)>,
    groups: usize,
    props: usize,
    scattered: Vec<String>,
}

impl Billing {
    pub fn new<'a>(
        groups: impl Iterator<Item = (&'a str, Range<u32>)>,
        (props, covers): (&[Prop], &[&dyn Patchwork]),
        scattered: &[ScatterPlan],
    ) -> Self {
        let mut runs: Vec<_> = groups.map(|(name, agents)| (name.to_owned(), agents)).collect();
        let (groups, covers) = (runs.len(), covers.iter().map(|own| (own.name(), own.patch_count())));
        for (name, count) in props.iter().map(|prop| (&*prop.name, 1)).chain(covers) {
            let first = runs.iter().map(|run| run.1.end).max().unwrap_or(0);
            runs.push((name.to_owned(), first..first + count as u32));
        }
        Self {
            runs,
            groups,
            props: props.len(),
            scattered: scattered.iter().map(|own| own.sprinkling.name.0.clone()).collect(),
        }
    }

    /// How many agents there are, and how many props after them.
    pub fn counts(&self) -> [usize; 2] {
        [self.runs[..self.groups].iter().map(|run| run.1.len()).sum(), self.props]
    }

    /// The figures of the props that a pattern fits.
    pub fn props(&self, pattern: &str) -> impl Iterator<Item = Range<u32>> {
        self.runs[self.groups..][..self.props]
            .iter()
            .filter(move |run| matches(pattern, &run.0))
            .map(|run| run.1.clone())
    }

    /// What some names stand for. It fails on one that stands for nothing.
    pub fn choose(&self, names: &[Name]) -> Result<Chosen> {
        let mut chosen = Chosen::default();
        for Name(name, place) in names {
            let mut group = |(group, index): (&str, &str)| {
                self.runs[..self.groups].iter().find(|run| run.0 == group)?.1.clone().nth(index.parse().ok()?)
            };
            let (before, agent) = (chosen.figures.len(), name.rsplit_once('_').and_then(&mut group));
            chosen.figures.extend(self.runs.iter().filter(|run| matches(name, &run.0)).map(|run| run.1.clone()));
            if chosen.figures.len() == before {
                chosen.figures.extend(agent.map(|agent| agent..agent + 1));
            }
            chosen.set |= name == SET;
            if chosen.figures.len() == before && name != SET {
                let (cause, known) =
                    (format!("no group, agent or prop is called {name:?}"), self.runs.iter().map(|run| run.0.as_str()));
                return Err(unknown_name(cause, name, "the shot", known.chain([SET])).at(place.clone()).into());
            }
        }
        Ok(chosen)
    }

    /// What something is called, and what its group is.
    pub fn name(&self, seen: Seen) -> [String; 2] {
        let of_figure = |figure: u32| {
            let (at, (name, run)) = self.runs.iter().enumerate().find(|(_, run)| run.1.contains(&figure))?;
            Some([if at < self.groups { format!("{name}_{}", figure - run.start) } else { name.clone() }, name.clone()])
        };
        match seen {
            Seen::Figure(figure) => of_figure(figure).unwrap_or_default(),
            Seen::Forest(forest) => [self.scattered[forest as usize].clone(), SET.to_owned()],
            Seen::Ground => ["ground", SET].map(str::to_owned),
            Seen::Set => [SET; 2].map(str::to_owned),
        }
    }
}

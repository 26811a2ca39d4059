//! Finds every opinion about a prim, in USD's order of strength: local, inherits, variants, references, payloads and
//! specializes.

use std::cmp::Reverse;
use std::rc::Rc;

use walla_base::{Diagnostic, Diagnostics, Place, Result};

use super::layer::{Item, Layer, Retiming, Spec, under};
use super::stacks::{DEEPEST_NESTING, Stack, Stacks};
use super::variants::{Choice, VariantSet};

/// One prim follows no more arcs than this. A few prims that each reference the next twice would.
const MOST_ARCS: usize = 20_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Arc {
    Inherit,
    Variant,
    Reference,
    Payload,
    Specialize,
}

/// The arcs that lists of a prim's metadata make.
const LISTED: [(&str, Arc); 4] = [
    ("inheritPaths", Arc::Inherit),
    ("references", Arc::Reference),
    ("payload", Arc::Payload),
    ("specializes", Arc::Specialize),
];

/// An arc's target, and the prim that has the arc.
type Mapping = Rc<(String, String)>;

/// A prim in one stack of layers, and what its arcs lead to.
#[derive(Clone)]
pub(super) struct Node {
    stack: Stack,
    path: String,
    /// Each a layer of the stack and its spec there, strongest first.
    specs: Vec<(usize, usize)>,
    /// How its parent came to it, and how deep in the hierarchy. Deeper arcs are stronger.
    rank: (Arc, Reverse<usize>),
    mapping: Option<Mapping>,
    retiming: Retiming,
    /// Strongest first.
    below: Vec<Node>,
    /// The variant sets that are still to be chosen, once its other arcs have been followed.
    open_sets: Option<Vec<String>>,
    /// Classes on which the stacks above it have yet to give their opinions.
    classes: Vec<(Arc, String)>,
}

/// One spec that speaks of a prim.
#[derive(Clone)]
pub(super) struct Opinion {
    pub layer: Rc<Layer>,
    spec: usize,
    /// From its layer's time to the stage's.
    pub retiming: Retiming,
    /// From the stage inward.
    mappings: Rc<[Mapping]>,
}

fn mapped(path: &str, mapping: &Mapping) -> String {
    under(path, &mapping.0).map_or_else(|| path.to_owned(), |rest| format!("{}{rest}", mapping.1))
}

impl Opinion {
    pub fn spec(&self) -> &Spec {
        &self.layer.specs[self.spec]
    }

    /// Whether it came by an arc that the prim at `path` has itself, and not an ancestor.
    pub fn is_from_own_arc(&self, path: &str) -> bool {
        self.mappings.first().is_some_and(|mapping| mapping.1 == path)
    }

    /// Where a path of its layer is on the stage.
    pub fn on_stage(&self, path: &str) -> String {
        self.mappings.iter().rev().fold(path.to_owned(), |path, mapping| mapped(&path, mapping))
    }
}

impl Node {
    pub fn root(stack: Stack) -> Self {
        let specs = (0..stack.len()).map(|layer| (layer, 0)).collect();
        let (rank, open_sets) = ((Arc::Reference, Reverse(0)), Some(Vec::new()));
        let (path, retiming, below, classes) = Default::default();
        Self { stack, path, specs, rank, mapping: None, retiming, below, open_sets, classes }
    }

    fn spec(&self, (layer, spec): (usize, usize)) -> &Spec {
        &self.stack[layer].0.specs[spec]
    }

    /// Its child or its variant in its own stack, with no arcs followed yet.
    fn narrowed(&self, name: &str, path: String) -> Self {
        let specs = self.specs.iter().filter_map(|&at| Some((at.0, *self.spec(at).below.get(name)?))).collect();
        let (stack, mapping, (below, open_sets, classes)) =
            (self.stack.clone(), self.mapping.clone(), Default::default());
        Self { stack, path, specs, mapping, below, open_sets, classes, ..*self }
    }

    /// A child, as far as the arcs of its ancestors tell.
    fn child(&self, name: &str) -> Self {
        let below = self.below.iter().map(|node| node.child(name)).filter(|node| !node.is_empty()).collect();
        Self { below, ..self.narrowed(name, format!("{}/{name}", self.path)) }
    }

    fn is_empty(&self) -> bool {
        self.specs.is_empty() && self.below.is_empty()
    }

    fn adopt(&mut self, node: Self, arc: Arc, retiming: Retiming) {
        let rank = (arc, Reverse(self.path.matches('/').count()));
        let mapping = (arc != Arc::Variant).then(|| Rc::new((node.path.clone(), self.path.clone())));
        let at = self.below.partition_point(|other| other.rank <= rank);
        self.below.insert(at, Self { rank, mapping, retiming, ..node });
    }

    /// The strongest node that has a variant set to choose.
    fn undecided(&mut self) -> Option<&mut Self> {
        if self.open_sets.as_ref().is_some_and(|sets| !sets.is_empty()) {
            return Some(self);
        }
        self.below.iter_mut().find_map(Self::undecided)
    }

    /// Strongest first.
    pub fn opinions(&self) -> Vec<Opinion> {
        let mut all = Vec::new();
        self.gather(Retiming::default(), &Rc::default(), 0, &mut all);
        all.sort_by_key(|(weakness, _)| *weakness);
        all.into_iter().map(|(_, opinion)| opinion).collect()
    }

    fn gather(&self, outer: Retiming, mappings: &Rc<[Mapping]>, weakness: usize, all: &mut Vec<(usize, Opinion)>) {
        let own = self.mapping.as_ref().map(|own| mappings.iter().chain([own]).cloned().collect());
        let (outer, mappings) = (outer.after(self.retiming), own.as_ref().unwrap_or(mappings));
        // What is specialized is weaker than all else, and the more so the further in its arc is.
        let weakness = if self.rank.0 == Arc::Specialize { mappings.len() } else { weakness };
        for &(layer, spec) in &self.specs {
            let (layer, retiming) = (self.stack[layer].0.clone(), outer.after(self.stack[layer].1));
            all.push((weakness, Opinion { layer, spec, retiming, mappings: mappings.clone() }));
        }
        self.below.iter().for_each(|node| node.gather(outer, mappings, weakness, all));
    }
}

/// Follows arcs.
pub(super) struct Composer<'a> {
    pub stacks: Stacks,
    pub choices: &'a [Choice],
    pub variant_sets: Vec<VariantSet>,
    pub diagnostics: &'a mut Diagnostics,
    /// The prims whose arcs are being followed, each with its stack's first layer.
    trail: Vec<(Rc<Layer>, String)>,
    arcs: usize,
}

impl<'a> Composer<'a> {
    pub fn new(choices: &'a [Choice], diagnostics: &'a mut Diagnostics) -> Self {
        Self { stacks: Stacks::default(), choices, variant_sets: Vec::new(), diagnostics, trail: Vec::new(), arcs: 0 }
    }

    /// A child of a prim of the stage.
    pub fn child(&mut self, parent: &Node, name: &str) -> Result<Node> {
        self.arcs = 0;
        self.complete(parent.child(name), true)
    }

    /// Variants are chosen last, since an opinion on any other arc may choose them.
    fn complete(&mut self, mut node: Node, is_on_stage: bool) -> Result<Node> {
        loop {
            self.follow_arcs(&mut node)?;
            let next = node.undecided().and_then(|holder| holder.open_sets.as_ref()?.first().cloned());
            let Some(set) = next else { return Ok(node) };
            let wanted = self.choices.iter().rfind(|choice| is_on_stage && choice.is_for(&node.path, &set));
            let authored = || {
                node.opinions().iter().find_map(|opinion| {
                    let pairs = opinion.spec().fields.get("variantSelection")?.words().as_chunks().0;
                    pairs.iter().find(|[name, _]| *name == set).map(|[_, choice]| choice.clone())
                })
            };
            let (chosen, prim) = (wanted.map(|choice| choice.variant.clone()).or_else(authored), node.path.clone());
            let Some(holder) = node.undecided() else { return Ok(node) };
            holder.open_sets.iter_mut().for_each(|sets| _ = sets.remove(0));
            if is_on_stage {
                let names = holder.specs.iter().flat_map(|&at| holder.spec(at).below.keys());
                let opening = format!("{{{set}=");
                let variants = names.filter_map(|name| name.strip_prefix(&opening)?.strip_suffix('}'));
                VariantSet::note(&mut self.variant_sets, [&prim, &set], chosen.clone(), variants);
            }
            let variant = holder.narrowed(&format!("{{{set}={}}}", chosen.unwrap_or_default()), holder.path.clone());
            if !variant.is_empty() {
                self.count_arc(&variant)?;
                holder.adopt(variant, Arc::Variant, Retiming::default());
            }
        }
    }

    fn count_arc(&mut self, from: &Node) -> Result<()> {
        self.arcs += 1;
        if self.arcs > MOST_ARCS || self.trail.len() > DEEPEST_NESTING {
            let cause = format!("this prim has over {MOST_ARCS} arcs, or they are {DEEPEST_NESTING} deep");
            return Err(Diagnostic::error(cause)
                .at(Place::within(from.stack[0].0.location.to_string(), &from.path))
                .into());
        }
        Ok(())
    }

    fn follow_arcs(&mut self, node: &mut Node) -> Result<()> {
        self.trail.push((node.stack[0].0.clone(), node.path.clone()));
        if node.open_sets.is_none() {
            let mut sets = Vec::new();
            node.specs
                .iter()
                .rev()
                .for_each(|&at| node.spec(at).fields.edit("variantSetNames", &mut sets, |it| it.text.clone()));
            node.open_sets = Some(sets);
            LISTED.into_iter().try_for_each(|(field, arc)| self.follow_list(node, field, arc))?;
        }
        let mut implied = Vec::new();
        for inner in &mut node.below {
            self.follow_arcs(inner)?;
            let is_elsewhere = !Rc::ptr_eq(&inner.stack[0].0, &node.stack[0].0);
            for (arc, class) in std::mem::take(&mut inner.classes) {
                let own = inner.mapping.as_ref().map_or(class.clone(), |mapping| mapped(&class, mapping));
                implied.push((arc, is_elsewhere || own != class, own));
            }
        }
        for (arc, is_new, class) in implied {
            if is_new && !self.is_on_trail(&node.stack, &class) {
                let found = self.target(node, node.stack.clone(), &class)?;
                found.into_iter().for_each(|found| node.adopt(found, arc, Retiming::default()));
            }
            node.classes.push((arc, class));
        }
        self.trail.pop();
        Ok(())
    }

    fn follow_list(&mut self, node: &mut Node, field: &str, arc: Arc) -> Result<()> {
        let (mut items, mut authors): (Vec<Item>, Vec<(Item, usize)>) = Default::default();
        for &at in node.specs.iter().rev() {
            node.spec(at).fields.edit(field, &mut items, |item| {
                authors.push((item.clone(), at.0));
                item.clone()
            });
        }
        for item in items {
            let (layer, timing) = node.stack[authors.iter().rfind(|it| it.0 == item).map_or(0, |it| it.1)].clone();
            let place = Place::within(layer.location.to_string(), &node.path);
            let is_internal = item.asset.is_empty();
            let named = if is_internal {
                Some(node.stack.clone())
            } else {
                self.stacks.named(&layer, &item.asset, self.diagnostics)?
            };
            let Some(stack) = named else { continue };
            let default =
                stack[0].0.header().word("defaultPrim").map(|name| format!("/{}", name.trim_start_matches('/')));
            let path = if item.text.is_empty() { default.unwrap_or_default() } else { item.text };
            let target = format!("{}<{path}>", item.asset);
            if !path.is_empty() && self.is_on_trail(&stack, &path) {
                let cause = format!("the references have a cycle: {target} leads back to this prim");
                return Err(Diagnostic::error(cause).at(place).into());
            }
            let is_class = matches!(arc, Arc::Inherit | Arc::Specialize);
            node.classes.extend(is_class.then(|| (arc, path.clone())));
            let retiming = if is_internal {
                item.retiming.between(&layer, &layer)
            } else {
                timing.after(item.retiming.between(&layer, &stack[0].0))
            };
            match self.target(node, stack, &path)? {
                Some(found) => node.adopt(found, arc, retiming),
                None if is_class => {}
                None => {
                    let why = if path.is_empty() { "its layer has no defaultPrim" } else { "there is no such prim" };
                    self.diagnostics.push(Diagnostic::warning(format!("{target} is left out: {why}")).at(place));
                }
            }
        }
        Ok(())
    }

    fn is_on_trail(&self, stack: &Stack, path: &str) -> bool {
        let meets = |other: &str| under(path, other).or(under(other, path)).is_some();
        self.trail.iter().any(|(root, other)| Rc::ptr_eq(root, &stack[0].0) && meets(other))
    }

    /// The prim that an arc leads to, with all that its ancestors give it, unless nothing speaks of it.
    fn target(&mut self, from: &Node, stack: Stack, path: &str) -> Result<Option<Node>> {
        self.count_arc(from)?;
        let Some((ancestors, name)) = path.rsplit_once('/') else { return Ok(None) };
        let descend = |parent: Node, name: &str| self.complete(parent.child(name), false);
        let parent = ancestors.split('/').skip(1).try_fold(Node::root(stack), descend)?;
        Ok(Some(parent.child(name)).filter(|node| !node.is_empty()))
    }
}

//! Cuts a part out of a recipe, and joins the parts that the chunks of a cache hold.

use crate::{Carriage, Clock, Recipe, RootKey, RootSpace, Stretch};

impl Recipe {
    /// What the root needs from one key to another: for each stretch its space, a first key's number, and keys.
    pub(crate) fn stretches_during(
        &self,
        first: i32,
        last: i32,
    ) -> impl ExactSizeIterator<Item = (RootSpace, i32, &[RootKey])> {
        let begun = |key: i32| self.stretches.partition_point(|stretch| stretch.first_key <= key).max(1);
        self.stretches[begun(first) - 1..begun(last)].iter().map(move |Stretch { space, first_key, keys }| {
            let index = |key: i32| key.saturating_sub(*first_key).clamp(0, keys.len() as i32 - 1);
            (*space, first_key + index(first - 1), &keys[index(first - 1) as usize..=index(last + 2) as usize])
        })
    }

    /// The part that any beat from one key to another needs.
    pub(crate) fn cut(&self, clock: &Clock, (first, last): (i32, i32)) -> Self {
        let (from, to) = (f64::from(first * clock.key_beats), f64::from(last * clock.key_beats));
        let stretch = |(space, first_key, keys): (_, _, &[RootKey])| Stretch { space, first_key, keys: keys.to_vec() };
        let (first_key, leans) = self.carriage.between(first, last);
        Self {
            stretches: self.stretches_during(first, last).map(stretch).collect(),
            spans: self.spans_during(from, to).to_vec(),
            footfalls: (0..self.footfalls.len()).map(|leg| self.footfalls_during(leg, from, to).to_vec()).collect(),
            layers: self.layers_during(from, to).cloned().collect(),
            carriage: Carriage { first_key, leans: leans.to_vec(), ..self.carriage },
        }
    }

    /// Takes in the part from the next chunk. The two overlap where the chunks meet.
    pub(crate) fn join(&mut self, next: &Self) {
        if let (Some(last), Some((same, later))) = (self.stretches.last_mut(), next.stretches.split_first()) {
            let known = last.first_key + last.keys.len() as i32 - same.first_key;
            last.keys.extend(same.keys.iter().skip(known.max(0) as usize));
            self.stretches.extend_from_slice(later);
        }
        let known = next.spans.iter().rposition(|span| Some(span) == self.spans.last()).map_or(0, |at| at + 1);
        self.spans.extend(&next.spans[known..]);
        for (falls, more) in self.footfalls.iter_mut().zip(&next.footfalls) {
            let latest = falls.last().map(|fall| fall.landing);
            falls.extend(more.iter().filter(|fall| Some(fall.landing) > latest));
        }
        let known = self.carriage.first_key + self.carriage.leans.len() as i32 - next.carriage.first_key;
        self.carriage.leans.extend(next.carriage.leans.iter().skip(known.max(0) as usize));
        // A new layer goes before the known one that it came before.
        let mut place = self.layers.len();
        for layer in next.layers.iter().rev() {
            match self.layers[..place].iter().rposition(|known| known == layer) {
                Some(known) => place = known,
                None => self.layers.insert(place, layer.clone()),
            }
        }
    }
}

//! Joins the parts of a recipe that the chunks of a cache hold.

use crate::Recipe;

impl Recipe {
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

//! Alembic's container: groups and blocks of bytes, which hold objects, their properties and those ones' samples.

use std::path::Path;

use walla_base::{Diagnostic, Result, files};

use crate::budget::Budget;
use crate::bytes::{Cursor, Scalar, unsigned};

/// In a group's entry, this marks a block of bytes. The other bits are a place in the file, which is 0 for nothing.
const IS_BLOCK: u64 = 1 << 63;
/// Every sample opens with a hash of this many bytes, and an object's list of children ends with two.
const HASH_BYTES: usize = 16;
/// In place of an index, this says that the notes follow.
const OWN_NOTES: u64 = 0xFF;
/// The kinds of number, in the order of their codes. Strings come next.
const SCALARS: [Scalar; 12] = [
    Scalar::Unsigned(1),
    Scalar::Unsigned(1),
    Scalar::Signed(1),
    Scalar::Unsigned(2),
    Scalar::Signed(2),
    Scalar::Unsigned(4),
    Scalar::Signed(4),
    Scalar::Unsigned(8),
    Scalar::Signed(8),
    Scalar::Real(2),
    Scalar::Real(4),
    Scalar::Real(8),
];

/// When samples are taken: at some times, which repeat after a period.
pub(super) struct Clock {
    pub period: f64,
    pub times: Vec<f64>,
}

/// Pairs of the form `key=value`, parted by semicolons.
#[derive(Clone, Default)]
pub(super) struct Notes(String);

impl Notes {
    pub fn get(&self, key: &str) -> &str {
        self.0.split(';').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('=')).unwrap_or_default()
    }
}

pub(super) struct Archive {
    name: String,
    bytes: Vec<u8>,
    pub notes: Notes,
    pub clocks: Vec<Clock>,
    pub budget: Budget,
    shared_notes: Vec<Notes>,
    top: u64,
}

#[derive(Clone)]
pub(super) struct Object {
    pub name: String,
    pub notes: Notes,
    /// Its place in the file.
    pub group: u64,
}

/// Samples, or else further properties.
#[derive(Clone)]
pub(super) struct Property<'a> {
    archive: &'a Archive,
    pub name: String,
    pub notes: Notes,
    group: u64,
    /// Its header's first word: its form, its kind of number, and how many of those one value has.
    form: u64,
    samples: u64,
    /// The first and the last sample that differ from the one before. Only those between are stored, after the first.
    changes: [u64; 2],
    clock: usize,
}

fn text(from: &mut Cursor, size: usize) -> Result<String> {
    let length = from.number(size)?;
    Ok(String::from_utf8_lossy(from.take(length, 1)?).into_owned())
}

impl Archive {
    pub fn open(path: &Path) -> Result<Self> {
        let bytes = files::read(path)?;
        let refusal = match &bytes[..] {
            [b'O', b'g', b'a', b'w', b'a', 0xFF, ..] => None,
            [b'O', b'g', b'a', b'w', b'a', ..] => Some(Diagnostic::error("the export of this file was never finished")),
            [0x89, b'H', b'D', b'F', ..] => Some(
                Diagnostic::error("this Alembic file is in the old HDF5 form, and Walla reads only Ogawa")
                    .hint("export it as Ogawa, or run: abcconvert -toOgawa OLD.abc NEW.abc"),
            ),
            _ => Some(Diagnostic::error("this is not an Alembic file")),
        };
        refusal.map_or(Ok(()), Err)?;
        let (notes, clocks, shared_notes, top) = Default::default();
        let budget = Budget::default();
        budget.earn(bytes.len());
        let mut archive = Self { name: path.display().to_string(), budget, bytes, notes, clocks, shared_notes, top };
        let root = archive.at(8)?.number(8)?;
        let (mut clocks, mut shared_notes) = (Vec::new(), vec![Notes::default()]);
        archive.each_in(archive.entry(root, 4)?, 0, |from| {
            let (_, period, count) = (from.number(4)?, from.double()?, from.number(4)?);
            let times = Scalar::Real(8).all(from.take(count, 8)?);
            if !(period > 0.0 && count > 0 && times.is_sorted() && times.iter().all(|time| time.is_finite())) {
                return Err(from.fault("the times of these samples do not rise"));
            }
            clocks.push(Clock { period, times });
            Ok(())
        })?;
        if archive.at(root)?.number(8)? > 5 {
            archive.each_in(archive.entry(root, 5)?, 0, |from| text(from, 1).map(|it| shared_notes.push(Notes(it))))?;
        }
        archive.notes = Notes(String::from_utf8_lossy(archive.block(archive.entry(root, 3)?)?.1).into_owned());
        Ok(Self { clocks, shared_notes, top: archive.entry(root, 2)?, ..archive })
    }

    fn at(&self, place: u64) -> Result<Cursor<'_>> {
        Cursor::new(&self.name, &self.bytes).to(place)
    }

    fn entries(&self, group: u64) -> Result<&[u8]> {
        let mut from = self.at(group)?;
        let count = if group == 0 { 0 } else { from.number(8)? };
        from.take(count, 8)
    }

    fn entry(&self, group: u64, index: u64) -> Result<u64> {
        let (found, from) = (self.entries(group)?.chunks(8).nth(index as usize), self.at(group)?);
        found.map(unsigned).ok_or_else(|| from.fault(format!("this group has no entry {index}")))
    }

    /// A block's start and its bytes.
    fn block(&self, entry: u64) -> Result<(Cursor<'_>, &[u8])> {
        let mut from = self.at(entry & !IS_BLOCK)?;
        let length = if from.at == 0 { 0 } else { from.number(8)? };
        Ok((from, { from }.take(length, 1)?))
    }

    /// Reads records from a block until all but `spare` of its bytes are used.
    fn each_in(&self, entry: u64, spare: usize, mut read: impl FnMut(&mut Cursor) -> Result<()>) -> Result<()> {
        let (mut from, bytes) = self.block(entry)?;
        let end = from.at + bytes.len().saturating_sub(spare);
        while from.at < end {
            read(&mut from)?;
        }
        Ok(())
    }

    /// The block that ends a group, and describes its other entries.
    fn headers(&self, group: u64) -> Result<u64> {
        Ok(self.entries(group)?.chunks(8).last().map(unsigned).filter(|entry| entry & IS_BLOCK != 0).unwrap_or(0))
    }

    fn notes(&self, index: u64, from: &mut Cursor, size: usize) -> Result<Notes> {
        if index == OWN_NOTES {
            return text(from, size).map(Notes);
        }
        self.shared_notes.get(index as usize).cloned().ok_or_else(|| from.fault("an index is out of range"))
    }

    pub fn top(&self) -> Object {
        Object { name: String::new(), notes: Notes::default(), group: self.top }
    }

    pub fn children(&self, of: &Object) -> Result<Vec<Object>> {
        let mut all = Vec::new();
        self.each_in(self.headers(of.group)?, 2 * HASH_BYTES, |from| {
            let (name, index) = (text(from, 4)?, from.number(1)?);
            all.push(Object {
                name,
                notes: self.notes(index, from, 4)?,
                group: self.entry(of.group, all.len() as u64 + 1)?,
            });
            Ok(())
        })?;
        Ok(all)
    }

    /// What holds an object's properties.
    pub fn properties(&self, of: &Object) -> Result<Property<'_>> {
        let (name, notes, form, samples, changes, clock) = Default::default();
        Ok(Property { archive: self, name, notes, group: self.entry(of.group, 0)?, form, samples, changes, clock })
    }
}

impl Property<'_> {
    pub fn is_compound(&self) -> bool {
        self.form & 3 == 0
    }

    /// How many numbers one value has.
    pub fn width(&self) -> usize {
        usize::from((self.form >> 12) as u8)
    }

    pub fn children(&self) -> Result<Vec<Self>> {
        let (archive, mut all) = (self.archive, Vec::new());
        archive.each_in(if self.is_compound() { archive.headers(self.group)? } else { 0 }, 0, |from| {
            let form = from.number(4)?;
            let (size, has) = (1 << (form >> 2 & 3), |bit: u64| form & 3 != 0 && form & bit != 0);
            let samples = if has(3) { from.number(size)? } else { 0 };
            let changes = match (has(0x200), has(0x800)) {
                (true, _) => [from.number(size)?, from.number(size)?],
                (false, true) => [0, 0],
                (false, false) => [1, samples.saturating_sub(1)],
            };
            let clock = if has(0x100) { from.number(size)? as usize } else { 0 };
            let changes = if changes[0] > changes[1] { [0, 0] } else { changes };
            let (name, notes) = (text(from, size)?, archive.notes(form >> 20 & 0xFF, from, size)?);
            let group = archive.entry(self.group, all.len() as u64)?;
            let stored = if has(3) { archive.entries(group)?.len() as u64 / 8 } else { 0 };
            if clock >= archive.clocks.len() || changes[1] - changes[0] > stored {
                return Err(from.fault(format!("the samples of `{name}` go beyond what the file holds")));
            }
            all.push(Self { archive, name, notes, group, form, samples, changes, clock });
            Ok(())
        })?;
        Ok(all)
    }

    pub fn child(&self, name: &str) -> Result<Option<Self>> {
        Ok(self.children()?.into_iter().find(|child| child.name == name))
    }

    /// A sample's time in seconds.
    pub fn time(&self, sample: u64) -> f64 {
        let Clock { period, times } = &self.archive.clocks[self.clock];
        let count = times.len() as u64;
        times[(sample % count) as usize] + (sample / count) as f64 * period
    }

    /// The samples over which it changes. One that never does has none.
    pub fn changing(&self) -> impl DoubleEndedIterator<Item = u64> + use<> {
        let [first, last] = self.changes;
        (first.saturating_sub(1)..=last).filter(move |_| last > 0)
    }

    /// The times of its first and its last sample, if it changes.
    pub fn span(&self) -> impl Iterator<Item = f64> {
        [0, self.samples.saturating_sub(1)].into_iter().filter(|_| self.changes[1] > 0).map(|sample| self.time(sample))
    }

    /// The sample at or before a time, and the share of the way from it to the next.
    pub fn sample_at(&self, seconds: f64) -> (u64, f64) {
        // Exporters add up their times in single precision.
        let near = 1e-6 * (1.0 + seconds.abs());
        let (mut low, mut high) = (0, self.changes[1]);
        while low < high {
            let middle = low + (high - low).div_ceil(2);
            (low, high) = if self.time(middle) <= seconds + near { (middle, high) } else { (low, middle - 1) };
        }
        let since = seconds - self.time(low);
        (low, if low == self.changes[1] || since <= near { 0.0 } else { since / (self.time(low + 1) - self.time(low)) })
    }

    pub fn bytes(&self, sample: u64) -> Result<&[u8]> {
        if self.samples == 0 {
            return Ok(&[]);
        }
        let [first, last] = self.changes;
        let stored = if last == 0 { 0 } else { sample.min(last).saturating_add(1).saturating_sub(first) };
        // An array has a second block, for its shape.
        let entry =
            self.archive.entry(self.group, if self.form & 3 == 1 { stored } else { stored.saturating_mul(2) })?;
        Ok(self.archive.block(entry)?.1.get(HASH_BYTES..).unwrap_or_default())
    }

    pub fn numbers(&self, sample: u64) -> Result<Vec<f64>> {
        let scalar = SCALARS.get((self.form >> 4 & 15) as usize);
        self.bytes(sample).map(|bytes| scalar.map(|scalar| scalar.all(bytes)).unwrap_or_default())
    }

    pub fn words(&self) -> Result<Vec<String>> {
        Ok(String::from_utf8_lossy(self.bytes(0)?).split_terminator('\0').map(str::to_owned).collect())
    }

    /// Its numbers at any time, on a straight line between two samples.
    pub fn numbers_at(&self, seconds: f64) -> Result<Vec<f64>> {
        let (sample, share) = self.sample_at(seconds);
        let mut numbers = self.numbers(sample)?;
        if share > 0.0 {
            numbers.iter_mut().zip(self.numbers(sample + 1)?).for_each(|(own, next)| *own += (next - *own) * share);
        }
        Ok(numbers)
    }
}

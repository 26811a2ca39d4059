//! Reads `.usdc`, the crate format. Its tables are read at once, and an attribute's values when they are asked for.

use std::rc::Rc;

use walla_base::{Diagnostic, Place, Result, limits};

use super::layer::{Edit, Fields, Item, Retiming, Specs, Value};
use super::packing::{blocks, integers};
use crate::bytes::{Cursor, Scalar, unsigned};

pub(super) const MAGIC: &[u8] = b"PXR-USDC";
/// The minor version from which tables are compressed. OpenUSD has written it since 2017.
const OLDEST: u64 = 4;
/// A shorter array is never compressed.
const LEAST_COMPRESSED: u64 = 16;

// A value's handle is these flags, its type's number, and 48 bits that are the value itself or its place in the file.
const ARRAY: u64 = 1 << 63;
const INLINE: u64 = 1 << 62;
const COMPRESSED: u64 = 1 << 61;
const ARRAY_EDIT: u64 = 1 << 60;

// The types that are not made of numbers.
const STRING: u8 = 10;
const TOKEN: u8 = 11;
const ASSET: u8 = 12;
const TOKEN_EDITS: u8 = 32;
const STRING_EDITS: u8 = 33;
const PATH_EDITS: u8 = 34;
const REFERENCE_EDITS: u8 = 35;
const ID_EDITS: u8 = 37;
const TOKENS: u8 = 41;
const VARIANT_CHOICES: u8 = 45;
const TIME_SAMPLES: u8 = 46;
const PAYLOAD: u8 = 47;
const DOUBLES: u8 = 48;
const RETIMINGS: u8 = 49;
const STRINGS: u8 = 50;
const BLOCK: u8 = 51;
const PAYLOAD_EDITS: u8 = 55;

/// The lists that an edit may have, in the file's order, each with its bit.
const EDITS: [(u64, Edit); 6] = [
    (2, Edit::Replace),
    (4, Edit::Add),
    (32, Edit::Prepend),
    (64, Edit::Append),
    (8, Edit::Delete),
    (16, Edit::Reorder),
];

/// The last name of a path.
#[derive(Clone, Copy)]
struct Step {
    /// None for the root.
    parent: Option<usize>,
    token: usize,
    is_property: bool,
    depth: u64,
}

/// A binary layer, and the tables that its values point into.
pub(super) struct Packed {
    name: String,
    bytes: Vec<u8>,
    version: u64,
    tokens: Vec<Rc<str>>,
    /// Each is a token.
    strings: Vec<u64>,
    /// The empty path has no step.
    paths: Vec<Option<Step>>,
}

fn type_of(handle: u64) -> u8 {
    (handle >> 48) as u8
}

fn payload(handle: u64) -> u64 {
    handle & ((1 << 48) - 1)
}

/// What a type's numbers are, and how many one value has.
fn numbers_of(code: u8) -> Option<(Scalar, usize)> {
    let part = |first: u8| {
        [Scalar::Real(8), Scalar::Real(4), Scalar::Real(2), Scalar::Signed(4)][usize::from(code - first) % 4]
    };
    Some(match code {
        1 | 2 => (Scalar::Unsigned(1), 1),
        3 | 42 => (Scalar::Signed(4), 1),
        4 => (Scalar::Unsigned(4), 1),
        5 => (Scalar::Signed(8), 1),
        6 => (Scalar::Unsigned(8), 1),
        7..=9 => (Scalar::Real(2 << (code - 7)), 1),
        13..=15 => (Scalar::Real(8), usize::from(code - 11).pow(2)),
        16..=18 => (part(16), 4),
        19..=30 => (part(19), 2 + usize::from(code - 19) / 4),
        56 => (Scalar::Real(8), 1),
        _ => return None,
    })
}

fn entry<'a, T>(table: &'a [T], index: impl TryInto<usize>, at: Cursor) -> Result<&'a T> {
    let found = index.try_into().ok().and_then(|index| table.get(index));
    found.ok_or_else(|| at.fault(format!("an index is out of range: its table has {} entries", table.len())))
}

/// Follows an offset that jumps over nested values.
fn jump(from: &mut Cursor) -> Result<()> {
    *from = from.to((from.at as u64).wrapping_add({ *from }.number(8)?))?;
    Ok(())
}

/// Three compressed columns of one length.
fn columns(from: &mut Cursor) -> Result<[Vec<i64>; 3]> {
    let count = from.number(8)?;
    Ok([integers(from, count, 4)?, integers(from, count, 4)?, integers(from, count, 4)?])
}

pub(super) fn read(name: String, bytes: Vec<u8>) -> Result<(Specs, Packed)> {
    let mut file = Packed { name, bytes, version: 0, tokens: Vec::new(), strings: Vec::new(), paths: Vec::new() };
    let (major, minor) = (file.at(8)?.number(1)?, file.at(9)?.number(1)?);
    if major != 0 || minor < OLDEST {
        let error = Diagnostic::error(format!("Walla does not read version {major}.{minor} of binary USD"));
        return Err(error.at(Place::file(&file.name)).hint("save it again with usdcat, or as .usda").into());
    }
    file.version = minor;
    let mut from = file.section("TOKENS")?;
    let (count, length) = (from.number(8)?, from.number(8)?);
    let text = blocks(&mut from, length)?;
    file.tokens =
        text.split(|&byte| byte == 0).take(count as usize).map(|it| String::from_utf8_lossy(it).into()).collect();
    let mut from = file.section("STRINGS")?;
    let count = from.number(8)?;
    file.strings = from.take(count, 4)?.chunks(4).map(unsigned).collect();
    file.paths = file.read_paths()?;
    Ok((file.read_specs()?, file))
}

impl Packed {
    fn at(&self, place: u64) -> Result<Cursor<'_>> {
        Cursor::new(&self.name, &self.bytes).to(place)
    }

    fn section(&self, name: &str) -> Result<Cursor<'_>> {
        let from = self.at(16)?;
        let mut from = from.to({ from }.number(8)?)?;
        let (count, wanted) = (from.number(8)?, format!("{name:\0<16}"));
        let row = from.take(count, 32)?.chunks(32).find(|row| row.starts_with(wanted.as_bytes()));
        from.to(unsigned(&row.ok_or_else(|| from.fault(format!("the table {name} is missing")))?[16..24]))
    }

    /// Rows come depth first. Each says whether a child follows, and where its next sibling is.
    fn read_paths(&self) -> Result<Vec<Option<Step>>> {
        let mut from = self.section("PATHS")?;
        let (start, count) = (from, from.number(8)?);
        let [ids, tokens, jumps] = columns(&mut from)?;
        let mut paths = vec![None; count.min(ids.len() as u64 + 1) as usize];
        let mut waiting = Vec::from_iter((!ids.is_empty()).then_some((0, None, 0)));
        while let Some((row, parent, depth)) = waiting.pop() {
            let (&id, token, jump) = (entry(&ids, row, start)?, tokens[row].unsigned_abs() as usize, jumps[row]);
            limits::DEPTH.check(depth).map_err(|error| error.or_at(&Place::file(&self.name)))?;
            entry(&self.tokens, token, start)?;
            if entry(&paths, id, start)?.is_some() {
                return Err(start.fault("the paths have a cycle"));
            }
            paths[id as usize] = Some(Step { parent, token, is_property: tokens[row] < 0, depth });
            waiting.extend((jump >= 0).then_some((row + jump.max(1) as usize, parent, depth)));
            waiting.extend((jump > 0 || jump == -1).then_some((row + 1, Some(id as usize), depth + 1)));
        }
        Ok(paths)
    }

    /// A path's names, from the root down.
    fn steps(&self, path: impl TryInto<usize>, at: Cursor) -> Result<Vec<Step>> {
        let lineage = std::iter::successors(*entry(&self.paths, path, at)?, |step| self.paths[step.parent?]);
        let mut steps: Vec<_> = lineage.filter(|step| step.depth > 0).collect();
        steps.reverse();
        Ok(steps)
    }

    fn read_specs(&self) -> Result<Specs> {
        let mut from = self.section("FIELDS")?;
        let (start, count) = (from, from.number(8)?);
        let (names, handles) = (integers(&mut from, count, 4)?, blocks(&mut from, count.saturating_mul(8))?);
        let field = |(&name, handle): (&i64, &[u8])| {
            let (name, handle) = (entry(&self.tokens, name, start)?.clone(), unsigned(handle));
            let value = if &*name == "default" && type_of(handle) != BLOCK {
                Value::Packed(handle)
            } else {
                self.field(handle)?
            };
            Ok((name, value))
        };
        let fields: Vec<_> = names.iter().zip(handles.chunks_exact(8)).map(field).collect::<Result<_>>()?;
        let mut from = self.section("FIELDSETS")?;
        let count = from.number(8)?;
        let sets = integers(&mut from, count, 4)?;

        let (start, mut specs) = (self.section("SPECS")?, Specs::new());
        let [paths, starts, _] = columns(&mut { start })?;
        for (path, first) in paths.into_iter().zip(starts) {
            entry(&sets, first, start)?;
            let mut own = Fields::default();
            for &index in sets[first as usize..].iter().take_while(|&&index| index != -1) {
                let (name, value) = entry(&fields, index, start)?.clone();
                own.set(name, value);
            }
            let steps = self.steps(path, start)?;
            let (prims, property) = steps.split_at(steps.iter().take_while(|step| !step.is_property).count());
            let spec = prims.iter().fold(0, |parent, step| specs.below(parent, &self.tokens[step.token]));
            match property {
                [] => specs.0[spec].fields = own,
                [step] => _ = specs.0[spec].properties.insert(self.tokens[step.token].clone(), own),
                _ => {}
            }
        }
        Ok(specs)
    }

    /// The token, or for `STRING` the string, that an index stands for.
    fn word(&self, code: u8, index: u64, at: Cursor) -> Result<String> {
        let token = if code == STRING { *entry(&self.strings, index, at)? } else { index };
        Ok(entry(&self.tokens, token, at)?.to_string())
    }

    fn words(&self, code: u8, count: u64, mut from: Cursor) -> Result<Value> {
        let all = from.take(count, 4)?.chunks(4).map(|index| self.word(code, unsigned(index), from));
        Ok(Value::Words(all.collect::<Result<_>>()?))
    }

    fn item(&self, code: u8, from: &mut Cursor) -> Result<Item> {
        let mut item = Item::default();
        if code == ID_EDITS {
            return Ok(Item { text: from.number(8)?.cast_signed().to_string(), ..item });
        }
        if matches!(code, TOKEN_EDITS | STRING_EDITS) {
            item.text = self.word(if code == TOKEN_EDITS { TOKEN } else { STRING }, from.number(4)?, *from)?;
            return Ok(item);
        }
        if code != PATH_EDITS {
            item.asset = self.word(STRING, from.number(4)?, *from)?;
        }
        for step in self.steps(from.number(4)?, *from)?.iter().filter(|it| !self.tokens[it.token].starts_with('{')) {
            item.text.extend([if step.is_property { "." } else { "/" }, &self.tokens[step.token]]);
        }
        if code == REFERENCE_EDITS || code != PATH_EDITS && self.version >= 8 {
            item.retiming = Retiming { offset: from.double()?, scale: from.double()? };
        }
        let notes = if code == REFERENCE_EDITS { from.number(8)? } else { 0 };
        { *from }.take(notes, 20)?;
        for _ in 0..notes {
            from.number(4).and_then(|_| jump(from)).and_then(|()| from.number(8))?;
        }
        Ok(item)
    }

    /// A value that describes the layer, or any other.
    fn field(&self, handle: u64) -> Result<Value> {
        let code = type_of(handle);
        if handle & INLINE != 0
            || !matches!(code, TOKEN_EDITS..=REFERENCE_EDITS | ID_EDITS | TIME_SAMPLES | PAYLOAD | PAYLOAD_EDITS)
        {
            return self.value(handle);
        }
        let mut from = self.at(payload(handle))?;
        if code == PAYLOAD {
            let item = Some(self.item(code, &mut from)?).filter(|item| *item != Item::default());
            return Ok(Value::Edits([(Edit::Replace, item.into_iter().collect())].into()));
        }
        if code == TIME_SAMPLES {
            jump(&mut from)?;
            let times = self.value(from.number(8)?)?;
            jump(&mut from)?;
            let count = from.number(8)?;
            let values = from.take(count, 8)?.chunks(8).map(|handle| Value::Packed(unsigned(handle)));
            if times.numbers().len() as u64 != count || !times.numbers().iter().all(|time| time.is_finite()) {
                return Err(from.fault("these samples do not each have a time"));
            }
            return Ok(Value::samples(times.numbers().iter().copied().zip(values).collect()));
        }
        let (flags, mut edits) = (from.number(1)?, Vec::new());
        edits.extend((flags & 3 == 1).then_some((Edit::Replace, Vec::new())));
        for (_, edit) in EDITS.into_iter().filter(|(bit, _)| flags & bit != 0) {
            let count = from.number(8)?;
            { from }.take(count, 4)?;
            edits.push((edit, (0..count).map(|_| self.item(code, &mut from)).collect::<Result<_>>()?));
        }
        edits.sort_by_key(|edit| edit.0);
        Ok(Value::Edits(edits.into()))
    }

    /// Numbers or words.
    pub fn value(&self, handle: u64) -> Result<Value> {
        let (code, is_inline) = (type_of(handle), handle & INLINE != 0);
        let mut from = self.at(if is_inline { 0 } else { payload(handle) })?;
        let count = match code {
            BLOCK => return Ok(Value::Blocked),
            _ if handle & ARRAY_EDIT != 0 => return Ok(Value::Other),
            TOKENS | VARIANT_CHOICES | DOUBLES..=STRINGS if !is_inline => from.number(8)?,
            _ if handle & ARRAY == 0 => 1,
            _ if payload(handle) == 0 => 0,
            _ => from
                .take(u64::from(self.version < 5), 4)
                .and_then(|_| from.number(if self.version < 7 { 4 } else { 8 }))?,
        };
        let (scalar, width) = match code {
            STRING | TOKEN | ASSET if is_inline && count == 1 => {
                return Ok(Value::Words([self.word(code, payload(handle), from)?].into()));
            }
            TOKEN | TOKENS => return self.words(TOKEN, count, from),
            STRING | ASSET | STRINGS => return self.words(STRING, count, from),
            VARIANT_CHOICES => return self.words(STRING, count.saturating_mul(2), from),
            DOUBLES => (Scalar::Real(8), 1),
            RETIMINGS => (Scalar::Real(8), 2),
            _ => match numbers_of(code) {
                Some(numbers) => numbers,
                None => return Ok(Value::Other),
            },
        };
        let numbers = if is_inline && count == 1 {
            inlined(scalar, width, matches!(code, 13..=15), (handle as u32).to_le_bytes())
        } else if handle & COMPRESSED != 0 && count >= LEAST_COMPRESSED {
            compressed(scalar, count, from)?
        } else {
            scalar.all(from.take(count, scalar.size() * width)?)
        };
        Ok(match scalar {
            Scalar::Real(_) if matches!(code, 16..=18) => Value::Quats(numbers.into()),
            Scalar::Real(_) => Value::Real(numbers.into()),
            _ => Value::Whole(numbers.into()),
        })
    }
}

/// What fits in four bytes is kept in its handle: a double as a float, and a vector or a diagonal as small integers.
fn inlined(scalar: Scalar, width: usize, is_matrix: bool, bytes: [u8; 4]) -> Vec<f64> {
    let small = |at: usize| f64::from(bytes[at].cast_signed());
    match scalar {
        _ if scalar.size() * width <= 4 => scalar.all(&bytes[..scalar.size() * width]),
        Scalar::Real(_) if width == 1 => Scalar::Real(4).all(&bytes),
        Scalar::Unsigned(_) => Scalar::Unsigned(4).all(&bytes),
        Scalar::Signed(_) if width == 1 => Scalar::Signed(4).all(&bytes),
        _ if is_matrix => {
            let stride = width.isqrt() + 1;
            (0..width).map(|at| if at % stride == 0 { small(at / stride) } else { 0.0 }).collect()
        }
        _ => (0..width.min(4)).map(small).collect(),
    }
}

/// Real numbers are compressed as integers if they are whole, or as indices into a table of a few.
fn compressed(scalar: Scalar, count: u64, mut from: Cursor) -> Result<Vec<f64>> {
    let size = if matches!(scalar, Scalar::Signed(8) | Scalar::Unsigned(8)) { 8 } else { 4 };
    if matches!(scalar, Scalar::Real(_)) && from.number(1)? == u64::from(b't') {
        let length = from.number(4)?;
        let table = scalar.all(from.take(length, scalar.size())?);
        return integers(&mut from, count, 4)?.into_iter().map(|at| entry(&table, at, from).copied()).collect();
    }
    Ok(integers(&mut from, count, size)?.into_iter().map(|whole| whole as f64).collect())
}

//! `.usdc`: version 0.8.0 of the crate format, which OpenUSD has read since 2019.
//!
//! Values go to the file as they come. Only the tables that name them wait for the end, and those grow with the number
//! of prims, not of frames.

use std::borrow::Borrow;
use std::collections::HashMap;
use std::hash::Hash;
use std::io::{self, Seek, SeekFrom, Write};
use std::sync::Arc;

use half::f16;

use super::packing::{put_count, put_integers, put_packed};
use super::value::Data;
use super::{Attribute, Header, Kind, LayerWriter, Prim, Reference, Value};

const _: () = assert!(cfg!(target_endian = "little"), "arrays are written as they lie in memory");

const MAGIC_AND_VERSION: &[u8; 16] = b"PXR-USDC\0\x08\0\0\0\0\0\0";
const HEADER_BYTES: usize = 88;

/// A value's handle: flags, its type's number, and 48 bits that are the value itself or its place in the file.
type Handle = u64;
const ARRAY: Handle = 1 << 63;
const INLINE: Handle = 1 << 62;

// The numbers of the types that only describe a layer.
const TOKEN_LIST_OP: u8 = 32;
const PATH_LIST_OP: u8 = 34;
const REFERENCE_LIST_OP: u8 = 35;
const TOKEN_VECTOR: u8 = 41;
const SPECIFIER: u8 = 42;
const VARIABILITY: u8 = 44;
const VARIANT_SELECTIONS: u8 = 45;
const TIME_SAMPLES: u8 = 46;
const DOUBLE_VECTOR: u8 = 48;

// What a list operation does with its one list.
const EXPLICIT: &[u8] = &[0b11];
const PREPEND: &[u8] = &[0b10_0000];

#[derive(Clone, Copy)]
enum SpecType {
    Attribute = 1,
    Prim = 6,
    Root = 7,
    Relationship = 8,
}

type Fields = Vec<(&'static str, Handle)>;

/// Things in the order in which they first came.
struct Table<T> {
    index: HashMap<T, i32>,
    items: Vec<T>,
}

impl<T: Clone + Eq + Hash> Table<T> {
    fn new(items: Vec<T>) -> Self {
        Self { index: items.iter().cloned().zip(0..).collect(), items }
    }

    fn id<Q: Eq + Hash + ToOwned<Owned = T> + ?Sized>(&mut self, item: &Q) -> i32
    where
        T: Borrow<Q>,
    {
        self.index.get(item).copied().unwrap_or_else(|| {
            self.index.insert(item.to_owned(), self.items.len() as i32);
            self.items.push(item.to_owned());
            self.items.len() as i32 - 1
        })
    }
}

/// A prim whose children are still coming.
struct Open {
    path: i32,
    fields: Fields,
    children: Vec<i32>,
}

pub struct BinaryWriter<W> {
    out: W,
    written: u64,
    /// The root, then each open prim.
    open: Vec<Open>,
    tokens: Table<String>,
    /// As tokens.
    strings: Table<i32>,
    fields: Table<(i32, Handle)>,
    /// Runs of fields, each ended by -1.
    field_sets: Vec<i32>,
    field_set_starts: HashMap<Vec<i32>, i32>,
    /// A parent and a token, which is negative for a property.
    paths: Table<(i32, i32)>,
    /// A path, a field set and a type.
    specs: Vec<[i32; 3]>,
    /// Where values that many prims share were written.
    places: HashMap<blake3::Hash, u64>,
    /// Pooled values by their addresses, which holding them keeps their own.
    pooled: HashMap<usize, (Arc<Data>, Handle)>,
}

fn handle(code: u8, payload: u64) -> Handle {
    u64::from(code) << 48 | payload
}

fn inline(code: u8, bits: i32) -> Handle {
    INLINE | handle(code, bits.cast_unsigned().into())
}

impl<W: Write + Seek> BinaryWriter<W> {
    pub fn new(out: W, header: &Header) -> io::Result<Self> {
        let mut writer = Self {
            out,
            written: 0,
            open: Vec::new(),
            // Token 0 has no negative, so it must be no property's name.
            tokens: Table::new(vec![String::new()]),
            strings: Table::new(Vec::new()),
            fields: Table::new(Vec::new()),
            field_sets: Vec::new(),
            field_set_starts: HashMap::new(),
            paths: Table::new(vec![(-1, 0)]),
            specs: Vec::new(),
            places: HashMap::new(),
            pooled: HashMap::new(),
        };
        writer.append(&[MAGIC_AND_VERSION, &[0; HEADER_BYTES - 16]])?;
        let fields = writer.metadata(header)?;
        writer.open.push(Open { path: 0, fields, children: Vec::new() });
        Ok(writer)
    }

    /// Starts on a multiple of eight bytes, which lets OpenUSD map arrays without copying them.
    fn append(&mut self, parts: &[&[u8]]) -> io::Result<u64> {
        let start = self.written.next_multiple_of(8);
        self.out.write_all(&[0; 8][..(start - self.written) as usize])?;
        parts.iter().try_for_each(|part| self.out.write_all(part))?;
        self.written = start + parts.iter().map(|part| part.len() as u64).sum::<u64>();
        Ok(start)
    }

    fn append_once(&mut self, parts: &[&[u8]]) -> io::Result<u64> {
        let mut hasher = blake3::Hasher::new();
        parts.iter().for_each(|part| _ = hasher.update(part));
        let hash = hasher.finalize();
        if let Some(&place) = self.places.get(&hash) {
            return Ok(place);
        }
        let place = self.append(parts)?;
        self.places.insert(hash, place);
        Ok(place)
    }

    fn list(&mut self, code: u8, operation: &[u8], ids: &[i32]) -> io::Result<Handle> {
        Ok(handle(code, self.append_once(&[operation, &(ids.len() as u64).to_le_bytes(), bytemuck::cast_slice(ids)])?))
    }

    fn word(&mut self, kind: Kind, word: &str) -> i32 {
        let token = self.tokens.id(word);
        if kind == Kind::STRING { self.strings.id(&token) } else { token }
    }

    fn sample(&mut self, value: &Value) -> io::Result<Handle> {
        let address = Arc::as_ptr(&value.data).addr();
        if let Some(known) = value.is_pooled.then(|| self.pooled.get(&address)).flatten() {
            return Ok(known.1);
        }
        let handle = self.value(value, true)?;
        self.pooled.extend(value.is_pooled.then(|| (address, (value.data.clone(), handle))));
        Ok(handle)
    }

    /// Samples are not looked up among the earlier values, since that table would grow with the frames.
    fn value(&mut self, value: &Value, is_sample: bool) -> io::Result<Handle> {
        let (Kind { code, width, .. }, is_one) = (value.kind, !value.is_array);
        let (ids, halves, longs): (Vec<i32>, Vec<u16>, Vec<i64>);
        let (numbers, bytes): (usize, &[u8]) = match &*value.data {
            Data::Ints(all) if is_one => return Ok(inline(code, all[0])),
            Data::Floats(all) if is_one && width == 1 => return Ok(inline(code, all[0].to_bits().cast_signed())),
            Data::Words(all) if is_one => return Ok(inline(code, self.word(value.kind, &all[0]))),
            Data::Words(all) => {
                ids = all.iter().map(|word| self.word(value.kind, word)).collect();
                (all.len(), bytemuck::cast_slice(&ids))
            }
            Data::Ints(all) if value.kind == Kind::INT64 => {
                longs = all.iter().map(|&number| number.into()).collect();
                (all.len(), bytemuck::cast_slice(&longs))
            }
            Data::Floats(all) if [Kind::HALF3, Kind::HALF_QUAT].contains(&value.kind) => {
                halves = all.iter().map(|&number| f16::from_f32(number).to_bits()).collect();
                (all.len(), bytemuck::cast_slice(&halves))
            }
            Data::Ints(all) => (all.len(), bytemuck::cast_slice(all)),
            Data::Floats(all) => (all.len(), bytemuck::cast_slice(all)),
            Data::Doubles(all) => (all.len(), bytemuck::cast_slice(all)),
        };
        let count = ((numbers / width) as u64).to_le_bytes();
        let parts = [if is_one { &[] } else { &count[..] }, bytes];
        let place = if is_sample { self.append(&parts)? } else { self.append_once(&parts)? };
        Ok(handle(code, place) | if is_one { 0 } else { ARRAY })
    }

    fn samples(&mut self, samples: &[(f64, Value)]) -> io::Result<Handle> {
        let (count, frames): (u64, Vec<f64>) = (samples.len() as u64, samples.iter().map(|sample| sample.0).collect());
        let frames = handle(DOUBLE_VECTOR, self.append_once(&[&count.to_le_bytes(), bytemuck::cast_slice(&frames)])?);
        // Each 8 is a jump over values that could be nested here, and that we write beforehand.
        let mut words = vec![8, frames, 8, count];
        for (_, value) in samples {
            words.push(self.sample(value)?);
        }
        Ok(handle(TIME_SAMPLES, self.append(&[bytemuck::cast_slice(&words)])?))
    }

    fn metadata(&mut self, metadata: &Header) -> io::Result<Fields> {
        metadata.iter().map(|(key, value)| Ok((*key, self.value(value, false)?))).collect()
    }

    fn path(&mut self, text: &str) -> i32 {
        let (prims, property) = text.split_once('.').map_or((text, None), |(prims, name)| (prims, Some(name)));
        let prim = prims.split('/').skip(1).fold(0, |parent, name| self.paths.id(&(parent, self.tokens.id(name))));
        property.map_or(prim, |name| self.paths.id(&(prim, -self.tokens.id(name))))
    }

    fn spec(&mut self, path: i32, spec_type: SpecType, fields: &Fields) {
        let set: Vec<i32> = fields.iter().map(|&(key, value)| self.fields.id(&(self.tokens.id(key), value))).collect();
        let start = *self.field_set_starts.entry(set).or_insert_with_key(|set| {
            self.field_sets.extend(set.iter().chain(&[-1]));
            (self.field_sets.len() - set.len() - 1) as i32
        });
        self.specs.push([path, start, spec_type as i32]);
    }

    /// Gives its name's token.
    fn property(&mut self, prim: i32, name: &str, spec_type: SpecType, fields: &Fields) -> i32 {
        let token = self.tokens.id(name);
        let path = self.paths.id(&(prim, -token));
        self.spec(path, spec_type, fields);
        token
    }

    fn attribute(&mut self, prim: i32, attribute: &Attribute) -> io::Result<i32> {
        let mut fields = self.metadata(&attribute.metadata)?;
        fields.push(("custom", inline(Kind::BOOL.code, 0)));
        fields.push(("typeName", inline(Kind::TOKEN.code, self.tokens.id(attribute.type_name.as_str()))));
        fields.push(("variability", inline(VARIABILITY, attribute.is_uniform.into())));
        if let Some(value) = &attribute.default {
            fields.push(("default", self.value(value, false)?));
        }
        if !attribute.samples.is_empty() {
            fields.push(("timeSamples", self.samples(&attribute.samples)?));
        }
        if let Some(source) = &attribute.connection {
            let source = self.path(source);
            fields.push(("connectionPaths", self.list(PATH_LIST_OP, EXPLICIT, &[source])?));
        }
        Ok(self.property(prim, &attribute.name, SpecType::Attribute, &fields))
    }

    /// The paths depth first: each one's index, its token, and where its next sibling is.
    fn path_rows(&self) -> Vec<[i32; 3]> {
        let paths = &self.paths.items;
        let (mut sizes, mut last_child) = (vec![1; paths.len()], vec![0; paths.len()]);
        // A parent always comes before its children.
        for (id, &(parent, _)) in paths.iter().enumerate().skip(1).rev() {
            sizes[parent as usize] += sizes[id];
            last_child[parent as usize] = last_child[parent as usize].max(id);
        }
        let (mut rows, mut next_row) = (vec![[0; 3]; paths.len()], vec![0; paths.len()]);
        for (id, &(parent, token)) in paths.iter().enumerate() {
            let parent = usize::try_from(parent).ok();
            let row = parent.map_or(0, |parent| next_row[parent]);
            parent.into_iter().for_each(|parent| next_row[parent] += sizes[id]);
            next_row[id] = row + 1;
            let jump = match (sizes[id] > 1, parent.is_some_and(|parent| last_child[parent] != id)) {
                (true, true) => sizes[id] as i32,
                (false, true) => 0,
                (true, false) => -1,
                (false, false) => -2,
            };
            rows[row] = [id as i32, token, jump];
        }
        rows
    }

    fn tables(&self) -> io::Result<[(&'static str, Vec<u8>); 6]> {
        let counted = |count: usize| (count as u64).to_le_bytes().to_vec();
        let columns = |mut out: Vec<u8>, rows: &[[i32; 3]]| {
            put_count(&mut out, rows.len());
            (0..3).try_for_each(|column| put_integers(&mut out, rows.iter().map(|row| row[column]))).map(|()| out)
        };
        let mut tokens = counted(self.tokens.items.len());
        let text = self.tokens.items.join("\0") + "\0";
        put_count(&mut tokens, text.len());
        put_packed(&mut tokens, text.as_bytes())?;
        let mut strings = counted(self.strings.items.len());
        strings.extend_from_slice(bytemuck::cast_slice(&self.strings.items));
        let mut fields = counted(self.fields.items.len());
        put_integers(&mut fields, self.fields.items.iter().map(|field| field.0))?;
        let handles: Vec<Handle> = self.fields.items.iter().map(|field| field.1).collect();
        put_packed(&mut fields, bytemuck::cast_slice(&handles))?;
        let mut field_sets = counted(self.field_sets.len());
        put_integers(&mut field_sets, self.field_sets.iter().copied())?;
        Ok([
            ("TOKENS", tokens),
            ("STRINGS", strings),
            ("FIELDS", fields),
            ("FIELDSETS", field_sets),
            ("PATHS", columns(counted(self.paths.items.len()), &self.path_rows())?),
            ("SPECS", columns(Vec::new(), &self.specs)?),
        ])
    }
}

impl<W: Write + Seek> LayerWriter for BinaryWriter<W> {
    fn open(&mut self, prim: &Prim) -> io::Result<()> {
        let (name, parent) = (self.tokens.id(prim.name.as_str()), self.open.len() - 1);
        self.open[parent].children.push(name);
        let path = self.paths.id(&(self.open[parent].path, name));
        let mut fields = self.metadata(&prim.metadata)?;
        fields.push(("specifier", inline(SPECIFIER, prim.specifier as i32)));
        if !prim.type_name.is_empty() {
            fields.push(("typeName", inline(Kind::TOKEN.code, self.tokens.id(prim.type_name))));
        }
        if !prim.schemas.is_empty() {
            let schemas: Vec<i32> = prim.schemas.iter().map(|&schema| self.tokens.id(schema)).collect();
            fields.push(("apiSchemas", self.list(TOKEN_LIST_OP, PREPEND, &schemas)?));
        }
        if !prim.variants.is_empty() {
            let ids: Vec<i32> = prim.variants.as_flattened().iter().map(|it| self.word(Kind::STRING, it)).collect();
            let parts = [&(prim.variants.len() as u64).to_le_bytes(), bytemuck::cast_slice(&ids)];
            fields.push(("variantSelection", handle(VARIANT_SELECTIONS, self.append_once(&parts)?)));
        }
        if let Some(Reference { layer, prim, offset, scale }) = &prim.reference {
            let ids = [self.word(Kind::STRING, layer), self.path(prim)];
            // The last word says that it has no custom data.
            let rest = [offset.to_bits(), scale.to_bits(), 0];
            let parts = [PREPEND, &1u64.to_le_bytes(), bytemuck::cast_slice(&ids), bytemuck::cast_slice(&rest)];
            fields.push(("references", handle(REFERENCE_LIST_OP, self.append_once(&parts)?)));
        }
        let mut names: Vec<i32> =
            prim.attributes.iter().map(|one| self.attribute(path, one)).collect::<io::Result<_>>()?;
        for (name, targets) in &prim.relationships {
            let targets: Vec<i32> = targets.iter().map(|target| self.path(target)).collect();
            let targets = self.list(PATH_LIST_OP, EXPLICIT, &targets)?;
            let fields = vec![("variability", inline(VARIABILITY, 1)), ("targetPaths", targets)];
            names.push(self.property(path, name, SpecType::Relationship, &fields));
        }
        if !names.is_empty() {
            fields.push(("properties", self.list(TOKEN_VECTOR, &[], &names)?));
        }
        self.open.push(Open { path, fields, children: Vec::new() });
        self.add(&prim.children)
    }

    fn close(&mut self) -> io::Result<()> {
        let Some(Open { path, mut fields, children }) = self.open.pop() else { return Ok(()) };
        if !children.is_empty() {
            fields.push(("primChildren", self.list(TOKEN_VECTOR, &[], &children)?));
        }
        self.spec(path, if path == 0 { SpecType::Root } else { SpecType::Prim }, &fields);
        Ok(())
    }

    fn add(&mut self, prims: &[Prim]) -> io::Result<()> {
        prims.iter().try_for_each(|prim| self.open(prim).and_then(|()| self.close()))
    }

    fn finish(&mut self) -> io::Result<()> {
        self.close()?;
        let (tables, mut contents) = (self.tables()?, Vec::new());
        put_count(&mut contents, tables.len());
        for (name, table) in tables {
            contents.extend(format!("{name:\0<16}").bytes());
            contents.extend(self.append(&[&table])?.to_le_bytes());
            put_count(&mut contents, table.len());
        }
        let place = self.append(&[&contents])?;
        self.out.seek(SeekFrom::Start(MAGIC_AND_VERSION.len() as u64))?;
        self.out.write_all(&place.to_le_bytes())
    }
}

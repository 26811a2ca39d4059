//! `.usda`.

use std::fmt::Debug;
use std::io::{self, Write};

use rayon::prelude::*;

use super::value::Data;
use super::{Attribute, Header, Kind, LayerWriter, Prim, Reference, Value};

pub struct TextWriter<W> {
    out: W,
    depth: usize,
}

impl<W: Write> TextWriter<W> {
    pub fn new(mut out: W, header: &Header) -> io::Result<Self> {
        write!(out, "#usda 1.0\n(\n")?;
        write_metadata(&mut out, header, 1)?;
        writeln!(out, ")")?;
        Ok(Self { out, depth: 0 })
    }
}

impl<W: Write> LayerWriter for TextWriter<W> {
    fn open(&mut self, prim: &Prim) -> io::Result<()> {
        self.depth += 1;
        write_open(&mut self.out, prim, self.depth - 1)
    }

    fn close(&mut self) -> io::Result<()> {
        self.depth -= 1;
        writeln!(self.out, "{}}}", indent(self.depth))
    }

    fn add(&mut self, prims: &[Prim]) -> io::Result<()> {
        let depth = self.depth;
        let spell = |prim| {
            let mut text = Vec::new();
            write_whole(&mut text, prim, depth).map(|()| text)
        };
        let texts: Vec<Vec<u8>> = prims.par_iter().map(spell).collect::<io::Result<_>>()?;
        texts.iter().try_for_each(|text| self.out.write_all(text))
    }

    fn finish(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

fn indent(depth: usize) -> String {
    "    ".repeat(depth)
}

fn write_whole(out: &mut impl Write, prim: &Prim, depth: usize) -> io::Result<()> {
    write_open(out, prim, depth)?;
    writeln!(out, "{}}}", indent(depth))
}

fn write_open(out: &mut impl Write, prim: &Prim, depth: usize) -> io::Result<()> {
    let (outer, inner) = (indent(depth), indent(depth + 1));
    let specifier = ["def", "over", "class"][prim.specifier as usize];
    write!(out, "\n{outer}{} \"{}\"", format!("{specifier} {}", prim.type_name).trim_end(), prim.name)?;
    if !prim.metadata.is_empty() || !prim.schemas.is_empty() || prim.reference.is_some() || !prim.variants.is_empty() {
        writeln!(out, " (")?;
        write_metadata(out, &prim.metadata, depth + 1)?;
        if !prim.schemas.is_empty() {
            writeln!(out, "{inner}prepend apiSchemas = {:?}", prim.schemas)?;
        }
        if let Some(Reference { layer, prim, offset, scale }) = &prim.reference {
            write!(out, "{inner}prepend references = ")?;
            if !layer.is_empty() {
                write_asset(out, layer)?;
            }
            let is_retimed = (*offset, *scale) != (0.0, 1.0);
            writeln!(
                out,
                "<{prim}>{}",
                if is_retimed { format!(" (offset = {offset}; scale = {scale})") } else { "".into() }
            )?;
        }
        if !prim.variants.is_empty() {
            writeln!(out, "{inner}variants = {{")?;
            for [set, choice] in &prim.variants {
                write_list(out, [&format!("{inner}    string "), " = "], [set], |out, set| write_quoted(out, set))?;
                write_list(out, ["", "\n"], [choice], |out, choice| write_quoted(out, choice))?;
            }
            writeln!(out, "{inner}}}")?;
        }
        write!(out, "{outer})")?;
    }
    writeln!(out, "\n{outer}{{")?;
    prim.attributes.iter().try_for_each(|attribute| write_attribute(out, attribute, depth + 1))?;
    for (name, targets) in &prim.relationships {
        write_list(out, [&format!("{inner}rel {name} = ["), "]\n"], targets, |out, target| write!(out, "<{target}>"))?;
    }
    prim.children.iter().try_for_each(|child| write_whole(out, child, depth + 1))
}

fn write_metadata(out: &mut impl Write, metadata: &Header, depth: usize) -> io::Result<()> {
    metadata.iter().try_for_each(|(key, value)| {
        write!(out, "{}{key} = ", indent(depth))?;
        write_value(out, value)?;
        writeln!(out)
    })
}

fn write_attribute(out: &mut impl Write, attribute: &Attribute, depth: usize) -> io::Result<()> {
    let (pad, uniform) = (indent(depth), if attribute.is_uniform { "uniform " } else { "" });
    write!(out, "{pad}{uniform}{} {}", attribute.type_name, attribute.name)?;
    if let Some(source) = &attribute.connection {
        write!(out, ".connect = <{source}>")?;
    } else if let Some(value) = &attribute.default {
        write!(out, " = ")?;
        write_value(out, value)?;
    } else if !attribute.samples.is_empty() {
        writeln!(out, ".timeSamples = {{")?;
        for (frame, value) in &attribute.samples {
            write!(out, "{pad}    {frame}: ")?;
            write_value(out, value)?;
            writeln!(out, ",")?;
        }
        write!(out, "{pad}}}")?;
    }
    if !attribute.metadata.is_empty() {
        writeln!(out, " (")?;
        write_metadata(out, &attribute.metadata, depth + 1)?;
        write!(out, "{pad})")?;
    }
    writeln!(out)
}

fn write_value<W: Write>(out: &mut W, value: &Value) -> io::Result<()> {
    let (kind, brackets) = (value.kind, if value.is_array { ["[", "]"] } else { [""; 2] });
    match &*value.data {
        Data::Ints(all) => write_list(out, brackets, all, |out, one| write!(out, "{one}")),
        Data::Floats(all) => write_list(out, brackets, all.chunks(kind.width), |out, one| write_tuple(out, kind, one)),
        Data::Doubles(all) => write_list(out, brackets, all.chunks(kind.width), |out, one| write_tuple(out, kind, one)),
        Data::Words(all) if kind == Kind::ASSET => write_list(out, brackets, all, |out, one| write_asset(out, one)),
        Data::Words(all) => write_list(out, brackets, all, |out, one| write_quoted(out, one)),
    }
}

fn write_list<W: Write, T>(
    out: &mut W,
    [open, close]: [&str; 2],
    items: impl IntoIterator<Item = T>,
    write_item: impl Fn(&mut W, T) -> io::Result<()>,
) -> io::Result<()> {
    out.write_all(open.as_bytes())?;
    for (at, item) in items.into_iter().enumerate() {
        out.write_all(if at == 0 { b"" } else { b", " })?;
        write_item(out, item)?;
    }
    out.write_all(close.as_bytes())
}

/// `Debug` gives the fewest digits that read back the same, with an exponent where that is shorter.
fn write_tuple<W: Write, T: Debug + Copy>(out: &mut W, kind: Kind, parts: &[T]) -> io::Result<()> {
    let row = |out: &mut W, parts: &[T]| write_list(out, ["(", ")"], parts, |out, part| write!(out, "{part:?}"));
    match *parts {
        [one] => write!(out, "{one:?}"),
        [x, y, z, w] if [Kind::QUAT, Kind::HALF_QUAT].contains(&kind) => row(out, &[w, x, y, z]),
        _ if kind == Kind::MATRIX => write_list(out, ["(", ")"], parts.chunks(4), row),
        _ => row(out, parts),
    }
}

fn write_asset(out: &mut impl Write, path: &str) -> io::Result<()> {
    if path.contains('@') { write!(out, "@@@{}@@@", path.replace("@@@", "\\@@@")) } else { write!(out, "@{path}@") }
}

fn write_quoted(out: &mut impl Write, text: &str) -> io::Result<()> {
    write!(out, "\"")?;
    text.chars().try_for_each(|letter| match letter {
        '"' | '\\' => write!(out, "\\{letter}"),
        _ if letter.is_ascii_control() => write!(out, "\\{:03o}", u32::from(letter)),
        _ => write!(out, "{letter}"),
    })?;
    write!(out, "\"")
}

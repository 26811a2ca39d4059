//! Small binary files, put together from their formats' descriptions.

fn words(numbers: &[u64]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn ints(numbers: &[i32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn floats(numbers: &[f32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn block(bytes: &[u8]) -> Vec<u8> {
    let block = lz4_flex::block::compress(bytes);
    [&words(&[block.len() as u64 + 1])[..], &[0], &block].concat()
}

/// Every step is written in four bytes.
fn steps(numbers: &[i32]) -> Vec<u8> {
    let steps: Vec<i32> = numbers.iter().zip([0].iter().chain(numbers)).map(|(now, last)| now - last).collect();
    block(&[vec![0; 4], vec![0xFF; numbers.len().div_ceil(4)], ints(&steps)].concat())
}

pub const CORNERS: [f32; 9] = [0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 0.0, -2.0];

/// A `.usdc` with one triangle, which says that it has `points` points.
pub fn usdc(points: u64) -> Vec<u8> {
    let tokens =
        "\0Tri\0Mesh\0points\0faceVertexCounts\0faceVertexIndices\0primChildren\0specifier\0typeName\0default\0";
    let mut file = [&b"PXR-USDC\0\x08"[..], &[0; 78]].concat();
    let mut value = |kind: u64, count: u64, bytes: Vec<u8>| {
        let handle = kind << 48 | file.len() as u64;
        file.extend([words(&[count]), bytes].concat());
        handle
    };
    let (array, inline) = (0x8000, 0x4000);
    let handles = [
        value(41, 1, ints(&[1])),
        (inline | 42) << 48,
        (inline | 11) << 48 | 2,
        value(array | 24, points, floats(&CORNERS)),
        value(array | 3, 1, ints(&[3])),
        value(array | 3, 3, ints(&[0, 1, 2])),
    ];
    let tables = [
        ("TOKENS", vec![words(&[10, tokens.len() as u64]), block(tokens.as_bytes())]),
        ("STRINGS", vec![words(&[0])]),
        ("FIELDS", vec![words(&[6]), steps(&[6, 7, 8, 9, 9, 9]), block(&words(&handles))]),
        ("FIELDSETS", vec![words(&[11]), steps(&[0, -1, 1, 2, -1, 3, -1, 4, -1, 5, -1])]),
        (
            "PATHS",
            vec![words(&[5, 5]), steps(&[0, 1, 2, 3, 4]), steps(&[0, 1, -3, -4, -5]), steps(&[-1, -1, 0, 0, -2])],
        ),
        ("SPECS", vec![words(&[5]), steps(&[0, 1, 2, 3, 4]), steps(&[0, 2, 5, 7, 9]), steps(&[7, 6, 1, 1, 1])]),
    ];
    let mut contents = words(&[6]);
    for (name, parts) in tables {
        contents
            .extend(format!("{name:\0<16}").bytes().chain(words(&[file.len() as u64, parts.concat().len() as u64])));
        file.extend(parts.concat());
    }
    file.splice(16..24, words(&[file.len() as u64]));
    [file, contents].concat()
}

/// A zip file with no checksums, whose entries say that they are compressed by `method`.
pub fn usdz(entries: &[(&str, &[u8])], method: u8) -> Vec<u8> {
    let (mut file, mut directory) = (Vec::new(), Vec::new());
    for (name, bytes) in entries {
        let sizes = ints(&[bytes.len() as i32, bytes.len() as i32, name.len() as i32]);
        let shared = [&[0, 0, 0, 0, method][..], &[0; 9], &sizes].concat();
        directory
            .extend([b"PK\x01\x02\0\0", &shared[..], &[0; 10], &ints(&[file.len() as i32]), name.as_bytes()].concat());
        file.extend([b"PK\x03\x04", &shared[..], name.as_bytes(), bytes].concat());
    }
    let end = ints(&[0, entries.len() as i32 * 0x1_0001, directory.len() as i32, file.len() as i32]);
    [&file[..], &directory, b"PK\x05\x06", &end, &[0; 2]].concat()
}

/// An Ogawa file as it grows.
struct Ogawa(Vec<u8>);

impl Ogawa {
    fn add(&mut self, count: usize, bytes: &[u8]) -> u64 {
        let place = self.0.len() as u64;
        self.0.extend([&words(&[count as u64]), bytes].concat());
        place
    }

    fn block(&mut self, bytes: &[u8]) -> u64 {
        self.add(bytes.len(), bytes) | 1 << 63
    }

    /// Some entries, and the block that describes them.
    fn group(&mut self, entries: &[u64], headers: &[u8]) -> u64 {
        let all = [entries, &[self.block(headers)]].concat();
        self.add(all.len(), &words(&all))
    }

    /// An array property on the second clock, and its header.
    fn array(&mut self, name: &str, (kind, width): (i32, i32), samples: &[Vec<u8>]) -> (u64, Vec<u8>) {
        let entries: Vec<u64> =
            samples.iter().flat_map(|it| [self.block(&[&[0; 16], &it[..]].concat()), 1 << 63]).collect();
        let sizes = [samples.len() as u8, 1, name.len() as u8];
        (
            self.add(entries.len(), &words(&entries)),
            [&ints(&[2 | kind << 4 | 0x100 | width << 12])[..], &sizes, name.as_bytes()].concat(),
        )
    }
}

/// An `.abc` with one triangle, whose points have some samples from frame 10 on, at 25 frames a second. In a cycle, the
/// top object holds itself in place of the triangle.
pub fn alembic(samples: &[&[f32]], is_cycle: bool) -> Vec<u8> {
    let (mut file, schema) = (Ogawa([&b"Ogawa\xFF\0\x01"[..], &[0; 8]].concat()), "schema=AbcGeom_PolyMesh_v1");
    let arrays = [
        file.array("P", (10, 3), &samples.iter().map(|points| floats(points)).collect::<Vec<_>>()),
        file.array(".faceCounts", (6, 1), &[ints(&[3])]),
        file.array(".faceIndices", (6, 1), &[ints(&[2, 1, 0])]),
    ];
    let geometry = file.group(&arrays.each_ref().map(|it| it.0), &arrays.map(|it| it.1).concat());
    let properties = file.group(&[geometry], &[&ints(&[1 << 20])[..], b"\x05.geom"].concat());
    let (mesh, children) = (file.group(&[properties], &[0; 32]), [&ints(&[3])[..], b"tri\x01", &[0; 32]].concat());
    let top = file.group(&[0, if is_cycle { (file.0.len() + 8 + children.len()) as u64 } else { mesh }], &children);
    let clock =
        |period: f64, start: f64| [ints(&[0]), words(&[period.to_bits()]), ints(&[1]), words(&[start.to_bits()])];
    let clocks = file.block(&[clock(1.0, 0.0).concat(), clock(0.04, 0.4).concat()].concat());
    let root =
        file.group(&[1 << 63, 1 << 63, top, 1 << 63, clocks], &[&[schema.len() as u8], schema.as_bytes()].concat());
    file.0.splice(8..16, words(&[root]));
    file.0
}

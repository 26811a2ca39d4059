//! The boxes of an MP4 file with one H.264 track (ISO 14496-12 and -15). Frames are streamed, and the index follows.

use std::io::{self, Seek, SeekFrom, Write};

use walla_base::{FrameRate, Time};

const SEQUENCE_PARAMETERS: u8 = 7;
const PICTURE_PARAMETERS: u8 = 8;
const IDENTITY: [u32; 9] = [1 << 16, 0, 0, 0, 1 << 16, 0, 0, 0, 1 << 30];

pub(crate) struct Mp4<W> {
    out: W,
    size: [u32; 2],
    /// Ticks in a second, and in a frame.
    ticks: (u32, u32),
    /// Where the box of frames starts.
    data_start: u64,
    parameters: [Vec<u8>; 2],
    frame_sizes: Vec<u32>,
    /// Counted from 1.
    key_frames: Vec<u32>,
}

fn boxed(name: &[u8; 4], parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [&(body.len() as u32 + 8).to_be_bytes()[..], name, &body].concat()
}

fn words(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_be_bytes()).collect()
}

impl<W: Write + Seek> Mp4<W> {
    pub fn start(mut out: W, size: [u32; 2], rate: FrameRate) -> io::Result<Self> {
        let head = boxed(b"ftyp", &[b"isom", &words(&[512]), b"isomiso2avc1mp41"]);
        out.write_all(&[&head[..], &words(&[1]), b"mdat", &[0; 8]].concat())?;
        let (second, frame) = (Time::TICKS_PER_SECOND, rate.time(1.0).0);
        let (mut common, mut other) = (second, frame);
        while other > 0 {
            (common, other) = (other, common % other);
        }
        let ticks = ((second / common) as u32, (frame / common) as u32);
        let (parameters, frame_sizes, key_frames) = Default::default();
        Ok(Self { out, size, ticks, data_start: head.len() as u64, parameters, frame_sizes, key_frames })
    }

    /// Adds a frame's units, each with its start code.
    pub fn add_frame<'a>(&mut self, units: impl Iterator<Item = &'a [u8]>, key: bool) -> io::Result<()> {
        let mut size = 0;
        for unit in units {
            let unit = &unit[unit.iter().position(|&byte| byte == 1).map_or(0, |end| end + 1)..];
            match unit.first().map(|header| header & 31) {
                Some(SEQUENCE_PARAMETERS) => self.parameters[0] = unit.to_vec(),
                Some(PICTURE_PARAMETERS) => self.parameters[1] = unit.to_vec(),
                _ => {
                    self.out.write_all(&(unit.len() as u32).to_be_bytes())?;
                    self.out.write_all(unit)?;
                    size += 4 + unit.len() as u32;
                }
            }
        }
        self.frame_sizes.push(size);
        self.key_frames.extend(key.then_some(self.frame_sizes.len() as u32));
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        let data_size = self.out.stream_position()? - self.data_start;
        self.out.write_all(&self.index()?)?;
        self.out.seek(SeekFrom::Start(self.data_start + 8))?;
        self.out.write_all(&data_size.to_be_bytes())
    }

    fn index(&self) -> io::Result<Vec<u8>> {
        let ((second, frame), [width, height]) = (self.ticks, self.size);
        let duration = self.frame_sizes.len() as u64 * u64::from(frame);
        let (high, low, matrix) = ((duration >> 32) as u32, duration as u32, words(&IDENTITY));
        // Version 1 of each header has times of 64 bits.
        let clock = words(&[1 << 24, 0, 0, 0, 0, second, high, low]);
        let movie = boxed(b"mvhd", &[&clock, &words(&[1 << 16, 1 << 24, 0, 0]), &matrix, &[0; 24], &words(&[2])]);
        let track = words(&[1 << 24 | 3, 0, 0, 0, 0, 1, 0, high, low, 0, 0, 0, 0]);
        let track = boxed(b"tkhd", &[&track, &matrix, &words(&[width << 16, height << 16])]);
        let undetermined_language = words(&[0x55C4 << 16]);
        let in_this_file = boxed(b"dref", &[&words(&[0, 1]), &boxed(b"url ", &[&words(&[1])])]);
        let information = [boxed(b"vmhd", &[&words(&[1, 0, 0])]), boxed(b"dinf", &[&in_this_file]), self.tables()?];
        let media = [
            boxed(b"mdhd", &[&clock, &undetermined_language]),
            boxed(b"hdlr", &[&[0; 8], b"vide", &[0; 12], b"Video\0"]),
            boxed(b"minf", &[&information.concat()]),
        ];
        Ok(boxed(b"moov", &[&movie, &boxed(b"trak", &[&track, &boxed(b"mdia", &[&media.concat()])])]))
    }

    /// How frames are coded, and where each is. They all lie in one chunk.
    fn tables(&self) -> io::Result<Vec<u8>> {
        let [sequence, picture] = &self.parameters;
        let profile = sequence.get(1..4).ok_or_else(|| io::Error::other("the encoder gave no parameters"))?;
        let sized = |unit: &[u8]| [&(unit.len() as u16).to_be_bytes(), unit].concat();
        let decoder = boxed(b"avcC", &[&[1], profile, &[0xFF, 0xE1], &sized(sequence), &[1], &sized(picture)]);
        // Rec. 709 primaries, the sRGB curve, the Rec. 709 matrix, video range.
        let colour = boxed(b"colr", &[b"nclx", &[0, 1, 0, 13, 0, 1, 0]]);
        let head = words(&[0, 1, 0, 0, 0, 0, self.size[0] << 16 | self.size[1], 72 << 16, 72 << 16, 0]);
        let entry = boxed(b"avc1", &[&head, &[0, 1], &[0; 32], &[0, 24, 0xFF, 0xFF], &decoder, &colour]);
        let count = self.frame_sizes.len() as u32;
        let tables = [
            boxed(b"stsd", &[&words(&[0, 1]), &entry]),
            boxed(b"stts", &[&words(&[0, 1, count, self.ticks.1])]),
            boxed(b"stss", &[&words(&[0, self.key_frames.len() as u32]), &words(&self.key_frames)]),
            boxed(b"stsc", &[&words(&[0, 1, 1, count, 1])]),
            boxed(b"stsz", &[&words(&[0, 0, count]), &words(&self.frame_sizes)]),
            boxed(b"stco", &[&words(&[0, 1, self.data_start as u32 + 16])]),
        ];
        Ok(boxed(b"stbl", &[&tables.concat()]))
    }
}

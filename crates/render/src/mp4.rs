//! The boxes of an MP4 file with one H.264 track (ISO 14496-12 and -15), and perhaps sound and timecode as QuickTime
//! has them. Frames are streamed, and the index follows.

use std::io::{self, Seek, SeekFrom, Write};

use walla_base::{FrameRate, Time};

use crate::Sound;

const SEQUENCE_PARAMETERS: u8 = 7;
const PICTURE_PARAMETERS: u8 = 8;
const IDENTITY: [u32; 9] = [1 << 16, 0, 0, 0, 1 << 16, 0, 0, 0, 1 << 30];

pub(crate) struct Mp4<W> {
    out: W,
    size: [u32; 2],
    rate: FrameRate,
    /// Ticks in a second, and in a frame.
    ticks: (u32, u32),
    /// Where the box of frames starts.
    data_start: u64,
    parameters: [Vec<u8>; 2],
    frame_sizes: Vec<u32>,
    /// Counted from 1.
    key_frames: Vec<u32>,
}

/// A track whose samples lie in one chunk.
struct Track {
    handler: &'static [u8; 4],
    /// The box that says what is special to its kind.
    header: Vec<u8>,
    /// The box that says how its samples are coded.
    coding: Vec<u8>,
    /// Ticks in a second, and in a sample.
    ticks: (u32, u32),
    count: u32,
    /// The boxes of its samples' sizes, and of those that can be started from.
    tables: Vec<u8>,
    offset: u64,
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
        Ok(Self { out, size, rate, ticks, data_start: head.len() as u64, parameters, frame_sizes, key_frames })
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

    /// `first` is the number of the first frame, for a track of timecode.
    pub fn finish(mut self, first: Option<i32>, sound: Option<&Sound>) -> io::Result<W> {
        let mut tracks = vec![self.pictures()?];
        tracks.extend(sound.map(|sound| self.add_sound(sound)).transpose()?);
        tracks.extend(first.map(|first| self.add_timecode(first)).transpose()?);
        let data_size = self.out.stream_position()? - self.data_start;
        self.out.write_all(&self.index(&tracks))?;
        self.out.seek(SeekFrom::Start(self.data_start + 8))?;
        self.out.write_all(&data_size.to_be_bytes()).map(|()| self.out)
    }

    fn pictures(&self) -> io::Result<Track> {
        let [sequence, picture] = &self.parameters;
        let profile = sequence.get(1..4).ok_or_else(|| io::Error::other("the encoder gave no parameters"))?;
        let sized = |unit: &[u8]| [&(unit.len() as u16).to_be_bytes(), unit].concat();
        let decoder = boxed(b"avcC", &[&[1], profile, &[0xFF, 0xE1], &sized(sequence), &[1], &sized(picture)]);
        // Rec. 709 primaries, the sRGB curve, the Rec. 709 matrix, video range.
        let colour = boxed(b"colr", &[b"nclx", &[0, 1, 0, 13, 0, 1, 0]]);
        let head = words(&[0, 1, 0, 0, 0, 0, self.size[0] << 16 | self.size[1], 72 << 16, 72 << 16, 0]);
        let count = self.frame_sizes.len() as u32;
        let keys = boxed(b"stss", &[&words(&[0, self.key_frames.len() as u32]), &words(&self.key_frames)]);
        Ok(Track {
            handler: b"vide",
            header: boxed(b"vmhd", &[&words(&[1, 0, 0])]),
            coding: boxed(b"avc1", &[&head, &[0, 1], &[0; 32], &[0, 24, 0xFF, 0xFF], &decoder, &colour]),
            ticks: self.ticks,
            count,
            tables: [keys, boxed(b"stsz", &[&words(&[0, 0, count]), &words(&self.frame_sizes)])].concat(),
            offset: self.data_start + 16,
        })
    }

    /// It is not compressed, as editors want it.
    fn add_sound(&mut self, Sound { rate, samples }: &Sound) -> io::Result<Track> {
        let (offset, count) = (self.out.stream_position()?, samples.len() as u32);
        samples.as_flattened().iter().try_for_each(|sample| self.out.write_all(&sample.to_le_bytes()))?;
        Ok(Track {
            handler: b"soun",
            header: boxed(b"smhd", &[&[0; 8]]),
            coding: boxed(b"sowt", &[&words(&[0, 1, 0, 0, 2 << 16 | 16, 0, u32::from(*rate) << 16])]),
            ticks: ((*rate).into(), 1),
            count,
            tables: boxed(b"stsz", &[&words(&[0, 4, count])]),
            offset,
        })
    }

    /// Its one sample lasts for the whole movie.
    fn add_timecode(&mut self, first: i32) -> io::Result<Track> {
        const GOES_ROUND_AT_MIDNIGHT: u32 = 2;
        let (offset, (second, frame)) = (self.out.stream_position()?, self.ticks);
        self.out.write_all(&(self.rate.timecode(first).frame() as u32).to_be_bytes())?;
        let counting = words(&[0, 1, 0, GOES_ROUND_AT_MIDNIGHT, second, frame, self.rate.nominal() << 24]);
        Ok(Track {
            handler: b"tmcd",
            header: boxed(b"nmhd", &[&[0; 4]]),
            coding: boxed(b"tmcd", &[&counting]),
            ticks: (second, frame.saturating_mul(self.frame_sizes.len() as u32)),
            count: 1,
            tables: boxed(b"stsz", &[&words(&[0, 4, 1])]),
            offset,
        })
    }

    fn index(&self, tracks: &[Track]) -> Vec<u8> {
        let halves = |long: u64| [(long >> 32) as u32, long as u32];
        // Version 1 of each header has times of 64 bits.
        let clock = |track: &Track| {
            let duration = halves(u64::from(track.count) * u64::from(track.ticks.1));
            words(&[1 << 24, 0, 0, 0, 0, track.ticks.0, duration[0], duration[1]])
        };
        let ([high, low], matrix) = (halves(self.frame_sizes.len() as u64 * u64::from(self.ticks.1)), words(&IDENTITY));
        let next = words(&[tracks.len() as u32 + 1]);
        let movie = boxed(b"mvhd", &[&clock(&tracks[0]), &words(&[1 << 16, 1 << 24, 0, 0]), &matrix, &[0; 24], &next]);
        let timecode = tracks.iter().position(|track| track.handler == b"tmcd");
        let described = |(track, id): (&Track, u32)| {
            let (is_seen, volume) = (track.handler == b"vide", u32::from(track.handler == b"soun") << 24);
            let head = words(&[1 << 24 | 3, 0, 0, 0, 0, id, 0, high, low, 0, 0, 0, volume]);
            let head =
                boxed(b"tkhd", &[&head, &matrix, &words(&self.size.map(|side| u32::from(is_seen) * (side << 16)))]);
            let timed =
                timecode.filter(|_| is_seen).map(|at| boxed(b"tref", &[&boxed(b"tmcd", &[&words(&[at as u32 + 1])])]));
            let tables = [
                boxed(b"stsd", &[&words(&[0, 1]), &track.coding]),
                boxed(b"stts", &[&words(&[0, 1, track.count, track.ticks.1])]),
                boxed(b"stsc", &[&words(&[0, 1, 1, track.count, 1])]),
                track.tables.clone(),
                boxed(b"co64", &[&words(&[0, 1]), &track.offset.to_be_bytes()]),
            ];
            let in_this_file = boxed(b"dinf", &[&boxed(b"dref", &[&words(&[0, 1]), &boxed(b"url ", &[&words(&[1])])])]);
            let undetermined_language = words(&[0x55C4 << 16]);
            let media = [
                boxed(b"mdhd", &[&clock(track), &undetermined_language]),
                boxed(b"hdlr", &[&[0; 8], track.handler, &[0; 12], b"Walla\0"]),
                boxed(b"minf", &[&track.header, &in_this_file, &boxed(b"stbl", &[&tables.concat()])]),
            ];
            boxed(b"trak", &[&head, &timed.unwrap_or_default(), &boxed(b"mdia", &[&media.concat()])])
        };
        boxed(b"moov", &[&movie, &tracks.iter().zip(1..).flat_map(described).collect::<Vec<_>>()])
    }
}

//! Makes an H.264 movie from pictures, with no other program.

use std::path::Path;

use glam::Vec3;
use image::RgbImage;
use openh264::OpenH264API;
use openh264::encoder::{
    self, Encoder, EncoderConfig, FrameType, IntraFramePeriod, QpRange, RateControlMode, TransferCharacteristics,
    VuiConfig,
};
use openh264::formats::YUVBuffer;
use walla_base::files::AtomicFile;
use walla_base::{Diagnostic, FrameRate, Place, Result};

use crate::mp4::Mp4;

/// H.264's quantiser, at which a crowd of small figures shows no blocks.
const QUANTISER: u8 = 18;
/// The encoder takes no smaller side.
const LEAST_SIDE: u32 = 16;
/// Nor a larger picture, either way up.
const LARGEST: [u32; 2] = [3840, 2160];
/// Rec. 709's shares of red, green and blue in luma.
const LUMA: Vec3 = Vec3::new(0.2126, 0.7152, 0.0722);

/// Whether the encoder takes frames of a size.
pub fn check_movie_size([width, height]: [u32; 2]) -> std::result::Result<(), Diagnostic> {
    let [long, short] = LARGEST;
    if width.max(height) > long || width.min(height) > short {
        return Err(Diagnostic::error(format!("a movie can be at most {long}×{short}, not {width}×{height}")));
    }
    Ok(())
}

/// Sound that lasts as long as a movie's pictures.
pub struct Sound {
    /// Samples a second, up to 65,535.
    pub rate: u16,
    /// Left and right.
    pub samples: Vec<[i16; 2]>,
}

/// An MP4 that is being written. H.264 needs even sides, so an odd one has its last row or column doubled.
pub struct Movie<'a> {
    path: &'a Path,
    size: [u32; 2],
    encoder: Encoder,
    file: Mp4<AtomicFile>,
}

fn unencoded(path: &Path, error: &openh264::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot encode this movie: {error}")).at(Place::file(path))
}

impl<'a> Movie<'a> {
    /// Starts one for pictures of a size.
    pub fn create(path: &'a Path, size: [u32; 2], rate: FrameRate) -> Result<Self> {
        check_movie_size(size).map_err(|error| error.at(Place::file(path)))?;
        let size = size.map(|side| side.next_multiple_of(2).max(LEAST_SIDE));
        let config = EncoderConfig::new()
            .rate_control_mode(RateControlMode::Bufferbased)
            .qp(QpRange::new(QUANTISER, QUANTISER))
            .skip_frames(false)
            .adaptive_quantization(false)
            .background_detection(false)
            .max_frame_rate(encoder::FrameRate::from_hz(rate.fps().min(60.0) as f32))
            .intra_frame_period(IntraFramePeriod::from_num_frames(rate.nominal()))
            .vui(VuiConfig::bt709().transfer_characteristics(TransferCharacteristics::Srgb));
        let encoder =
            Encoder::with_api_config(OpenH264API::from_source(), config).map_err(|it| unencoded(path, &it))?;
        let file =
            Mp4::start(AtomicFile::create(path)?, size, rate).map_err(|it| Diagnostic::io("write", path, &it))?;
        Ok(Self { path, size, encoder, file })
    }

    /// Adds a frame.
    pub fn add(&mut self, picture: &RgbImage) -> Result<()> {
        let coded = self.encoder.encode(&to_video(picture, self.size)).map_err(|it| unencoded(self.path, &it))?;
        let layers: Vec<_> = (0..coded.num_layers()).filter_map(|layer| coded.layer(layer)).collect();
        let units = layers.iter().flat_map(|layer| (0..layer.nal_count()).filter_map(|unit| layer.nal_unit(unit)));
        let added = self.file.add_frame(units, coded.frame_type() == FrameType::IDR);
        Ok(added.map_err(|error| Diagnostic::io("write", self.path, &error))?)
    }

    /// Ends it, with a track of timecode from a `first` frame and one of sound if those are given. It is then the
    /// caller's to commit.
    pub fn finish(self, first: Option<i32>, sound: Option<&Sound>) -> Result<AtomicFile> {
        Ok(self.file.finish(first, sound).map_err(|error| Diagnostic::io("write", self.path, &error))?)
    }
}

/// Writes PNG frames of one size as an MP4. `check` has the last word, once the frames have been read.
pub fn write_movie(
    frames: &[impl AsRef<Path>],
    rate: FrameRate,
    path: &Path,
    check: &dyn Fn() -> Result<()>,
) -> Result<()> {
    let none = || Diagnostic::error("a movie needs at least one frame").at(Place::file(path));
    let (width, height) = read_frame(frames.first().ok_or_else(none)?.as_ref())?.dimensions();
    let mut movie = Movie::create(path, [width, height], rate)?;
    for frame in frames.iter().map(AsRef::as_ref) {
        let picture = read_frame(frame)?;
        if picture.dimensions() != (width, height) {
            let cause =
                format!("this frame is {}×{}, but the first is {width}×{height}", picture.width(), picture.height());
            return Err(Diagnostic::error(cause).at(Place::file(frame)).into());
        }
        movie.add(&picture)?;
    }
    let file = movie.finish(None, None)?;
    check().and_then(|()| file.commit())
}

fn read_frame(path: &Path) -> Result<RgbImage> {
    Ok(walla_geom::images::read(path, "this frame")?.into_rgb8())
}

/// Rec. 709 luma and half-size chroma, in video range. The encoder's own conversion is Rec. 601's.
fn to_video(picture: &RgbImage, [width, height]: [u32; 2]) -> YUVBuffer {
    let at = |x: u32, y: u32| {
        let pixel = picture.get_pixel(x.min(picture.width() - 1), y.min(picture.height() - 1));
        Vec3::from(pixel.0.map(f32::from)) / 255.0
    };
    let mut planes = Vec::with_capacity((width * height * 3 / 2) as usize);
    (0..height).for_each(|y| planes.extend((0..width).map(|x| (at(x, y).dot(LUMA) * 219.0 + 16.5) as u8)));
    for channel in [2, 0] {
        for y in (0..height).step_by(2) {
            planes.extend((0..width).step_by(2).map(|x| {
                // Chroma sits on the left pixel of each pair, and between the rows.
                let column = |x: u32| at(x, y) + at(x, y + 1);
                let color = (column(x.saturating_sub(1)) + column(x) * 2.0 + column(x + 1)) / 8.0;
                ((color[channel] - color.dot(LUMA)) / (1.0 - LUMA[channel]) * 112.0 + 128.5) as u8
            }));
        }
    }
    YUVBuffer::from_vec(planes, width as usize, height as usize)
}

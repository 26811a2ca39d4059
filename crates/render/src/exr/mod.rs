//! Pictures and their passes as OpenEXR files.

mod cryptomatte;
mod deep;

use std::path::Path;

use exr::meta::attribute::{AttributeValue, Chromaticities, Text};
use exr::prelude::{AnyChannel, AnyChannels, Encoding, FlatSamples, Image, IntegerBounds, WritableImage};
use glam::{Mat3, Vec3};
use walla_base::files::AtomicFile;
use walla_base::{Result, Space};

use crate::passes::SKY_DEPTH;
use crate::picture::unwritten;
use crate::{Pass, Picture, Seen, Watch};

/// ACEScg from linear Rec. 709, with a Bradford adaptation from D65 to the white of ACES.
const ACES_FROM_709: Mat3 = Mat3::from_cols_array(&[
    0.613_097_4,
    0.070_193_72,
    0.020_615_59,
    0.339_523_15,
    0.916_353_9,
    0.109_569_77,
    0.047_379_45,
    0.013_452_4,
    0.869_814_6,
]);
/// The red, green, blue and white of each.
const PRIMARIES: [[f32; 8]; 2] =
    [[0.64, 0.33, 0.3, 0.6, 0.15, 0.06, 0.3127, 0.329], [0.713, 0.293, 0.165, 0.83, 0.128, 0.044, 0.32168, 0.33767]];
const VIEWS: [&str; 2] = ["left", "right"];

/// What an EXR holds, and in which terms.
#[derive(Clone, Copy)]
pub struct Delivery<'a> {
    /// The passes.
    pub watch: &'a Watch,
    /// The units and axes of depths, positions and normals.
    pub space: Space,
    /// Whether colours are ACEScg, and not linear sRGB.
    pub is_aces: bool,
    /// What something is called, and what its group is.
    pub names: &'a dyn Fn(Seen) -> [String; 2],
    /// What each material is.
    pub materials: &'a [String],
}

impl Delivery<'_> {
    fn color(&self, linear: Vec3) -> Vec3 {
        if self.is_aces { ACES_FROM_709 * linear } else { linear }
    }

    fn depth(&self, metres: f32) -> f32 {
        if metres < SKY_DEPTH { metres / self.space.metres_per_unit as f32 } else { SKY_DEPTH }
    }

    /// Each channel of one view: its layer, its own name and its pixels.
    fn channels(&self, picture: &Picture) -> Vec<(String, &'static str, Vec<f32>)> {
        const COLOR: [&str; 3] = ["R", "G", "B"];
        const AXES: [&str; 3] = ["X", "Y", "Z"];
        let (mut all, Picture { pixels, backing, layers, .. }) = (Vec::new(), picture);
        let mut add = |layer: &str, names: &[&'static str], value: &dyn Fn(usize) -> Vec3| {
            let plane = |axis: usize| (0..pixels.len()).map(|at| value(at)[axis]).collect();
            all.extend(names.iter().zip(0..).map(|(&name, axis)| (layer.to_owned(), name, plane(axis))));
        };
        add("", &COLOR, &|at| self.color(pixels[at] + backing.as_ref().map_or(Vec3::ZERO, |own| own.behind(at))));
        if let Some(backing) = backing {
            match backing.plate.is_empty() {
                true => add("", &["A"], &|at| Vec3::X * backing.alpha[at]),
                false => {
                    add("crowd", &COLOR, &|at| self.color(pixels[at]));
                    add("crowd", &["A"], &|at| Vec3::X * backing.alpha[at]);
                }
            }
            add("shadow", if backing.shade.is_empty() { &[] } else { &COLOR }, &|at| backing.shade[at]);
        }
        let Some(layers) = layers.as_ref().filter(|_| !self.watch.passes.is_empty()) else { return all };
        add("", if backing.is_none() { &["A"] } else { &[] }, &|at| Vec3::X * layers.alpha[at]);
        let turned = |way: Vec3| self.space.walla_to(way) * self.space.metres_per_unit as f32;
        for pass in &self.watch.passes {
            match pass {
                Pass::Z => add("", &["Z"], &|at| Vec3::X * self.depth(layers.depth[at])),
                Pass::N => add("N", &AXES, &|at| turned(layers.normal[at])),
                Pass::P => add("P", &AXES, &|at| self.space.walla_to(layers.position[at])),
                Pass::Albedo => add("albedo", &COLOR, &|at| self.color(layers.albedo[at])),
                Pass::Motion => add("motion", &["u", "v"], &|at| layers.motion[at].extend(0.0)),
                Pass::Ao => add("ao", &COLOR, &|at| Vec3::splat(layers.ao[at])),
                Pass::Lights => (self.watch.groups.iter().zip(&layers.groups))
                    .for_each(|(name, light)| add(&format!("light_{name}"), &COLOR, &|at| self.color(light[at]))),
                Pass::Effects => {
                    let group =
                        |group: usize, at: usize| layers.effect_groups.get(group).map_or(Vec3::ZERO, |all| all[at]);
                    let effects = |at: usize| layers.effects.get(at).copied().unwrap_or_default();
                    add("effects", &COLOR, &|at| self.color(effects(at).truncate()));
                    add("effects", &["A"], &|at| Vec3::X * effects(at).w);
                    match self.watch.packed {
                        Some(three) => add("effects_lights", &COLOR, &|at| {
                            three.map(|own| group(own, at).element_sum() / 3.0).into()
                        }),
                        None => (self.watch.groups.iter().enumerate()).for_each(|(own, name)| {
                            add(&format!("effects_{name}"), &COLOR, &|at| self.color(group(own, at)))
                        }),
                    }
                }
                Pass::Cryptomatte | Pass::Deep => {}
            }
        }
        all
    }

    /// Writes one picture, or a left and a right one as views, in 32-bit floats with ZIP compression. Overscan is in the data
    /// window, outside the display window.
    pub fn write(&self, views: &[Picture], path: &Path) -> Result<()> {
        let (mut channels, mut mattes) = (Vec::new(), cryptomatte::Mattes::default());
        for (picture, view) in views.iter().zip(VIEWS) {
            let mut own = self.channels(picture);
            if let Some(layers) = picture.layers.as_ref().filter(|_| self.watch.has(Pass::Cryptomatte)) {
                own.extend(mattes.channels(self, layers.fragments.all(), picture.pixels.len()));
            }
            for (layer, name, values) in own {
                // The first view's channels that are in no layer go unmarked.
                let is_marked = views.len() > 1 && (view != VIEWS[0] || !layer.is_empty());
                let parts = [layer.as_str(), if is_marked { view } else { "" }, name];
                let name = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(".");
                channels.push(AnyChannel::new(text(&name), FlatSamples::F32(values)));
            }
        }
        let ([width, height], [left, top]) =
            (views[0].size.map(|side| side as usize), views[0].margin.map(|side| side as usize));
        let (full, channels) = ((width + 2 * left, height + 2 * top), AnyChannels::sort(channels.into()));
        let mut image = Image::from_encoded_channels(full, Encoding::SMALL_LOSSLESS, channels);
        let [red, green, blue, white] = [0, 2, 4, 6].map(|at| {
            Some(PRIMARIES[usize::from(self.is_aces)]).map_or((0.0, 0.0), |all| (all[at], all[at + 1])).into()
        });
        image.attributes.chromaticities = Some(Chromaticities { red, green, blue, white });
        image.attributes.display_window = IntegerBounds::from_dimensions((width, height));
        let attributes = &mut image.layer_data.attributes;
        attributes.layer_position = (-(left as i32), -(top as i32)).into();
        attributes.multi_view_names = (views.len() > 1).then(|| VIEWS.map(text).into());
        attributes.other.extend(mattes.header().map(|(key, value)| (text(&key), AttributeValue::Text(text(&value)))));
        let mut file = AtomicFile::create(path)?;
        image.write().to_unbuffered(&mut file).map_err(|error| unwritten(path, error))?;
        file.commit()
    }
}

/// In UTF-8, as OpenEXR's own library takes it.
fn text(text: &str) -> Text {
    Text::from_slice_unchecked(text.as_bytes())
}

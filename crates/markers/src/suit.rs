//! Markers on the standard body, for takes that are made and not captured.

use glam::Vec3;
use walla_anim::{Rigid, Skeleton};
use walla_base::Result;

use crate::body;
use crate::marker_set::{MarkerSet, Worn};

/// Plug-in Gait's markers, and a second on each forefoot. Those with a `*` are pairs.
const WORN: &str =
    "*FHD *BHD C7 T10 CLAV STRN RBAK *SHO *UPA *ELB *FRM *WRA *WRB *FIN *ASI *PSI *THI *KNE *TIB *ANK *HEE *TOE *MT5";

/// The standard body in a suit of markers.
pub struct Suit {
    /// Its skeleton.
    pub skeleton: Skeleton,
    /// Its markers.
    pub labels: Vec<String>,
    worn: Vec<Worn>,
}

impl Suit {
    /// At a size over the standard one.
    pub fn new(size: f32) -> Result<Self> {
        let sided = |name: &'static str| {
            ["L", "R"].into_iter().take(1 + usize::from(name.contains('*'))).map(move |side| name.replace('*', side))
        };
        let (labels, set): (Vec<_>, _) = (WORN.split(' ').flat_map(sided).collect(), MarkerSet::new(None)?);
        let worn = labels
            .iter()
            .filter_map(|label| set.place(label))
            .map(|own| Worn { offset: own.offset * size, ..own })
            .collect();
        Ok(Self { skeleton: body::skeleton(&body::standard_offsets(size), size)?, labels, worn })
    }

    /// Where its markers are in a pose of model_from_joint.
    pub fn markers(&self, joints: &[Rigid]) -> impl Iterator<Item = Vec3> {
        self.worn.iter().map(|own| joints[own.joint].point(own.offset))
    }
}

//! The images that stand behind a shot.

use std::path::PathBuf;

use walla_base::FrameRate;

use crate::file::{CameraTable, ShotFile};
use crate::resolver::Resolver;

/// A still, or a numbered sequence.
#[derive(Clone, Debug)]
pub struct PlatePlan {
    /// Its path up to the number.
    start: PathBuf,
    /// The least digits of the number, and what follows it.
    number: Option<(usize, String)>,
    /// Added to its frames.
    offset: i64,
    /// Whether it shows the set.
    pub has_set: bool,
}

impl PlatePlan {
    /// Its image at one of the shot's frames.
    pub fn file(&self, frame: i32) -> PathBuf {
        let mut name = self.start.clone().into_os_string();
        if let Some((digits, end)) = &self.number {
            name.push(format!("{:0digits$}{end}", i64::from(frame) - self.offset));
        }
        name.into()
    }
}

/// What is before the last `####` or `%04d` in a name, how many digits that has, and what follows.
fn numbered(name: &str) -> Option<(&str, usize, &str)> {
    let printed = name.rsplit_once('%').and_then(|(start, rest)| {
        let (digits, end) = rest.split_once('d')?;
        Some((start, format!("0{digits}").parse::<u8>().ok()?.into(), end))
    });
    let hashed = name.rsplit_once('#').map(|(most, end)| {
        let start = most.trim_end_matches('#');
        (start, (most.len() - start.len() + 1).min(u8::MAX.into()), end)
    });
    printed.or(hashed).filter(|(.., end)| !end.contains(['/', '\\']))
}

impl Resolver<'_> {
    pub fn plate(&mut self, file: &ShotFile, table: &CameraTable, rate: FrameRate) -> Option<PlatePlan> {
        let (typed, has_set) = (table.plate.as_ref()?, file.set.as_ref().and_then(|set| set.holdout).unwrap_or(true));
        let offset = if table.plate_offset.is_some() { &table.plate_offset } else { &table.frame_offset };
        let (offset, folders) = (self.timing(offset, rate).offset.round() as i64, self.sources.folders(&typed.span));
        let Some((start, digits, end)) = numbered(typed).filter(|_| !folders[0].join(&typed.value).is_file()) else {
            return Some(PlatePlan { start: self.image(typed)?, number: None, offset, has_set });
        };
        let start = start.replace('\\', "/");
        let has_frames =
            |folder: &&PathBuf| folder.join(format!("{start}0")).parent().is_some_and(|it| it.join(".").is_dir());
        let folder = folders.iter().find(has_frames).unwrap_or(&folders[0]);
        self.sources.found((&typed.span, typed), folder, Vec::new());
        Some(PlatePlan { start: folder.join(&start), number: Some((digits, end.to_owned())), offset, has_set })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_hashes_or_a_printed_one_in_the_last_name() {
        assert_eq!(numbered("a/b.####.exr"), Some(("a/b.", 4, ".exr")));
        assert_eq!(numbered("take#2/b_%05d.png"), Some(("take#2/b_", 5, ".png")));
        assert_eq!(numbered("%d.jpg"), Some(("", 0, ".jpg")));
        assert_eq!([numbered("take#2/b.png"), numbered("50% wide.png")], [None; 2]);
    }
}

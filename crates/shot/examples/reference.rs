//! Writes the shot file's reference page and its JSON Schema into docs/.

use std::path::Path;

fn main() -> walla_base::Result<()> {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs");
    walla_base::files::write(&docs.join("shot-reference.md"), walla_shot::reference_page().as_bytes())?;
    walla_base::files::write(&docs.join("shot.schema.json"), format!("{:#}\n", walla_shot::schema()).as_bytes())
}

//! The header is made from the source. With `WALLA_WRITE_HEADER=1`, this writes it again.

use std::path::Path;

const OPENING: &str = "\
/* Walla's C library: any agent of a crowd cache, at any time. Link with -lwalla_c.
 *
 * - Space is metres with Y up, time is frames, whole or not, and text is UTF-8. A matrix is 16 numbers by columns, with
 *   its translation in 12, 13 and 14.
 * - Any number of threads may use one crowd at once.
 * - A pointer is null, or valid for all that its comment says. A null that is not allowed is an error.
 * - Structs are made only by the library, and may gain fields at their ends. An empty list is null.
 *
 * This file is made from the library's source. */";

#[test]
fn the_header_is_up_to_date() {
    let (folder, mut config) = (Path::new(env!("CARGO_MANIFEST_DIR")), cbindgen::Config::default());
    (config.language, config.cpp_compat, config.line_length) = (cbindgen::Language::C, true, 120);
    (config.header, config.include_guard) = (Some(OPENING.into()), Some("WALLA_H".into()));
    (config.no_includes, config.sys_includes) = (true, ["stdbool.h", "stddef.h", "stdint.h"].map(Into::into).into());
    (config.usize_is_size_t, config.documentation_style) = (true, cbindgen::DocumentationStyle::C99);
    let (made, mut text) =
        (cbindgen::Builder::new().with_config(config).with_src(folder.join("src/lib.rs")), Vec::new());
    made.generate().unwrap().write(&mut text);
    let path = folder.join("include/walla.h");
    if std::env::var_os("WALLA_WRITE_HEADER").is_some() {
        std::fs::write(&path, &text).unwrap();
    }
    assert!(std::fs::read(path).unwrap() == text, "run `WALLA_WRITE_HEADER=1 cargo test --test header`");
}

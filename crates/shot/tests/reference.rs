//! The reference page and the schema in docs/ are those of the types.

#[test]
fn the_generated_docs_are_up_to_date() {
    let stored = |name: &str| {
        let path = format!("{}/../../docs/{name}", env!("CARGO_MANIFEST_DIR"));
        std::fs::read_to_string(path).unwrap().replace("\r\n", "\n")
    };
    let hint = "run `cargo run --example reference`";
    assert!(stored("shot-reference.md") == walla_shot::reference_page(), "{hint}");
    assert!(stored("shot.schema.json") == format!("{:#}\n", walla_shot::schema()), "{hint}");
}

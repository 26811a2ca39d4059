//! Prims and their properties, as they are before they are written.

use super::{Kind, Value};

/// In the order of the crate format's numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Specifier {
    #[default]
    Def,
    Over,
    Class,
}

/// Its name is an identifier, and the paths in it are absolute.
#[derive(Clone, Debug, Default)]
pub struct Prim {
    pub specifier: Specifier,
    /// Empty for none.
    pub type_name: &'static str,
    pub name: String,
    pub metadata: Vec<(&'static str, Value)>,
    pub schemas: Vec<&'static str>,
    pub reference: Option<Reference>,
    /// Each variant set's name, and the choice.
    pub variants: Vec<[String; 2]>,
    pub attributes: Vec<Attribute>,
    pub relationships: Vec<(&'static str, Vec<String>)>,
    pub children: Vec<Prim>,
}

#[derive(Clone, Debug)]
pub struct Reference {
    /// A file's path, with no control characters. Empty for the same layer.
    pub layer: String,
    pub prim: String,
    /// Its frame `t` shows at `offset + scale * t`.
    pub offset: f64,
    pub scale: f64,
}

impl Reference {
    /// To a prim of the same layer, in its own time.
    pub fn to(prim: String) -> Self {
        Self { layer: String::new(), prim, offset: 0.0, scale: 1.0 }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Attribute {
    pub name: String,
    pub type_name: String,
    pub is_uniform: bool,
    pub metadata: Vec<(&'static str, Value)>,
    pub default: Option<Value>,
    /// By rising frame.
    pub samples: Vec<(f64, Value)>,
    pub connection: Option<String>,
}

impl Prim {
    pub fn def(type_name: &'static str, name: &str) -> Self {
        Self { type_name, name: name.to_owned(), ..Self::default() }
    }

    pub fn over(name: &str) -> Self {
        Self { specifier: Specifier::Over, ..Self::def("", name) }
    }

    pub fn class(name: &str) -> Self {
        Self { specifier: Specifier::Class, ..Self::def("", name) }
    }

    /// A copy of a prim of the same layer.
    pub fn copy_of(prim: String, name: &str) -> Self {
        Self { reference: Some(Reference::to(prim)), ..Self::def("", name) }
    }

    /// What lies over a prim below it, which is made if it is not there. Each name in `path` follows a slash.
    pub fn under(&mut self, path: &str) -> &mut Self {
        path.split('/').skip(1).fold(self, |parent, name| {
            let at = parent.children.iter().position(|child| child.name == name).unwrap_or(parent.children.len());
            parent.children.extend((at == parent.children.len()).then(|| Self::over(name)));
            &mut parent.children[at]
        })
    }

    /// Keeps the user's own spelling, where the name could not.
    pub fn shown_as(mut self, text: &str) -> Self {
        if text != self.name && !text.is_empty() {
            self.metadata.push(("displayName", Value::word(Kind::STRING, text)));
        }
        self
    }

    pub fn with(mut self, attributes: impl IntoIterator<Item = Attribute>) -> Self {
        self.attributes.extend(attributes);
        self
    }

    pub fn holding(mut self, children: impl IntoIterator<Item = Prim>) -> Self {
        self.children.extend(children);
        self
    }

    /// Applies an API schema, and sets a relationship of it.
    pub fn bind(&mut self, schema: &'static str, relationship: &'static str, target: String) {
        self.schemas.extend((!self.schemas.contains(&schema)).then_some(schema));
        self.relationships.push((relationship, vec![target]));
    }

    pub fn with_material(mut self, material: String) -> Self {
        self.bind("MaterialBindingAPI", "material:binding", material);
        self
    }
}

impl Attribute {
    /// One with no value, such as a shader's output.
    pub fn declared(name: &str, kind: Kind) -> Self {
        Self { name: name.to_owned(), type_name: kind.name.to_owned(), ..Self::default() }
    }

    pub fn new(name: &str, value: impl Into<Value>) -> Self {
        let value = value.into();
        Self { name: name.to_owned(), type_name: value.type_name(), default: Some(value), ..Self::default() }
    }

    pub fn uniform(name: &str, value: impl Into<Value>) -> Self {
        Self { is_uniform: true, ..Self::new(name, value) }
    }

    pub fn primvar(name: &str, interpolation: &str, value: impl Into<Value>) -> Self {
        Self { metadata: vec![("interpolation", Value::token(interpolation))], ..Self::new(name, value) }
    }

    pub fn connected(name: &str, kind: Kind, source: String) -> Self {
        Self { connection: Some(source), ..Self::declared(name, kind) }
    }

    /// There is at least one sample.
    pub fn sampled(name: &str, samples: Vec<(f64, Value)>) -> Self {
        Self { name: name.to_owned(), type_name: samples[0].1.type_name(), samples, ..Self::default() }
    }

    /// As [`sampled`](Self::sampled), but a value that never changes is written once.
    pub fn changing(name: &str, mut samples: Vec<(f64, Value)>) -> Self {
        if samples.iter().all(|sample| sample.1 == samples[0].1) {
            return Self::new(name, samples.swap_remove(0).1);
        }
        Self::sampled(name, samples)
    }
}

//! An ASCII FBX limb that tests bend to their needs.

use std::fmt::{Display, Write};

use glam::{Vec3, vec3};

/// At rest. The first two follow the hip, the third the knee, and the fourth both.
pub const POINTS: [Vec3; 4] = [vec3(0.0, 1.0, 0.0), vec3(1.0, 1.0, 0.0), vec3(1.0, 2.0, 0.0), vec3(0.0, 3.0, 0.0)];
/// Once the knee has turned a quarter about Z.
pub const BENT: [Vec3; 4] = [POINTS[0], POINTS[1], vec3(0.0, 3.0, 0.0), vec3(-0.5, 2.5, 0.0)];

pub const HIP: u32 = 1;
pub const KNEE: u32 = 2;
pub const BODY: u32 = 3;
pub const QUAD: u32 = 4;
pub const SKIN: u32 = 5;

/// Objects are numbered from 1, each as its opening line, its properties and the rest. It has 24 frames a second.
#[derive(Clone, Default)]
pub struct Limb {
    pub settings: String,
    objects: Vec<[String; 3]>,
    connections: String,
    layer: u32,
}

pub fn list<T: Display>(name: &str, values: &[T]) -> String {
    let all: Vec<_> = values.iter().map(T::to_string).collect();
    format!("{name}: *{} {{\na: {}\n}}\n", all.len(), all.join(","))
}

impl Limb {
    /// The hip is at y = 1 and the knee at y = 2. The mesh has no skin.
    pub fn rigid() -> Self {
        let mut limb = Self::default();
        for (name, parent) in [("rig:hip", 0), ("genou é", HIP)] {
            let joint = limb.add("Model", name, "LimbNode", parent, "");
            limb.set(joint, "Lcl Translation", "0,1,0");
        }
        limb.add("Model", "body", "Mesh", 0, "");
        let points = list("Vertices", POINTS.map(|point| point.to_array()).as_flattened());
        limb.add("Geometry", "quad", "Mesh", BODY, &(points + &list("PolygonVertexIndex", &[0, 1, 2, -4])));
        limb
    }

    pub fn skinned() -> Self {
        let mut limb = Self::rigid();
        limb.add("Deformer", "skin", "Skin", QUAD, "");
        for (joint, points, weights) in [(HIP, &[0, 1, 3][..], &[1.0, 1.0, 0.5][..]), (KNEE, &[2, 3], &[1.0, 0.5])] {
            let raised = |name: &str, y: i32| list(name, &[1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, y, 0, 1]);
            let bind = raised("Transform", -(joint as i32)) + &raised("TransformLink", joint as i32);
            let cluster = limb.add(
                "Deformer",
                "",
                "Cluster",
                SKIN,
                &(list("Indexes", points) + &list("Weights", weights) + &bind),
            );
            limb.connect(joint, cluster, "");
            limb.add("NodeAttribute", "", "LimbNode", joint, "TypeFlags: \"Skeleton\"\n");
        }
        limb
    }

    /// Its knee turns a quarter over two seconds.
    pub fn bending() -> Self {
        let mut limb = Self::skinned();
        limb.take("bend");
        limb.key(KNEE, "Lcl Rotation", "Z", &[(0.0, 0.0), (48.0, 90.0)]);
        limb
    }

    pub fn add(&mut self, class: &str, name: &str, kind: &str, parent: u32, rest: &str) -> u32 {
        let id = self.loose(class, name, kind, rest);
        self.connect(id, parent, "");
        id
    }

    pub fn loose(&mut self, class: &str, name: &str, kind: &str, rest: &str) -> u32 {
        let id = self.objects.len() as u32 + 1;
        self.objects.push([format!("{class}: {id}, \"{class}::{name}\", \"{kind}\""), String::new(), rest.into()]);
        id
    }

    pub fn connect(&mut self, child: u32, parent: u32, property: &str) {
        let (kind, property) =
            if property.is_empty() { ("OO", String::new()) } else { ("OP", format!(",\"{property}\"")) };
        writeln!(self.connections, "C: \"{kind}\",{child},{parent}{property}").unwrap();
    }

    pub fn set(&mut self, object: u32, property: &str, value: &str) {
        writeln!(self.objects[object as usize - 1][1], "P: \"{property}\", \"\", \"\", \"A\",{value}").unwrap();
    }

    pub fn append(&mut self, object: u32, text: &str) {
        self.objects[object as usize - 1][2] += text;
    }

    /// Begins a take, which later keys go in.
    pub fn take(&mut self, name: &str) -> u32 {
        let stack = self.loose("AnimationStack", name, "", "");
        self.layer(stack);
        stack
    }

    pub fn layer(&mut self, stack: u32) -> u32 {
        self.layer = self.add("AnimationLayer", "layer", "", stack, "");
        self.layer
    }

    /// Straight lines through frames and values, on one lane of a property.
    pub fn key(&mut self, object: u32, property: &str, lane: &str, keys: &[(f64, f64)]) {
        let node = self.add("AnimationCurveNode", "", "", self.layer, "");
        self.connect(node, object, property);
        if property == "Lcl Scaling" {
            ["d|X", "d|Y", "d|Z"].into_iter().for_each(|lane| self.set(node, lane, "1"));
        }
        let (times, values): (Vec<_>, Vec<_>) =
            keys.iter().map(|key| ((key.0 * 1_924_423_250.0) as i64, key.1)).unzip();
        let kinds =
            list("KeyAttrFlags", &[4]) + &list("KeyAttrDataFloat", &[0; 4]) + &list("KeyAttrRefCount", &[keys.len()]);
        let curve =
            self.loose("AnimationCurve", "", "", &(list("KeyTime", &times) + &list("KeyValueFloat", &values) + &kinds));
        self.connect(curve, node, &format!("d|{lane}"));
    }

    /// A blend shape that moves the last point along Z to some depths, each at some percent. Gives its channel.
    pub fn shape(&mut self, stops: &[(i32, i32)]) -> u32 {
        self.shape_of(QUAD, stops)
    }

    pub fn shape_of(&mut self, mesh: u32, stops: &[(i32, i32)]) -> u32 {
        let deformer = self.add("Deformer", "shapes", "BlendShape", mesh, "");
        let percents: Vec<_> = stops.iter().map(|stop| stop.0).collect();
        let channel =
            self.add("Deformer", "shapes.smile", "BlendShapeChannel", deformer, &list("FullWeights", &percents));
        for (_, depth) in stops {
            self.add("Geometry", "", "Shape", channel, &(list("Indexes", &[3]) + &list("Vertices", &[0, 0, *depth])));
        }
        channel
    }

    pub fn text(&self) -> String {
        let object = |[head, properties, rest]: &[String; 3]| {
            format!("{head} {{\nProperties70:  {{\n{properties}}}\n{rest}}}\n")
        };
        let (objects, Self { settings, connections, .. }) = (self.objects.iter().map(object).collect::<String>(), self);
        format!(
            "; FBX 7.5.0 project file\nFBXHeaderExtension:  {{\nFBXVersion: 7500\n}}\nGlobalSettings:  {{\nProperties70:  {{\n\
             P: \"TimeMode\", \"enum\", \"\", \"\",11\n{settings}}}\n}}\nDocuments:  {{\n}}\nDefinitions:  {{\n}}\nObjects:  {{\n{objects}}}\nConnections:  {{\n{connections}}}\n"
        )
    }
}

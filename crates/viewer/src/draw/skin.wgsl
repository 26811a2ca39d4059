// `deform`, on the GPU. wardrobe.rs and poses.rs write the pool that this reads.

struct Placement {
    rotation: vec4<f32>,
    // About the camera.
    position: vec3<f32>,
    scale: f32,
    // Where its two poses are in the pool, and how far it is from the first to the second.
    poses: vec2<u32>,
    blend: f32,
    // Where its morphs' weights are.
    weights: u32,
    is_exact: u32,
    is_selected: u32,
    level: u32,
    height: f32,
}

@group(1) @binding(0) var<storage, read> pool: array<vec4<u32>>;
@group(1) @binding(1) var<storage, read> placements: array<Placement>;

struct Skinned {
    position: vec3<f32>,
    normal: vec3<f32>,
}

fn floats(at: u32) -> vec4<f32> {
    return bitcast<vec4<f32>>(pool[at]);
}

fn turned(turn: vec4<f32>, vector: vec3<f32>) -> vec3<f32> {
    return vector + 2.0 * cross(turn.xyz, cross(turn.xyz, vector) + turn.w * vector);
}

// Ten bits for each part, from -2 to 2.
fn unpacked(bits: u32) -> vec3<f32> {
    return vec3<f32>((vec3(i32(bits)) << vec3(22u, 12u, 2u)) >> vec3(22u)) / 255.0;
}

// `skin` is where the vertex's joints and weights begin, the greatest first, four to a word.
fn posed(rest: Skinned, skin: u32, words: u32, pose: u32, is_dual: bool) -> Skinned {
    var first = vec4(0.0);
    var second = vec4(0.0);
    var pivot = vec4(0.0);
    var word = vec4(0u);
    for (var at = 0u; at < 4u * words; at++) {
        if at % 4u == 0u {
            word = pool[skin + at / 4u];
        }
        let entry = word.x;
        word = word.yzwx;
        if entry == 0u {
            break;
        }
        let weight = f32(entry >> 16u) / 65535.0;
        let turn = floats(pose + 2u * (entry & 0xffffu));
        let rest_of_it = floats(pose + 2u * (entry & 0xffffu) + 1u);
        if is_dual {
            pivot = select(pivot, turn, at == 0u);
            let signed = select(-weight, weight, dot(pivot, turn) >= 0.0);
            first += signed * turn;
            second += signed * rest_of_it;
        } else {
            first += weight * vec4(turned(turn, rest.position) + rest_of_it.xyz, 1.0);
            second += weight * vec4(turned(turn, rest.normal), 0.0);
        }
    }
    if !is_dual {
        return Skinned(first.xyz / first.w, second.xyz);
    }
    let turn = normalize(first);
    let dual = second / length(first);
    let moved = 2.0 * (turn.w * dual.xyz - dual.w * turn.xyz + cross(turn.xyz, dual.xyz));
    return Skinned(turned(turn, rest.position) + moved, turned(turn, rest.normal));
}

// A vertex of something that an agent wears, in the agent's space.
fn deformed(wear: u32, vertex: u32, place: Placement) -> Skinned {
    let own = pool[wear];
    let cut = pool[wear + 1u];
    let shape = pool[own.y + 2u * vertex];
    var rest = Skinned(bitcast<vec3<f32>>(shape.xyz), unpacked(shape.w));
    if own.z != 0u && place.is_exact != 0u {
        let toward = pool[own.z + vertex];
        rest.position += bitcast<f32>(own.w) * bitcast<vec3<f32>>(toward.xyz);
        rest.normal += bitcast<f32>(own.w) * unpacked(toward.w);
    }
    let morphs = pool[own.y + 2u * vertex + 1u];
    let end = select(morphs.y, morphs.z, place.is_exact != 0u);
    for (var at = morphs.x; at < end; at++) {
        let entry = pool[own.y + at];
        let slot = entry.y >> 16u;
        let weight = floats(place.weights + slot / 4u)[slot % 4u];
        rest.position += weight * bitcast<f32>(entry.z) * vec3(unpack2x16snorm(entry.x), unpack2x16snorm(entry.y).x);
        rest.normal += weight * unpacked(entry.w);
    }
    let skin = cut.x + cut.y * vertex + 1u;
    var skinned = posed(rest, skin, cut.y - 1u, place.poses.y, cut.w != 0u);
    if place.blend < 1.0 {
        let old = posed(rest, skin, cut.y - 1u, place.poses.x, cut.w != 0u);
        skinned = Skinned(mix(old.position, skinned.position, place.blend), mix(old.normal, skinned.normal, place.blend));
    }
    return skinned;
}

// The same in the world, about the camera.
fn placed(own: Skinned, place: Placement) -> Skinned {
    return Skinned(turned(place.rotation, own.position * place.scale) + place.position, turned(place.rotation, own.normal));
}

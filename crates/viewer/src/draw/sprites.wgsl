// Sprites, as the renderer lays them on. A pixel keeps the scene's nearest depth and its furthest, and the sprites in front of
// each are summed apart, so that thick smoke behind an edge leaves the edge as it was.

@group(1) @binding(0) var scene_depth: texture_depth_multisampled_2d;

// The two depths, and a bit for each sample that goes with the further.
@group(1) @binding(0) var strata: texture_2d<f32>;
@group(1) @binding(1) var scene: texture_multisampled_2d<f32>;
@group(1) @binding(2) var<storage, read> card_texels: array<u32>;
@group(1) @binding(3) var over_near: texture_2d<f32>;
@group(1) @binding(4) var over_far: texture_2d<f32>;

const SKY_DEPTH = 1e9;
// A half float holds many of these.
const BRIGHTEST = 1e3;

@fragment
fn scene_strata(@builtin(position) pixel: vec4<f32>) -> @location(0) vec4<f32> {
    let at = pixel.xy / globals.size;
    let rise = globals.ways[0].y + at.x * globals.ways[1].y + at.y * globals.ways[2].y;
    let beyond = select(SKY_DEPTH, min(globals.ground_height / rise, SKY_DEPTH), rise < 0.0 && globals.ground_height < 0.0);
    var depths = vec4(0.0);
    for (var each = 0; each < 4; each++) {
        let own = textureLoad(scene_depth, vec2<i32>(pixel.xy), each);
        depths[each] = select(beyond, NEAR / own, own > 0.0);
    }
    let near = min(min(depths.x, depths.y), min(depths.z, depths.w));
    let far = max(max(depths.x, depths.y), max(depths.z, depths.w));
    let bits = select(vec4(0.0), vec4(1.0, 2.0, 4.0, 8.0), depths * depths > vec4(near * far));
    return vec4(near, far, dot(bits, vec4(1.0)), 0.0);
}

// The radiance that `displayed` shows as a colour, with the exposure in it.
fn exposed(shown: vec3<f32>) -> vec3<f32> {
    let own = clamp(shown, vec3(1e-9), vec3(0.998));
    let mixed = pow(KNEE * own / (1.0 - own), vec3(1.0 / CONTRAST));
    return (mixed - CROSSTALK * dot(mixed, vec3(1.0 / 3.0))) / (1.0 - CROSSTALK);
}

struct Card {
    @builtin(position) clip: vec4<f32>,
    // In texels.
    @location(0) @interpolate(linear) at: vec2<f32>,
    // With its opacity.
    @location(1) @interpolate(flat) light: vec4<f32>,
    // Its middle, its depth and its hardness.
    @location(2) @interpolate(flat) place: vec4<f32>,
    // Its first texel, its side, and whether it refracts.
    @location(3) @interpolate(flat) cell: vec3<u32>,
}

@vertex
fn card(
    @builtin(vertex_index) vertex: u32,
    @location(0) place: vec4<f32>,
    @location(1) axes: vec4<f32>,
    @location(2) light: vec4<f32>,
    @location(3) cell: vec4<u32>,
) -> Card {
    // Two triangles.
    let corner = vec2(f32(0x1Au >> vertex & 1u), f32(0x34u >> vertex & 1u));
    let pixel = place.xy + axes.xy * (2.0 * corner.x - 1.0) + axes.zw * (2.0 * corner.y - 1.0);
    let clip = (pixel / globals.size - 0.5) * vec2(2.0, -2.0);
    return Card(vec4(clip, 0.0, 1.0), corner * f32(cell.y), light, place, cell.xyz);
}

struct Layers {
    @location(0) near: vec4<f32>,
    @location(1) far: vec4<f32>,
}

@fragment
fn card_light(own: Card) -> Layers {
    let at = min(vec2<u32>(max(own.at, vec2(0.0))), vec2(own.cell.y - 1u));
    var color = unpack4x8unorm(card_texels[own.cell.x + at.y * own.cell.y + at.x]) * own.light;
    if own.cell.z != 0u {
        let turned_over = clamp(own.place.xy - (own.clip.xy - own.place.xy) * 2.5, vec2(0.0), globals.size - 1.0);
        color *= vec4(exposed(textureLoad(scene, vec2<i32>(turned_over), 0).rgb), 1.0);
    }
    color = min(color, vec4(BRIGHTEST));
    let ahead = saturate((textureLoad(strata, vec2<i32>(own.clip.xy), 0).xy - own.place.z) * own.place.w + 0.5);
    return Layers(color * ahead.x, color * ahead.y);
}

@fragment
fn scene_under_cards(@builtin(position) pixel: vec4<f32>) -> @location(0) vec4<f32> {
    let at = vec2<i32>(pixel.xy);
    let bits = u32(textureLoad(strata, at, 0).z);
    let near = min(textureLoad(over_near, at, 0), vec4(6e4));
    let far = min(textureLoad(over_far, at, 0), vec4(6e4));
    var cards = vec4(0.0);
    var shown = vec3(0.0);
    var radiance = vec3(0.0);
    for (var each = 0u; each < 4u; each++) {
        let over = select(near, far, (bits >> each & 1u) != 0u);
        let under = textureLoad(scene, at, each).rgb;
        cards += 0.25 * over;
        shown += 0.25 * saturate(1.0 - over.a) * under;
        radiance += 0.25 * saturate(1.0 - over.a) * exposed(under);
    }
    if all(cards == vec4(0.0)) {
        return vec4(shown, 1.0);
    }
    // A plate has no view transform, so they have it alone.
    if globals.plate_fit > 0.0 {
        let alpha = max(cards.a, saturate(max(cards.r, max(cards.g, cards.b))));
        return vec4(shown + alpha * displayed(cards.rgb / (max(alpha, 1e-6) * globals.exposure), pixel.xy).rgb, 1.0);
    }
    return displayed((radiance + cards.rgb) / globals.exposure, pixel.xy);
}

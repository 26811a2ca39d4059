// Light, and the entry points. All positions are about the camera.

struct Globals {
    clip_from_near: mat4x4<f32>,
    cascades: array<mat4x4<f32>, 3>,
    // To the block of the shadow of sprites, or zero if they cast none.
    shade_from_near: mat4x4<f32>,
    // For each cascade: how far it reaches, and its texel's width.
    reaches: vec4<f32>,
    texels: vec4<f32>,
    // The way through the picture's top left, and how that changes across it and down it.
    ways: array<vec4<f32>, 3>,
    levels: array<vec4<f32>, 5>,
    to_sun: vec3<f32>,
    exposure: f32,
    sun: vec3<f32>,
    shows_levels: u32,
    zenith: vec3<f32>,
    // The picture's height over the plate's, or 0 with no plate.
    plate_fit: f32,
    horizon: vec3<f32>,
    ground_height: f32,
    ground: vec3<f32>,
    // Pixels in a point of a line's width.
    line_scale: f32,
    camera: vec3<f32>,
    size: vec2<f32>,
}

struct Film {
    scale: vec2<f32>,
    cutoff: f32,
}

@group(0) @binding(0) var<uniform> globals: Globals;
@group(2) @binding(0) var image: texture_2d<f32>;
@group(2) @binding(1) var image_sampler: sampler;
@group(2) @binding(2) var<uniform> film: Film;
// The crowd's cascades, then the set's.
@group(3) @binding(0) var shadows: texture_depth_2d_array;
@group(3) @binding(1) var shadow_sampler: sampler_comparison;
@group(3) @binding(2) var plate: texture_2d<f32>;
@group(3) @binding(3) var plate_sampler: sampler;
@group(3) @binding(4) var shade: texture_3d<f32>;

const PI = 3.14159265;

struct Surface {
    @builtin(position) clip: vec4<f32>,
    @location(0) position: vec3<f32>,
    // With the share of the sky that those around it leave.
    @location(1) @interpolate(perspective, centroid) normal: vec4<f32>,
    @location(2) uv: vec2<f32>,
    @location(3) @interpolate(perspective, centroid) color: vec3<f32>,
    // Its emission, then its roughness and how metallic it is, as halves. Then where the bits of its hidden triangles
    // are, or for the set, whether the plate shows it.
    @location(4) @interpolate(flat) finish: vec4<u32>,
    // That of its position, but never from beyond its triangle.
    @location(5) @interpolate(perspective, centroid) height: f32,
}

@vertex
fn agent(@builtin(vertex_index) vertex: u32, @location(0) wear: u32) -> Surface {
    let place = placements[pool[wear].x];
    let own = deformed(wear, vertex, place);
    let near = placed(own, place);
    let cut = pool[wear + 1u];
    let paint = pool[cut.x + cut.y * vertex];
    let finish = pool[wear + 2u];
    let rest = vec4(unpack2x16float(finish.y), unpack2x16float(finish.w));
    var color = vec3(unpack2x16float(finish.x), rest.x) * vec3(unpack2x16float(paint.z), unpack2x16float(paint.w).x);
    var glow = vec3(unpack2x16float(finish.z), rest.z);
    if globals.shows_levels != 0u {
        color = globals.levels[place.level].rgb;
        glow = 0.3 * color;
    }
    if place.is_selected != 0u {
        // A rim, which leaves the look to be seen.
        let rim = 1.0 - abs(dot(normalize(near.normal), normalize(near.position)));
        glow += vec3(1.0, 0.33, 0.0) * (0.09 + 1.6 * rim * rim) / globals.exposure;
    }
    let open = mix(0.5, 1.0, saturate(own.position.y / place.height));
    let packed = vec4(pack2x16float(glow.rg), pack2x16float(glow.bb), pack2x16float(rest.yw), cut.z);
    let clip = globals.clip_from_near * vec4(near.position, 1.0);
    return Surface(clip, near.position, vec4(near.normal, open), bitcast<vec2<f32>>(paint.xy), color, packed, near.position.y);
}

@vertex
fn agent_shadow(@builtin(vertex_index) vertex: u32, @location(0) wear: u32) -> @builtin(position) vec4<f32> {
    let place = placements[pool[wear].x];
    return globals.clip_from_near * vec4(placed(deformed(wear, vertex, place), place).position, 1.0);
}

@vertex
fn solid(
    @location(0) own: vec3<f32>,
    @location(1) normal: vec3<f32>,
    @location(2) uv: vec2<f32>,
    @location(3) color: vec3<f32>,
    @location(4) finish: vec3<u32>,
    @location(5) rotation: vec4<f32>,
    @location(6) origin: vec3<f32>,
    @location(7) is_in_plate: u32,
    // With its scale.
    @location(8) tint: vec4<f32>,
) -> Surface {
    let position = turned(rotation, own) * tint.w + origin;
    let clip = globals.clip_from_near * vec4(position, 1.0);
    return Surface(clip, position, vec4(turned(rotation, normal), 1.0), uv, color * tint.rgb, vec4(finish, is_in_plate), position.y);
}

fn texel_of(uv: vec2<f32>) -> vec4<f32> {
    return textureSample(image, image_sampler, vec2(uv.x * film.scale.x, 1.0 - uv.y * film.scale.y));
}

// The share of the sun that the crowd and the sprites leave to a point, and that the set does.
fn sunlit(position: vec3<f32>, normal: vec3<f32>) -> vec2<f32> {
    var clear = vec2(1.0);
    if globals.shade_from_near[3].w != 0.0 {
        clear.x = textureSampleLevel(shade, plate_sampler, (globals.shade_from_near * vec4(position, 1.0)).xyz, 0.0).r;
    }
    var cascade = 3;
    var at = vec3(0.0);
    for (var each = 2; each >= 0; each--) {
        let lifted = position + normal * (1.5 * globals.texels[each] + 0.004);
        let own = (globals.cascades[each] * vec4(lifted, 1.0)).xyz;
        if length(position) < globals.reaches[each] && all(abs(own.xy) < vec2(0.995)) {
            cascade = each;
            at = vec3(own.xy * vec2(0.5, -0.5) + 0.5, saturate(own.z));
        }
    }
    if cascade == 3 {
        return clear;
    }
    var sum = vec2(0.0);
    for (var tap = 0; tap < 4; tap++) {
        let uv = at.xy + (vec2(f32(tap & 1), f32(tap >> 1u)) - 0.5) / f32(textureDimensions(shadows).x);
        sum.x += textureSampleCompareLevel(shadows, shadow_sampler, uv, cascade, at.z);
        sum.y += textureSampleCompareLevel(shadows, shadow_sampler, uv, cascade + 3, at.z);
    }
    return clear * sum / 4.0;
}

fn sky(way: vec3<f32>) -> vec3<f32> {
    let low = 1.0 - saturate(way.y);
    return mix(globals.zenith, globals.horizon, low * low * low * low);
}

// The light from the sky and the ground on a surface, over pi.
fn ambient(normal: vec3<f32>) -> vec3<f32> {
    let above = mix(globals.zenith, globals.horizon, mix(0.3, 0.14, saturate(normal.y)));
    let below = globals.ground * (0.7 * globals.sun * saturate(globals.to_sun.y) / PI + above);
    // Walls and people hide some of it from most surfaces.
    return mix(0.75, 0.98, saturate(normal.y)) * mix(below, above, 0.5 + 0.5 * normal.y);
}

// The renderer's view transform, dithered.
fn displayed(radiance: vec3<f32>, pixel: vec2<f32>) -> vec4<f32> {
    let color = clamp(radiance * globals.exposure, vec3(1e-6), vec3(1e4));
    let raised = pow(mix(color, vec3(dot(color, vec3(1.0 / 3.0))), CROSSTALK), vec3(CONTRAST));
    let dither = fract(dot(pixel, vec2(0.7548777, 0.5698403))) - 0.5;
    let shown = raised / (raised + KNEE);
    return vec4(shown + sqrt(shown) * dither * (2.0 / 255.0), 1.0);
}

fn plate_at(pixel: vec2<f32>) -> vec3<f32> {
    let at = pixel / globals.size;
    return textureSampleLevel(plate, plate_sampler, vec2(at.x, 0.5 + (at.y - 0.5) * globals.plate_fit), 0.0).rgb;
}

// The plate, less the share of its light that the crowd takes away.
fn held_out(position: vec3<f32>, normal: vec3<f32>, pixel: vec2<f32>) -> vec4<f32> {
    let lit = sunlit(position, normal);
    let sun = globals.sun * saturate(dot(normal, globals.to_sun)) * lit.y / PI;
    let rest = ambient(normal) + 1e-3;
    return vec4(plate_at(pixel) * (sun * lit.x + rest) / (sun + rest), 1.0);
}

// The normal on the side that is seen. A mesh that has none is flat.
fn facing(surface: Surface) -> vec3<f32> {
    let flat = normalize(cross(dpdy(surface.position), dpdx(surface.position)));
    let own = surface.normal.xyz;
    return select(flat, normalize(own) * select(-1.0, 1.0, dot(own, flat) > -0.3 * length(own)), dot(own, own) > 1e-8);
}

fn shaded(surface: Surface, normal: vec3<f32>, color: vec3<f32>) -> vec4<f32> {
    let finish = unpack2x16float(surface.finish.z);
    let to_eye = -normalize(surface.position);
    let lit = sunlit(surface.position, normal);
    let sun = globals.sun * saturate(dot(normal, globals.to_sun)) * lit.x * lit.y;
    let around = ambient(normal) * surface.normal.w;
    let width = max(finish.x * finish.x * finish.x * finish.x, 2e-3);
    let half_way = normalize(to_eye + globals.to_sun);
    let aligned = saturate(dot(normal, half_way));
    let spread = aligned * aligned * (width - 1.0) + 1.0;
    let glint = width / (4.0 * PI * spread * spread * max(pow(dot(to_eye, half_way), 2.0), 0.25));
    let bounced = reflect(-to_eye, normal);
    let mirrored = ambient(bounced) * surface.normal.w;
    // What is as smooth as water shows the sky at a glancing angle.
    let sheen = saturate(1.3 - 5.0 * finish.x) * pow(1.0 - saturate(dot(normal, to_eye)), 5.0) * step(0.0, bounced.y);
    let gloss = mix(vec3(0.04), color, finish.y) * (sun * glint + mirrored) + sheen * sky(bounced);
    let glow = vec3(unpack2x16float(surface.finish.x), unpack2x16float(surface.finish.y).x);
    return displayed(saturate(color) * (0.96 - 0.96 * finish.y) * (sun / PI + around) + gloss + glow, surface.clip.xy);
}

@fragment
fn agent_light(surface: Surface, @builtin(primitive_index) triangle: u32) -> @location(0) vec4<f32> {
    let texel = texel_of(surface.uv);
    let normal = facing(surface);
    let hidden = surface.finish.w;
    let is_hidden = hidden != 0u && (pool[hidden + triangle / 128u][triangle / 32u % 4u] >> (triangle % 32u) & 1u) != 0u;
    if is_hidden || texel.a < film.cutoff {
        discard;
    }
    return shaded(surface, normal, surface.color * select(texel.rgb, vec3(1.0), globals.shows_levels != 0u));
}

@fragment
fn solid_light(surface: Surface) -> @location(0) vec4<f32> {
    let texel = texel_of(surface.uv);
    let normal = facing(surface);
    // The endless ground has no depth of its own with which to hide the edges of covers.
    let is_buried = globals.ground_height < 0.0 && surface.height < 1.00001 * globals.ground_height - 1e-4;
    if is_buried || texel.a < film.cutoff {
        discard;
    }
    if surface.finish.w != 0u {
        return held_out(surface.position, normal, surface.clip.xy);
    }
    return shaded(surface, normal, surface.color * texel.rgb);
}

@fragment
fn solid_cut_out(surface: Surface) {
    if texel_of(surface.uv).a < film.cutoff {
        discard;
    }
}

@vertex
fn screen(@builtin(vertex_index) vertex: u32) -> @builtin(position) vec4<f32> {
    return vec4(f32(vertex & 1u) * 4.0 - 1.0, f32(vertex >> 1u) * 4.0 - 1.0, 0.0, 1.0);
}

// The sky and the endless ground, which are behind all else.
@fragment
fn distance_light(@builtin(position) pixel: vec4<f32>) -> @location(0) vec4<f32> {
    let at = pixel.xy / globals.size;
    let way = normalize(globals.ways[0].xyz + at.x * globals.ways[1].xyz + at.y * globals.ways[2].xyz);
    let up = vec3(0.0, 1.0, 0.0);
    let position = way * (globals.ground_height / min(way.y, -1e-6));
    let ground = select(0.0, saturate(0.5 - way.y / max(fwidth(way.y), 1e-9)), globals.ground_height < 0.0);
    if globals.plate_fit > 0.0 {
        return mix(vec4(plate_at(pixel.xy), 1.0), held_out(position, up, pixel.xy), ground);
    }
    let surface = Surface(pixel, position, vec4(up, 1.0), at, globals.ground, vec4(0u, 0u, pack2x16float(vec2(0.8, 0.0)), 0u), position.y);
    let above = displayed(sky(way), pixel.xy);
    if ground == 0.0 {
        return above;
    }
    return mix(above, shaded(surface, up, globals.ground), ground);
}

struct Mark {
    @builtin(position) clip: vec4<f32>,
    @location(0) color: vec4<f32>,
}

// A corner of a line of some width toward `other`, or of a triangle. Marks are in the world.
@vertex
fn mark(
    @location(0) own: vec3<f32>,
    @location(1) side: f32,
    @location(2) other: vec3<f32>,
    @location(3) color: vec4<f32>,
    @location(4) is_on_top: u32,
) -> Mark {
    var clip = globals.clip_from_near * vec4(own - globals.camera, 1.0);
    var far_end = globals.clip_from_near * vec4(other - globals.camera, 1.0);
    let near = 1.5 * clip.z;
    if side != 0.0 && (clip.w < near) != (far_end.w < near) {
        let crossing = mix(clip, far_end, (near - clip.w) / (far_end.w - clip.w));
        far_end = select(far_end, crossing, far_end.w < near);
        clip = select(clip, crossing, clip.w < near);
    }
    let along = (far_end.xy / far_end.w - clip.xy / clip.w) * globals.size;
    let across = vec2(-along.y, along.x) / max(length(along), 1e-6) * side * globals.line_scale / globals.size;
    // It is drawn as if a little nearer, so that it shows on the floor that it lies on.
    let depth = select(clip.z * 1.02, max(clip.z, 0.999 * clip.w), is_on_top != 0u);
    return Mark(vec4(clip.xy + select(across, vec2(0.0), side == 0.0) * clip.w, depth, clip.w), vec4(pow(color.rgb, vec3(2.2)), color.a));
}

@fragment
fn mark_light(own: Mark) -> @location(0) vec4<f32> {
    return own.color;
}

//! The passes of a frame, and the textures that they draw into.

use std::sync::{Arc, Weak};

use bytemuck::{Pod, Zeroable};
use eframe::wgpu::{self, BindingResource, LoadOp, StoreOp, TextureUsages};
use glam::{Mat4, UVec2, Vec3, Vec4};
use image::{RgbImage, RgbaImage};
use walla_base::Result;
use walla_geom::Wrap;

use super::cascades::{BANDS, Cascades, SIDE};
use super::kit::{COLOR, DEPTH, SAMPLES};
use super::sprites::{Easel, shade_block};
use super::stances::Stances;
use super::{Framing, Kit, textures};
use crate::overlays::{self, Overlay};
use crate::stage::{Backdrop, Stage};

/// As in shade.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Globals {
    clip_from_near: Mat4,
    cascades: [Mat4; 3],
    shade_from_near: Mat4,
    reaches: Vec4,
    texels: Vec4,
    ways: [Vec4; 3],
    levels: [Vec4; 5],
    to_sun: Vec3,
    exposure: f32,
    sun: Vec3,
    shows_levels: u32,
    zenith: Vec3,
    plate_fit: f32,
    horizon: Vec3,
    ground_height: f32,
    ground: Vec3,
    line_scale: f32,
    camera: Vec4,
    size: Vec4,
}

/// What a picture of one size is drawn into.
struct Canvas {
    samples: wgpu::TextureView,
    depth: wgpu::TextureView,
    picture: wgpu::TextureView,
    /// Once there have been sprites.
    easel: Option<Easel>,
}

pub struct Painter {
    kit: Arc<Kit>,
    canvas: Canvas,
    /// The crowd's maps and then the set's: all together, and each.
    shadows: (wgpu::TextureView, [wgpu::TextureView; 6]),
    /// What the set's maps were last drawn for, unless they have props in them.
    shadowed: Option<(Weak<Backdrop>, Cascades)>,
    /// For each cascade, and then for the picture.
    globals: [(wgpu::Buffer, wgpu::BindGroup); 4],
    /// For shadows and for the plate.
    samplers: [wgpu::Sampler; 2],
    no_plate: wgpu::TextureView,
    /// The shadow of sprites.
    shade: wgpu::TextureView,
    stances: wgpu::Buffer,
    /// Whether the last picture lacks some sprites or copies, since there were too many.
    pub is_capped: bool,
}

impl Canvas {
    fn new(kit: &Kit, [width, height]: [u32; 2]) -> Self {
        let view = |format, usage, samples| {
            let kind = (format, TextureUsages::RENDER_ATTACHMENT | usage);
            kit.gpu.texture([width, height, 1], kind, (samples, 1)).create_view(&Default::default())
        };
        Self {
            samples: view(COLOR, TextureUsages::empty(), SAMPLES),
            depth: view(DEPTH, TextureUsages::TEXTURE_BINDING, SAMPLES),
            picture: view(COLOR, TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_SRC, 1),
            easel: None,
        }
    }

    fn size(&self) -> [u32; 2] {
        [self.picture.texture().width(), self.picture.texture().height()]
    }
}

fn globals(stage: &Stage, framing: &Framing, cascades: &Cascades) -> Globals {
    let (Framing { eye, plate, .. }, look) = (framing, &stage.scene.plan.look);
    let (daylight, [corner, right, _, bottom]) = (look.daylight(framing.frame), eye.corners());
    let (size, ground) = (UVec2::from(eye.size).as_vec2(), &stage.backdrop.endless);
    let shade = framing.sprites().and_then(|own| own.shade.as_ref());
    Globals {
        clip_from_near: eye.clip_from_near(),
        cascades: cascades.each.map(|own| own.clip_from_near(eye.view.position)),
        shade_from_near: shade.map_or(Mat4::ZERO, |own| own.block_from_near(eye.view.position)),
        reaches: Vec3::from(cascades.each.map(|own| own.reach)).extend(0.0),
        texels: Vec3::from(cascades.each.map(|own| own.texel())).extend(0.0),
        ways: [corner, right - corner, bottom - corner].map(|way| way.extend(0.0)),
        levels: [0, 1, 2, 3, 4].map(|level| walla_render::level_color(level).extend(1.0)),
        to_sun: daylight.to_sun,
        exposure: look.render.exposure.exp2(),
        sun: daylight.sun,
        shows_levels: framing.overlays.contains(&Overlay::Levels).into(),
        zenith: daylight.zenith,
        plate_fit: plate.as_ref().map_or(0.0, |plate| plate.aspect() * size.y / size.x),
        horizon: daylight.horizon,
        ground_height: ground.height - eye.position().y,
        ground: ground.color,
        line_scale: framing.line_scale,
        camera: eye.position().extend(0.0),
        size: size.extend(0.0).extend(0.0),
    }
}

impl Painter {
    pub fn new(kit: &Arc<Kit>) -> Self {
        let gpu = &kit.gpu;
        let maps = gpu.texture(
            [SIDE, SIDE, 6],
            (DEPTH, TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING),
            (1, 1),
        );
        let map = |layer: usize| {
            let (dimension, base_array_layer) = (Some(wgpu::TextureViewDimension::D2), layer as u32);
            maps.create_view(&wgpu::TextureViewDescriptor {
                dimension,
                base_array_layer,
                array_layer_count: Some(1),
                ..Default::default()
            })
        };
        let globals = |_| {
            let buffer = gpu.buffer(size_of::<Globals>(), wgpu::BufferUsages::UNIFORM);
            (buffer.clone(), gpu.bind(&kit.layouts[0], [buffer.as_entire_binding()]))
        };
        Self {
            kit: kit.clone(),
            canvas: Canvas::new(kit, [1; 2]),
            shadows: (maps.create_view(&Default::default()), std::array::from_fn(map)),
            shadowed: None,
            globals: std::array::from_fn(globals),
            samplers: [Some(wgpu::CompareFunction::GreaterEqual), None]
                .map(|own| textures::sampler(gpu, [Wrap::Clamp; 2], own)),
            no_plate: textures::upload(gpu, RgbaImage::new(1, 1), false),
            shade: shade_block(gpu),
            stances: gpu.buffer(0, wgpu::BufferUsages::VERTEX),
            is_capped: false,
        }
    }

    /// What was last drawn, with its sRGB values as they are, which is how egui takes them.
    pub fn picture(&self) -> wgpu::TextureView {
        let format = Some(COLOR.remove_srgb_suffix());
        self.canvas.picture.texture().create_view(&wgpu::TextureViewDescriptor { format, ..Default::default() })
    }

    /// Sends a frame to the GPU, and does not wait for it.
    pub fn draw(&mut self, stage: &Stage, framing: &Framing) -> Result<()> {
        let (kit, gpu, mut troupe) = (&*self.kit, &self.kit.gpu, stage.troupe());
        if self.canvas.size() != framing.eye.size {
            self.canvas = Canvas::new(kit, framing.eye.size);
        }
        let cascades = troupe.prepare(kit, framing, stage.scene.plan.look.daylight(framing.frame).to_sun)?;
        let (all, inks) = (globals(stage, framing, &cascades), overlays::inks(stage, framing, &troupe.seen));
        for ((buffer, _), clip_from_near) in
            self.globals.iter().zip(all.cascades.into_iter().chain([all.clip_from_near]))
        {
            gpu.queue.write_buffer(buffer, 0, bytemuck::bytes_of(&Globals { clip_from_near, ..all }));
        }
        let Stances { calls: solids, all: stances, is_capped } = Stances::new(stage, framing);
        gpu.refill(&mut self.stances, &stances);
        self.is_capped = is_capped || framing.sprites().is_some_and(|own| own.is_capped);
        if let Some(sprites) = framing.sprites() {
            let easel = self.canvas.easel.get_or_insert_with(|| Easel::new(gpu, framing.eye.size));
            easel.load((stage, framing), sprites, &self.shade)?;
        }
        let is_still = solids[0].is_of_set && solids[1..].iter().all(|own| !own.is_of_set);
        let last = std::mem::replace(&mut self.shadowed, is_still.then(|| (Arc::downgrade(&stage.backdrop), cascades)));
        let is_kept =
            is_still && last.is_some_and(|last| last.0.as_ptr() == Arc::as_ptr(&stage.backdrop) && last.1 == cascades);
        let crowd = troupe.group(kit);
        let begin = |encoder: &mut wgpu::CommandEncoder,
                     color: &[_],
                     (view, load): (&wgpu::TextureView, _),
                     globals: usize| {
            let depth_ops = Some(wgpu::Operations { load, store: StoreOp::Store });
            let depth_stencil_attachment =
                Some(wgpu::RenderPassDepthStencilAttachment { view, depth_ops, stencil_ops: None });
            let targets =
                wgpu::RenderPassDescriptor { color_attachments: color, depth_stencil_attachment, ..Default::default() };
            let mut pass = encoder.begin_render_pass(&targets).forget_lifetime();
            for (group, at) in [&self.globals[globals].1, &crowd, &kit.textures.white.group].into_iter().zip(0..) {
                pass.set_bind_group(at, group, &[]);
            }
            pass.set_vertex_buffer(1, self.stances.slice(..));
            pass
        };
        gpu.submit(|encoder| {
            for (at, map) in self.shadows.1.iter().enumerate().take(if is_kept { 3 } else { 6 }) {
                let (mut pass, is_of_set) = (begin(encoder, &[], (map, LoadOp::Clear(0.0)), at % 3), at >= 3);
                for own in solids.iter().filter(|own| own.is_of_set == is_of_set) {
                    own.solid.draw(&mut pass, kit.solid_shadows.each_ref(), own.instances.clone());
                }
                if !is_of_set {
                    pass.set_pipeline(&kit.agent_shadows);
                    troupe.queue.draw(&mut pass, &troupe.wardrobe, Cascades::bands(at), false);
                }
            }
            let Canvas { samples: view, depth, picture, easel } = &self.canvas;
            let (easel, lighting) = (easel.as_ref().filter(|_| framing.sprites().is_some()), self.lighting(framing));
            let color = |view, load, resolve_target: Option<_>| {
                let store = if resolve_target.is_some() { StoreOp::Discard } else { StoreOp::Store };
                let ops = wgpu::Operations { load, store };
                [Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target, ops })]
            };
            let black = LoadOp::Clear(wgpu::Color::BLACK);
            let first = easel.map_or(color(view, black, Some(picture)), |easel| color(&easel.scene, black, None));
            let mut pass = begin(encoder, &first, (depth, LoadOp::Clear(0.0)), 3);
            pass.set_bind_group(3, &lighting, &[]);
            pass.set_pipeline(&kit.agents);
            troupe.queue.draw(&mut pass, &troupe.wardrobe, 0..BANDS, true);
            solids.iter().for_each(|own| own.solid.draw(&mut pass, [&kit.solids; 2], own.instances.clone()));
            pass.set_pipeline(&kit.distance);
            pass.draw(0..3, 0..1);
            if let Some(easel) = easel {
                drop(pass);
                easel.lay((kit, &self.globals[3].1), encoder, [depth, view]);
                pass = begin(encoder, &color(view, LoadOp::Load, Some(picture)), (depth, LoadOp::Load), 3);
                pass.set_bind_group(3, &lighting, &[]);
            }
            pass.set_pipeline(&kit.marks);
            inks.iter().for_each(|ink| ink.draw(&mut pass));
        });
        gpu.check()
    }

    fn lighting(&self, framing: &Framing) -> wgpu::BindGroup {
        let plate = framing.plate.as_ref().map_or(&self.no_plate, |plate| &plate.0);
        let [shadows, plate, shade] = [&self.shadows.0, plate, &self.shade].map(BindingResource::TextureView);
        let [comparing, filtering] = self.samplers.each_ref().map(BindingResource::Sampler);
        self.kit.gpu.bind(&self.kit.layouts[3], [shadows, comparing, plate, filtering, shade])
    }

    /// Waits for what was last drawn, and fetches it.
    pub fn read(&self) -> Result<RgbImage> {
        let (texture, [width, height]) = (self.canvas.picture.texture(), self.canvas.size());
        let row = (4 * width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let bytes = self.kit.gpu.read((row * height) as usize, |encoder, buffer| {
            let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(row), ..Default::default() };
            encoder.copy_texture_to_buffer(
                texture.as_image_copy(),
                wgpu::TexelCopyBufferInfo { buffer, layout },
                texture.size(),
            );
        })?;
        Ok(RgbImage::from_fn(width, height, |x, y| [0, 1, 2].map(|at| bytes[(y * row + 4 * x + at) as usize]).into()))
    }
}

//! Lays sprites over a scene that has been drawn. The renderer's own code makes the cards, and sprites.wgsl blends them.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use eframe::wgpu::{self, BindingResource, BindingType, TextureFormat, TextureUsages, vertex_attr_array};
use glam::Vec4;
use rayon::prelude::*;
use walla_base::{Diagnostic, Result};
use walla_render::{Card, LitSprites, RenderSettings, Shade};

use super::kit::{COLOR, SAMPLES, layout, stream};
use super::{Framing, Kit};
use crate::Gpu;
use crate::stage::Stage;

const STRATA: TextureFormat = TextureFormat::Rgba32Float;
/// The light that sprites add, and their cover.
const LAYER: TextureFormat = TextureFormat::Rgba16Float;

/// As `card` in sprites.wgsl takes one.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Instance {
    place: Vec4,
    axes: Vec4,
    light: Vec4,
    cell: [u32; 4],
}

impl From<&Card> for Instance {
    fn from(own: &Card) -> Self {
        Self {
            place: own.middle.extend(own.depth).extend(own.hardness),
            axes: (own.axes[0], own.axes[1]).into(),
            light: own.light.extend(own.opacity),
            cell: [own.first, own.side, own.refracts.into(), 0],
        }
    }
}

/// One pass, and the layout of what it reads beside the globals.
pub struct Step(wgpu::RenderPipeline, wgpu::BindGroupLayout);

/// Those that find the scene's depths, sum the cards, and put those over the scene.
pub fn steps(gpu: &Gpu, module: &wgpu::ShaderModule, globals: &wgpu::BindGroupLayout) -> [Step; 3] {
    let texture = |sample_type, multisampled| BindingType::Texture {
        sample_type,
        view_dimension: wgpu::TextureViewDimension::D2,
        multisampled,
    };
    let [flat, samples] = [false, true].map(|many| texture(wgpu::TextureSampleType::Float { filterable: false }, many));
    let ty = wgpu::BufferBindingType::Storage { read_only: true };
    let texels = BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
    let target = |format, blend| Some(wgpu::ColorTargetState { format, blend, write_mask: wgpu::ColorWrites::ALL });
    let step = |reads: &[_], [vertex, fragment]: [&str; 2], buffers: &[_], (targets, count): (&[_], u32)| {
        let own = layout(gpu, reads);
        let bind_group_layouts = &[Some(globals), Some(&own)];
        let groups = wgpu::PipelineLayoutDescriptor { label: None, bind_group_layouts, immediate_size: 0 };
        let pipeline = gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(fragment),
            layout: Some(&gpu.device.create_pipeline_layout(&groups)),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(vertex),
                compilation_options: Default::default(),
                buffers,
            },
            primitive: Default::default(),
            depth_stencil: None,
            multisample: wgpu::MultisampleState { count, ..Default::default() },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some(fragment),
                compilation_options: Default::default(),
                targets,
            }),
            multiview_mask: None,
            cache: None,
        });
        Step(pipeline, own)
    };
    let card = vertex_attr_array![0 => Float32x4, 1 => Float32x4, 2 => Float32x4, 3 => Uint32x4];
    let (cards, depth) =
        ([stream(wgpu::VertexStepMode::Instance, &card)], texture(wgpu::TextureSampleType::Depth, true));
    let layers = [LAYER; 2].map(|format| target(format, Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING)));
    [
        step(&[depth], ["screen", "scene_strata"], &[], (&[target(STRATA, None)], 1)),
        step(&[flat, samples, texels], ["card", "card_light"], &cards, (&layers, 1)),
        step(
            &[flat, samples, texels, flat, flat],
            ["screen", "scene_under_cards"],
            &[],
            (&[target(COLOR, None)], SAMPLES),
        ),
    ]
}

/// A block for the shadow of sprites.
pub fn shade_block(gpu: &Gpu) -> wgpu::TextureView {
    let block = gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: Shade::SIZE.x, height: Shade::SIZE.y, depth_or_array_layers: Shade::SIZE.z },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D3,
        format: TextureFormat::R8Unorm,
        usage: TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST,
        view_formats: &[],
    });
    block.create_view(&Default::default())
}

/// What sprites are drawn with and into, at one size.
pub struct Easel {
    /// What the scene is drawn into first.
    pub scene: wgpu::TextureView,
    strata: wgpu::TextureView,
    layers: [wgpu::TextureView; 2],
    /// Those whose texels and shade the GPU has.
    loaded: Option<Arc<LitSprites>>,
    texels: wgpu::Buffer,
    cards: wgpu::Buffer,
    count: u32,
}

impl Easel {
    pub fn new(gpu: &Gpu, [width, height]: [u32; 2]) -> Self {
        let view = |format, samples| {
            let kind = (format, TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING);
            gpu.texture([width, height, 1], kind, (samples, 1)).create_view(&Default::default())
        };
        Self {
            scene: view(COLOR, SAMPLES),
            strata: view(STRATA, 1),
            layers: [LAYER; 2].map(|format| view(format, 1)),
            loaded: None,
            texels: gpu.buffer(0, wgpu::BufferUsages::STORAGE),
            cards: gpu.buffer(0, wgpu::BufferUsages::VERTEX),
            count: 0,
        }
    }

    /// Gives the GPU some sprites as a picture has them, and puts their shadow in a block. Only the shot's own camera blurs them
    /// by its travel and its focus.
    pub fn load(
        &mut self,
        (stage, framing): (&Stage, &Framing),
        sprites: &Arc<LitSprites>,
        block: &wgpu::TextureView,
    ) -> Result<()> {
        let (gpu, look, Framing { eye, frame, .. }) = (&stage.kit.gpu, &stage.scene.plan.look, framing);
        if self.loaded.as_ref().is_none_or(|last| !last.shares_texels(sprites)) {
            let (texels, limits) = (sprites.texels(), gpu.device.limits());
            if 4 * texels.len() as u64 > limits.max_buffer_size.min(limits.max_storage_buffer_binding_size) {
                let error = Diagnostic::error("the images of this shot's particles are too large for the GPU");
                return Err(error.hint("give them fewer cells, or switch Effects off").into());
            }
            self.texels = gpu.buffer_of(&texels, wgpu::BufferUsages::STORAGE);
        }
        let is_new = self.loaded.replace(sprites.clone()).is_none_or(|last| !Arc::ptr_eq(&last, sprites));
        if let Some(shade) = sprites.shade.as_ref().filter(|_| is_new) {
            let (bytes_per_row, rows_per_image) = (Some(Shade::SIZE.x), Some(Shade::SIZE.y));
            let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row, rows_per_image };
            gpu.queue.write_texture(block.texture().as_image_copy(), &shade.shares, layout, block.texture().size());
        }
        let (own, other) = (stage.scene.camera(), eye.view.into());
        let (camera, focus) =
            if eye.view == own.view(*frame) { (own, look.optics.focus(own, *frame)) } else { (&other, None) };
        let settings = RenderSettings { size: eye.size, ..look.render };
        // They are blended from the back, where half floats lose least.
        let cards: Vec<_> = stage.kit.threads.install(|| {
            sprites.cards((camera, *frame), &settings, focus).par_iter().rev().map(Instance::from).collect()
        });
        gpu.refill(&mut self.cards, &cards);
        self.count = cards.len() as u32;
        Ok(())
    }

    /// Puts the scene, which has some `depth`, into the samples of a picture with those that were loaded over it.
    pub fn lay(
        &self,
        (kit, globals): (&Kit, &wgpu::BindGroup),
        encoder: &mut wgpu::CommandEncoder,
        [depth, into]: [&wgpu::TextureView; 2],
    ) {
        let ([finding, summing, mixing], [near, far]) = (&kit.sprites, &self.layers);
        let mut run = |step: &Step, reads: wgpu::BindGroup, targets: &[&wgpu::TextureView], (corners, count)| {
            let ops =
                wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT), store: wgpu::StoreOp::Store };
            let attached =
                |&view| Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops });
            let color_attachments = &targets.iter().map(attached).collect::<Vec<_>>();
            let mut pass =
                encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..Default::default() });
            pass.set_pipeline(&step.0);
            pass.set_bind_group(0, globals, &[]);
            pass.set_bind_group(1, &reads, &[]);
            pass.set_vertex_buffer(0, self.cards.slice(..));
            pass.draw(0..corners, 0..count);
        };
        let (view, gpu) = (BindingResource::TextureView, &kit.gpu);
        let [strata, scene, texels] = [view(&self.strata), view(&self.scene), self.texels.as_entire_binding()];
        run(finding, gpu.bind(&finding.1, [view(depth)]), &[&self.strata], (3, 1));
        run(
            summing,
            gpu.bind(&summing.1, [strata.clone(), scene.clone(), texels.clone()]),
            &[near, far],
            (6, self.count),
        );
        run(mixing, gpu.bind(&mixing.1, [strata, scene, texels, view(near), view(far)]), &[into], (3, 1));
    }
}

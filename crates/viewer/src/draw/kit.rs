//! What all drawing shares: the layouts, the pipelines, the textures and the threads.

use std::sync::Arc;

use eframe::wgpu::{self, BindingType, vertex_attr_array};
use walla_base::{Diagnostic, Result};

use super::sprites::{self, Step};
use super::textures::Textures;
use crate::Gpu;
use crate::eye::NEAR;

pub const COLOR: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;
pub const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;
pub const SAMPLES: u32 = 4;
pub const SKIN: &str = include_str!("skin.wgsl");

pub struct Kit {
    pub gpu: Gpu,
    /// Of the shader's four groups: the globals, the crowd, a texture, and the shadows and the plate.
    pub layouts: [wgpu::BindGroupLayout; 4],
    pub agents: wgpu::RenderPipeline,
    pub agent_shadows: wgpu::RenderPipeline,
    pub solids: wgpu::RenderPipeline,
    /// For those without holes, and for those with.
    pub solid_shadows: [wgpu::RenderPipeline; 2],
    pub distance: wgpu::RenderPipeline,
    pub marks: wgpu::RenderPipeline,
    pub sprites: [Step; 3],
    pub textures: Textures,
    /// A frame has threads of its own, or it would queue behind a simulation.
    pub threads: rayon::ThreadPool,
}

/// That of a group of some resources, which are numbered from 0.
pub fn layout(gpu: &Gpu, all: &[BindingType]) -> wgpu::BindGroupLayout {
    let visibility = wgpu::ShaderStages::VERTEX_FRAGMENT;
    let entry = |(&ty, binding)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
    let entries: Vec<_> = all.iter().zip(0..).map(entry).collect();
    gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
}

fn layouts(gpu: &Gpu) -> [wgpu::BindGroupLayout; 4] {
    let buffer = |ty| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
    let texture =
        |sample_type, view_dimension| BindingType::Texture { sample_type, view_dimension, multisampled: false };
    let (uniform, storage) =
        (buffer(wgpu::BufferBindingType::Uniform), buffer(wgpu::BufferBindingType::Storage { read_only: true }));
    let image = texture(wgpu::TextureSampleType::Float { filterable: true }, wgpu::TextureViewDimension::D2);
    let shadows = texture(wgpu::TextureSampleType::Depth, wgpu::TextureViewDimension::D2Array);
    let [filtering, comparing] =
        [wgpu::SamplerBindingType::Filtering, wgpu::SamplerBindingType::Comparison].map(BindingType::Sampler);
    let block = texture(wgpu::TextureSampleType::Float { filterable: true }, wgpu::TextureViewDimension::D3);
    [&[uniform][..], &[storage, storage], &[image, filtering, uniform], &[shadows, comparing, image, filtering, block]]
        .map(|all| layout(gpu, all))
}

pub fn stream(
    step_mode: wgpu::VertexStepMode,
    attributes: &[wgpu::VertexAttribute],
) -> Option<wgpu::VertexBufferLayout<'_>> {
    let array_stride = attributes.iter().map(|own| own.format.size()).sum();
    Some(wgpu::VertexBufferLayout { array_stride, step_mode, attributes })
}

/// What a pipeline draws into.
#[derive(Clone, Copy, PartialEq)]
enum Target {
    Shadows,
    Picture,
    /// The same, blended and with no depth of its own.
    Over,
}

impl Kit {
    pub fn new(gpu: &Gpu) -> Result<Arc<Self>> {
        let [crosstalk, contrast, knee] = walla_render::view_curve();
        let curve = format!("const CROSSTALK = {crosstalk}; const CONTRAST = {contrast}; const KNEE = {knee};");
        let (near, [shade, cards]) =
            (format!("const NEAR = {NEAR};"), [include_str!("shade.wgsl"), include_str!("sprites.wgsl")]);
        let source = ["enable primitive_index;", &curve, &near, SKIN, shade, cards].join("\n");
        let source = wgpu::ShaderSource::Wgsl(source.into());
        let module = &gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        gpu.check()?;
        let layouts = layouts(gpu);
        let pipeline = |target: Target, buffers: &[_], vertex: &str, fragment: Option<&str>| {
            let (groups, is_shadow) = (layouts.each_ref().map(Some), target == Target::Shadows);
            let bind_group_layouts = &groups[..if is_shadow { 3 } else { 4 }];
            let layout = wgpu::PipelineLayoutDescriptor { label: None, bind_group_layouts, immediate_size: 0 };
            let blend = (target == Target::Over).then_some(wgpu::BlendState::ALPHA_BLENDING);
            let color = [Some(wgpu::ColorTargetState { format: COLOR, blend, write_mask: wgpu::ColorWrites::ALL })];
            gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some(vertex),
                layout: Some(&gpu.device.create_pipeline_layout(&layout)),
                vertex: wgpu::VertexState {
                    module,
                    entry_point: Some(vertex),
                    compilation_options: Default::default(),
                    buffers,
                },
                primitive: Default::default(),
                depth_stencil: Some(wgpu::DepthStencilState {
                    format: DEPTH,
                    depth_write_enabled: Some(target != Target::Over),
                    depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
                    stencil: Default::default(),
                    bias: wgpu::DepthBiasState {
                        slope_scale: if is_shadow { -1.5 } else { 0.0 },
                        ..Default::default()
                    },
                }),
                multisample: wgpu::MultisampleState {
                    count: if is_shadow { 1 } else { SAMPLES },
                    ..Default::default()
                },
                fragment: fragment.map(|name| wgpu::FragmentState {
                    module,
                    entry_point: Some(name),
                    compilation_options: Default::default(),
                    targets: if is_shadow { &[] } else { &color },
                }),
                multiview_mask: None,
                cache: None,
            })
        };
        let (each, all) = (wgpu::VertexStepMode::Vertex, wgpu::VertexStepMode::Instance);
        let corner = vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x2, 3 => Float32x3, 4 => Uint32x3];
        let (wear, stance) = (
            vertex_attr_array![0 => Uint32],
            vertex_attr_array![5 => Float32x4, 6 => Float32x3, 7 => Uint32, 8 => Float32x4],
        );
        let mark = vertex_attr_array![0 => Float32x3, 1 => Float32, 2 => Float32x3, 3 => Unorm8x4, 4 => Uint32];
        let (wears, solids, marks) =
            ([stream(all, &wear)], [stream(each, &corner), stream(all, &stance)], [stream(each, &mark)]);
        let threads = rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads()).build();
        let kit = Self {
            agents: pipeline(Target::Picture, &wears, "agent", Some("agent_light")),
            agent_shadows: pipeline(Target::Shadows, &wears, "agent_shadow", None),
            solids: pipeline(Target::Picture, &solids, "solid", Some("solid_light")),
            solid_shadows: [None, Some("solid_cut_out")].map(|cut| pipeline(Target::Shadows, &solids, "solid", cut)),
            distance: pipeline(Target::Over, &[], "screen", Some("distance_light")),
            marks: pipeline(Target::Over, &marks, "mark", Some("mark_light")),
            sprites: sprites::steps(gpu, module, &layouts[0]),
            textures: Textures::new(gpu, &layouts[2]),
            threads: threads.map_err(|error| Diagnostic::error(format!("cannot start threads: {error}")))?,
            gpu: gpu.clone(),
            layouts,
        };
        gpu.check().map(|()| Arc::new(kit))
    }
}

//! The GPU: finding one, hearing of its faults, and reading back from it.

use std::sync::{Arc, OnceLock};

use bytemuck::Pod;
use eframe::egui_wgpu::{WgpuSetup, WgpuSetupExisting};
use eframe::wgpu::{self, util::DeviceExt};
use walla_base::{Diagnostic, Result};

/// The triangles that garments cover are told apart by their numbers.
const NEEDED: wgpu::Features = wgpu::Features::PRIMITIVE_INDEX;

/// A device. Its clones are the same one.
#[derive(Clone)]
pub struct Gpu {
    instance: wgpu::Instance,
    adapter: wgpu::Adapter,
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    /// The first thing that went wrong on it.
    fault: Arc<OnceLock<String>>,
}

impl Gpu {
    /// The fastest that will do. `WGPU_ADAPTER_NAME` picks one by a part of its name.
    pub fn find() -> Result<Self> {
        let flags = wgpu::InstanceFlags::empty();
        let usual = wgpu::InstanceDescriptor::new_without_display_handle();
        let instance = wgpu::Instance::new(
            wgpu::InstanceDescriptor { backends: wgpu::Backends::PRIMARY, flags, ..usual }.with_env(),
        );
        let all = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::PRIMARY));
        let (names, wanted) = (all.iter().map(|own| own.get_info().name), std::env::var("WGPU_ADAPTER_NAME").ok());
        let is_wanted = |name: String| wanted.iter().all(|part| name.to_lowercase().contains(&part.to_lowercase()));
        let rank = |adapter: &&wgpu::Adapter| match adapter.get_info().device_type {
            wgpu::DeviceType::DiscreteGpu => 0,
            wgpu::DeviceType::Cpu => 2,
            _ => 1,
        };
        let fit = all.iter().filter(|own| own.features().contains(NEEDED) && is_wanted(own.get_info().name));
        let Some(adapter) = fit.min_by_key(rank).cloned() else {
            let (names, cause) =
                (names.collect::<Vec<_>>().join(", "), "the viewer needs a GPU with Vulkan, Metal or Direct3D 12");
            let cause = match &wanted {
                _ if all.is_empty() => format!("{cause}, and no driver for one was found"),
                Some(part) => format!("{cause}, and WGPU_ADAPTER_NAME is {part:?}, but there is only: {names}"),
                None => format!("{cause} that numbers its triangles, and there is only: {names}"),
            };
            let hint = "install the GPU's driver, or Mesa's software one (mesa-vulkan-drivers); `walla run --draft` needs none";
            return Err(Diagnostic::error(cause).hint(hint).into());
        };
        let wishes = wgpu::DeviceDescriptor {
            required_features: NEEDED,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&wishes))
            .map_err(|error| Diagnostic::error(format!("cannot start {}: {error}", adapter.get_info().name)))?;
        let fault = Arc::<OnceLock<String>>::default();
        let [errors, loss] = [fault.clone(), fault.clone()];
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| drop(errors.set(error.to_string()))));
        device.set_device_lost_callback(move |_, why| drop(loss.set(why)));
        Ok(Self { instance, adapter, device, queue, fault })
    }

    /// What its driver calls it.
    pub fn name(&self) -> String {
        self.adapter.get_info().name
    }

    pub(crate) fn is_software(&self) -> bool {
        self.adapter.get_info().device_type == wgpu::DeviceType::Cpu
    }

    /// It, for egui to draw with too.
    pub fn setup(&self) -> WgpuSetup {
        let Self { instance, adapter, device, queue, .. } = self.clone();
        WgpuSetup::Existing(WgpuSetupExisting { instance, adapter, device, queue })
    }

    /// Fails once anything has gone wrong on it, such as running out of memory.
    pub fn check(&self) -> Result<()> {
        self.fault.get().map_or(Ok(()), |fault| Err(Diagnostic::error(format!("the GPU failed: {fault}")).into()))
    }

    /// Returns when all that it was given is done.
    pub fn wait(&self) -> Result<()> {
        if let Err(error) = self.device.poll(wgpu::PollType::wait_indefinitely()) {
            let _ = self.fault.set(error.to_string());
        }
        self.check()
    }

    pub(crate) fn buffer(&self, bytes: usize, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let (size, usage) = (bytes.max(64) as u64, usage | wgpu::BufferUsages::COPY_DST);
        self.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
    }

    pub(crate) fn buffer_of<T: Pod>(&self, items: &[T], usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let (contents, usage) = (bytemuck::cast_slice(items), usage | wgpu::BufferUsages::COPY_DST);
        self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
    }

    /// Writes over a buffer, or over a larger one that takes its place.
    pub(crate) fn refill<T: Pod>(&self, buffer: &mut wgpu::Buffer, items: &[T]) {
        if buffer.size() < size_of_val(items) as u64 {
            *buffer = self.buffer(size_of_val(items).next_power_of_two(), buffer.usage());
        }
        self.queue.write_buffer(buffer, 0, bytemuck::cast_slice(items));
    }

    /// A group of some resources, which are numbered from 0.
    pub(crate) fn bind<const N: usize>(
        &self,
        layout: &wgpu::BindGroupLayout,
        all: [wgpu::BindingResource; N],
    ) -> wgpu::BindGroup {
        let entries: Vec<_> =
            all.into_iter().zip(0..).map(|(resource, binding)| wgpu::BindGroupEntry { binding, resource }).collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
    }

    /// `levels` is how many samples a pixel has, and how many halvings there are.
    pub(crate) fn texture(
        &self,
        [width, height, layers]: [u32; 3],
        (format, usage): (wgpu::TextureFormat, wgpu::TextureUsages),
        (sample_count, mip_level_count): (u32, u32),
    ) -> wgpu::Texture {
        self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: layers },
            mip_level_count,
            sample_count,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage,
            view_formats: &[format.remove_srgb_suffix()],
        })
    }

    pub(crate) fn submit(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        record(&mut encoder);
        self.queue.submit([encoder.finish()]);
    }

    /// The bytes that `copy` puts in a buffer.
    pub(crate) fn read(
        &self,
        bytes: usize,
        copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    ) -> Result<Vec<u8>> {
        let buffer = self.buffer(bytes, wgpu::BufferUsages::MAP_READ);
        self.submit(|encoder| copy(encoder, &buffer));
        buffer.map_async(wgpu::MapMode::Read, .., drop);
        self.wait()?;
        let mapped = buffer.get_mapped_range(..);
        Ok(mapped.map_err(|error| Diagnostic::error(format!("cannot read from the GPU: {error}")))?[..bytes].to_vec())
    }
}

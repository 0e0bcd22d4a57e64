//! The device's profile, as `cudaDeviceProp` and as attributes.
//!
//! What a profile does not say is as on an A100. Programs test these before they use a feature, so what minicuda
//! lacks reads as 0.

use minicuda_vgpu::Profile;

use super::device::check_device;
use super::{Code, Out, given, gpu, put, query};

pub(super) const TEXTURE_PITCH_ALIGNMENT: u64 = 32;
pub(super) const MOST_TEXELS_1D: u32 = 131072;
pub(super) const MOST_TEXELS_2D: [u32; 2] = [131072, 65536];
pub(super) const MOST_TEXELS_3D: u32 = 16384;

#[unsafe(no_mangle)]
extern "C" fn cudaGetDeviceProperties(properties: Out<Properties>, device: i32) -> Code {
    query(|| check_device(device).and_then(|()| put(properties, Properties::of(gpu::profile()))))
}

#[unsafe(no_mangle)]
extern "C" fn cudaDeviceGetAttribute(value: Out<u32>, attribute: i32, device: i32) -> Code {
    query(|| {
        check_device(device)?;
        put(value, given(Properties::of(gpu::profile()).attribute(attribute))? as u32)
    })
}

/// A row is a field with its value, and the `cudaDeviceAttr` that reads it, or that reads each of its elements.
macro_rules! properties {
    (|$profile:ident| $($field:ident: $type:ty = $value:expr $(=> $($attribute:literal $([$index:literal])?),+)?;)*) => {
        /// `cudaDeviceProp`, field for field as in `device_properties.h`.
        #[repr(C)]
        struct Properties {
            $($field: $type,)*
        }

        impl Properties {
            #[cfg(test)]
            const FIELDS: &[&str] = &[$(stringify!($field)),*];

            fn of($profile: &Profile) -> Self {
                Self { $($field: $value,)* }
            }

            fn attribute(&self, attribute: i32) -> Option<u64> {
                match attribute {
                    $($($($attribute => Some(self.$field$([$index])? as u64),)+)?)*
                    _ => None,
                }
            }
        }
    };
}

properties! { |profile|
    name: [u8; 256] = c_string(&profile.name);
    uuid: [u8; 16] = c_string("minicuda");
    totalGlobalMem: u64 = profile.global_memory;
    sharedMemPerBlock: u64 = profile.shared_memory_per_block.into() => 8;
    sharedMemPerBlockOptin: u64 = profile.shared_memory_per_block_optin.into() => 97;
    sharedMemPerMultiprocessor: u64 = profile.shared_memory_per_multiprocessor.into() => 81;
    reservedSharedMemPerBlock: u64 = profile.shared_memory_reserved_per_block.into() => 111;
    totalConstMem: u64 = profile.constant_memory.into() => 9;
    memPitch: u64 = 0x7fff_ffff => 11;
    textureAlignment: u64 = 512 => 14;
    texturePitchAlignment: u64 = TEXTURE_PITCH_ALIGNMENT => 51;
    surfaceAlignment: u64 = 512 => 30;
    major: u32 = profile.compute_capability[0] => 75;
    minor: u32 = profile.compute_capability[1] => 76;
    warpSize: u32 = profile.warp_size => 10;
    multiProcessorCount: u32 = profile.multiprocessors => 16;
    maxThreadsPerBlock: u32 = profile.max_threads_per_block => 1;
    maxThreadsDim: [u32; 3] = profile.max_block_dim => 2[0], 3[1], 4[2];
    maxGridSize: [u32; 3] = profile.max_grid_dim => 5[0], 6[1], 7[2];
    maxThreadsPerMultiProcessor: u32 = profile.max_threads_per_multiprocessor => 39;
    maxBlocksPerMultiProcessor: u32 = profile.max_blocks_per_multiprocessor => 106;
    regsPerBlock: u32 = profile.registers_per_block => 12;
    regsPerMultiprocessor: u32 = profile.registers_per_multiprocessor => 82;
    clockRate: u32 = profile.clock_khz => 13;
    memoryClockRate: u32 = profile.memory_clock_khz => 36;
    memoryBusWidth: u32 = profile.memory_bus_bits => 37;
    l2CacheSize: u32 = profile.l2_cache => 38;
    persistingL2CacheMaxSize: u32 = profile.l2_cache / 4 * 3 => 108;
    accessPolicyMaxWindowSize: u32 = 134_213_632 => 109;
    singleToDoublePrecisionPerfRatio: u32 = profile.core.fp32_lanes / profile.core.fp64_lanes => 87;
    asyncEngineCount: u32 = profile.copy_engines => 40;
    deviceOverlap: u32 = 1 => 15;
    concurrentKernels: u32 = 1 => 31;
    streamPrioritiesSupported: u32 = 1 => 78;
    computePreemptionSupported: u32 = 1 => 90;
    cooperativeLaunch: u32 = 1 => 95;
    cooperativeMultiDeviceLaunch: u32 = 0 => 96;
    clusterLaunch: u32 = 0 => 120;
    globalL1CacheSupported: u32 = 1 => 79;
    localL1CacheSupported: u32 = 1 => 80;
    unifiedAddressing: u32 = 1 => 41;
    canMapHostMemory: u32 = 1 => 19;
    managedMemory: u32 = 1 => 83;
    concurrentManagedAccess: u32 = 1 => 89;
    directManagedMemAccessFromHost: u32 = 0 => 101;
    pageableMemoryAccess: u32 = 0 => 88;
    pageableMemoryAccessUsesHostPageTables: u32 = 0 => 100;
    hostNativeAtomicSupported: u32 = 0 => 86;
    hostRegisterSupported: u32 = 1 => 99;
    hostRegisterReadOnlySupported: u32 = 1 => 113;
    canUseHostPointerForRegisteredMem: u32 = 0 => 91;
    memoryPoolsSupported: u32 = 1 => 115;
    memoryPoolSupportedHandleTypes: u32 = 0 => 119;
    ipcEventSupported: u32 = 0 => 125;
    gpuDirectRDMASupported: u32 = 0 => 116;
    sparseCudaArraySupported: u32 = 0 => 112;
    kernelExecTimeoutEnabled: u32 = 0 => 17;
    integrated: u32 = 0 => 18;
    computeMode: u32 = 0 => 20;
    ECCEnabled: u32 = 1 => 32;
    tccDriver: u32 = 0 => 35;
    pciDomainID: u32 = 0 => 50;
    pciBusID: u32 = 0 => 33;
    pciDeviceID: u32 = 0 => 34;
    isMultiGpuBoard: u32 = 0 => 84;
    multiGpuBoardGroupID: u32 = 0 => 85;
    maxTexture1D: u32 = MOST_TEXELS_1D => 21;
    maxTexture1DMipmap: u32 = 32768 => 77;
    maxTexture1DLinear: u32 = 1 << 28 => 69;
    maxTexture2D: [u32; 2] = MOST_TEXELS_2D => 22[0], 23[1];
    maxTexture2DMipmap: [u32; 2] = [32768; 2] => 73[0], 74[1];
    maxTexture2DLinear: [u32; 3] = [131072, 65000, 2097120] => 70[0], 71[1], 72[2];
    maxTexture2DGather: [u32; 2] = [32768; 2] => 45[0], 46[1];
    maxTexture3D: [u32; 3] = [MOST_TEXELS_3D; 3] => 24[0], 25[1], 26[2];
    maxTexture3DAlt: [u32; 3] = [8192, 8192, 32768] => 47[0], 48[1], 49[2];
    maxTextureCubemap: u32 = 32768 => 52;
    maxTexture1DLayered: [u32; 2] = [32768, 2048] => 42[0], 43[1];
    maxTexture2DLayered: [u32; 3] = [32768, 32768, 2048] => 27[0], 28[1], 29[2];
    maxTextureCubemapLayered: [u32; 2] = [32768, 2046] => 53[0], 54[1];
    maxSurface1D: u32 = 32768 => 55;
    maxSurface2D: [u32; 2] = MOST_TEXELS_2D => 56[0], 57[1];
    maxSurface3D: [u32; 3] = [MOST_TEXELS_3D; 3] => 58[0], 59[1], 60[2];
    maxSurface1DLayered: [u32; 2] = [32768, 2048] => 61[0], 62[1];
    maxSurface2DLayered: [u32; 3] = [32768, 32768, 2048] => 63[0], 64[1], 65[2];
    maxSurfaceCubemap: u32 = 32768 => 66;
    maxSurfaceCubemapLayered: [u32; 2] = [32768, 2046] => 67[0], 68[1];
}

fn c_string<const SIZE: usize>(text: &str) -> [u8; SIZE] {
    let mut bytes = [0; SIZE];
    bytes[..SIZE - 1].iter_mut().zip(text.bytes()).for_each(|(place, byte)| *place = byte);
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_header_has_the_same_fields_and_attributes() {
        let header = minicuda_stdlib::header("host/runtime/device_properties.h").unwrap().text;
        let members = header.lines().filter_map(|line| line.strip_prefix("    ")?.strip_suffix(';'));
        let names: Vec<_> = members.filter_map(|member| member.split([' ', '[']).nth(1)).collect();
        assert_eq!(names, Properties::FIELDS);

        let number = |line: &str| line.strip_suffix(',')?.split_once(" = ")?.1.parse().ok();
        let declared: Vec<i32> = header.lines().filter_map(number).collect();
        let properties = Properties::of(&Profile::default());
        assert_eq!(declared, (0..200).filter(|&id| properties.attribute(id).is_some()).collect::<Vec<_>>());
    }
}

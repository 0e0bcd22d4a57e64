//! Allocation, freeing and the host's copies.

use minicuda_vgpu::AllocationKind::{Device as OnDevice, Managed};
use minicuda_vgpu::{Device, MemoryError, Options, Profile};

fn device() -> Device {
    Device::new(Profile::default(), Options::default()).unwrap()
}

#[test]
fn only_managed_pointers_work_on_the_host() {
    let mut device = device();
    let memory = device.memory_mut();
    let (plain, managed) = (memory.allocate(5, OnDevice).unwrap(), memory.allocate(4, Managed).unwrap());
    assert!(plain % 512 == 0 && managed % 512 == 0);
    assert!(memory.device_addresses().contains(&plain) && !memory.device_addresses().contains(&managed));
    // SAFETY: managed memory is the host's too.
    unsafe { (managed as *mut [u8; 4]).write(*b"abcd") };
    memory.copy(plain + 1, managed, 4).unwrap();
    assert_eq!(memory.bytes(plain, 5).unwrap(), b"\0abcd");
}

#[test]
fn bad_frees_and_copies_are_told_apart() {
    let mut device = device();
    let memory = device.memory_mut();
    let address = memory.allocate(100, OnDevice).unwrap();
    assert!(matches!(memory.bytes(address + 1, 100), Err(MemoryError::TooLong { offset: 1, .. })));
    assert!(matches!(memory.bytes(address, u64::MAX), Err(MemoryError::TooLong { .. })));
    assert!(matches!(memory.free(address + 4), Err(MemoryError::NotTheStart { offset: 4, .. })));
    assert_eq!(memory.free(8), Err(MemoryError::NotAllocated(8)));
    assert_eq!(memory.free(address), Ok(()));
    assert_eq!(memory.free(address), Err(MemoryError::Freed(address)));
    for size in [memory.available() + 1, u64::MAX] {
        assert!(matches!(memory.allocate(size, OnDevice), Err(MemoryError::OutOfMemory { .. })));
    }
}

#[test]
fn freed_memory_is_merged_cleared_and_reused() {
    let mut device = device();
    let memory = device.memory_mut();
    let available = memory.available();
    let mut addresses: Vec<_> =
        (0..100_000).map(|size| memory.allocate(size % 600, OnDevice).unwrap()).collect();
    let first = addresses[0];
    fastrand::Rng::with_seed(1).shuffle(&mut addresses);
    addresses.into_iter().for_each(|address| memory.free(address).unwrap());
    assert_eq!(memory.available(), available);
    for _ in 0..2 {
        assert_eq!(memory.allocate(9 << 20, OnDevice), Ok(first));
        let bytes = memory.bytes_mut(first, 9 << 20).unwrap();
        assert!(bytes.iter().all(|&byte| byte == 0));
        bytes.fill(7);
        memory.free(first).unwrap();
    }
    assert!(device.take_diagnostics().is_empty());
}

#[test]
fn an_underrun_is_found_at_the_end() {
    let mut device = device();
    let address = device.memory_mut().allocate(10, Managed).unwrap();
    // SAFETY: the slack before an allocation is mapped.
    unsafe { (address as *mut u8).sub(1).write(1) };
    device.memory_mut().check_all_slack();
    assert_eq!(
        device.take_diagnostics()[0].message,
        "memory before the start of an allocation of 10 bytes was written"
    );
}

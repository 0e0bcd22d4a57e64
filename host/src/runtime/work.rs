//! The things that a stream or a graph can be asked to do, as data.

use std::sync::{Arc, OnceLock};

use minicuda_vgpu::Memory;
use minicuda_vgpu::profiler::LaunchReport;

use super::callback::HostCall;
use super::checking::Issue;
use super::copy::{Fill, Transfer};
use super::launch::Launch;
use super::memory::{self, Lease};
use super::{Address, Result, error, gpu};

/// When an event was reached, once it has been, in nanoseconds.
pub(super) type Moment = Arc<OnceLock<f64>>;

#[derive(Clone)]
pub(super) enum Work {
    /// Only orders other work, as waiting for an event does.
    Nothing,
    Record(Moment),
    Host(HostCall),
    Kernel(Arc<Launch>),
    Copy(Transfer),
    Fill(Fill),
    /// Brings a graph's own memory to life.
    Allocate(Arc<Lease>),
    Free(Address),
    Library(Arc<dyn Fn(&mut Memory) -> Result + Send + Sync>),
}

impl Work {
    /// Does work that needs the device. After a fault, as on hardware, all of it is dropped.
    /// Under `profile`, it gives a report on each grid.
    pub fn execute(&self, issue: Option<Issue>) -> Vec<Arc<LaunchReport>> {
        if error::check_fault().is_err() {
            return Vec::new();
        }
        let mut device = gpu::lock();
        if let (Some((stamp, span)), Some(checker)) = (issue, device.checker()) {
            checker.begin_operation(stamp, span);
            device.memory_mut().set_calling_line(span);
        }
        let result = match self {
            Work::Kernel(launch) => launch.execute(&mut device),
            Work::Copy(transfer) => transfer.execute(&mut device),
            Work::Fill(fill) => fill.execute(&mut device),
            Work::Allocate(lease) => lease.begin(),
            Work::Free(address) => {
                memory::release(device.memory_mut(), *address).map_err(error::freed_too_soon)
            }
            Work::Library(work) => work(device.memory_mut()),
            Work::Nothing | Work::Record(_) | Work::Host(_) => unreachable!("the queue does these itself"),
        };
        result.unwrap_or_else(error::set_fault);
        device.take_reports()
    }
}

//! The instructions that ask something of the device as a whole. Both engines hand them over thread by thread.

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::ir::{Loc, Service};

use super::{Output, ThreadMemory};
use crate::FaultKind;

/// The thread that asks, and where.
#[derive(Clone, Copy)]
pub struct Caller {
    pub block: u64,
    pub thread: u32,
    pub loc: Loc,
}

impl ThreadMemory<'_> {
    /// Gives the instruction's result, if it has one.
    pub fn serve(
        &self,
        service: Service,
        args: &[u64],
        caller: Caller,
        output: &mut Output,
    ) -> Result<u64, FaultKind> {
        let launch = self.launch;
        match service {
            Service::Malloc => return Ok(self.malloc(args[0], caller)),
            Service::GridCounter => return Ok(launch.grid_counter),
            Service::LaunchError => return Ok(launch.children.last_error(caller, args[0] != 0).into()),
            Service::Free if args[0] == 0 || launch.heap.free(args[0]) => {}
            Service::Free => return Err(FaultKind::BadFree { address: args[0] }),
            Service::Launch => self.launch_child([args[0], args[1], args[2]], caller)?,
            Service::WaitForChildren => launch.wait_for_children(caller.block, output)?,
            Service::StackOverflow => return Err(FaultKind::StackOverflow),
            Service::BadCall => return Err(FaultKind::BadCall { address: args[0] }),
        }
        Ok(0)
    }

    fn malloc(&self, size: u64, caller: Caller) -> u64 {
        let launch = self.launch;
        launch.heap.allocate(size).unwrap_or_else(|| {
            launch.progress.report(caller.block, "heap-full", || {
                let message = format!(
                    "the device heap of {} bytes has no room for {size} more, so this gives a null pointer",
                    launch.heap.size()
                );
                let help =
                    "before the first launch, call `cudaDeviceSetLimit(cudaLimitMallocHeapSize, bytes)`";
                Diagnostic::note("heap-full", launch.module.user_span(caller.loc), message).with_help(help)
            });
            0
        })
    }
}

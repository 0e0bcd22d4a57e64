//! The structs by which a program describes a node, and their translation to and from an [`Action`].

use minicuda_vgpu::{Dim3, LaunchConfig};

use super::{Action, Node};
use crate::runtime::callback::{HostCall, HostFunction};
use crate::runtime::copy::{Extent, Fill, Parameters3D, Region};
use crate::runtime::kernel::Kernel;
use crate::runtime::launch::{Arguments, Launch};
use crate::runtime::{Address, Result, Work, given, require, unsupported};

pub(super) trait Parameters: Sized {
    fn action(&self) -> Result<Action>;
    /// `None` if it is another type of node.
    fn of_node(node: &mut Node) -> Option<Self>;
}

/// `cudaKernelNodeParams`.
#[repr(C)]
pub(super) struct KernelParameters {
    stub: Address,
    grid: Dim3,
    block: Dim3,
    shared_bytes: u32,
    arguments: Arguments,
    extra: Address,
}

/// `cudaMemsetParams`.
#[repr(C)]
pub(super) struct FillParameters {
    to: Address,
    pitch: u64,
    value: u32,
    element_size: u32,
    width: u64,
    height: u64,
}

/// `cudaHostNodeParams`.
#[repr(C)]
pub(super) struct HostParameters {
    function: Option<HostFunction>,
    data: Address,
}

impl Parameters for KernelParameters {
    fn action(&self) -> Result<Action> {
        if self.extra != 0 {
            return Err(unsupported(
                "passing a kernel's arguments in `extra`",
                "pass them in `kernelParams`",
            ));
        }
        let config =
            LaunchConfig { grid: self.grid, block: self.block, shared_bytes: self.shared_bytes.into() };
        // SAFETY: only the program makes this struct, and it promises that the arguments match.
        let launch = unsafe { Launch::new(Kernel::at(self.stub)?, config, self.arguments, false) }?;
        Ok(Action::Work(Work::Kernel(launch)))
    }

    fn of_node(node: &mut Node) -> Option<Self> {
        let Action::Work(Work::Kernel(launch)) = &node.action else { return None };
        let (offsets, _) = launch.kernel.function().param_offsets();
        node.argument_pointers.clear();
        node.argument_pointers
            .extend(offsets.into_iter().map(|at| launch.arguments.as_ptr() as u64 + u64::from(at)));
        let LaunchConfig { grid, block, shared_bytes } = launch.config;
        let arguments = node.argument_pointers.as_ptr().cast();
        Some(Self {
            stub: launch.kernel.stub,
            grid,
            block,
            shared_bytes: shared_bytes as u32,
            arguments,
            extra: 0,
        })
    }
}

impl Parameters for Parameters3D {
    fn action(&self) -> Result<Action> {
        Ok(Action::Work(Work::Copy(self.transfer()?)))
    }

    fn of_node(node: &mut Node) -> Option<Self> {
        let Action::Work(Work::Copy(transfer)) = &node.action else { return None };
        Some(Self::of(transfer))
    }
}

impl Parameters for FillParameters {
    fn action(&self) -> Result<Action> {
        require(matches!(self.element_size, 1 | 2 | 4))?;
        let extent = Extent::plane(self.width.saturating_mul(self.element_size.into()), self.height);
        let pitch = if self.height == 1 { extent.width } else { self.pitch };
        Ok(Action::Work(Work::Fill(Fill::new(
            Region::plane(self.to, pitch),
            extent,
            self.value,
            self.element_size,
        )?)))
    }

    fn of_node(node: &mut Node) -> Option<Self> {
        let Action::Work(Work::Fill(Fill { to, extent, value, element_size, .. })) = node.action else {
            return None;
        };
        let width = extent.width / u64::from(element_size);
        Some(Self { to: to.start, pitch: to.pitch, value, element_size, width, height: extent.height })
    }
}

impl Parameters for HostParameters {
    fn action(&self) -> Result<Action> {
        Ok(Action::Work(Work::Host(HostCall::Function(given(self.function)?, self.data))))
    }

    fn of_node(node: &mut Node) -> Option<Self> {
        let Action::Work(Work::Host(HostCall::Function(function, data))) = node.action else { return None };
        Some(Self { function: Some(function), data })
    }
}

//! Unit tests for a kernel, on a machine with no GPU: `cargo test --example kernel_test`.
//!
//! In a project of your own, add `minicuda` to `[dev-dependencies]` and put tests like these in `tests/`.

use minicuda::{Compiler, Device, Launch, Module, Outcome, Result};

const THREADS: u32 = 256;

fn main() -> Result<()> {
    let (y, _) = saxpy(&mut Device::new()?, 2.0, &[1.0, 2.0, 3.0], &[10.0; 3])?;
    println!("{y:?}");
    Ok(())
}

fn module() -> Result<Module> {
    Compiler::new().compile_source("saxpy.cu", include_str!("saxpy.cu"))
}

/// `a * x + y`, with a thread for each element of `x`.
fn saxpy(device: &mut Device, a: f32, x: &[f32], y: &[f32]) -> Result<(Vec<f32>, Outcome)> {
    let launch = Launch::new("saxpy", (x.len() as u32).div_ceil(THREADS), THREADS);
    let (x, y) = (device.upload(x)?, device.upload(y)?);
    let outcome = device.launch(&module()?, &launch, &[&x.len(), &a, &x, &y])?;
    Ok((device.download(&y)?, outcome))
}

#[cfg(test)]
mod tests {
    use minicuda::{DeviceOptions, Mode};

    use super::*;

    #[test]
    fn it_is_right_and_clean_when_the_last_block_is_not_full() -> Result<()> {
        let x: Vec<f32> = (0..1000).map(|i| i as f32).collect();
        let (y, _) =
            saxpy(&mut Device::with(DeviceOptions::new().mode(Mode::Check))?, 2.0, &x, &[1.0; 1000])?;
        assert_eq!(y, x.iter().map(|x| 2.0 * x + 1.0).collect::<Vec<_>>());
        Ok(())
    }

    #[test]
    fn the_sanitizer_notices_when_y_is_too_short() -> Result<()> {
        let mut device = Device::with(DeviceOptions::new().mode(Mode::Check))?;
        let findings = saxpy(&mut device, 2.0, &[1.0; 10], &[1.0; 9]).unwrap_err().diagnostics();
        assert_eq!((findings[0].code, findings[0].place.as_ref().unwrap().1), ("out-of-bounds", 7));
        Ok(())
    }

    #[test]
    fn its_loads_are_coalesced() -> Result<()> {
        let mut device = Device::with(DeviceOptions::new().mode(Mode::Profile))?;
        let (_, outcome) = saxpy(&mut device, 2.0, &[1.0; 1024], &[1.0; 1024])?;
        let sectors = outcome.profiles[0]
            .metric("l1tex__average_t_sectors_per_request_pipe_lsu_mem_global_op_ld.ratio");
        assert_eq!(sectors, Some(4.0));
        Ok(())
    }
}

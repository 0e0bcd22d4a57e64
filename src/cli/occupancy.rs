//! `minicuda occupancy`: how many blocks of a given size fit in a multiprocessor, and what stops one more.

use clap::Args;
use minicuda_host::profile::table;
use minicuda_host::report::{Format, Reported};
use minicuda_host::settings::Settings;
use minicuda_vgpu::Profile;
use minicuda_vgpu::{Occupancy, Resource};
use serde_json::json;

#[derive(Args)]
pub struct Calculator {
    /// The GPU [default: a100]
    #[arg(long, value_name = "NAME|FILE.toml")]
    device: Option<String>,
    /// The threads in a block
    #[arg(long, value_name = "N")]
    block: u32,
    /// The registers of each thread
    #[arg(long, value_name = "R", default_value_t = 32)]
    registers: u32,
    /// The shared memory of each block, static and dynamic
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    shared: u64,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Calculator {
    pub fn execute(self, message_format: Option<Format>) -> Result<(), Reported> {
        let given = Settings { device: self.device.clone(), message_format, ..Settings::default() };
        let (settings, profile) = super::options::resolve(&given)?;
        let occupancy = profile.occupancy(self.block, self.registers, self.shared);
        let text =
            if self.json { self.as_json(&profile, &occupancy) } else { self.in_words(&profile, &occupancy) };
        super::print(&text, settings.format())
    }

    fn as_json(&self, profile: &Profile, occupancy: &Occupancy) -> String {
        let [major, minor] = profile.compute_capability;
        let mut object = json!({
            "format": 1,
            "compute_capability": format!("{major}.{minor}"),
            "block_size": self.block,
            "regs_per_thread": self.registers,
            "shared_bytes_per_block": self.shared,
            "active_blocks_per_sm": occupancy.blocks(),
            "limiter": occupancy.limiter(),
            "active_warps_per_sm": occupancy.warps(),
            "allocated_regs_per_block": occupancy.allocated_registers_per_block,
            "allocated_shared_per_block": occupancy.allocated_shared_per_block,
        });
        for (resource, limit) in occupancy.limits {
            object[format!("limit_{resource}")] = limit.into();
        }
        format!("{object}\n")
    }

    fn obstacle(&self, profile: &Profile) -> String {
        let (threads, registers, shared) = (
            profile.max_threads_per_block,
            profile.max_registers_per_thread,
            profile.shared_memory_per_block_optin,
        );
        match () {
            _ if !(1..=threads).contains(&self.block) => {
                format!("a block must have from 1 to {threads} threads")
            }
            _ if self.registers > registers => format!("a thread may have at most {registers} registers"),
            _ if self.shared > shared.into() => {
                format!("a block may have at most {shared} bytes of shared memory")
            }
            _ => "one block needs more than there is room for".into(),
        }
    }

    fn in_words(&self, profile: &Profile, occupancy: &Occupancy) -> String {
        let (blocks, warps, most) =
            (occupancy.blocks(), occupancy.warps(), profile.max_warps_per_multiprocessor());
        let (device, limiter) = (&profile.name, occupancy.limiter_in_words());
        let verdict = match blocks {
            0 => format!("0 blocks fit in an SM of the {device}: {}.", self.obstacle(profile)),
            _ => {
                let percent = 100.0 * f64::from(warps) / f64::from(most);
                format!(
                    "{percent:.0}% occupancy on the {device}: {blocks} block(s), {warps} of an SM's {most} warps, limited by {limiter}."
                )
            }
        };
        let row = |&(resource, limit): &(Resource, Option<u32>)| {
            let (taken, there) = match resource {
                Resource::Warps => (occupancy.warps_per_block.into(), most),
                Resource::Registers => {
                    (occupancy.allocated_registers_per_block, profile.registers_per_multiprocessor)
                }
                Resource::Shared => {
                    (occupancy.allocated_shared_per_block, profile.shared_memory_per_multiprocessor)
                }
                Resource::Blocks => (1, profile.max_blocks_per_multiprocessor),
            };
            let room = limit.map_or("any".into(), |blocks| blocks.to_string());
            vec![resource.in_words().into(), taken.to_string(), there.to_string(), room]
        };
        let rows: Vec<_> = occupancy.limits.iter().map(row).collect();
        format!(
            "{verdict}\n\n{}",
            table(&["resource", "a block takes", "an SM has", "blocks that fit"], &rows, &[0])
        )
    }
}

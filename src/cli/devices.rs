//! `minicuda devices`: the GPUs that can be imitated.

use clap::Args;
use minicuda_host::profile::table;
use minicuda_host::report::{Format, Reported};
use minicuda_host::settings::Settings;
use minicuda_vgpu::Profile;

#[derive(Args)]
pub struct Devices {
    /// Print this built-in profile, or check this file and sum it up
    #[arg(value_name = "NAME|FILE.toml")]
    device: Option<String>,
}

impl Devices {
    pub fn execute(self, format: Format) -> Result<(), Reported> {
        let names = match self.device {
            Some(name) if let Ok(text) = Profile::text_of(&name) => return super::print(text, format),
            Some(file) => vec![file],
            None => Profile::names().map(String::from).collect(),
        };
        let read = |name: String| {
            let profile = Settings { device: Some(name.clone()), ..Settings::default() }.profile();
            profile.map(|profile| row(name, &profile)).map_err(|error| format.fail(&error))
        };
        let rows = names.into_iter().map(read).collect::<Result<Vec<_>, _>>()?;
        let header = [
            "\nname",
            "\nGPU",
            "compute\ncapability",
            "\nSMs",
            "warp\nsize",
            "warps\nper SM",
            "shared KiB\nper SM",
            "L2\nKiB",
            "\nGB/s",
            "float\nGFLOP/s",
            "double\nGFLOP/s",
        ];
        super::print(&table(&header, &rows, &[0, 1]), format)
    }
}

fn row(name: String, profile: &Profile) -> Vec<String> {
    let [major, minor] = profile.compute_capability;
    let counts = [
        profile.multiprocessors,
        profile.warp_size,
        profile.max_warps_per_multiprocessor(),
        profile.shared_memory_per_multiprocessor / 1024,
        profile.l2_cache / 1024,
    ];
    let [single, double] =
        [profile.core.fp32_lanes, profile.core.fp64_lanes].map(|lanes| profile.peak_gflop_per_s(lanes));
    let mut row = vec![name, profile.name.clone(), format!("{major}.{minor}")];
    row.extend(counts.map(|count| count.to_string()));
    row.extend([profile.peak_gb_per_s(), single, double].map(|rate| format!("{rate:.0}")));
    row
}

//! `minicuda devices` and `occupancy`, and profiles of the user's own.

use serde_json::Value;

use crate::Folder;

const PROPERTIES: &str = r#"#include <stdio.h>
__global__ void ask() {
#ifdef __CUDA_ARCH__
    printf("%d %d ", __CUDA_ARCH__, warpSize);
#endif
}
int main() {
    ask<<<1, 1>>>();
    cudaDeviceSynchronize();
    cudaDeviceProp device;
    cudaGetDeviceProperties(&device, 0);
    printf("%d\n", device.multiProcessorCount);
}
"#;

/// `occupancy.csv` is what NVIDIA's calculator (`cuda_occupancy.h` of CUDA 13.2) gives.
#[test]
fn the_calculator_agrees_with_nvidias_in_every_column() {
    let mut rows = include_str!("../published/occupancy.csv").lines().map(|row| row.split(','));
    let (keys, folder): (Vec<_>, _) = (rows.next().unwrap().collect(), Folder::with(&[]));
    let rows: Vec<Vec<_>> = rows.map(Iterator::collect).collect();
    assert_eq!(rows.len(), 402);
    let devices =
        [("3.5", "k20"), ("7.0", "v100"), ("7.5", "t4"), ("8.0", "a100"), ("8.6", "a6000"), ("9.0", "h100")];
    for row in rows {
        let device = devices.iter().find(|(capability, _)| *capability == row[0]).unwrap().1;
        let line = format!(
            "occupancy --json --device {device} --block {} --registers {} --shared {}",
            row[1], row[2], row[3]
        );
        let answer: Value =
            serde_json::from_str(&folder.minicuda(&line.split(' ').collect::<Vec<_>>()).stdout).unwrap();
        let cells: Vec<_> =
            keys.iter().map(|&key| answer[key].to_string().replace('"', "").replace("null", "")).collect();
        assert_eq!(cells, row);
    }
}

#[test]
fn the_calculator_names_the_limiter_in_words() {
    let answer = |args: &[&str]| Folder::with(&[]).minicuda(&[&["occupancy"], args].concat()).stdout;
    let fermi = answer(&["--device", "gtx580", "--block", "256", "--registers", "21"]);
    assert!(fermi.contains("5 block(s), 40 of an SM's 48 warps, limited by registers"), "{fermi}");
    assert!(answer(&["--block", "0"]).starts_with("0 blocks"));
    let most = u32::MAX.to_string();
    assert!(
        answer(&["--block", &most, "--registers", &most, "--shared", &u64::MAX.to_string()])
            .starts_with("0 blocks")
    );
}

#[test]
fn a_program_sees_the_device_that_it_is_given() {
    let folder = Folder::with(&[("ask.cu", PROPERTIES), ("format1.toml", include_str!("format1.toml"))]);
    folder.write("MINE.TOML", folder.minicuda(&["devices", "t4"]).stdout.replace("= 40\n", "= 7\n"));
    folder.write(
        "short.toml",
        "\u{feff}format = 2\r\nbased_on = 'v100'\r\nmultiprocessors = 3\r\n[latency]\r\ndram = 9\r\n",
    );
    for (device, seen) in [
        ("gtx580", "200 32 16\n"),
        ("mi210", "900 64 104\n"),
        ("MINE.TOML", "750 32 7\n"),
        ("short.toml", "700 32 3\n"),
        ("format1.toml", "800 32 108\n"),
    ] {
        folder.minicuda(&["run", "ask.cu", "--device", device]).assert_prints(seen);
    }
}

#[test]
fn every_device_is_listed_and_a_bad_file_is_explained() {
    let folder = Folder::with(&[]);
    let list = folder.minicuda(&["devices"]).stdout;
    let names: Vec<_> = list.lines().skip(2).filter_map(|row| row.split(' ').next()).collect();
    assert_eq!(names, ["gtx580", "k20", "v100", "t4", "a100", "a6000", "h100", "mi210"]);
    for (keys, complaint) in [
        ("based_on = 'z80'", "no device called `z80`"),
        ("based_on = 't4'\n[core]\nfp32_lanes = 0", "`core.fp32_lanes` is 0, but must be from 1 to 4096"),
        ("based_on = 't4'\n[memory]\ndram_efficiency = nan", "`memory.dram_efficiency` is NaN"),
        ("based_on = 't4'\n[latency]\nram = 1", "unknown field `ram`"),
        ("name = 'x'", "missing field"),
    ] {
        folder.write("bad.toml", format!("format = 2\n{keys}\n"));
        let outcome = folder.minicuda(&["devices", "bad.toml"]);
        assert!(outcome.status == Some(1) && outcome.stderr.contains(complaint), "{outcome:?}");
    }
}

//! Device profiles: the facts about one GPU, as data.
//!
//! A profile is a TOML file like `profiles/a100.toml`. Its `format` number lets later versions add keys and
//! still read old files.

use serde::Deserialize;

const FORMAT: i64 = 1;
const BUILT_IN: &[(&str, &str)] = &[("a100", include_str!("../profiles/a100.toml"))];

/// The limits and properties of a GPU. Sizes are in bytes.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Profile {
    format: i64,
    pub name: String,
    /// Major and minor.
    pub compute_capability: [u32; 2],
    /// 32 or 64.
    pub warp_size: u32,
    /// Has each thread its own program counter, as from Volta on?
    pub independent_scheduling: bool,
    pub multiprocessors: u32,
    pub clock_khz: u32,
    pub memory_clock_khz: u32,
    pub memory_bus_bits: u32,
    pub copy_engines: u32,
    pub global_memory: u64,
    pub l2_cache: u32,
    pub constant_memory: u32,
    pub local_memory_per_thread: u32,
    pub shared_memory_per_block: u32,
    /// What a kernel may have if it asks, with `cudaFuncSetAttribute`.
    pub shared_memory_per_block_optin: u32,
    pub shared_memory_per_multiprocessor: u32,
    pub shared_memory_reserved_per_block: u32,
    pub registers_per_block: u32,
    pub registers_per_multiprocessor: u32,
    pub max_threads_per_block: u32,
    pub max_threads_per_multiprocessor: u32,
    pub max_blocks_per_multiprocessor: u32,
    pub max_block_dim: [u32; 3],
    pub max_grid_dim: [u32; 3],
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ProfileError {
    #[error("there is no device called `{0}`: choose {known}, or give a .toml file", known = known_names())]
    UnknownName(String),
    #[error("a device profile starts with `format = {FORMAT}`")]
    NoFormat,
    #[error("this profile has format {0}, but this version of minicuda reads format {FORMAT}")]
    OtherFormat(i64),
    #[error("{0}")]
    Invalid(String),
}

impl Profile {
    /// The names that [`Profile::named`] knows.
    pub fn names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().map(|&(name, _)| name)
    }

    pub fn named(name: &str) -> Result<Self, ProfileError> {
        let found = BUILT_IN.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        Self::from_toml(found.ok_or_else(|| ProfileError::UnknownName(name.into()))?.1)
    }

    pub fn from_toml(text: &str) -> Result<Self, ProfileError> {
        #[derive(Deserialize)]
        struct Header {
            format: Option<i64>,
        }
        let invalid = |error: toml::de::Error| ProfileError::Invalid(error.to_string().trim_end().into());
        match toml::from_str::<Header>(text).map_err(invalid)?.format {
            Some(FORMAT) => {}
            Some(other) => return Err(ProfileError::OtherFormat(other)),
            None => return Err(ProfileError::NoFormat),
        }
        let profile: Self = toml::from_str(text).map_err(invalid)?;
        profile.check()?;
        Ok(profile)
    }

    /// The value of `__CUDA_ARCH__`.
    pub fn cuda_arch(&self) -> u32 {
        self.compute_capability[0] * 100 + self.compute_capability[1] * 10
    }

    /// Rejects values that the engines cannot work with.
    pub(crate) fn check(&self) -> Result<(), ProfileError> {
        if !matches!(self.warp_size, 32 | 64) {
            return Err(ProfileError::Invalid(format!(
                "`warp_size` is {}, but must be 32 or 64",
                self.warp_size
            )));
        }
        let [grid_x, grid_y, grid_z] = self.max_grid_dim;
        let ranges = [
            ("compute_capability[0]", self.compute_capability[0], 1, 99),
            ("compute_capability[1]", self.compute_capability[1], 0, 9),
            ("multiprocessors", self.multiprocessors, 1, 1 << 16),
            ("clock_khz", self.clock_khz, 1, 100_000_000),
            ("max_threads_per_block", self.max_threads_per_block, 1, 1024),
            ("local_memory_per_thread", self.local_memory_per_thread, 0, 1 << 20),
            ("shared_memory_per_block_optin", self.shared_memory_per_block_optin, 0, 1 << 24),
            ("shared_memory_per_block", self.shared_memory_per_block, 0, self.shared_memory_per_block_optin),
            ("max_grid_dim[0]", grid_x, 1, i32::MAX as u32),
            ("max_grid_dim[1]", grid_y, 1, 65_535),
            ("max_grid_dim[2]", grid_z, 1, 65_535),
        ];
        match ranges.iter().find(|(_, value, least, most)| !(least..=most).contains(&value)) {
            Some((key, value, least, most)) => {
                Err(ProfileError::Invalid(format!("`{key}` is {value}, but must be from {least} to {most}")))
            }
            None => Ok(()),
        }
    }
}

impl Default for Profile {
    fn default() -> Self {
        Self::named("a100").expect("the built-in profiles are valid")
    }
}

fn known_names() -> String {
    Profile::names().collect::<Vec<_>>().join(", ")
}

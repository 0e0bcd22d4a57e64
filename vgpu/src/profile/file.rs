//! Reading profiles: the built-in ones, those that are `based_on` one, and those of older formats.

use toml::{Table, Value};

use super::Profile;

const FORMAT: i64 = 2;
const BUILT_IN: &[(&str, &str)] = &[
    ("gtx580", include_str!("../../profiles/gtx580.toml")),
    ("k20", include_str!("../../profiles/k20.toml")),
    ("v100", include_str!("../../profiles/v100.toml")),
    ("t4", include_str!("../../profiles/t4.toml")),
    ("a100", include_str!("../../profiles/a100.toml")),
    ("a6000", include_str!("../../profiles/a6000.toml")),
    ("h100", include_str!("../../profiles/h100.toml")),
    ("mi210", include_str!("../../profiles/mi210.toml")),
];

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ProfileError {
    #[error("there is no device called `{0}`: choose {known}, or give a .toml file", known = known_names())]
    UnknownName(String),
    #[error("a device profile starts with `format = {FORMAT}`")]
    NoFormat,
    #[error("this profile has format {0}, but this version of minicuda reads formats 1 to {FORMAT}")]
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
        Self::from_toml(Self::text_of(name)?)
    }

    /// The file of a built-in profile.
    pub fn text_of(name: &str) -> Result<&'static str, ProfileError> {
        let found = BUILT_IN.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        found.map(|&(_, text)| text).ok_or_else(|| ProfileError::UnknownName(name.into()))
    }

    pub fn from_toml(text: &str) -> Result<Self, ProfileError> {
        let mut keys: Table = text.parse().map_err(invalid)?;
        let format = keys.get("format").and_then(Value::as_integer).ok_or(ProfileError::NoFormat)?;
        let profile: Self = match (format, keys.remove("based_on")) {
            (1..=FORMAT, Some(Value::String(base))) => laid_over(&base, keys)?,
            (1..=FORMAT, Some(_)) => {
                return Err(ProfileError::Invalid(format!("`based_on` must be one of {}", known_names())));
            }
            (1, None) => laid_over(nearest_built_in(&keys), keys)?,
            // Read from the text, so that an error can show its line.
            (FORMAT, None) => toml::from_str(text).map_err(invalid)?,
            _ => return Err(ProfileError::OtherFormat(format)),
        };
        profile.check()?;
        Ok(profile)
    }
}

/// A built-in profile, with some keys replaced.
fn laid_over(base: &str, changes: Table) -> Result<Profile, ProfileError> {
    let mut keys: Table = Profile::text_of(base)?.parse().map_err(invalid)?;
    for (key, value) in changes {
        match (keys.get_mut(&key), value) {
            (Some(Value::Table(table)), Value::Table(changes)) => table.extend(changes),
            (_, value) => _ = keys.insert(key, value),
        }
    }
    keys.try_into().map_err(invalid)
}

/// Format 1 had only the limits. The rest is taken from a device of the same generation.
fn nearest_built_in(keys: &Table) -> &'static str {
    let capability = |index: usize| keys.get("compute_capability")?.get(index)?.as_integer();
    match (capability(0).unwrap_or(8), capability(1).unwrap_or(0)) {
        (..=2, _) => "gtx580",
        (3..=5, _) => "k20",
        (6, _) | (7, ..5) => "v100",
        (7, _) => "t4",
        (8, 0) => "a100",
        (8, _) => "a6000",
        _ => "h100",
    }
}

fn invalid(error: toml::de::Error) -> ProfileError {
    ProfileError::Invalid(error.to_string().trim_end().replace("\nin `", ", in `"))
}

fn known_names() -> String {
    Profile::names().collect::<Vec<_>>().join(", ")
}

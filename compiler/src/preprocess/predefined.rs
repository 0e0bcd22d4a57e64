//! The macros that depend on the machine, the options or the time. The fixed ones are in `device/predefined.h`.

use super::Options;

/// The first directives to obey.
pub(super) fn target_text(options: &Options) -> String {
    let arch = options.cuda_arch;
    let mut text = format!("#define __CUDA_ARCH__ {arch}\n#define __CUDA_ARCH_LIST__ {arch}\n");
    text.extend(host_macros().map(|name| format!("#define {name} 1\n")));
    text + "#include \"device/prelude.h\"\n"
}

/// The `-D` options come after the library, so that `-Dx=1` cannot rewrite it.
pub(super) fn command_line_text(options: &Options) -> String {
    let mut text = String::new();
    for define in &options.defines {
        let (name, value) = define.split_once('=').unwrap_or((define, "1"));
        // The empty line ends the directive even if the value ends in a backslash.
        text += &format!("#define {name} {}\n\n", value.replace('\n', " "));
    }
    text + "#include \"device/system/assert.h\"\n"
}

/// Device code sees the host's system and processor, so that both sides take the same branch of an `#if`.
fn host_macros() -> impl Iterator<Item = &'static str> {
    let system = match std::env::consts::OS {
        "macos" => "__APPLE__ __MACH__",
        _ => "__linux__ __linux __gnu_linux__ __unix__ __unix __ELF__ _GNU_SOURCE",
    };
    let processor = match std::env::consts::ARCH {
        "aarch64" => "__aarch64__",
        _ => "__x86_64__ __x86_64 __amd64__ __amd64",
    };
    system.split(' ').chain(processor.split(' '))
}

const SECONDS_PER_DAY: u64 = 24 * 60 * 60;

/// `Jan  1 1970`, in UTC.
pub(super) fn date(unix_time: u64) -> String {
    const MONTHS: [&str; 12] =
        ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
    const DAYS_PER_400_YEARS: u64 = 146_097;
    let days = unix_time / SECONDS_PER_DAY;
    let (mut year, mut month, mut day) =
        (1970 + days / DAYS_PER_400_YEARS * 400, 0, days % DAYS_PER_400_YEARS);
    loop {
        let leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
        let length = [31, 28 + u64::from(leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month];
        if day < length {
            return format!("{} {:2} {year}", MONTHS[month], day + 1);
        }
        (year, month, day) = (year + u64::from(month == 11), (month + 1) % 12, day - length);
    }
}

/// `23:59:59`, in UTC.
pub(super) fn time(unix_time: u64) -> String {
    let seconds = unix_time % SECONDS_PER_DAY;
    format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

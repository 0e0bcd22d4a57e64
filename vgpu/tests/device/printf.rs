//! Device `printf`, against the host's C library.

use std::ffi::{CStr, CString};

use minicuda_vgpu::LaunchConfig;

use crate::Rig;

fn rig(format: &str, body: &str) -> Rig {
    let size = format.len() + 1;
    Rig::new(
        &format!(".const $f size {size} align 1 = \"{format}\"; .const $word size 6 align 1 = \"hello\""),
        body,
    )
}

fn print(format: &str, args: &str) -> String {
    let mut rig = rig(format, &format!("%n = printf [$f], {args}; ret"));
    rig.run(1);
    String::from_utf8(rig.device.take_output()).unwrap()
}

/// Every listed flag, width and precision, before each of `conversions`.
fn formats(conversions: &[&str]) -> Vec<String> {
    let specs = ["", "+", " ", "#", "12", "-12", "012", ".0", "#.0", ".3", "+014.3", "#10.8", ".20"];
    specs.iter().flat_map(|spec| conversions.iter().map(move |letter| format!("%{spec}{letter}|"))).collect()
}

macro_rules! assert_like_c {
    ($formats:expr, $value:expr, $operand:expr) => {
        let formats = $formats;
        let by_c = |format: &String| {
            let (mut text, format) = ([0u8; 512], CString::new(format.as_str()).unwrap());
            // SAFETY: the format takes one argument of this type, and the buffer's size is given.
            unsafe { libc::snprintf(text.as_mut_ptr().cast(), text.len(), format.as_ptr(), $value) };
            CStr::from_bytes_until_nul(&text).unwrap().to_str().unwrap().to_owned()
        };
        let operands = vec![$operand; formats.len()].join(", ");
        assert_eq!(print(&formats.concat(), &operands), formats.iter().map(by_c).collect::<String>());
    };
}

#[test]
fn integers_print_as_in_c() {
    for value in [0, 8, -1, 300, i32::MIN] {
        assert_like_c!(formats(&["d", "u", "x", "X", "o", "hd", "hhu"]), value, format!("i32 {value}"));
        let long = i64::from(value) << 20;
        assert_like_c!(formats(&["lld", "zu", "lx"]), long, format!("i64 {long}"));
    }
}

#[test]
fn floats_print_as_in_c() {
    for value in
        [0.0, -0.0, 0.5, 2.5, -1234.5678, 1e-5, 0.0001, 100000.0, 1e6, 9.9999995, 1e100, f64::INFINITY]
    {
        assert_like_c!(
            formats(&["f", "e", "E", "g", "G", "lf"]),
            value,
            format!("f64 0d{:016X}", value.to_bits())
        );
    }
    assert_eq!(
        print("%a %.1A %a %5f", "f64 -0.75, f64 1.09375, f64 0.0, f64 0dFFF8000000000000"),
        "-0x1.8p-1 0X1.2P+0 0x0p+0   nan"
    );
}

#[test]
fn strings_and_mistakes_are_safe() {
    assert_eq!(
        print("%7s|%-*.*s|%c|%s|%p", "$word, i32 4, i32 2, $word, i32 65, ptr null, ptr 0x10"),
        "  hello|he  |A|(null)|0x10"
    );
    assert_eq!(print("%n %d%% %s %", "i32 5"), "%n 5% %s %");
}

#[test]
fn output_is_in_block_order_and_bounded() {
    let mut rig = rig("%d\\n", "%n = printf [$f], %b; bar.sync; ret");
    let lines = |blocks| (0..blocks).map(|block| format!("{block}\n").repeat(40)).collect::<String>();
    rig.launch(LaunchConfig::new(300, 40)).unwrap();
    assert_eq!(rig.device.take_output(), lines(300).as_bytes());
    rig.device.set_printf_limit(lines(100).len() + 2);
    rig.launch(LaunchConfig::new(300, 40)).unwrap();
    assert_eq!(rig.device.take_output(), lines(100).as_bytes());
    assert_eq!(rig.warnings(), ["printf-overflow"]);
}

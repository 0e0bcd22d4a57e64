//! `__device__` functions: the host compiler must not see their bodies, and host code must not call them.

use super::declaration::{Declaration, Function};
use super::{DEVICE_BUILTINS, Unit, marker};

pub(super) fn remove_device_code(
    unit: &mut Unit,
    declaration: &Declaration,
    function: &Function,
    in_namespace: bool,
) {
    let defined = function.is_defined(unit);
    let whole = declaration.head.start..=unit.partner(function.body);
    let Some(name) = function.name else { return };
    let is_free = in_namespace && unit.before(name) != "::" && unit.text(name) != "operator";
    // `= default`, `= 0` or an empty body: no device code, and a device variable's shadow may need it.
    let is_trivial = unit.text(function.body) == "=" || (defined && unit.text(function.body + 1) == "}");
    let is_outside_constructor =
        unit.before(name) == "::" && unit.text(name.wrapping_sub(2)) == unit.text(name);
    // Other destructors call this one without the program asking, so it cannot be an error to.
    let is_destructor = unit.before(name) == "~";
    if declaration.has(unit, "constexpr") {
        // It may size an array that the host can see, and a constant expression needs no GPU.
    } else if is_outside_constructor && defined {
        // It would call the constructors of its members and bases.
        unit.erase(whole);
    } else if let Some(colon) = function.initializers {
        // Member initialisers are device code too, but a constructor may be invalid without them.
        if in_namespace {
            unit.erase(whole);
        } else {
            unit.erase(colon..=*whole.end());
            unit.replace(colon, ";");
        }
    } else if is_free
        && !unit.is_system(name)
        && unit.is_library_function(unit.text(name))
        && unit.text(function.body) != "="
    {
        // A device `ceil` or `abs` of the user's own would redefine the host's.
        unit.erase(whole);
    } else if !is_trivial {
        if !is_destructor {
            unit.replace(declaration.specifier, diagnose_calls("error", marker::DEVICE_CALL));
        }
        if defined {
            unit.replace_body(function.body, "__builtin_trap();");
        }
    }
}

/// nvcc lets a `__host__ __device__` function mention `threadIdx`, as long as the host never needs it.
pub(super) fn declare_builtins(unit: &mut Unit, function: &Function) {
    let mut body = function.body..unit.partner(function.body);
    if body.any(|at| DEVICE_BUILTINS.contains(&unit.text(at))) {
        unit.append(function.body, " using namespace ::__minicuda_device;");
    }
}

/// An attribute that makes the host compiler give an `error` or a `warning` at each call of a function.
pub(super) fn diagnose_calls(severity: &str, marker: &str) -> String {
    format!("__attribute__((__noinline__, __noipa__, __{severity}__(\"{marker}\")))")
}

//! Every call to the operating system and the C library that the standard library has no word for.

use std::ffi::{CString, OsStr, OsString, c_char, c_int, c_void};
use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::sync::OnceLock;

use libloading::os::unix as dl;

/// Is the `minicuda` executable a shared library too? The package's `build.rs` makes it one on these targets.
pub const IS_OWN_LIBRARY: bool =
    cfg!(all(target_os = "linux", target_env = "gnu", any(target_arch = "x86_64", target_arch = "aarch64")));

/// What C++ code needs when it is linked by `gcc`, which build systems often name as the host compiler.
pub const CXX_LIBRARIES: &[&str] = if cfg!(target_os = "macos") { &["-lc++"] } else { &["-lstdc++", "-lm"] };

/// On Linux, the program's own names win over the C library's, as they would in an executable, and the linker
/// lists what is undefined without failing, since the runtime's functions are among them.
pub const LOADABLE_FLAGS: &[&str] = if cfg!(target_os = "macos") {
    &["-shared", "-Wl,-undefined,dynamic_lookup"]
} else {
    &["-shared", "-Wl,-Bsymbolic,-z,defs,--warn-unresolved-symbols"]
};

pub const HOW_TO_INSTALL_COMPILER: &str = if cfg!(target_os = "macos") {
    "`xcode-select --install`"
} else {
    "`sudo apt install g++` on Debian and Ubuntu, `sudo dnf install gcc-c++` on Fedora"
};

pub fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.mode() & 0o111 != 0)
}

/// Creates the folder if need be, and closes it to others. False if it is not ours, or they could have written to it.
pub fn make_private_folder(path: &Path) -> bool {
    let created = DirBuilder::new().recursive(true).mode(0o700).create(path);
    // SAFETY: it has no preconditions.
    let user = unsafe { libc::geteuid() };
    match created.and_then(|()| fs::metadata(path)) {
        Ok(folder) if folder.uid() == user && folder.mode() & 0o022 == 0 => {
            folder.mode() & 0o077 == 0 || fs::set_permissions(path, fs::Permissions::from_mode(0o700)).is_ok()
        }
        _ => false,
    }
}

pub fn make_executable(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, fs::Permissions::from_mode(0o755))
}

/// Makes `link` a symbolic link to `target`, whether or not it was one before.
pub fn replace_link(link: &Path, target: &Path) -> io::Result<()> {
    if link.is_symlink() {
        fs::remove_file(link)?;
    }
    std::os::unix::fs::symlink(target, link)
}

/// A file that can take `path`'s place, with the permissions that a new file would have.
pub fn temporary_beside(path: &Path) -> io::Result<tempfile::NamedTempFile> {
    let folder = path.parent().unwrap_or(Path::new("."));
    tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o666)).tempfile_in(folder)
}

/// In nanoseconds. `None` if there is no such clock.
pub fn read_clock(id: libc::clockid_t) -> Option<i64> {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it writes only to `now`.
    (unsafe { libc::clock_gettime(id, &mut now) } == 0).then(|| now.tv_sec * 1_000_000_000 + now.tv_nsec)
}

/// What assembly text and the linker call a C name.
pub fn label(name: &str) -> String {
    if cfg!(target_os = "macos") { format!("_{name}") } else { name.into() }
}

/// Assembly text that gives this place a name, which other objects may define too.
pub fn define_weakly(name: &str) -> String {
    let label = label(name);
    if cfg!(target_os = "macos") {
        format!(".globl {label}\n.weak_definition {label}\n{label}:\n")
    } else {
        format!(".weak {label}\n{label}:\n")
    }
}

/// Assembly text for a function that only jumps to `target`. It takes the place of a library's function in its
/// own executable and nowhere else. Empty where we do not know how to write it.
pub fn stand_in(name: &str, target: &str) -> String {
    let (target, is_mach_o) = (label(target), cfg!(target_os = "macos"));
    let jump = match std::env::consts::ARCH {
        "x86_64" if is_mach_o => format!("jmp {target}"),
        "x86_64" => format!("jmp {target}@PLT"),
        "aarch64" => format!("b {target}"),
        _ => return String::new(),
    };
    let attributes = if is_mach_o {
        format!(".private_extern {}", label(name))
    } else {
        format!(".hidden {name}\n.type {name}, %function")
    };
    format!("\n.text\n.p2align 2\n{}{attributes}\n{jump}\n", define_weakly(name))
}

/// Sets the `argv[0]` of a program.
pub fn name_program(command: &mut Command, name: &OsStr) {
    command.arg0(name);
}

pub enum Resource {
    Memory,
    ProcessorSeconds,
    FileSize,
}

/// Has the child start with a limit, where the system allows one.
pub fn limit(command: &mut Command, resource: Resource, most: u64) {
    let resource = match resource {
        Resource::Memory => libc::RLIMIT_DATA,
        Resource::ProcessorSeconds => libc::RLIMIT_CPU,
        Resource::FileSize => libc::RLIMIT_FSIZE,
    };
    // SAFETY: `setrlimit` only reads its argument, and may be called between `fork` and `exec`.
    unsafe {
        command.pre_exec(move || {
            libc::setrlimit(resource, &libc::rlimit { rlim_cur: most, rlim_max: most });
            Ok(())
        });
    }
}

pub fn spawn_as_group(command: &mut Command) -> io::Result<Child> {
    command.process_group(0).spawn()
}

/// Ends a child of [`spawn_as_group`] that has not been waited for, and all that it has started.
pub fn kill_group(child: &Child) {
    // SAFETY: it touches no memory, and until the child is waited for, its number is not reused.
    unsafe { libc::killpg(child.id() as libc::pid_t, libc::SIGKILL) };
}

/// Returns only if it fails.
pub fn replace_process(command: &mut Command) -> io::Error {
    command.exec()
}

/// Ends with a child's status, or a shell's number for the signal that ended it.
pub fn exit_like(status: ExitStatus) -> ! {
    std::process::exit(status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0)))
}

/// Ends without running static destructors, which might wait for a lock that this thread holds.
pub fn exit_at_once(status: i32) -> ! {
    // SAFETY: a null stream means all of them.
    unsafe {
        libc::fflush(std::ptr::null_mut());
        libc::_exit(status)
    }
}

/// Is this address in the process's executable, rather than in a library?
pub fn is_in_executable(address: u64) -> bool {
    let base_of = |address: u64| {
        // SAFETY: all zeros is a valid `Dl_info`, and the address is only looked up.
        unsafe {
            let mut info: libc::Dl_info = std::mem::zeroed();
            (libc::dladdr(address as *const c_void, &mut info) != 0).then_some(info.dli_fbase)
        }
    };
    #[cfg(target_os = "linux")]
    // SAFETY: it has no preconditions.
    let entry_point = unsafe { libc::getauxval(libc::AT_ENTRY) };
    #[cfg(not(target_os = "linux"))]
    let entry_point = is_in_executable as *const () as u64;
    base_of(address) == base_of(entry_point)
}

/// What the `main` of a loaded program returned.
static MAIN_STATUS: OnceLock<c_int> = OnceLock::new();

/// A shared object that stays loaded for good: static destructors and other threads may outlive any call.
pub struct Library(&'static dl::Library);

impl Library {
    /// # Safety
    /// The object's static constructors run in this process and can do anything.
    pub unsafe fn open(object: &Path) -> Result<Self, libloading::Error> {
        // SAFETY: the caller trusts the code.
        let library = unsafe { dl::Library::open(Some(object), dl::RTLD_NOW | dl::RTLD_LOCAL) }?;
        Ok(Library(Box::leak(Box::new(library))))
    }

    /// # Safety
    /// `F` must be the type of a pointer to the function.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Result<F, libloading::Error> {
        // SAFETY: the caller knows its type, and the library is never unloaded.
        unsafe { self.0.get::<F>(name.as_bytes()).map(|symbol| *symbol) }
    }

    /// # Safety
    /// The code runs in this process and can do anything.
    pub unsafe fn call_main(&self, args: Vec<OsString>) -> Result<c_int, libloading::Error> {
        type Main = unsafe extern "C" fn(c_int, *mut *mut c_char, *const *const c_char) -> c_int;
        unsafe extern "C" {
            static mut environ: *const *const c_char;
        }
        let count = args.len() as c_int;
        let args = args.into_iter().map(|arg| CString::new(arg.into_encoded_bytes()).unwrap_or_default());
        let argv = args.map(CString::into_raw).chain([std::ptr::null_mut()]).collect::<Vec<_>>().leak();
        // SAFETY: the caller trusts the code, and C lets `main` be called with all three arguments.
        let status = unsafe { self.function::<Main>("main")?(count, argv.as_mut_ptr(), environ) };
        Ok(*MAIN_STATUS.get_or_init(|| status))
    }
}

/// Does this executable export a C function of that name?
pub fn exports(name: &str) -> bool {
    // SAFETY: the symbol is only looked up.
    unsafe { dl::Library::this().get::<*const c_void>(name.as_bytes()).is_ok() }
}

/// Runs `hook` on `exit`, after the handlers and static destructors that are registered later. It may replace
/// the exit status. Where the system does not tell us the status, the hook is given what `main` returned, or 0.
pub fn on_exit(hook: fn(i32) -> i32) {
    static HOOK: OnceLock<fn(i32) -> i32> = OnceLock::new();
    extern "C" fn run_hook(status: c_int, _: *mut c_void) {
        let wanted = HOOK.get().map_or(status, |hook| hook(status));
        if wanted != status {
            // Calling `exit` again would be undefined.
            exit_at_once(wanted);
        }
    }
    HOOK.get_or_init(|| hook);

    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the declaration is glibc's, and the handler ignores its pointer.
    unsafe {
        unsafe extern "C" {
            fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
        }
        on_exit(run_hook, std::ptr::null_mut());
    }
    #[cfg(not(all(target_os = "linux", target_env = "gnu")))]
    // SAFETY: the handler is a plain function that lives as long as the process.
    unsafe {
        extern "C" fn without_status() {
            run_hook(MAIN_STATUS.get().copied().unwrap_or(0), std::ptr::null_mut());
        }
        libc::atexit(without_status);
    }
}

/// Runs `hook` with the faulting address when host code touches memory that it may not. The process then
/// exits with the status that the hook returns, or else dies of the signal.
pub fn on_bad_access(hook: fn(u64) -> Option<i32>) {
    const STACK_SIZE: usize = 1 << 20;
    static HOOK: OnceLock<fn(u64) -> Option<i32>> = OnceLock::new();
    extern "C" fn run_hook(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
        // SAFETY: the kernel passes a valid `info`. The hook allocates, which a handler should not, but the
        // process is ending anyway: at worst it waits on a lock, and then the alarm ends it.
        unsafe {
            libc::alarm(10);
            if let Some(status) = HOOK.get().and_then(|hook| hook((*info).si_addr() as u64)) {
                libc::_exit(status);
            }
            libc::raise(signal);
        }
    }
    HOOK.get_or_init(|| hook);
    // The handler needs a stack of its own to report that the program's has overflowed.
    let stack = vec![0u8; STACK_SIZE].leak();
    let stack = libc::stack_t { ss_sp: stack.as_mut_ptr().cast(), ss_flags: 0, ss_size: STACK_SIZE };
    // SAFETY: the stack is never freed, all zeros is a valid `sigaction`, and the handler fits SA_SIGINFO.
    unsafe {
        libc::sigaltstack(&stack, std::ptr::null_mut());
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = run_hook as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESETHAND;
        for signal in [libc::SIGSEGV, libc::SIGBUS] {
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

/// False if the signal is ignored, as Ctrl-C is in a background job, or if something handles it already.
pub fn has_default_action(signal: c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only writes to it.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_DFL
    }
}

/// Makes writing to a closed pipe end the process quietly, as it does in C. Rust's start-up code turns that off.
pub fn end_quietly_on_closed_pipe() {
    // SAFETY: the default action involves no code of ours.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
}

/// Undoes that, for a command that writes to a child which may have ended.
pub fn outlive_closed_pipes() {
    // SAFETY: ignoring a signal involves no code of ours.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
}

unsafe extern "C" {
    #[cfg_attr(target_os = "macos", link_name = "__stdoutp")]
    static mut stdout: *mut libc::FILE;
}

/// Writes through C's `stdout`, so that the text keeps its place among the program's own `printf`s.
pub fn write_c_stdout(bytes: &[u8]) {
    // SAFETY: the pointer and length describe a slice, and `stdout` is the C library's.
    unsafe { libc::fwrite(bytes.as_ptr().cast(), 1, bytes.len(), stdout) };
}

pub fn flush_c_stdout() {
    // SAFETY: `stdout` is the C library's.
    unsafe { libc::fflush(stdout) };
}

/// Does this process have memory at all of these addresses?
pub fn is_mapped(address: u64, len: u64) -> bool {
    let Some(end) = address.checked_add(len) else { return false };
    // SAFETY: neither call touches the memory. `msync` with MS_ASYNC only fails where nothing is mapped.
    unsafe {
        let start = address - address % libc::sysconf(libc::_SC_PAGESIZE) as u64;
        libc::msync(start as *mut c_void, (end - start) as usize, libc::MS_ASYNC) == 0
    }
}

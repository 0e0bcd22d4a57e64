//! Calls: of the program's own functions, and of those that NVIDIA's driver and device runtime supply.
//!
//! PTX has no instruction for `printf`, `assert`, the heap or a child launch. Each is a call of a function that
//! is declared `.extern`, and joined to the program when it is loaded.

use super::memory::{Place, Source, displaced};
use super::registers::Class;
use super::writer::{Writer, data_type};
use crate::ir::{FuncId, Global, GlobalId, Inst, Operand, Service, Space};

/// A library function's name and its prototype.
struct Extern(&'static str, &'static str);

macro_rules! library {
    ($($constant:ident = $result:literal $name:literal $params:literal;)*) => {
        $(const $constant: Extern = Extern($name, concat!($result, $name, $params));)*
    };
}

library! {
    VPRINTF = "(.param .b32 count) " "vprintf" "(.param .b64 format, .param .b64 arguments)";
    ASSERT_FAIL = "" "__assertfail"
        "(\n    .param .b64 text, .param .b64 file, .param .b32 line, .param .b64 function, .param .b64 char_size)";
    MALLOC = "(.param .b64 pointer) " "malloc" "(.param .b64 bytes)";
    FREE = "" "free" "(.param .b64 pointer)";
    GET_ERROR = "(.param .b32 error) " "__cudaCDP2GetLastError" "()";
    PEEK_ERROR = "(.param .b32 error) " "__cudaCDP2PeekAtLastError" "()";
    GET_BUFFER = "(.param .b64 buffer) " "__cudaCDP2GetParameterBufferV2"
        "(\n    .param .b64 kernel, .param .align 4 .b8 grid[12], .param .align 4 .b8 block[12], .param .b32 shared)";
    LAUNCH = "(.param .b32 error) " "__cudaCDP2LaunchDeviceV2" "(.param .b64 buffer, .param .b64 stream)";
}

/// `cudaStreamTailLaunch`.
const TAIL_STREAM: u64 = 3;

impl<'m> Writer<'_, 'm> {
    pub fn call(&mut self, callee: FuncId, inst: &Inst) {
        let name = self.function_name(callee);
        let args: Vec<_> = inst.args.iter().map(|&arg| self.as_data(arg)).collect();
        self.receive(&inst.results, |this, results| this.emit(call(&name, results, &args)));
    }

    /// `vprintf` takes the arguments in a buffer, each aligned to its size.
    pub fn printf(&mut self, inst: &Inst) {
        let mut end = 0_u32;
        for &arg in &inst.args[1..] {
            let ty = data_type(self.func.type_of(arg).scalar());
            let (offset, value) = (end.next_multiple_of(ty.size()), self.operand(arg));
            self.emit(format!("st.local.{ty} {}, {value}", displaced("$printf", offset as i32)));
            end = offset + ty.size();
        }
        self.printf_bytes = self.printf_bytes.max(end);
        let text = self.operand(inst.args[0]);
        let buffer =
            if end == 0 { "0".to_owned() } else { self.compute(Class::B64, "cvta.local.u64", "$printf") };
        let count = self.result(inst);
        self.call_library("", VPRINTF, &[count], &[text, buffer]);
    }

    pub fn assert_fail(&mut self, inst: &Inst) {
        let module = self.unit.module;
        let span = module.user_span(inst.loc);
        let file = module.sources.get(span.file).map_or("", |file| &file.name);
        let (text, file, function) =
            (self.operand(inst.args[0]), self.string(file), self.string(&self.func.name));
        let args = [text, file, span.line.to_string(), function, "1".to_owned()];
        self.call_library("", ASSERT_FAIL, &[], &args);
    }

    pub fn service(&mut self, service: Service, inst: &Inst) {
        match service {
            Service::Malloc | Service::Free => {
                let arg = self.operand(inst.args[0]);
                let function = if service == Service::Malloc { MALLOC } else { FREE };
                self.receive(&inst.results, |this, results| this.call_library("", function, results, &[arg]));
            }
            Service::Launch => self.launch(inst),
            Service::LaunchError => self.launch_error(inst),
            Service::BadCall | Service::StackOverflow => self.emit("trap"),
            Service::WaitForChildren => {
                let message = "PTX has no `cudaDeviceSynchronize` in device code, since CUDA 12 removed it";
                let help = "launch the work that needs the children's results into `cudaStreamTailLaunch`";
                self.unit.refuse(inst.loc, message, help);
            }
            Service::GridCounter => {
                // NVIDIA's barrier counts in a private workspace of the driver's, which has no `u64` for us.
                let message = "PTX output does not support cooperative launches, such as `grid.sync()` needs";
                self.unit.refuse(inst.loc, message, "end the kernel here, and go on in a second one");
            }
        }
    }

    fn launch_error(&mut self, inst: &Inst) {
        self.require(35, "child launches");
        let (clear, error) = (self.register(inst.args[0]), [self.result(inst)]);
        self.call_library(&format!("@{clear} "), GET_ERROR, &error, &[]);
        self.call_library(&format!("@!{clear} "), PEEK_ERROR, &error, &[]);
    }

    /// The device runtime hands out a buffer for the arguments, or null, and launches it once it is filled.
    fn launch(&mut self, inst: &Inst) {
        self.require(35, "child launches");
        let (kernel, bytes) = self.find_kernel(inst.args[0]);
        let (config, arguments) = (self.register(inst.args[1]), self.place(inst.args[2], Space::Generic));
        let buffer = self.request_buffer(kernel, &config);
        let failed = self.new_label("failed");
        let is_null = self.compute(Class::Pred, "setp.eq.u64", &format!("{buffer}, 0"));
        self.emit(format!("@{is_null} bra {failed}"));
        let to = Place { space: Space::Generic, base: buffer.clone() };
        self.transfer_loop(&to, &Source::Memory(arguments), &bytes, 1);

        // Our device library's streams are not real, and rely on a block's children running in order.
        let stream = self.compute(Class::B64, "ld.u64", &displaced(&config, 32));
        let is_tail = self.compute(Class::Pred, "setp.eq.u64", &format!("{stream}, {TAIL_STREAM}"));
        self.emit(format!("selp.b64 {stream}, {stream}, 0, {is_tail}"));
        let error = self.registers.fresh(Class::B32);
        self.call_library("", LAUNCH, &[error], &[buffer, stream]);
        self.place_label(&failed);
    }

    /// The IR points at a kernel's name. Gives registers with its real address and the size of its arguments.
    fn find_kernel(&mut self, name: Operand) -> (String, String) {
        let module = self.unit.module;
        let pointer = self.operand(name);
        let [kernel, bytes] = [(); 2].map(|()| self.compute(Class::B64, "mov.u64", "0"));
        let may_be_it =
            |&(id, _): &(GlobalId, &Global)| name.as_value().is_some() || name == Operand::Global(id);
        for (descriptor, global) in module.globals.iter().filter(may_be_it) {
            let text = global.init.strip_suffix(&[0]);
            let Some((id, func)) = module.kernels().find(|(_, it)| Some(it.name.as_bytes()) == text) else {
                continue;
            };
            let (candidate, entry) = (self.operand(Operand::Global(descriptor)), self.function_name(id));
            let is_it = self.compute(Class::Pred, "setp.eq.u64", &format!("{pointer}, {candidate}"));
            self.emit(format!("@{is_it} mov.u64 {kernel}, {entry}"));
            self.emit(format!("@{is_it} mov.u64 {bytes}, {}", func.param_offsets().1));
        }
        let is_unknown = self.compute(Class::Pred, "setp.eq.u64", &format!("{kernel}, 0"));
        self.emit(format!("@{is_unknown} trap"));
        (kernel, bytes)
    }

    /// `config` points at `{ dim3 grid, block; u64 shared, stream }`. A struct is passed in a `.param` variable.
    fn request_buffer(&mut self, kernel: String, config: &str) -> String {
        let words: Vec<_> =
            (0..7).map(|at| self.compute(Class::B32, "ld.u32", &displaced(config, 4 * at))).collect();
        self.text += "    {\n";
        for (name, words) in ["$grid", "$block"].into_iter().zip(words.chunks(3)) {
            self.emit(format!(".param .align 4 .b8 {name}[12]"));
            for (axis, word) in (0..).zip(words) {
                self.emit(format!("st.param.b32 {}, {word}", displaced(name, 4 * axis)));
            }
        }
        let buffer = self.registers.fresh(Class::B64);
        let args = [kernel, "$grid".to_owned(), "$block".to_owned(), words[6].clone()];
        self.call_library("", GET_BUFFER, std::slice::from_ref(&buffer), &args);
        self.text += "    }\n";
        buffer
    }

    fn call_library(
        &mut self,
        guard: &str,
        Extern(name, prototype): Extern,
        results: &[String],
        args: &[String],
    ) {
        self.unit.library.insert(prototype);
        self.emit(format!("{guard}{}", call(name, results, args)));
    }

    /// The generic address of a C string.
    fn string(&mut self, text: &'m str) -> String {
        let (index, _) = self.unit.texts.insert_full(text);
        self.compute(Class::B64, "cvta.global.u64", &format!("$text{index}"))
    }
}

fn call(name: &str, results: &[String], args: &[String]) -> String {
    let result = results.first().map(|result| format!("({result}), ")).unwrap_or_default();
    format!("call {result}{name}, ({})", args.join(", "))
}

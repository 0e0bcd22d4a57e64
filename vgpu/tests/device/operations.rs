//! Every pure instruction, on awkward operands, in every engine, against `ir::eval`.
//!
//! The JIT has different code for operands that vary, are uniform or are constant, so each is tried.

use minicuda_compiler::ir::{
    Access, Axis, BinaryOp, Builder, Comparison, Function, Module, Op, Operand, Param, ParamKind, Scalar,
    Space, Special, Type, UnaryOp, eval,
};
use minicuda_compiler::source::Span;
use minicuda_vgpu::{AllocationKind, Device, Engine, LaunchConfig, Options, Profile};
use strum::IntoEnumIterator;

const SAMPLES: usize = 32;

#[derive(Clone, Copy, Debug)]
enum Operands {
    /// The first depends on the thread, and the others on the block.
    Varying,
    Uniform,
    /// The second is this sample.
    Constant(usize),
}

fn samples(ty: Type) -> [u64; SAMPLES] {
    let two = |power: i32| f64::from(power).exp2();
    let floats = [
        0.0,
        -0.0,
        1.0,
        -1.0,
        0.5,
        -0.5,
        1.5,
        2.5,
        -2.5,
        0.1,
        255.0,
        300.7,
        -129.0,
        7e4,
        1e-40,
        1e-310,
        two(31),
        -two(31),
        two(31) - 0.5,
        -two(31) - 1.0,
        3e9,
        two(32),
        two(32) - 0.5,
        -5e15,
        two(63),
        -two(63),
        1.5e19,
        two(64),
        1e300,
        f64::INFINITY,
        f64::NEG_INFINITY,
        f64::NAN,
    ];
    let integers: [i64; SAMPLES] = [
        0,
        1,
        -1,
        2,
        3,
        -7,
        8,
        31,
        32,
        33,
        63,
        64,
        127,
        128,
        255,
        1000,
        -32768,
        65535,
        0x0100_0001,
        0x7fff_ffff,
        0x8000_0000,
        -0x8000_0000,
        0xffff_ff81,
        1 << 32,
        0x0020_0000_2000_0001,
        -0x0020_0000_2000_0001,
        0x1234_5678_9abc_def1,
        -0x0fed_cba9_8765_4321,
        i64::MAX,
        i64::MIN,
        i64::MIN + 0x80_0000_0001,
        -2,
    ];
    match ty {
        Type::F32 | Type::F64 => floats.map(|value| eval::convert(ty.scalar(), Scalar::F64, value.to_bits())),
        _ => integers.map(|value| ty.truncate(value as u64)),
    }
}

fn pure_ops() -> Vec<Op> {
    let mut ops: Vec<Op> = Type::iter().map(Op::Select).collect();
    for scalar in Scalar::iter() {
        ops.extend(UnaryOp::iter().map(|op| Op::Unary(op, scalar)));
        ops.extend(BinaryOp::iter().map(|op| Op::Binary(op, scalar)));
        ops.extend(Comparison::iter().map(|how| Op::Compare(how, scalar)));
        ops.extend(Scalar::iter().map(|from| Op::Convert { to: scalar, from }));
        ops.push(Op::Fma(scalar));
    }
    ops.extend(Type::iter().flat_map(|to| Type::iter().map(move |from| Op::Bitcast { to, from })));
    ops.retain(|op| op.exists());
    ops
}

/// Each (op, sample, sample) has a cell in the output. The input has a row of samples for each type.
fn module(ops: &[Op], operands: Operands) -> Module {
    let mut module = Module::default();
    let loc = module.add_location(Span::NOWHERE);
    let mut func = Function { is_kernel: true, ..Function::new("k", loc) };
    let [input, output] = [(); 2].map(|()| func.add_value(Type::Ptr));
    func.params = [input, output]
        .map(|value| Param { value, kind: ParamKind::Scalar(Scalar::Ptr), is_restrict: false, align: None })
        .into();
    let mut build = Builder::new(&mut func, Function::ENTRY, loc);
    let first = if let Operands::Uniform = operands {
        Special::BlockIdx(Axis::Y)
    } else {
        Special::ThreadIdx(Axis::X)
    };
    let [first, second] =
        [first, Special::BlockIdx(Axis::X)].map(|special| build.value(Op::Special(special), &[]));
    let row = build.binary(BinaryOp::Mul, Scalar::U32, second, Operand::i32(SAMPLES as i32));
    let pair = build.binary(BinaryOp::Add, Scalar::U32, row, first);
    for (number, &op) in ops.iter().enumerate() {
        let signature = op.signature().unwrap();
        let operand = |(position, &ty): (usize, &Type)| match (position, operands) {
            (1, Operands::Constant(sample)) => Operand::constant(ty, samples(ty)[sample]),
            _ => {
                let address =
                    cell(&mut build, input.into(), ty as usize * SAMPLES, [first, second, first][position]);
                build.load(Access::plain(Space::Global, ty.scalar()), address)
            }
        };
        let args: Vec<Operand> = signature.args.iter().enumerate().map(operand).collect();
        let (result, address) =
            (build.value(op, &args), cell(&mut build, output.into(), number * SAMPLES * SAMPLES, pair));
        build.store(Access::plain(Space::Global, signature.results[0].scalar()), address, result);
    }
    module.functions.push(func);
    module
}

fn cell(build: &mut Builder, array: Operand, start: usize, index: Operand) -> Operand {
    let index = build.binary(BinaryOp::Add, Scalar::U32, index, Operand::i32(start as i32));
    let index = build.value(Op::Convert { to: Scalar::U64, from: Scalar::U32 }, &[index]);
    let offset = build.binary(BinaryOp::Mul, Scalar::U64, index, Operand::i64(8));
    build.value(Op::PtrAdd, &[array, offset])
}

fn run(device: &mut Device, ops: &[Op], operands: Operands) -> Vec<u64> {
    let program = device.load(module(ops, operands)).unwrap();
    let table: Vec<u8> = Type::iter().flat_map(samples).flat_map(u64::to_le_bytes).collect();
    let sizes = [table.len() as u64, (8 * ops.len() * SAMPLES * SAMPLES) as u64];
    let [input, output] =
        sizes.map(|size| device.memory_mut().allocate(size, AllocationKind::Device).unwrap());
    device.memory_mut().bytes_mut(input, sizes[0]).unwrap().copy_from_slice(&table);
    let mut config = LaunchConfig::new(SAMPLES as u32, SAMPLES as u32);
    if let Operands::Uniform = operands {
        (config.grid.y, config.block.x) = (SAMPLES as u32, 1);
    }
    let kernel = program.module().kernels().next().unwrap().0;
    device.launch(&program, kernel, &config, &[input.to_le_bytes(), output.to_le_bytes()].concat()).unwrap();
    device
        .memory_mut()
        .bytes(output, sizes[1])
        .unwrap()
        .as_chunks()
        .0
        .iter()
        .map(|&bytes| u64::from_le_bytes(bytes))
        .collect()
}

fn check(ops: &[Op], operands: Operands) {
    for engine in Engine::supported() {
        let mut device =
            Device::new(Profile::default(), Options { engine, no_fallback: true, ..Options::default() })
                .unwrap();
        let cells = run(&mut device, ops, operands);
        for (&op, cells) in ops.iter().zip(cells.chunks(SAMPLES * SAMPLES)) {
            let signature = op.signature().unwrap();
            let (columns, format): (Vec<_>, _) =
                (signature.args.iter().map(|&ty| samples(ty)).collect(), signature.results[0].scalar());
            for (index, &found) in cells.iter().enumerate() {
                let second = if let Operands::Constant(sample) = operands { sample } else { index / SAMPLES };
                let args: Vec<u64> = columns
                    .iter()
                    .zip([index % SAMPLES, second, index % SAMPLES])
                    .map(|(column, row)| column[row])
                    .collect();
                let expected = eval::pure(op, &args).unwrap();
                let is_nan = |bits| format.is_float() && eval::compare(Comparison::Ne, format, bits, bits);
                let slack = if let Op::Unary(UnaryOp::RsqrtApprox, _) = op { 2 } else { 0 };
                assert!(
                    found.abs_diff(expected) <= slack || (is_nan(found) && is_nan(expected)),
                    "{engine}, {operands:?}: {op} {args:x?} is {found:#x}, not {expected:#x}"
                );
            }
        }
    }
}

#[test]
fn on_varying_operands() {
    pure_ops().chunks(40).for_each(|ops| check(ops, Operands::Varying));
}

#[test]
fn on_uniform_operands() {
    pure_ops().chunks(40).for_each(|ops| check(ops, Operands::Uniform));
}

#[test]
fn with_a_constant_operand() {
    let mut ops = pure_ops();
    ops.retain(|op| matches!(op, Op::Binary(..) | Op::Compare(Comparison::Lt, _)));
    (0..SAMPLES).for_each(|sample| check(&ops, Operands::Constant(sample)));
}

//! cuBLASLt's `cublasLtMatmul`: `D = epilogue(alpha A B + beta C)`.
//!
//! Its three kinds of descriptor are all tables of numbered attributes, each of a fixed size.

use std::collections::BTreeMap;

use super::level3::{Batch, check_types, compute_type, data_type};
use super::multiply::product;
use super::{Address, Context, Handle, Handles, Matrix, Out, Result, Status, Type, View};
use super::{c_functions, context, flag, put, require, transposes, try_map, unsupported};
use crate::runtime::{self, Stream};

/// The attributes that we have, as numbered in `cublasLt.h`, with their sizes.
type Attribute = (i32, usize);

const TYPE: Attribute = (0, 4);
const ORDER: Attribute = (1, 4);
const ROWS: Attribute = (2, 8);
const COLUMNS: Attribute = (3, 8);
const LD: Attribute = (4, 8);
const BATCH_COUNT: Attribute = (5, 4);
const BATCH_STRIDE: Attribute = (6, 8);

const COMPUTE_TYPE: Attribute = (0, 4);
const SCALE_TYPE: Attribute = (1, 4);
const POINTER_MODE: Attribute = (2, 4);
const TRANSA: Attribute = (3, 4);
const TRANSB: Attribute = (4, 4);
const EPILOGUE: Attribute = (7, 4);
const BIAS: Attribute = (8, 8);
const BIAS_STRIDE: Attribute = (10, 8);
const AUX: Attribute = (11, 8);
const AUX_LD: Attribute = (12, 8);
const AUX_STRIDE: Attribute = (13, 8);
const BIAS_TYPE: Attribute = (26, 4);

const MAX_WORKSPACE: Attribute = (1, 8);

/// The bits of a `cublasLtEpilogue_t`.
mod step {
    pub const RELU: i64 = 2;
    pub const ADD_BIAS: i64 = 4;
    pub const SUM_RESULT: i64 = 16;
    pub const GELU: i64 = 32;
    pub const GELU_GRADIENT: i64 = 64;
    pub const USE_AUX: i64 = 128;
    pub const SUM_A: i64 = 256;
    pub const SUM_B: i64 = 512;
    pub const COMBINATIONS: [i64; 12] = [1, 2, 4, 6, 32, 36, 160, 164, 192, 208, 256, 512];
}

type Descriptor = BTreeMap<Attribute, i64>;

static LAYOUTS: Handles<Descriptor> = Handles::new();
static OPERATIONS: Handles<Descriptor> = Handles::new();
static PREFERENCES: Handles<Descriptor> = Handles::new();

/// `cublasLtMatmulHeuristicResult_t`. All zeros is our one algorithm, which needs no workspace.
type Heuristic = [u64; 12];

c_functions! {
    fn cublasLtMatrixLayoutCreate: (layout: Out<Handle>, ty: i32, rows: i64, columns: i64, ld: i64) {
        let given = [(TYPE, ty.into()), (ROWS, rows), (COLUMNS, columns), (LD, ld), (BATCH_COUNT, 1)];
        put(layout, LAYOUTS.add(given.into_iter().chain([(ORDER, 0), (BATCH_STRIDE, 0)]).collect()))
    }
    fn cublasLtMatmulDescCreate: (operation: Out<Handle>, compute: i32, scale: i32) {
        let given = [(COMPUTE_TYPE, compute.into()), (SCALE_TYPE, scale.into()), (EPILOGUE, 1), (BIAS_TYPE, -1)];
        let zeros = [POINTER_MODE, TRANSA, TRANSB, BIAS, BIAS_STRIDE, AUX, AUX_LD, AUX_STRIDE].map(|it| (it, 0));
        put(operation, OPERATIONS.add(given.into_iter().chain(zeros).collect()))
    }
    fn cublasLtMatmulPreferenceCreate: (preference: Out<Handle>) {
        put(preference, PREFERENCES.add([(MAX_WORKSPACE, 0)].into()))
    }
    fn cublasLtMatrixLayoutDestroy[all = &LAYOUTS], cublasLtMatmulDescDestroy[all = &OPERATIONS],
    cublasLtMatmulPreferenceDestroy[all = &PREFERENCES]: (handle: Handle) {
        require(all.remove(handle).is_some() || handle == 0, || NO_DESCRIPTOR.into())
    }
    fn cublasLtMatrixLayoutSetAttribute[all = &LAYOUTS], cublasLtMatmulDescSetAttribute[all = &OPERATIONS],
    cublasLtMatmulPreferenceSetAttribute[all = &PREFERENCES]: (handle: Handle, number: i32, value: Address, size: usize) {
        let attribute = descriptor(all, handle)?.into_keys().find(|attribute| attribute.0 == number);
        let attribute = attribute.ok_or_else(|| unsupported(&format!("cuBLASLt's attribute number {number}")))?;
        require(value != 0 && size == attribute.1, || format!("this attribute takes {} bytes", attribute.1))?;
        // SAFETY: the program offers `size` bytes there.
        let value = unsafe {
            if size == 4 { (value as *const i32).read_unaligned().into() } else { (value as *const i64).read_unaligned() }
        };
        all.with(handle, |descriptor| descriptor.insert(attribute, value));
        Ok(())
    }
    fn cublasLtMatmulAlgoGetHeuristic: (
        handle: Handle, operation: Handle, a: Handle, b: Handle, c: Handle, d: Handle, _preference: Handle,
        wanted: i32, results: Out<Heuristic>, found: Out<i32>,
    ) {
        context(handle)?;
        require(wanted > 0, || "it asks for no algorithms".into())?;
        Problem::new(&descriptor(&OPERATIONS, operation)?, [(0, a), (0, b), (0, c), (0, d)])?;
        put(results, Heuristic::default()).and_then(|()| put(found, 1))
    }
    fn cublasLtMatmul: (
        handle: Handle, operation: Handle, alpha: Address, a: Address, a_layout: Handle, b: Address, b_layout: Handle,
        beta: Address, c: Address, c_layout: Handle, d: Address, d_layout: Handle, _algorithm: Address,
        _workspace: Address, _workspace_bytes: usize, stream: Stream,
    ) {
        let operation = descriptor(&OPERATIONS, operation)?;
        let scalars_on_device = flag("pointer mode", operation[&POINTER_MODE] as i32)?;
        let context = Context { stream, scalars_on_device, ..context(handle)? };
        let scale = data_type(operation[&SCALE_TYPE] as i32)?;
        let scalars = [context.scalar("alpha", scale, alpha)?, context.scalar("beta", scale, beta)?];
        let c = if matches!(scalars[1], super::Scalar::Known(0.0)) { (d, d_layout) } else { (c, c_layout) };
        let Problem { matrices, batch, epilogue } =
            Problem::new(&operation, [(a, a_layout), (b, b_layout), c, (d, d_layout)])?;
        batch.check(matrices, stream)?;
        Ok(runtime::submit(stream, move |memory| {
            let scalars = try_map(scalars, |scalar| scalar.get(memory))?;
            (0..batch.count).try_for_each(|index| {
                let matrices = batch.member(matrices, index, memory)?;
                try_map(matrices, |it| it.open(memory)).map(|views| matmul(scalars, views, epilogue))
            })
        })?)
    }
}

const NO_DESCRIPTOR: &str = "one of its descriptors was never created, or was destroyed";

fn descriptor(all: &Handles<Descriptor>, handle: Handle) -> Result<Descriptor> {
    let found = all.with(handle, |descriptor| descriptor.clone());
    require(found.is_some(), || NO_DESCRIPTOR.into()).map(|()| found.unwrap_or_default())
}

struct Problem {
    /// A, B, C, D, the bias and the auxiliary matrix. The last two are empty unless the epilogue uses them.
    matrices: [Matrix; 6],
    batch: Batch<6>,
    epilogue: i64,
}

impl Problem {
    fn new(operation: &Descriptor, [a, b, c, d]: [(Address, Handle); 4]) -> Result<Problem> {
        let [(a, a_batch), (b, b_batch), (c, c_batch), (d, d_batch)] =
            [laid_out("A", a)?, laid_out("B", b)?, laid_out("C", c)?, laid_out("D", d)?];
        let a = a.transposed_if(transposes(operation[&TRANSA] as i32)?);
        let b = b.transposed_if(transposes(operation[&TRANSB] as i32)?);
        check_types(compute_type(operation[&COMPUTE_TYPE] as i32)?, [a.ty, b.ty, d.ty])?;
        require([a.rows, b.columns, a.columns] == [d.rows, d.columns, b.rows], || {
            let [a, b, d] = [a, b, d].map(|it| format!("{} by {}", it.rows, it.columns));
            format!("a {a} matrix times a {b} matrix does not give a {d} matrix")
        })?;
        require(c.rows == d.rows && c.columns == d.columns, || "`C` and `D` differ in shape".into())?;
        let (counts, strides): (Vec<_>, Vec<_>) = [a_batch, b_batch, c_batch, d_batch].into_iter().unzip();
        require(counts.iter().all(|&count| count == counts[0]), || "its batch counts differ".into())?;
        let strides =
            [strides[0], strides[1], strides[2], strides[3], operation[&BIAS_STRIDE], operation[&AUX_STRIDE]];

        let epilogue = operation[&EPILOGUE];
        if !step::COMBINATIONS.contains(&epilogue) {
            return Err(unsupported(&format!("cuBLASLt's epilogue number {epilogue}")));
        }
        let [bias, aux] = epilogue_arguments(operation, d)?;
        Ok(Problem {
            matrices: [a, b, c, d, bias, aux],
            batch: Batch { count: counts[0], strides: Some(strides) },
            epilogue,
        })
    }
}

/// A matrix, with its batch's count and stride.
fn laid_out(name: &'static str, (address, layout): (Address, Handle)) -> Result<(Matrix, (i32, i64))> {
    let layout = descriptor(&LAYOUTS, layout)?;
    let [rows, columns, ld] = [ROWS, COLUMNS, LD].map(|it| i32::try_from(layout[&it]).unwrap_or(-1));
    let (ty, by_rows) = (data_type(layout[&TYPE] as i32)?, flag("order", layout[&ORDER] as i32)?);
    let matrix = super::matrix(name, ty, address, by_rows.into(), [rows, columns], ld)?;
    Ok((matrix, (layout[&BATCH_COUNT] as i32, layout[&BATCH_STRIDE])))
}

fn epilogue_arguments(operation: &Descriptor, d: Matrix) -> Result<[Matrix; 2]> {
    let has = |steps| operation[&EPILOGUE] & steps != 0;
    let bias_type: Type =
        if operation[&BIAS_TYPE] < 0 { d.ty } else { data_type(operation[&BIAS_TYPE] as i32)? };
    let bias_len = if has(step::SUM_B) {
        d.columns
    } else if has(step::ADD_BIAS | step::SUM_RESULT | step::SUM_A) {
        d.rows
    } else {
        0
    };
    let aux_size = if has(step::USE_AUX) { [d.rows as i32, d.columns as i32] } else { [0, 0] };
    let aux_ld = (operation[&AUX_LD] as i32).max(1);
    Ok([
        Matrix::vector("bias", bias_type, operation[&BIAS] as Address, bias_len as i32, 1),
        super::matrix("aux", d.ty, operation[&AUX] as Address, super::AS_STORED, aux_size, aux_ld)?,
    ])
}

fn matmul([alpha, beta]: [f64; 2], [a, b, c, d, bias, aux]: [View; 6], epilogue: i64) {
    let has = |step| epilogue & step != 0;
    let product = product(a, b);
    d.fill(|i, j| {
        let mut x = product.view.scaled(alpha, i, j) + c.scaled(beta, i, j);
        if has(step::ADD_BIAS) {
            x += bias.get(i, 0);
        }
        if has(step::GELU) {
            if has(step::USE_AUX) {
                aux.set(i, j, x);
            }
            x = gelu(x).0;
        } else if has(step::GELU_GRADIENT) {
            x *= gelu(aux.get(i, j)).1;
        }
        if has(step::RELU) { x.max(0.0) } else { x }
    });
    let row_sum = |of: View, i| (0..of.shape.columns).map(|j| of.get(i, j)).sum();
    if has(step::SUM_RESULT | step::SUM_A) {
        bias.fill(|i, _| row_sum(if has(step::SUM_A) { a } else { d }, i));
    } else if has(step::SUM_B) {
        bias.fill(|j, _| (0..b.shape.rows).map(|i| b.get(i, j)).sum());
    }
}

/// GELU by the usual `tanh` formula, and its derivative.
fn gelu(x: f64) -> (f64, f64) {
    const CUBIC: f64 = 0.044715;
    let scale = std::f64::consts::FRAC_2_PI.sqrt();
    let tanh = (scale * (x + CUBIC * x * x * x)).tanh();
    let slope = (1.0 - tanh * tanh) * scale * (1.0 + 3.0 * CUBIC * x * x);
    (0.5 * x * (1.0 + tanh), 0.5 * (1.0 + tanh + x * slope))
}

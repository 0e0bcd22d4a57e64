//! The typed tree: what a program means, with nothing left implicit.
//!
//! Names are resolved, overloads chosen, and every conversion is a node. Arithmetic is already spelt as IR
//! operations, so `p[i] = c + 1` with a `char c` is
//!
//! ```text
//! Assign(Deref(add.ptr(Load(p), mul.s64(cvt.s64.s32(Load(i)), 4))), add.s32(Load(c), 1))
//! ```
//!
//! That leaves little to do for its two readers, the constant evaluator and lowering.

use rustc_hash::FxHashMap;

use super::types::{Kind, Type};
use crate::entity;
use crate::entity::Table;
use crate::ir::Op;
use crate::source::Span;

entity!(pub struct HintId = "hint");
entity!(pub struct VariableId = "variable");
entity!(pub struct FunctionId = "function");
entity!(pub struct ClassId = "class");
entity!(pub struct EnumId = "enum");
entity!(pub struct OverloadsId = "overloads");
entity!(pub struct Label = "label");

/// Everything that device code turned out to need.
#[derive(Default)]
pub struct Program<'a> {
    /// The number in each hint, if it could be worked out.
    pub hints: Table<HintId, Option<u32>>,
    pub variables: Table<VariableId, Variable<'a>>,
    pub functions: Table<FunctionId, Function<'a>>,
    pub classes: Table<ClassId, Class<'a>>,
    pub enums: Table<EnumId, Enum<'a>>,
    /// The template kernels that host code launches.
    pub instances: Vec<FunctionId>,
    /// The functions that other units may call.
    pub exports: Vec<FunctionId>,
    /// The function behind each descriptor, and the families of indirect calls that may reach it.
    pub targets: FxHashMap<VariableId, (FunctionId, Vec<&'a str>)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Variable<'a> {
    pub name: &'a str,
    /// The namespaces, class or function around it, as in `geo::`.
    pub prefix: &'a str,
    pub ty: Type<'a>,
    pub storage: Storage,
    pub align: u32,
    /// The function in whose body it is declared.
    pub owner: Option<FunctionId>,
    /// Its initial value, if that is known at compile time: the first bytes, the rest being zero.
    pub value: Option<&'a [u8]>,
    /// False after `extern int n;` alone.
    pub is_defined: bool,
    pub visibility: Visibility,
    pub span: Span,
}

/// Who else may use a function or variable. Of two declarations, the lesser holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Visibility {
    /// This source file alone.
    Internal,
    /// Every file that uses it may define it.
    Inline,
    External,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// A local variable or a parameter.
    Automatic,
    Device,
    Managed,
    Constant,
    Shared,
    /// `extern __shared__`
    DynamicShared,
    /// A string literal, or a constant that the compiler has worked out.
    Literal,
    /// An ordinary global variable, which device code cannot reach.
    Host,
}

#[derive(Clone, Copy, Debug)]
pub struct Function<'a> {
    pub name: &'a str,
    pub prefix: &'a str,
    /// For an instance of a template, its arguments, as in `<float, 4>`.
    pub template_args: &'a str,
    pub role: Role,
    /// What `this` points to.
    pub object: Option<Type<'a>>,
    pub params: &'a [Parameter<'a>],
    pub is_variadic: bool,
    pub result: Type<'a>,
    pub max_threads: Option<u32>,
    pub min_blocks: Option<HintId>,
    pub visibility: Visibility,
    /// Present once it has been checked and found correct.
    pub body: Option<&'a Body<'a>>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    Kernel,
    Constructor,
    /// A call to it is one instruction.
    Intrinsic(Op),
    /// It calls the function whose address is its first argument. Its name is the family of those.
    Dispatcher,
}

#[derive(Clone, Copy, Debug)]
pub struct Parameter<'a> {
    pub name: &'a str,
    /// As seen from inside: an array has become a pointer, and `const` is kept.
    pub ty: Type<'a>,
    pub is_restrict: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Body<'a> {
    /// `this` comes first.
    pub params: &'a [VariableId],
    pub statements: &'a [Stmt<'a>],
    /// The variable that every `return` gives, and which so lives where the result goes.
    pub named_result: Option<VariableId>,
    /// The closing brace.
    pub end: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Class<'a> {
    /// Qualified, with template arguments. Empty if it has none.
    pub name: &'a str,
    pub is_union: bool,
    /// Host code can spell its name.
    pub is_nameable: bool,
    /// Present once it is complete.
    pub layout: Option<Layout<'a>>,
    /// Present if it has something to do, and some object needs it.
    pub destructor: Option<FunctionId>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Layout<'a> {
    pub size: u64,
    pub align: u32,
    /// The bytes that are its own. A class derived from it may use the rest.
    pub data_size: u64,
    /// It starts with the address of a table of virtual functions.
    pub is_dynamic: bool,
    /// Each direct base and its offset.
    pub bases: &'a [(ClassId, u64)],
    pub fields: &'a [Field<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    /// Empty for an anonymous struct or union.
    pub name: &'a str,
    pub ty: Type<'a>,
    pub offset: u64,
    /// For a bit-field, where it is in the integer at `offset`.
    pub bits: Option<Bits>,
    pub is_public: bool,
    pub is_mutable: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Bits {
    pub shift: u32,
    pub width: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Enum<'a> {
    pub name: &'a str,
    pub is_scoped: bool,
    /// False if it has no stated base and no negative value, so that a bit-field of it needs no sign bit.
    pub is_signed: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Node<'a> {
    pub kind: ExprKind<'a>,
    /// Never a reference: using a reference gives the object that it refers to.
    pub ty: Type<'a>,
    pub category: Category,
    pub span: Span,
}

pub type Expr<'a> = &'a Node<'a>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    /// An object in memory.
    Lvalue,
    /// An object in memory that is about to expire.
    Xvalue,
    /// A value. One of class type is built directly in the object that it initialises.
    Prvalue,
}

#[derive(Clone, Copy, Debug)]
pub enum ExprKind<'a> {
    Error,
    /// The bits of a register.
    Constant(u64),
    Variable(VariableId),
    /// The value in an object. For an aggregate, a copy of its bytes.
    Load(Expr<'a>),
    AddressOf(Expr<'a>),
    Deref(Expr<'a>),
    /// The part of an object at a byte offset.
    Field(Expr<'a>, u64),
    /// Some bits of an integer. Reading or writing them is spelt out, so this is left only where it is unused.
    BitField(Expr<'a>, Bits),
    /// A part of an [`Aggregate`](Self::Aggregate) that is or-ed into its place, as bit-fields share theirs.
    Merge(Expr<'a>),
    /// A new object that holds a value.
    Temporary(Expr<'a>),
    Op(Op, &'a [Expr<'a>]),
    /// A method's first argument is `this`; a constructor's `this` is the object being built.
    Call(FunctionId, &'a [Expr<'a>]),
    /// Also `&&` and `||`.
    Conditional(Expr<'a>, Expr<'a>, Expr<'a>),
    /// Evaluates the first for its effects, then gives the second.
    Comma(Expr<'a>, Expr<'a>),
    /// Evaluates it for its effects and gives `void`.
    Discard(Expr<'a>),
    Assign(Expr<'a>, Expr<'a>),
    /// `place += operand` or `place++`. It stores `value`, in which [`Old`](Self::Old) and
    /// [`Operand`](Self::Operand) stand for the two inputs, so that each is evaluated once.
    Update {
        place: Expr<'a>,
        operand: Expr<'a>,
        value: Expr<'a>,
        gives_old: bool,
    },
    Old,
    Operand,
    /// Builds a struct or an array from parts at byte offsets, after clearing it if `is_zeroed`.
    Aggregate {
        is_zeroed: bool,
        parts: &'a [(u64, Expr<'a>)],
    },
    /// Builds an array by evaluating one expression for each element.
    Repeat(Expr<'a>),
    /// Statements whose variables and temporaries last as long as the expression around them. It gives `void`.
    Statements(&'a [Stmt<'a>]),
    /// The name of several functions, until a conversion picks one. It never reaches a finished tree.
    Overloads(OverloadsId),
    /// `{a, b}`, which has no type until it is converted to one. It never reaches a finished tree.
    List(&'a [Expr<'a>]),
    /// `.name = value` in such a list.
    Designated(&'a str, Expr<'a>),
}

#[derive(Clone, Copy, Debug)]
pub enum Stmt<'a> {
    /// The variables that it declares live until it is left.
    Block(&'a [Stmt<'a>]),
    Expr(Expr<'a>),
    /// Starts the life of a local variable.
    Declare(VariableId, Option<Expr<'a>>),
    /// Starts the life of a member, in a constructor: the place, then the value.
    Initialize(Expr<'a>, Expr<'a>),
    /// Ends the life of an object now.
    Destroy(Expr<'a>),
    /// Ends the life of a member when its class's destructor returns.
    DestroyLater(Expr<'a>),
    If(Expr<'a>, &'a Stmt<'a>, Option<&'a Stmt<'a>>),
    Loop(&'a Loop<'a>),
    Switch(&'a Switch<'a>),
    Label(Label, Span),
    Goto(Label, Span),
    Break(Span),
    Continue(Span),
    Return(Option<Expr<'a>>, Span),
}

#[derive(Clone, Copy, Debug)]
pub struct Loop<'a> {
    /// Runs before each test, for `while (int n = next())`.
    pub setup: &'a [Stmt<'a>],
    pub test: Expr<'a>,
    /// False for `do ... while`.
    pub tests_first: bool,
    pub body: Stmt<'a>,
    pub step: Option<Expr<'a>>,
    pub unroll: Option<UnrollHint>,
}

/// A `#pragma unroll`.
#[derive(Clone, Copy, Debug)]
pub enum UnrollHint {
    Fully,
    By(HintId),
}

#[derive(Clone, Copy, Debug)]
pub struct Switch<'a> {
    pub value: Expr<'a>,
    /// In increasing order of value.
    pub cases: &'a [(i128, Label)],
    pub default: Option<Label>,
    pub body: Stmt<'a>,
}

impl Node<'_> {
    pub fn is_error(&self) -> bool {
        self.ty.is_error()
    }

    /// Is it an object in memory?
    pub fn is_place(&self) -> bool {
        self.category != Category::Prvalue
    }
}

impl<'a> Program<'a> {
    /// The size of a complete type; 0 for any other.
    pub fn size_of(&self, ty: Type<'a>) -> u64 {
        match ty.kind {
            Kind::Array(element, len) => self.size_of(*element).saturating_mul(len.unwrap_or(0)),
            Kind::Class(class) => self.classes[class].layout.map_or(0, |layout| layout.size),
            _ => ty.scalar().map_or(0, |scalar| scalar.size().into()),
        }
    }

    pub fn align_of(&self, ty: Type<'a>) -> u32 {
        let element = ty.innermost_element();
        match element.kind {
            Kind::Class(class) => self.classes[class].layout.map_or(1, |layout| layout.align),
            _ => element.scalar().map_or(1, |scalar| scalar.size()),
        }
    }

    /// How many bytes to copy or clear for an object that may be the base of another.
    pub fn data_size(&self, ty: Type<'a>) -> u64 {
        ty.class()
            .and_then(|class| self.classes[class].layout)
            .map_or(self.size_of(ty), |layout| layout.data_size)
    }

    pub fn bases(&self, class: ClassId) -> &'a [(ClassId, u64)] {
        self.classes[class].layout.map_or(&[], |layout| layout.bases)
    }

    pub fn is_dynamic(&self, class: ClassId) -> bool {
        self.classes[class].layout.is_some_and(|layout| layout.is_dynamic)
    }

    /// The offset and type of each base and field.
    pub fn parts(&self, class: ClassId) -> impl Iterator<Item = (u64, Type<'a>)> + use<'a> {
        let bases = self.bases(class).iter().map(|&(base, offset)| (offset, Type::of_class(base)));
        bases.chain(self.fields(class).iter().map(|field| (field.offset, field.ty)))
    }

    /// What ends the life of an object, or of each element of an array.
    pub fn destructor(&self, ty: Type<'a>) -> Option<FunctionId> {
        self.classes[ty.innermost_element().class()?].destructor
    }

    pub fn fields(&self, class: ClassId) -> &'a [Field<'a>] {
        self.classes[class].layout.map_or(&[], |layout| layout.fields)
    }

    /// The type as C++ spells it.
    pub fn spell(&self, ty: Type<'a>) -> String {
        let mut declarator = String::new();
        let mut base = String::new();
        for layer in ty.layers() {
            let cv = [(layer.cv.is_const, "const "), (layer.cv.is_volatile, "volatile ")];
            let cv: String = cv.iter().filter(|(is_set, _)| *is_set).map(|(_, word)| *word).collect();
            let named = |name: &str| format!("{cv}{}", if name.is_empty() { "(unnamed)" } else { name });
            match layer.kind {
                Kind::Pointer(_) => declarator = format!("*{cv}{declarator}"),
                Kind::Reference { is_rvalue, .. } => {
                    declarator.insert_str(0, if is_rvalue { "&&" } else { "&" })
                }
                Kind::Array(_, len) => {
                    if declarator.starts_with(['*', '&']) {
                        declarator = format!("({declarator})");
                    }
                    declarator += &format!("[{}]", len.map_or(String::new(), |len| len.to_string()));
                }
                Kind::Error | Kind::Auto | Kind::DecltypeAuto | Kind::Template(_) => base = named("auto"),
                Kind::MemberPointer(class, to) => {
                    base = format!("{} {}::*{cv}", self.spell(*to), self.classes[class].name)
                }
                Kind::Function(signature) => {
                    let params: Vec<String> =
                        signature.params.iter().map(|&param| self.spell(param)).collect();
                    let name = if declarator.is_empty() { declarator } else { format!("({declarator})") };
                    (base, declarator) =
                        (self.spell(signature.result), format!("{name}({})", params.join(", ")));
                }
                Kind::Void => base = named("void"),
                Kind::Null => base = named("decltype(nullptr)"),
                Kind::Number(number) => base = named(&number.to_string()),
                Kind::Enum(id, _) => base = named(self.enums[id].name),
                Kind::Class(id) => base = named(self.classes[id].name),
            }
        }
        format!("{base} {declarator}").trim_end().to_owned()
    }

    /// The function's name with its parameter types, as in `geo::fill(int *, int)`.
    pub fn signature(&self, id: FunctionId) -> String {
        let Function { prefix, name, template_args, object, .. } = self.functions[id];
        let suffix = if object.is_some_and(|object| object.cv.is_const) { " const" } else { "" };
        format!("{prefix}{name}{template_args}({}){suffix}", self.spell_params(id))
    }

    /// The types of the function's parameters, as in `int *, int`.
    pub fn spell_params(&self, id: FunctionId) -> String {
        let params = self.functions[id].params.iter().map(|param| self.spell(param.ty.unqualified()));
        params.collect::<Vec<_>>().join(", ")
    }
}

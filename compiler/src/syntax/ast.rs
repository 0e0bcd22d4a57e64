//! The syntax tree: what was written, with no meaning attached yet.
//!
//! Nodes live in an arena and borrow their text from the tokens, so all of them are `Copy`. Whatever cannot
//! be parsed without more knowledge stays a range of tokens: template arguments, and the body of a class.

use super::token::{Tok, Tokens};
use crate::source::Span;

/// The name under which a class's constructors are found.
pub const CONSTRUCTOR: &str = "(constructor)";
/// The name under which a class's destructor is found.
pub const DESTRUCTOR: &str = "(destructor)";
/// The name under which all of a class's `operator T` functions are found.
pub const CONVERSION: &str = "(conversion)";

/// What comes before a class template's name to make the name of its deduction guides.
pub const GUIDE: &str = "(guide)";

/// A name that may be qualified: `::geo::Point`, `Tag<float>::value`.
#[derive(Clone, Copy, Debug)]
pub struct Path<'a> {
    pub is_global: bool,
    pub qualifiers: &'a [Segment<'a>],
    pub last: Segment<'a>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Segment<'a> {
    /// An identifier, or an operator's name such as `operator+`.
    pub name: &'a str,
    pub args: Option<&'a [Tokens<'a>]>,
    pub span: Span,
    pub position: u32,
}

impl<'a> Segment<'a> {
    /// A name with no template arguments.
    pub fn plain(name: &'a str, span: Span, position: u32) -> Self {
        Self { name, args: None, span, position }
    }
}

impl<'a> Path<'a> {
    /// An unqualified name with no template arguments.
    pub fn plain(name: &'a str, span: Span, position: u32) -> Self {
        Self { is_global: false, qualifiers: &[], last: Segment::plain(name, span, position), span }
    }

    pub fn is_qualified(&self) -> bool {
        self.is_global || !self.qualifiers.is_empty()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    pub span: Span,
}

/// Operators are held as they are spelt.
#[derive(Clone, Copy, Debug)]
pub enum ExprKind<'a> {
    /// A number, a character, `true`, `false` or `nullptr`.
    Literal(&'a Tok<'a>),
    /// Adjacent string literals.
    Str(Tokens<'a>),
    This,
    Name(&'a Path<'a>),
    Parenthesized(&'a Expr<'a>),
    Prefix(&'a str, &'a Expr<'a>),
    Postfix(&'a str, &'a Expr<'a>),
    Binary(&'a str, &'a Expr<'a>, &'a Expr<'a>),
    /// `=`, `+=` and so on.
    Assign(&'a str, &'a Expr<'a>, &'a Expr<'a>),
    Conditional(&'a Expr<'a>, &'a Expr<'a>, &'a Expr<'a>),
    /// Also `T(a)` where `T` is the name of a type.
    Call(&'a Expr<'a>, &'a [Expr<'a>]),
    Index(&'a Expr<'a>, &'a Expr<'a>),
    Member {
        object: &'a Expr<'a>,
        arrow: bool,
        /// It is qualified in `object.Base::name`.
        name: &'a Path<'a>,
    },
    /// `keyword` is `static_cast` or the like; `None` for `(T)a`.
    Cast {
        keyword: Option<&'a str>,
        ty: &'a TypeName<'a>,
        operand: &'a Expr<'a>,
    },
    /// `float(a)`, `T{a, b}`.
    Construct(&'a TypeName<'a>, Initializer<'a>),
    /// `sizeof` or `alignof`.
    Measure(&'a str, Argument<'a>),
    /// `{a, b}`
    List(&'a [Expr<'a>]),
    /// `.x = a`, in a list.
    Designated(&'a Tok<'a>, &'a Expr<'a>),
    /// `pattern...`, in a list.
    Expansion(&'a Expr<'a>),
    /// `(left op ... op right)`, with at least one of the two.
    Fold(Option<&'a Expr<'a>>, &'a str, Option<&'a Expr<'a>>),
    /// `sizeof...(name)`
    PackSize(&'a Tok<'a>),
    Lambda(&'a Lambda<'a>),
    New(&'a New<'a>),
    Delete {
        is_global: bool,
        is_array: bool,
        pointer: &'a Expr<'a>,
    },
    /// `kernel<<<config>>>(args)`
    Launch {
        kernel: &'a Expr<'a>,
        config: Tokens<'a>,
        args: &'a [Expr<'a>],
    },
    /// GNU's `({ a; b; })`
    Statements(&'a [Stmt<'a>]),
}

/// `[captures] <template> (params) trailer { body }`. Each part keeps its brackets, and may be empty.
#[derive(Clone, Copy, Debug)]
pub struct Lambda<'a> {
    pub captures: Tokens<'a>,
    pub template: Tokens<'a>,
    pub params: Tokens<'a>,
    pub trailer: Tokens<'a>,
    pub body: Tokens<'a>,
}

/// `new (placement) T[count] initializer`
#[derive(Clone, Copy, Debug)]
pub struct New<'a> {
    pub is_global: bool,
    pub placement: &'a [Expr<'a>],
    pub ty: &'a TypeName<'a>,
    pub initializer: Option<Initializer<'a>>,
}

/// The operand of `sizeof` or `alignas`, or a template argument.
#[derive(Clone, Copy, Debug)]
pub enum Argument<'a> {
    Type(&'a TypeName<'a>),
    Value(&'a Expr<'a>),
}

#[derive(Clone, Copy, Debug)]
pub enum Declaration<'a> {
    /// `static const int a = 1, *b`
    Simple(Specifiers<'a>, &'a [InitDeclarator<'a>]),
    /// `using real = float`
    Alias(&'a Tok<'a>, &'a TypeName<'a>),
    StaticAssert(&'a Expr<'a>, Option<Tokens<'a>>),
    Import(Import<'a>),
}

/// A declaration that makes names from a namespace visible.
#[derive(Clone, Copy, Debug)]
pub enum Import<'a> {
    /// `using namespace geo`
    All(&'a Path<'a>),
    /// `using geo::Point`
    One(&'a Path<'a>),
    /// `namespace g = geo`
    Renamed(&'a Tok<'a>, &'a Path<'a>),
}

/// The part of a declaration that its declarators share: `static const unsigned int`.
#[derive(Clone, Copy, Debug)]
pub struct Specifiers<'a> {
    pub list: &'a [Specifier<'a>],
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum Specifier<'a> {
    Keyword(&'a Tok<'a>),
    Attributes(&'a [Attribute<'a>]),
    Named(&'a Path<'a>),
    /// `None` is `decltype(auto)`.
    Decltype(Option<&'a Expr<'a>>),
    Class(&'a Class<'a>),
    Enum(&'a Enum<'a>),
}

impl<'a> Specifiers<'a> {
    pub fn has(&self, keyword: &str) -> bool {
        self.list.iter().any(|specifier| matches!(specifier, Specifier::Keyword(tok) if tok.text == keyword))
    }

    pub fn attributes(&self) -> impl Iterator<Item = &'a Attribute<'a>> + use<'a> {
        self.list.iter().flat_map(|specifier| match *specifier {
            Specifier::Attributes(attributes) => attributes,
            _ => &[],
        })
    }
}

/// `__align__(16)`, or one entry of `__attribute__((...))`. All the ways to align are named `aligned`.
#[derive(Clone, Copy, Debug)]
pub struct Attribute<'a> {
    pub name: &'a str,
    pub args: &'a [Tokens<'a>],
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Class<'a> {
    /// `struct`, `class` or `union`.
    pub keyword: &'a Tok<'a>,
    pub name: Option<&'a Path<'a>>,
    pub attributes: &'a [Attribute<'a>],
    pub bases: Option<Tokens<'a>>,
    pub body: Option<Tokens<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Enum<'a> {
    pub is_scoped: bool,
    pub name: Option<&'a Path<'a>>,
    pub underlying: Option<Specifiers<'a>>,
    pub enumerators: Option<&'a [(&'a Tok<'a>, Option<Expr<'a>>)]>,
    pub span: Span,
}

/// The part of a declaration around its name: `*rows[4]`.
#[derive(Clone, Copy, Debug)]
pub struct Declarator<'a> {
    pub name: Option<&'a Path<'a>>,
    /// Applied in order to the specifiers' type: for `*rows[4]`, a pointer and then an array.
    pub derived: &'a [Derived<'a>],
    pub attributes: &'a [Attribute<'a>],
    /// The `T` of `operator T`.
    pub converts_to: Option<&'a TypeName<'a>>,
    /// It has the `...` of `Args... args`.
    pub is_pack: bool,
    /// The names of `auto [x, y]`.
    pub bindings: &'a [&'a Tok<'a>],
}

#[derive(Clone, Copy, Debug)]
pub enum Derived<'a> {
    /// With the qualifiers after its `*`.
    Pointer(Specifiers<'a>),
    /// `Class::*`, whose path ends with the class.
    MemberPointer(&'a Path<'a>, Specifiers<'a>),
    Reference {
        is_rvalue: bool,
    },
    Array(Option<&'a Expr<'a>>),
    Function(&'a Signature<'a>),
}

#[derive(Clone, Copy, Debug)]
pub struct Signature<'a> {
    pub params: &'a [Parameter<'a>],
    pub is_variadic: bool,
    /// What follows the parameters, such as a method's `const`.
    pub qualifiers: Specifiers<'a>,
    /// The `T` of `-> T`.
    pub result: Option<&'a TypeName<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Parameter<'a> {
    pub ty: &'a TypeName<'a>,
    pub default: Option<&'a Expr<'a>>,
}

/// A type as written in a cast or a parameter list. Only a parameter's declarator has a name.
#[derive(Clone, Copy, Debug)]
pub struct TypeName<'a> {
    pub specifiers: Specifiers<'a>,
    pub declarator: Declarator<'a>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct InitDeclarator<'a> {
    /// The `3` of `unsigned kind : 3`. Such a declarator's name may be empty.
    pub width: Option<&'a Expr<'a>>,
    pub name: &'a Path<'a>,
    pub declarator: Declarator<'a>,
    pub initializer: Option<Initializer<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub enum Initializer<'a> {
    /// `= a` or `= {a, b}`
    Equals(&'a Expr<'a>),
    /// `(a, b)`
    Parens(&'a [Expr<'a>]),
    /// `{a, b}`
    Braces(&'a Expr<'a>),
    /// `= default`
    Defaulted,
    /// `= delete`
    Deleted,
}

#[derive(Clone, Copy, Debug)]
pub struct Body<'a> {
    /// A constructor's `: x(1), y{2}`.
    pub members: &'a [MemberInitializer<'a>],
    pub statements: &'a [Stmt<'a>],
    /// The closing brace.
    pub end: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct MemberInitializer<'a> {
    pub name: &'a Path<'a>,
    pub initializer: Initializer<'a>,
    /// It ends with `...`.
    pub is_expansion: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Stmt<'a> {
    pub kind: StmtKind<'a>,
    pub span: Span,
    /// The keyword of a loop that has a `#pragma unroll`.
    pub hinted: Option<&'a Tok<'a>>,
}

impl<'a> Stmt<'a> {
    pub fn new(kind: StmtKind<'a>, span: Span) -> Self {
        Self { kind, span, hinted: None }
    }
}

/// A label is a statement of its own, which keeps a long run of `case`s flat.
#[derive(Clone, Copy, Debug)]
pub enum StmtKind<'a> {
    Block(&'a [Stmt<'a>]),
    Expr(&'a Expr<'a>),
    Declaration(&'a Declaration<'a>),
    If {
        is_constexpr: bool,
        test: &'a Test<'a>,
        then: &'a Stmt<'a>,
        otherwise: Option<&'a Stmt<'a>>,
    },
    Switch(&'a Test<'a>, &'a Stmt<'a>),
    While(&'a Test<'a>, &'a Stmt<'a>),
    DoWhile(&'a Stmt<'a>, &'a Expr<'a>),
    For {
        init: &'a Stmt<'a>,
        test: Option<&'a Test<'a>>,
        step: Option<&'a Expr<'a>>,
        body: &'a Stmt<'a>,
    },
    RangeFor {
        element: &'a TypeName<'a>,
        range: &'a Expr<'a>,
        body: &'a Stmt<'a>,
    },
    /// `None` is `default`.
    Case(Option<&'a Expr<'a>>),
    Label(&'a Tok<'a>),
    Goto(&'a Tok<'a>),
    Break,
    Continue,
    Return(Option<&'a Expr<'a>>),
    /// Tokens that were skipped after a syntax error.
    Error(Tokens<'a>),
}

/// What an `if`, a `switch` or a loop tests. `if (int n = f())` is held as `if (int n = f(); n)`.
#[derive(Clone, Copy, Debug)]
pub struct Test<'a> {
    pub setup: &'a [Stmt<'a>],
    pub value: &'a Expr<'a>,
}

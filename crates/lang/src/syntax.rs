//! The syntax tree, and what can be read off it without running anything.

use std::collections::BTreeSet;

use crate::Span;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operator {
    Or,
    And,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Equal,
    NotEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    MatrixProduct,
    Power,
}

/// How tightly each kind of operator binds.
pub(crate) mod binding {
    pub const OR: u8 = 1;
    pub const AND: u8 = 2;
    pub const NOT: u8 = 3;
    pub const COMPARISON: u8 = 4;
    pub const SUM: u8 = 5;
    pub const PRODUCT: u8 = 6;
    pub const SIGN: u8 = 7;
    pub const POWER: u8 = 8;
    pub const ATOM: u8 = 9;
}

impl Operator {
    pub(crate) const TABLE: [(Operator, &'static str, u8); 14] = [
        (Self::Or, "or", binding::OR),
        (Self::And, "and", binding::AND),
        (Self::Less, "<", binding::COMPARISON),
        (Self::AtMost, "<=", binding::COMPARISON),
        (Self::Greater, ">", binding::COMPARISON),
        (Self::AtLeast, ">=", binding::COMPARISON),
        (Self::Equal, "==", binding::COMPARISON),
        (Self::NotEqual, "!=", binding::COMPARISON),
        (Self::Add, "+", binding::SUM),
        (Self::Subtract, "-", binding::SUM),
        (Self::Multiply, "*", binding::PRODUCT),
        (Self::Divide, "/", binding::PRODUCT),
        (Self::MatrixProduct, "@", binding::PRODUCT),
        (Self::Power, "^", binding::POWER),
    ];

    pub(crate) fn mark(self) -> &'static str {
        Self::TABLE[self as usize].1
    }

    /// Whether it gives true or false.
    pub(crate) fn is_condition(self) -> bool {
        self.binding() <= binding::COMPARISON
    }

    pub(crate) fn binding(self) -> u8 {
        Self::TABLE[self as usize].2
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Node {
    Number(f64),
    Name(String),
    Negate(Box<Expression>),
    Not(Box<Expression>),
    Transpose(Box<Expression>),
    Binary(Operator, Box<Expression>, Box<Expression>),
    Call(String, Vec<Expression>),
    Lambda(String, Box<Expression>),
    List(Vec<Expression>),
    /// The indexed value, then its subscripts.
    Index(Box<Expression>, Vec<Expression>),
    /// `first:last`, only as a subscript.
    Range(Box<Expression>, Box<Expression>),
    /// A lone `:`, only as a subscript.
    Everything,
}

/// A parsed expression.
#[derive(Debug, Clone, PartialEq)]
pub struct Expression {
    pub(crate) node: Node,
    pub(crate) span: Span,
    /// The height of the tree, which bounds the recursion of everything that walks it.
    pub(crate) depth: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Statement {
    Assign { name: String, value: Expression },
    AssignAt { name: String, span: Span, subscripts: Vec<Expression>, value: Expression },
    Define { name: String, parameters: Vec<String>, body: Expression },
    For { name: String, first: Expression, last: Expression, body: Vec<Statement> },
}

/// A parsed program.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Syntax {
    pub(crate) statements: Vec<Statement>,
}

/// One mention of a name.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Use {
    /// The name.
    pub name: String,
    /// Whether its value passes through `round`, `floor` or `ceil` on the way.
    pub rounded: bool,
}

pub(crate) const ROUNDING: [&str; 3] = ["round", "floor", "ceil"];

impl Node {
    pub(crate) fn children(&self) -> Vec<&Expression> {
        match self {
            Node::Number(_) | Node::Name(_) | Node::Everything => Vec::new(),
            Node::Negate(inner) | Node::Not(inner) | Node::Transpose(inner) | Node::Lambda(_, inner) => vec![inner],
            Node::Binary(_, left, right) | Node::Range(left, right) => vec![left, right],
            Node::Call(_, items) | Node::List(items) => items.iter().collect(),
            Node::Index(target, subscripts) => std::iter::once(&**target).chain(subscripts).collect(),
        }
    }
}

impl Expression {
    /// A constant.
    pub fn number(value: f64, span: Span) -> Self {
        Self { node: Node::Number(value), span, depth: 1 }
    }

    /// A bare name, which need not be spelt as the language would demand.
    pub fn name(name: &str, span: Span) -> Self {
        Self { node: Node::Name(name.into()), span, depth: 1 }
    }

    /// Where it was written.
    pub fn span(&self) -> Span {
        self.span
    }

    /// The name, if the expression is nothing else.
    pub fn as_name(&self) -> Option<&str> {
        match &self.node {
            Node::Name(name) => Some(name),
            _ => None,
        }
    }

    /// The free names, those of called functions included.
    pub fn uses(&self) -> BTreeSet<Use> {
        let mut uses: BTreeSet<Use> = self.node.children().into_iter().flat_map(Expression::uses).collect();
        match &self.node {
            Node::Call(name, _) if ROUNDING.contains(&name.as_str()) => {
                uses = uses.into_iter().map(|used| Use { rounded: true, ..used }).collect();
            }
            Node::Name(name) | Node::Call(name, _) => {
                uses.insert(Use { name: name.clone(), rounded: false });
            }
            Node::Lambda(parameter, _) => uses.retain(|used| used.name != *parameter),
            _ => {}
        }
        uses
    }

    fn has(&self, test: &dyn Fn(&Node) -> bool) -> bool {
        test(&self.node) || self.node.children().into_iter().any(|child| child.has(test))
    }

    /// Whether it is the name, or a sum with the name as one term, as in `n - k + 1`.
    pub fn adds(&self, name: &str) -> bool {
        match &self.node {
            Node::Binary(Operator::Add | Operator::Subtract, left, right) => left.adds(name) || right.adds(name),
            _ => self.as_name() == Some(name),
        }
    }

    /// The two sides of each test of equality between computed values.
    pub fn equated(&self) -> Vec<&Expression> {
        let is_computed = |side: &Expression| !matches!(side.node, Node::Number(_));
        match &self.node {
            Node::Binary(Operator::Equal | Operator::NotEqual, left, right)
                if is_computed(left) && is_computed(right) =>
            {
                vec![left, right]
            }
            node => node.children().into_iter().flat_map(Expression::equated).collect(),
        }
    }

    /// Whether the expression is linear in the names that are `random`, so that its mean follows
    /// from theirs.
    pub fn is_linear_in(&self, random: &dyn Fn(&str) -> bool) -> bool {
        let fixed = |part: &Expression| !part.uses().iter().any(|used| random(&used.name));
        match &self.node {
            Node::Name(_) => true,
            Node::Negate(inner) => inner.is_linear_in(random),
            Node::Binary(Operator::Add | Operator::Subtract, left, right) => {
                left.is_linear_in(random) && right.is_linear_in(random)
            }
            Node::Binary(Operator::Multiply, left, right) if fixed(left) => right.is_linear_in(random),
            Node::Binary(Operator::Multiply | Operator::Divide, left, right) => {
                fixed(right) && left.is_linear_in(random)
            }
            _ => fixed(self),
        }
    }
}

impl Statement {
    /// All that it evaluates, also in the body of a loop.
    fn expressions(&self) -> Vec<&Expression> {
        match self {
            Statement::Assign { value, .. } | Statement::Define { body: value, .. } => vec![value],
            Statement::AssignAt { subscripts, value, .. } => subscripts.iter().chain([value]).collect(),
            Statement::For { first, last, body, .. } => {
                [first, last].into_iter().chain(body.iter().flat_map(Self::expressions)).collect()
            }
        }
    }

    fn assigns_entries(&self) -> bool {
        match self {
            Statement::For { body, .. } => body.iter().any(Self::assigns_entries),
            _ => matches!(self, Statement::AssignAt { .. }),
        }
    }
}

impl Syntax {
    /// The program `name = value`.
    pub fn assignment(name: &str, value: Expression) -> Self {
        Self { statements: vec![Statement::Assign { name: name.into(), value }] }
    }

    /// This program, then `next`.
    pub fn followed_by(mut self, next: Syntax) -> Self {
        self.statements.extend(next.statements);
        self
    }

    /// The names from outside the program on which the final values of `results` depend.
    pub fn inputs_of(&self, results: BTreeSet<Use>) -> BTreeSet<Use> {
        let mut live = results;
        trace(&self.statements, &mut live, false);
        live
    }

    /// What [`Expression::equated`] finds in any statement.
    pub fn equated(&self) -> Vec<&Expression> {
        self.statements.iter().flat_map(Statement::expressions).flat_map(Expression::equated).collect()
    }

    /// Whether it both compares and picks entries, and so may use a mask.
    pub fn may_mask(&self) -> bool {
        let has = |test: &dyn Fn(&Node) -> bool| {
            self.statements.iter().flat_map(Statement::expressions).any(|expression| expression.has(test))
        };
        let compares =
            |node: &Node| matches!(node, Node::Binary(operator, ..) if operator.binding() <= binding::COMPARISON);
        let picks = |node: &Node| match node {
            Node::Call(name, _) => name == "rows" || name == "cols",
            _ => matches!(node, Node::Index(..)),
        };
        has(&compares) && (has(&picks) || self.statements.iter().any(Statement::assigns_entries))
    }

    /// Where the last value given to `name` outside a loop was written.
    pub fn span_of(&self, name: &str) -> Option<Span> {
        self.statements.iter().rev().find_map(|statement| match statement {
            Statement::Assign { name: assigned, value } if assigned == name => Some(value.span),
            _ => None,
        })
    }

    /// The definitions of functions alone.
    pub fn functions(&self) -> Syntax {
        let defines = |statement: &&Statement| matches!(statement, Statement::Define { .. });
        Syntax { statements: self.statements.iter().filter(defines).cloned().collect() }
    }

    /// A function reads names when it is called, so a later assignment to one matters to it.
    fn functions_may_see_changes(&self) -> bool {
        let mut read = BTreeSet::new();
        self.statements.iter().any(|statement| match statement {
            Statement::Define { parameters, body, .. } => {
                read.extend(body.uses().into_iter().map(|used| used.name).filter(|name| !parameters.contains(name)));
                false
            }
            Statement::Assign { name, .. } | Statement::AssignAt { name, .. } => read.contains(name),
            Statement::For { .. } => !read.is_empty(),
        })
    }

    /// The program without the statements that `results` do not need.
    pub fn needed_for(&self, results: BTreeSet<Use>) -> Syntax {
        if self.functions_may_see_changes() {
            return self.clone();
        }
        let mut live = results;
        let needed = |statement: &&Statement| trace(std::slice::from_ref(*statement), &mut live, false);
        let mut statements: Vec<Statement> = self.statements.iter().rev().filter(needed).cloned().collect();
        statements.reverse();
        Syntax { statements }
    }
}

/// Walks backwards, replacing each live name by what it was computed from, and tells whether any
/// statement mattered. A loop may run any number of times, so inside one names stay live.
fn trace(statements: &[Statement], live: &mut BTreeSet<Use>, in_loop: bool) -> bool {
    let mut mattered = false;
    for statement in statements.iter().rev() {
        let (name, sources, overwrites): (_, BTreeSet<Use>, _) = match statement {
            Statement::Assign { name, value } => (name, value.uses(), true),
            Statement::AssignAt { name, subscripts, value, .. } => {
                (name, subscripts.iter().chain([value]).flat_map(Expression::uses).collect(), false)
            }
            Statement::Define { name, parameters, body } => {
                (name, body.uses().into_iter().filter(|used| !parameters.contains(&used.name)).collect(), true)
            }
            Statement::For { first, last, body, .. } => {
                let mut known = usize::MAX;
                // The outermost loop iterates to a fixed point for all those inside it.
                while known != live.len() {
                    known = live.len();
                    if trace(body, live, true) {
                        mattered = true;
                        live.extend(first.uses().into_iter().chain(last.uses()));
                    }
                    if in_loop {
                        break;
                    }
                }
                continue;
            }
        };
        let wanted = [false, true].map(|rounded| Use { name: name.clone(), rounded });
        let wanted: Vec<Use> = wanted
            .into_iter()
            .filter(|used| if overwrites && !in_loop { live.remove(used) } else { live.contains(used) })
            .collect();
        for used in wanted {
            mattered = true;
            live.extend(
                sources.iter().map(|source| Use { name: source.name.clone(), rounded: source.rounded || used.rounded }),
            );
        }
    }
    mattered
}

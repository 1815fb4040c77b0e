//! Typesets the expression that is evaluated, so a page cannot disagree with its numbers.

use crate::syntax::{Node, Operator, Statement, binding};
use crate::{Expression, Syntax};

#[rustfmt::skip]
const GREEK: [(&str, char); 34] = [
    ("alpha", 'α'), ("beta", 'β'), ("gamma", 'γ'), ("delta", 'δ'), ("epsilon", 'ε'), ("zeta", 'ζ'), ("eta", 'η'),
    ("theta", 'θ'), ("iota", 'ι'), ("kappa", 'κ'), ("lambda", 'λ'), ("mu", 'μ'), ("nu", 'ν'), ("xi", 'ξ'), ("pi", 'π'),
    ("rho", 'ρ'), ("sigma", 'σ'), ("tau", 'τ'), ("upsilon", 'υ'), ("phi", 'φ'), ("chi", 'χ'), ("psi", 'ψ'), ("omega", 'ω'),
    ("Gamma", 'Γ'), ("Delta", 'Δ'), ("Theta", 'Θ'), ("Lambda", 'Λ'), ("Xi", 'Ξ'), ("Pi", 'Π'), ("Sigma", 'Σ'),
    ("Upsilon", 'Υ'), ("Phi", 'Φ'), ("Psi", 'Ψ'), ("Omega", 'Ω'),
];

fn greek(name: &str) -> Option<(&'static str, char)> {
    let name = match name {
        "lam" => "lambda",
        "eps" => "epsilon",
        other => other,
    };
    GREEK.into_iter().find(|(word, letter)| *word == name || name.chars().eq([*letter]))
}

/// A name as a label shows it: `sigma` is σ, and `train_error` is "train error".
pub fn symbol(name: &str) -> String {
    greek(name).map_or_else(|| name.replace('_', " "), |(_, letter)| letter.into())
}

fn name(text: &str) -> String {
    if let Some((word, _)) = greek(text) {
        return format!("\\{word} ");
    }
    let is_letter = |stem: &str| stem.chars().count() == 1 && stem != "_" || greek(stem).is_some();
    let digits = text.trim_end_matches(|last: char| last.is_ascii_digit()).len();
    let (stem, subscript) = text.split_once('_').unwrap_or(text.split_at(digits));
    match text {
        "inf" => "\\infty ".into(),
        _ if is_letter(text) => text.into(),
        _ if is_letter(stem) && !subscript.is_empty() => format!("{{{}}}_{{{}}}", name(stem), name(subscript)),
        _ => format!("\\mathrm{{{}}}", text.replace('_', "\\_")),
    }
}

fn number(value: f64) -> String {
    if value == 0.0 || (1e-4..1e6).contains(&value.abs()) {
        return value.to_string();
    }
    match format!("{value:e}").split_once('e') {
        Some(("1", exponent)) => format!("10^{{{exponent}}}"),
        Some((mantissa, exponent)) => format!("{mantissa} \\cdot 10^{{{exponent}}}"),
        None => "\\infty ".into(),
    }
}

fn joined(items: &[Expression]) -> String {
    items.iter().map(Expression::latex).collect::<Vec<_>>().join(", ")
}

impl Expression {
    /// LaTeX for math mode.
    pub fn latex(&self) -> String {
        match &self.node {
            Node::Number(value) => number(*value),
            Node::Name(text) => name(text),
            Node::Negate(inner) => format!("-{}", inner.within(binding::PRODUCT)),
            Node::Not(inner) => format!("\\lnot {}", inner.within(binding::ATOM)),
            Node::Transpose(inner) => format!("{{{}}}^{{\\top}}", inner.within(binding::ATOM)),
            Node::Binary(operator, left, right) => binary(*operator, left, right),
            Node::Call(function, arguments) => call(function, arguments),
            Node::Lambda(parameter, body) => format!("{} \\mapsto {}", name(parameter), body.latex()),
            Node::List(items) => format!("\\left[{}\\right]", joined(items)),
            Node::Index(target, subscripts) => {
                format!("{{{}}}_{{{}}}", target.within(binding::ATOM), joined(subscripts))
            }
            Node::Range(first, last) => format!("{}:{}", first.latex(), last.latex()),
            Node::Everything => ":".into(),
        }
    }

    /// In brackets, unless it binds at least as tightly as `needed`.
    fn within(&self, needed: u8) -> String {
        let own = match &self.node {
            Node::Binary(Operator::Divide, ..) => binding::SIGN,
            Node::Binary(operator, ..) => operator.binding(),
            Node::Negate(_) => binding::SUM,
            Node::Not(_) | Node::Lambda(..) => binding::NOT,
            Node::Number(value) if number(*value).contains(['^', '-']) => binding::PRODUCT,
            Node::Call(function, _) if function == "if" => binding::OR,
            _ => binding::ATOM,
        };
        if own >= needed { self.latex() } else { format!("\\left({}\\right)", self.latex()) }
    }
}

fn binary(operator: Operator, left: &Expression, right: &Expression) -> String {
    let strength = operator.binding();
    let sign = match operator {
        Operator::Divide => return format!("\\frac{{{}}}{{{}}}", left.latex(), right.latex()),
        Operator::Power => return format!("{{{}}}^{{{}}}", left.within(binding::ATOM), right.latex()),
        Operator::Multiply | Operator::MatrixProduct => {
            let (left, right) = (left.within(strength), right.within(strength));
            let ambiguous = right.trim_start_matches('{').starts_with(|first: char| first.is_ascii_digit())
                || right.starts_with("\\frac");
            return format!("{left} {} {right}", if ambiguous { "\\cdot" } else { "\\," });
        }
        Operator::Or => "\\text{ or }",
        Operator::And => "\\text{ and }",
        Operator::AtMost => "\\le",
        Operator::AtLeast => "\\ge",
        Operator::Equal => "=",
        Operator::NotEqual => "\\ne",
        _ => operator.mark(),
    };
    format!(
        "{} {sign} {}",
        left.within(strength + u8::from(strength == binding::COMPARISON)),
        right.within(strength + 1)
    )
}

fn call(function: &str, arguments: &[Expression]) -> String {
    let enclosed = |open: &str, close: &str| format!("\\left{open} {} \\right{close} ", joined(arguments));
    match (function, arguments) {
        ("if", [_, _, _]) => {
            let (mut rows, mut rest) = (String::new(), arguments);
            loop {
                rows += &format!("{} & \\text{{if }} {} \\\\ ", rest[1].latex(), rest[0].latex());
                match &rest[2].node {
                    Node::Call(next, parts) if next == "if" && parts.len() == 3 => rest = parts,
                    _ => {
                        return format!(
                            "\\begin{{cases}} {rows}{} & \\text{{otherwise}} \\end{{cases}}",
                            rest[2].latex()
                        );
                    }
                }
            }
        }
        ("sqrt", [x]) => format!("\\sqrt{{{}}}", x.latex()),
        ("abs", [_]) => enclosed("\\lvert", "\\rvert"),
        ("norm", [_]) => enclosed("\\lVert", "\\rVert"),
        ("floor", [_]) => enclosed("\\lfloor", "\\rfloor"),
        ("ceil", [_]) => enclosed("\\lceil", "\\rceil"),
        ("integral", [Expression { node: Node::Lambda(variable, body), .. }, from, to]) => {
            format!(
                "\\int_{{{}}}^{{{}}} {} \\, \\mathrm{{d}}{}",
                from.latex(),
                to.latex(),
                body.within(binding::PRODUCT),
                name(variable)
            )
        }
        ("normal_cdf", [_]) => format!("\\Phi {}", enclosed("(", ")")),
        _ => format!("{}{}", name(function), enclosed("(", ")")),
    }
}

impl Syntax {
    /// One line of LaTeX for math mode per statement.
    pub fn latex(&self) -> Vec<String> {
        lines(&self.statements)
    }
}

fn lines(statements: &[Statement]) -> Vec<String> {
    let typeset = |statement: &Statement| match statement {
        Statement::Assign { name: target, value } => vec![format!("{} = {}", name(target), value.latex())],
        Statement::AssignAt { name: target, subscripts, value, .. } => {
            vec![format!("{{{}}}_{{{}}} = {}", name(target), joined(subscripts), value.latex())]
        }
        Statement::Define { name: function, parameters, body } => {
            let parameters: Vec<String> = parameters.iter().map(|parameter| name(parameter)).collect();
            vec![format!("{}({}) = {}", name(function), parameters.join(", "), body.latex())]
        }
        Statement::For { name: counter, first, last, body } => {
            let heading = format!("\\text{{for }} {} = {}, \\ldots, {}:", name(counter), first.latex(), last.latex());
            std::iter::once(heading).chain(lines(body).into_iter().map(|line| format!("\\quad {line}"))).collect()
        }
    };
    statements.iter().flat_map(typeset).collect()
}

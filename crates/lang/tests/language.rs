//! The language, through its public interface.

use ddcheck_lang::{Context, Error, Expression, Library, Program, Syntax};
use proptest::prelude::*;

fn run(syntax: &Syntax) -> Result<Vec<f64>, Error> {
    let program = Program::compile(syntax, &[""; 0], &Library::standard())?;
    let mut frame = program.frame();
    program.run(&mut frame, &[], &mut Context { work_limit: 1e8, ..Context::default() })?;
    Ok(program.value(&frame, "x").map_or_else(Vec::new, |value| value.entries().to_vec()))
}

fn evaluate(text: &str) -> Result<Vec<f64>, Error> {
    run(&Syntax::parse(text, 0)?)
}

fn assert_values(cases: &[(&str, &[f64])]) {
    for (text, expected) in cases {
        let found = evaluate(text).unwrap_or_else(|error| panic!("{text}: {error}"));
        let close = found
            .iter()
            .zip(*expected)
            .all(|(found, expected)| (found - expected).abs() <= 1e-8 * (1.0 + expected.abs()));
        assert!(close && found.len() == expected.len(), "{text}: {found:?}");
    }
}

#[test]
fn arithmetic_reads_as_on_paper() {
    assert_values(&[
        ("x = [-3^2, 2^3^2, 1/2, 2**-1, 7 - 2 - 1, 8/4/2, 1e-3*2]", &[-9.0, 512.0, 0.5, 0.5, 4.0, 1.0, 0.002]),
        ("x = [1 < 2 and not 2 < 1, 0 or 0, 1 + 1 == 2]", &[1.0, 0.0, 1.0]),
        ("σ = 2 # a comment\npi = 3\nx = (σ +\n pi)", &[5.0]),
        ("f(a, b) = a - b\ng = t -> f(t, 1)\nx = g(5)", &[4.0]),
        ("x = if(1, 2, root(t -> 1, 0, 1))", &[2.0]),
        ("x = 0\nfor t in 1:4 { x = x + t }\nfor t in 1:0 { x = 0 }", &[10.0]),
        ("x = [round(2.5), floor(0.07*100), ceil(0.07*100), mod(-1, 3)]", &[3.0, 7.0, 7.0, 2.0]),
    ]);
}

#[test]
fn arrays_have_value_semantics() {
    assert_values(&[
        ("A = hcat([1, 2], [3, 4])\nx = A.T @ [1, 1]", &[3.0, 7.0]),
        (
            "A = hcat([1, 2], [3, 4])\nx = vcat(A[2, :], rows(A, [1]) @ [0, 1], [trace(A @ diag([2, 0]))])",
            &[2.0, 4.0, 3.0, 2.0],
        ),
        ("a = seq(3)\nb = a\nb[2] = 9\nx = vcat(a, b[2:3])", &[1.0, 2.0, 3.0, 9.0, 3.0]),
        ("x = if(seq(3) > 1, seq(3)^2, -1)", &[-1.0, 4.0, 9.0]),
        ("x = cumsum(sort([3, 1, 2]))", &[1.0, 3.0, 6.0]),
    ]);
}

#[test]
fn solvers_give_known_values() {
    assert_values(&[
        ("x = root(t -> t^2 - 2, 0, 100)", &[std::f64::consts::SQRT_2]),
        ("x = [integral(t -> 1/sqrt(t), 0, 1), integral(t -> exp(-t^2), -inf, inf)^2]", &[2.0, std::f64::consts::PI]),
        ("x = [gauss_expect(z -> z^4), gauss_expect(z -> relu(z - 1) > 0) + normal_cdf(1)]", &[3.0, 1.0]),
        ("x = lasso(diag([1, 1, 2]), [3, 0.5, -4], 1)", &[2.0, 0.0, -1.75]),
        ("x = solve(hcat([0, 1], [2, 0]), [4, 3])", &[3.0, 2.0]),
        ("x = lstsq(ones(3, 2), [1, 2, 3])", &[1.0, 1.0]),
        (
            "A = hcat([2, 1], [1, 2])\nx = vcat(eigvalsh(A), top_eigvecs(A, 1)[:, 1]^2, [logdet(A)])",
            &[1.0, 3.0, 0.5, 0.5, 3_f64.ln()],
        ),
    ]);
}

#[test]
fn each_fault_is_named_and_underlined() {
    for (text, words, underlined) in [
        ("x = sqr(2)", "sqr", "sqr"),
        ("x = ones(2) + ones(3)", "length 2", "ones(2) + ones(3)"),
        ("x = ones(2, 3) @ ones(2)", "2 × 3", "ones(2, 3) @ ones(2)"),
        ("x = seq(3)[0]", "1", "0"),
        ("x = zeros(2.5)", "whole", "2.5"),
        ("x = zeros(1e6, 1e6)", "limit", "zeros(1e6, 1e6)"),
        ("x = root(t -> 1/t, -1, 2)", "jumps", "root(t -> 1/t, -1, 2)"),
        ("x = integral(t -> 1/t, 0, 1)", "converge", "integral(t -> 1/t, 0, 1)"),
        ("x = solve(ones(2, 2), [1, 2])", "singular", "solve(ones(2, 2), [1, 2])"),
        ("f(g) = g(g)\nx = f(f)", "recursion", "g(g)"),
        ("for t in 1:1e15 { x = t }", "limit", "1:1e15"),
    ] {
        let error = evaluate(text).unwrap_err();
        assert!(
            error.to_string().contains(words) && text[error.span().start..].starts_with(underlined),
            "{text}: {error:?}"
        );
    }
    assert!(evaluate(&format!("x = {}1{}", "(".repeat(100_000), ")".repeat(100_000))).is_err());
}

#[test]
fn pruning_keeps_what_a_function_reads_later() {
    let syntax = Syntax::parse("a = 1\nf(t) = a*t\na = 2\nx = f(1)", 0).unwrap();
    assert_eq!(run(&syntax.needed_for(Expression::parse("x", 0).unwrap().uses())), run(&syntax));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, cases: 5000, ..Default::default() })]

    #[test]
    fn any_text_gives_values_or_a_span_inside_it(text in r"x = (x|t|[0-3]|ones\(|seq\(|if\(|t -> |\.T|[-+*/^@<,:()\[\]{}=σ\n ]|for t in ){0,14}") {
        if let Err(error) = evaluate(&text) {
            prop_assert!(text.get(error.span().start..error.span().end.min(text.len())).is_some());
        }
    }
}

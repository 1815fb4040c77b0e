//! A program gives the right number or an error, and never a wrong number.

mod integrals;
mod lasso;
mod masks;
mod scales;

use ddcheck_lang::{Context, Error, Library, Program, Syntax};

/// The entries of the last line of a program.
fn evaluate_within(text: &str, work_limit: f64) -> Result<Vec<f64>, Error> {
    let (earlier, last) = text.rsplit_once('\n').unwrap_or(("", text));
    let syntax = Syntax::parse(&format!("{earlier}\nresult = {last}"), 0)?;
    let program = Program::compile(&syntax, &[""; 0], &Library::standard())?;
    let mut frame = program.frame();
    program.run(&mut frame, &[], &mut Context { work_limit, ..Context::default() })?;
    Ok(program.value(&frame, "result").expect("it was assigned").entries().to_vec())
}

#[track_caller]
fn evaluate(text: &str) -> Vec<f64> {
    evaluate_within(text, 1e10).unwrap_or_else(|error| panic!("{text}: {error}"))
}

/// Each program must agree with the expression beside it to eight digits.
#[track_caller]
fn assert_agree(cases: &[(&str, &str)]) {
    for (text, reference) in cases {
        let (found, expected) = (evaluate(text)[0], evaluate(reference)[0]);
        assert!((found - expected).abs() <= 2e-8 * expected.abs(), "{text} is {found}, not {expected}");
    }
}

#[track_caller]
fn assert_refused(cases: &[(&str, &str)]) {
    for (text, cause) in cases {
        let error = evaluate_within(text, 1e10).expect_err(text).to_string();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

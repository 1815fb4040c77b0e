//! Each random function against an independent distribution function. Each comparison raises a
//! false alarm for one seed in a thousand.

use ddcheck_lang::{Context, Library, Program, Syntax};
use ddcheck_sim::{DRAWS, Stream};
use statrs::distribution::{Beta, ContinuousCDF, Normal, StudentsT};

fn draw(program: &str) -> Vec<f64> {
    let library = Library::standard().with("Draws", DRAWS);
    let program = Program::compile(&Syntax::parse(program, 0).unwrap(), &[""; 0], &library).unwrap();
    let (mut frame, mut generator) = (program.frame(), Stream::new(1).generator());
    program.run(&mut frame, &[], &mut Context { host: Some(&mut generator), ..Context::default() }).unwrap();
    program.value(&frame, "x").unwrap().entries().to_vec()
}

fn assert_law(program: &str, cdf: impl Fn(f64) -> f64) {
    let mut values = draw(program);
    values.sort_by(f64::total_cmp);
    let count = values.len() as f64;
    let gaps = values.iter().enumerate().map(|(rank, &x)| (cdf(x) - (rank as f64 + 0.5) / count).abs());
    let distance = gaps.fold(0.0, f64::max) + 0.5 / count;
    assert!(count == 1e6 && distance < 1.95 / count.sqrt(), "{program}: distance {distance}");
}

#[test]
fn each_draw_has_its_law() {
    let beta = Beta::new(0.5, 1.5).unwrap();
    assert_law("x = randn(1000, 1000)", |x| Normal::standard().cdf(x));
    assert_law("x = uniform(1e6)", |x| x);
    assert_law("x = student_t(3, 1e6)", |x| StudentsT::new(0.0, 1.0, 3.0).unwrap().cdf(x));
    assert_law("x = map(i -> sphere(4)[2]^2, seq(1e6))", |x| beta.cdf(x));
    assert_law("x = map(i -> haar(3)[1, 1], seq(1e6))", |x| (x + 1.0) / 2.0);
    assert_law("x = (rademacher(1e6) + 1)/4 + uniform(1e6)/2", |x| x);
    assert_law("x = (map(i -> subset(7, 3)[2], seq(1e6)) - uniform(1e6))/7", |x| x);
}

#[test]
fn frames_are_orthonormal_and_subsets_distinct() {
    assert!(draw("Q = haar(60)\nx = sumsq(Q.T @ Q - eye(60))")[0] < 1e-26);
    assert_eq!(draw("x = sort(subset(5, 5))"), [1.0, 2.0, 3.0, 4.0, 5.0]);
}

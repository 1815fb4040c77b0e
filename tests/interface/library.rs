//! Closures as simulator and theory.

use ddcheck::rand::RngExt;
use ddcheck::{Claim, Verdict, normal_vector};

fn squared_length(offset: f64) -> Claim {
    Claim::new("The squared length of a normal vector")
        .sweep("d", [20, 40])
        .tolerance(0.02)
        .simulator(["length"], |point, generator| [normal_vector(generator, point.size("d")).norm_squared()])
        .theory("length", move |point| point.number("d") + offset)
}

#[test]
fn closures_are_judged_like_files() {
    squared_length(0.0).assert();
    assert_eq!(squared_length(2.0).verify().unwrap().verdict, Verdict::Refuted);
    squared_length(2.0).limit(["d"]).assert();
}

#[test]
#[should_panic(expected = "quantity  point   theory")]
fn a_failed_assertion_prints_the_table() {
    squared_length(2.0).assert();
}

#[test]
fn a_closure_can_complete_a_file_and_read_its_setup() {
    let toml =
        "tolerance = 0.02\nsetup.program = '''\nS = diag(seq(3))\nb = ones(3)'''\ntheory.program = 'risk = trace(S)/2'";
    let trial = |point: &ddcheck::Point, generator: &mut ddcheck::Generator| {
        [(point.matrix("S") * point.vector("b")).sum() * generator.random::<f64>()]
    };
    Claim::parse("mixed", toml).unwrap().simulator(["risk"], trial).assert();
}

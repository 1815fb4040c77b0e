//! What bad input is told.

use crate::sandbox::{EXACT, LINEAR, refusal, verify, with_theory};

#[test]
fn errors_underline_their_cause() {
    let good = with_theory(LINEAR, EXACT);
    let edits = [
        ("[params]", "tolerence = 0.01\n[params]"),
        ("[params]", "tolerance = 5\n[params]"),
        ("[params]", "compare = ['rsk']\n[params]"),
        ("sigma = 0.5", "σ = 0.5"),
        ("sigma = 0.5", "sigma = n/60"),
        ("sigma = 0.5", "sigma = 'tau'\ntau = 'sigma'"),
        ("sigma = 0.5", "sigma = 0.5\nd = 3"),
        ("[5, 10]", "[]"),
        ("[5, 10]", "[5, 10.5]"),
        ("[5, 10]", "{ from = 1, to = 1e9, step = 1 }"),
        ("simulate.linear", "simulate.linaer"),
        ("noise_variance", "noise"),
        ("features = \"d\"", ""),
        ("\"sigma^2\"", "\"-sigma\""),
        ("* d/", "* dd/"),
        ("* d/", "* randn()/"),
        ("* d/", "* sqrt(7 - d)/"),
        ("* d/", "* 0/"),
        ("- 1)", "- 1"),
        ("risk =", "Risk ="),
        ("[theory]", "[limit]\ngrow = ['N']\n[theory]"),
        ("[theory]", "[[check]]\nincreasing = 'sigma'\n[theory]"),
        ("[theory]", "[[check]]\nat_most = 1\nat_least = 0\n[theory]"),
    ];
    let shapes = "[simulate]\nprogram = '''\nX = randn(8, 3)\nrisk = sumsq(X @ ones(8))\n'''";
    let claims = edits.map(|(from, to)| good.replacen(from, to, 1)).into_iter().chain([shapes.into(), String::new()]);
    insta::assert_snapshot!(claims.map(|claim| refusal(&claim)).collect::<Vec<_>>().join("\n\n"));
}

#[test]
fn a_file_from_windows_reads_the_same() {
    let from_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let (good, bad) = (with_theory(LINEAR, EXACT), with_theory(LINEAR, "a = 1\nb = 2\nrisk = oops"));
    assert_eq!(verify(&from_windows(&good)).to_string(), verify(&good).to_string());
    assert_eq!(refusal(&from_windows(&bad)), refusal(&bad));
}

#[test]
fn huge_jobs_are_refused() {
    assert!(refusal("simulate.program = 'risk = sum(randn(1e5, 1e5))'").contains("past the limit"));
    assert!(refusal("simulate.program = 'for t in 1:1e14 { risk = t }'").contains("limit of 20 s"));
    assert!(
        refusal(&with_theory(&format!("engine = 'dense'\n{}", LINEAR.replace("30", "1e9")), EXACT))
            .contains("past the limit")
    );
}

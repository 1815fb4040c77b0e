//! What bad input is told.

use crate::sandbox::{EXACT, LINEAR, Sandbox, refusal, verify, with_theory};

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

    let (sandbox, titled) = (Sandbox::new(), format!("title = 'Frénet'{good}"));
    let utf16: Vec<u8> = from_windows(&titled).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let [clean, saved] =
        [titled.into(), utf16].map(|bytes| sandbox.write("a.toml", bytes).expect(0, "verify --json a.toml").stdout);
    assert_eq!(clean, saved);
    assert!(sandbox.write("a.toml", b"title = 'Fr\xe9net'").expect(2, "verify a.toml").stderr.contains("not UTF-8"));
    assert!(refusal("title = “a”").contains("straight quotes"));
    assert!(refusal(r#"simulate.file = "data\runs.csv""#).contains("single quotes"));
}

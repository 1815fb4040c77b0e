//! Reports, and the comparison of runs.

use std::collections::BTreeMap;

use crate::sandbox::{EXACT, LINEAR, Sandbox, with_theory};

fn contents(sandbox: &Sandbox, folder: &str) -> BTreeMap<String, String> {
    let names = sandbox.read(&format!("{folder}/.ddcheck-files"));
    names.lines().map(|name| (name.into(), sandbox.read(&format!("{folder}/{name}")))).collect()
}

fn report_of(title: &str) -> (Sandbox, BTreeMap<String, String>) {
    let sandbox = Sandbox::new();
    sandbox.write("claim.toml", format!("title = '{title}'\nsource = '{title}'\n{}", with_theory(LINEAR, EXACT)));
    sandbox.expect(0, &format!("verify '{}' --out out", sandbox.path("claim.toml").display()));
    let files = contents(&sandbox, "out");
    (sandbox, files)
}

#[test]
fn rendering_again_gives_the_same_files_and_none_names_the_machine() {
    let (sandbox, files) = report_of("A title");
    std::fs::remove_file(sandbox.path("claim.toml")).unwrap();
    sandbox.expect(0, "report out/results.json --out again");
    assert_eq!(contents(&sandbox, "again"), files);
    let folder = sandbox.path("").file_name().unwrap().to_string_lossy().into_owned();
    assert!(files.len() >= 9 && files.values().all(|text| !text.is_empty() && !text.contains(&folder)));
}

#[test]
fn a_title_stays_text_in_every_format() {
    let (_, files) = report_of("<script> & 100% of_x");
    for (name, escaped) in [
        ("report.html", "&lt;script&gt; &amp; 100% of_x"),
        ("figures/claim.svg", "&lt;script&gt; &amp; 100% of_x"),
        ("report.md", "&lt;script&gt; &amp; 100% of\\_x"),
        ("figures/claim.caption.tex", "$<$script$>$ \\& 100\\% of\\_x"),
    ] {
        assert!(files[name].contains(escaped) && !files[name].contains("<script> &"), "{name}");
    }
    assert!(report_of("=1+1").1["tables/claim.csv"].contains(",'=1+1,"));
}

#[test]
fn what_ddcheck_did_not_write_is_left_alone() {
    let (sandbox, _) = report_of("A title");
    sandbox
        .write("out/notes.txt", "mine")
        .write("out/figures/other.svg", "mine")
        .expect(0, "verify claim.toml --out out");
    sandbox.write("other/report.md", "mine");
    assert!(sandbox.expect(2, "verify claim.toml --out other").stderr.contains("will not replace"));
    assert!(
        ["out/notes.txt", "out/figures/other.svg", "other/report.md"].iter().all(|name| sandbox.read(name) == "mine")
    );
    sandbox.expect(2, "verify claim.toml --out claim.toml/inside");
}

#[test]
fn points_without_a_mean_are_marked_in_the_figure() {
    let sandbox = Sandbox::new();
    sandbox
        .write("claim.toml", with_theory(&LINEAR.replace("[5, 10]", "[5, 29, 30]"), EXACT))
        .expect(3, "verify claim.toml --out out --width column");
    let figure = sandbox.read("out/figures/claim.svg");
    assert!(figure.contains("median; the mean has no interval") && !figure.contains("NaN") && !figure.contains("inf"));
}

#[test]
fn every_formula_of_the_catalogue_is_typeset() {
    let sandbox = Sandbox::new();
    sandbox.expect(3, "verify --all --max-time 0 --out out --formats html");
    let page = sandbox.read("out/report.html");
    assert!(
        page.split("aria-label=\"Formula\">").skip(1).all(|rest| !rest
            .split("</div>")
            .next()
            .unwrap()
            .contains("<pre>"))
    );
    assert!(page.matches("<math").count() > 100);
}

#[test]
fn diff_tells_chance_from_change() {
    let sandbox = Sandbox::new();
    let record = |name: &str, claim: &str, theory: &str, seed: u8| {
        let json = sandbox
            .write("claim.toml", with_theory(claim, theory))
            .run(&format!("verify claim.toml --json --seed {seed}"))
            .stdout;
        sandbox.write(name, json);
    };
    record("old.json", LINEAR, EXACT, 0);
    record("reseeded.json", LINEAR, EXACT, 1);
    record("theory.json", LINEAR, &format!("{EXACT} * 1.0001"), 0);
    record("model.json", &LINEAR.replace("\"sigma^2\"", "0.3"), EXACT, 0);
    sandbox.expect(0, "diff old.json reseeded.json");
    assert!(sandbox.expect(1, "diff old.json theory.json").stdout.contains("the theory for risk at d = 5 changed"));
    let changes = sandbox.expect(1, "diff old.json model.json").stdout;
    assert!(changes.contains("from confirmed to refuted") && changes.contains("more than chance"));
    sandbox.expect(2, "diff old.json claim.toml");
    assert!(
        sandbox.write("new.json", "{\"format\": 2}").expect(2, "diff old.json new.json").stderr.contains("upgrade")
    );
}

//! The simulator and the theory must not be able to share a mistake.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::Value;

/// Only crates of the workspace can lead back into it.
fn reachable(packages: &[Value], from: &str) -> BTreeSet<String> {
    let (mut reached, mut waiting) = (BTreeSet::new(), vec![from.to_owned()]);
    while let Some(name) = waiting.pop() {
        let dependencies = packages
            .iter()
            .filter(|package| package["name"] == *name)
            .flat_map(|package| package["dependencies"].as_array().unwrap());
        waiting.extend(
            dependencies
                .map(|dependency| dependency["name"].as_str().unwrap().to_owned())
                .filter(|name| reached.insert(name.clone())),
        );
    }
    reached
}

#[test]
fn no_path_joins_the_simulator_and_the_theory() {
    let output = Command::new(env!("CARGO"))
        .args(["metadata", "--format-version=1", "--no-deps", "--offline"])
        .output()
        .unwrap();
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let [simulator, theory] =
        ["ddcheck-sim", "ddcheck-theory"].map(|name| reachable(metadata["packages"].as_array().unwrap(), name));
    assert!(simulator.contains("faer") && !simulator.contains("ddcheck-theory") && !simulator.contains("nalgebra"));
    assert!(theory.contains("nalgebra") && !theory.contains("ddcheck-sim"));
}

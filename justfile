# Everything that needs only Rust
test:
    cargo test

lint:
    cargo fmt --check
    cargo clippy --all-targets -- -D warnings

# The reference report in reports/, under another seed than the tests'
report:
    cargo run --release -- verify --all --seed 5 --out reports --formats md,svg

bench:
    cargo bench --bench engines

# Needs NumPy and SciPy
bench-compare:
    cargo build --release
    python3 benches/compare.py

# The measured error rates in docs/verdicts.md
calibrate:
    CALIBRATION_RUNS=2000 cargo test --test calibration -- --nocapture
    CALIBRATION_RUNS=1000 cargo test --test interface awkward -- --nocapture

# Generated pages and snapshots; read the diff before committing it
regenerate:
    REGENERATE=1 INSTA_UPDATE=always cargo test --test interface --test catalogue -- --include-ignored --skip moved/ --skip slurm

//! `tpch`, which checks its own results.

use crate::{example, run};

#[test]
fn both_queries_match_plain_rust() {
    run(example("tpch", &[]).args(["--orders", "30000"]), b"").prints(&[
        "Query 1 matches",
        "N O",
        "Query 3 matches",
        "order ",
    ]);
    run(example("tpch", &[]).args(["--orders", "0"]), b"").fails_with(&["--orders"]);
}

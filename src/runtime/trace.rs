//! Spans for the `tracing` feature.

/// Enters a span until the end of the block. Without the feature it is no code at all.
macro_rules! span {
    ($level:ident, $name:literal, $($fields:tt)+) => {
        #[cfg(feature = "tracing")]
        let _span =
            tracing::span!(target: "clprims", tracing::Level::$level, $name, $($fields)+).entered();
    };
}

pub(super) use span;

//! The float types that the work is done in: `f64`, or `f32` on a device without fp64.

use std::borrow::Cow;

use clprims::Float;

pub trait Real: Float {
    const EPSILON: f64;

    /// Finite even beyond the type's range.
    fn nearest(value: f64) -> Self;

    fn convert(values: &[f64]) -> Cow<'_, [Self]>;

    /// The shortest decimal that reads back the same: 5.1, not 5.099999904632568.
    fn as_typed(self) -> f64 {
        self.to_string().parse().unwrap_or(self.as_())
    }
}

impl Real for f64 {
    const EPSILON: f64 = f64::EPSILON;

    fn nearest(value: f64) -> Self {
        value
    }

    fn convert(values: &[f64]) -> Cow<'_, [Self]> {
        values.into()
    }
}

impl Real for f32 {
    const EPSILON: f64 = f32::EPSILON as f64;

    fn nearest(value: f64) -> Self {
        (value as f32).clamp(f32::MIN, f32::MAX)
    }

    fn convert(values: &[f64]) -> Cow<'_, [Self]> {
        values.iter().map(|&value| value as f32).collect()
    }
}

/// The library's bound on a mean or deviation, which holds for means up to 1e7 deviations.
pub fn allowed_error(mean: f64, std_dev: f64) -> f64 {
    1e-5 * std_dev.max(mean.abs() / 1e7)
}

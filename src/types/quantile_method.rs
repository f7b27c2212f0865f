/// What a quantile is when its rank, `fraction × (n - 1)`, falls between two elements. The names
/// and meanings are NumPy's.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum QuantileMethod {
    /// The point on the line between them. Between a finite value and infinity lies infinity.
    #[default]
    Linear,
    /// The lower one.
    Lower,
    /// The higher one.
    Higher,
    /// The nearer one; half-way, the one whose rank is even.
    Nearest,
    /// Their mean.
    Midpoint,
}

impl QuantileMethod {
    /// The quantile at `rank`, given the elements on either side of it.
    #[inline]
    pub(crate) fn between(self, low: f64, high: f64, rank: f64) -> f64 {
        let weight = match self {
            _ if low.to_bits() == high.to_bits() => return low,
            Self::Lower => return low,
            Self::Higher => return high,
            Self::Nearest => return if rank.round_ties_even() < rank { low } else { high },
            // Without SSE4, `fract` is a call.
            Self::Linear => rank - rank as i64 as f64,
            Self::Midpoint => 0.5,
        };
        let gap = high - low;
        if low.is_infinite() || high.is_infinite() {
            low + high
        } else if gap.is_infinite() {
            low * (1.0 - weight) + high * weight
        } else {
            // No branch, since the nearer side cannot be predicted.
            [high - gap * (1.0 - weight), low + gap * weight][usize::from(weight < 0.5)]
        }
    }
}

//! The fused jobs as plain loops on rayon.

use rayon::prelude::*;

fn sum(terms: impl ParallelIterator<Item = f32>) -> f64 {
    terms.map(f64::from).sum()
}

pub fn filtered_sum([price, amount, discount, day]: &[Vec<f32>; 4]) -> f64 {
    let rows = (price, amount, discount, day).into_par_iter();
    sum(rows.map(
        |(price, amount, &discount, &day)| {
            if (discount > 0.25) & (day < 0.5) { price * amount } else { 0.0 }
        },
    ))
}

pub fn z_score(x: &[f32]) -> Vec<f32> {
    let mean = (sum(x.par_iter().copied()) / x.len() as f64) as f32;
    let deviation = (sum(x.par_iter().map(|x| (x - mean).powi(2))) / x.len() as f64).sqrt() as f32;
    x.par_iter().map(|x| (x - mean) / deviation).collect()
}

pub fn softmax(x: &[f32]) -> Vec<f32> {
    let max = x.par_iter().copied().reduce(|| f32::NEG_INFINITY, f32::max);
    let mut weights: Vec<f32> = x.par_iter().map(|x| (x - max).exp()).collect();
    let total = sum(weights.par_iter().copied()) as f32;
    weights.par_iter_mut().for_each(|weight| *weight /= total);
    weights
}

//! The plain rayon loop over rows or short windows, for data with no NaN.

use clprims::reference::Layout;
use rayon::prelude::*;

use crate::grouped::Work;

type Peer = Box<dyn Fn(&[f32], &mut [f32])>;

pub fn peer(work: Work, layout: &Layout) -> Option<Peer> {
    let (width, is_rows) = match *layout {
        Layout::Rows(width @ 16..=131_072) => (width, true),
        Layout::Windows(len @ 9..=101) => (len, false),
        _ => return None,
    };
    Some(Box::new(move |input, output| match work {
        Work::Sum => each(input, width, is_rows, output, |row, _| row.iter().sum()),
        Work::Mean => each(input, width, is_rows, output, |row, _| mean(row) as f32),
        Work::Max => each(input, width, is_rows, output, |row, _| row[argmax(row)]),
        Work::Argmax => each(input, width, is_rows, output, |row, _| argmax(row) as f32),
        Work::Median => each(input, width, is_rows, output, median),
        Work::Variance => {
            let (variances, means) = output.split_at_mut(output.len() / 2);
            let outputs = variances.par_iter_mut().zip(means);
            input.par_chunks(width).zip(outputs).for_each(|(row, (variance, own_mean))| {
                let centre = mean(row);
                let squares: f64 = row.iter().map(|&x| (f64::from(x) - centre).powi(2)).sum();
                (*variance, *own_mean) = ((squares / row.len() as f64) as f32, centre as f32);
            });
        }
        Work::Cumsum => lists(input, width, output, |row, sums, _| {
            let mut running = 0.0;
            for (&x, sum) in row.iter().zip(sums) {
                running += f64::from(x);
                *sum = running as f32;
            }
        }),
        Work::Sort => lists(input, width, output, |row, sorted, _| {
            sorted.copy_from_slice(row);
            sorted.sort_unstable_by(f32::total_cmp);
        }),
        Work::Argsort => lists(input, width, output, |row, order, places| {
            places.clear();
            places.extend(0..row.len() as u32);
            places.sort_by(|&a, &b| row[a as usize].total_cmp(&row[b as usize]));
            order.iter_mut().zip(places).for_each(|(at, place)| *at = *place as f32);
        }),
        Work::Top(k) => lists(input, width, output, |row, best, places| {
            let k = k.min(width);
            let order = |a: &u32, b: &u32| row[*b as usize].total_cmp(&row[*a as usize]);
            places.clear();
            places.extend(0..row.len() as u32);
            places.select_nth_unstable_by(k - 1, order);
            places[..k].sort_unstable_by(order);
            best.iter_mut().zip(places).for_each(|(best, place)| *best = row[*place as usize]);
        }),
    }))
}

fn each(
    input: &[f32],
    width: usize,
    is_rows: bool,
    output: &mut [f32],
    work: impl Fn(&[f32], &mut Vec<f32>) -> f32 + Sync,
) {
    let one = |room: &mut Vec<f32>, (row, result): (&[f32], &mut f32)| *result = work(row, room);
    match is_rows {
        true => input.par_chunks(width).zip(output).for_each_init(Vec::new, one),
        false => input.par_windows(width).zip(output).for_each_init(Vec::new, one),
    }
}

fn lists(
    input: &[f32],
    width: usize,
    output: &mut [f32],
    work: impl Fn(&[f32], &mut [f32], &mut Vec<u32>) + Sync,
) {
    let lists = output.par_chunks_mut(output.len() / (input.len() / width));
    (input.par_chunks(width).zip(lists))
        .for_each_init(Vec::new, |room, (row, list)| work(row, list, room));
}

fn mean(row: &[f32]) -> f64 {
    row.iter().map(|&x| f64::from(x)).sum::<f64>() / row.len() as f64
}

fn argmax(row: &[f32]) -> usize {
    let better = |best: (usize, f32), (at, &x)| if x > best.1 { (at, x) } else { best };
    row.iter().enumerate().fold((0, row[0]), better).0
}

fn median(row: &[f32], copy: &mut Vec<f32>) -> f32 {
    row.clone_into(copy);
    let (below, &mut middle, _) = copy.select_nth_unstable_by(row.len() / 2, f32::total_cmp);
    match row.len() % 2 {
        0 => below.iter().copied().fold(f32::NEG_INFINITY, f32::max).midpoint(middle),
        _ => middle,
    }
}

pub fn sorted(group: &[f32]) -> Vec<f32> {
    let mut sorted = group.to_vec();
    sorted.par_sort_unstable_by(f32::total_cmp);
    sorted
}

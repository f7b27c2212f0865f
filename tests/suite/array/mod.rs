//! `Array` against plain Rust.

mod chains;
mod cost;
mod errors;
mod host;
mod statistics;

use clprims::array::Array;
use clprims::*;

use crate::support::*;

#[test]
fn a_job_is_one_line_on_every_family() -> Result<()> {
    for queue in queues() {
        let x: Array<f32> = queue.array(&[50.0, -999.0, 68.0, 59.0])?;
        let celsius = (&x - 32.0) * (5.0 / 9.0);
        let valid = celsius.filter(x.ne(-999.0));
        let mean: f32 = valid.mean().get()?;
        assert!((mean - 15.0).abs() < 1e-5);

        let kept: Array<f32> = valid.eval()?;
        let z: Vec<f32> = ((&kept - kept.mean()) / kept.std_dev(1)).to_vec()?;
        assert!(z.iter().zip([-1.0, 1.0, 0.0]).all(|(z, expected)| (z - expected).abs() < 1e-5));
        let mut out = vec![0f32; kept.len()?];
        Scan::sum(&queue)?.inclusive(&kept, &mut out)?;
        assert_eq!(Vec::from_iter(out.iter().map(|sum| sum.round())), [10.0, 30.0, 45.0]);

        let prices = Array::from(queue.upload(&[4_000_000_000u32, 7])?);
        let (items, amounts) = (queue.array(&[0u32, 1, 0])?, queue.array(&[2u16, 3, 4])?);
        let bill: u64 = (prices.take(&items).cast::<u64>() * amounts.cast::<u64>()).sum().get()?;
        assert_eq!(bill, 24_000_000_021);
    }
    Ok(())
}

#[test]
fn tiny_tiles_store_and_scan_a_chain() -> Result<()> {
    for family in FAMILIES {
        let queue = tiny(family).build()?;
        let data = Vec::from_iter((0..700).map(|i| (i * i) as f32));
        let x = queue.array(&data)?;
        let roots = (x.sqrt() / 0.5).slice(1..) + x.take(queue.range(699) % 2);
        let expected = || (0..699).map(|i| (2 * (i + 1) + i % 2) as f32);
        let odd = roots.filter((&roots % 2.0).eq(1.0)).to_vec()?;
        assert!(odd.into_iter().eq(expected().skip(1).step_by(2)));
        assert_eq!(roots.cumsum().slice(698..).get()?, expected().sum::<f32>());
    }
    Ok(())
}

#[test]
fn plans_read_pending_arrays() -> Result<()> {
    let queue = Queue::best()?;
    let squares = queue.range(6) * queue.range(6);
    let odd = squares.filter((&squares & 1).eq(1));
    assert_eq!(Reduce::sum(&queue)?.run(&odd)?, 35);
    let mut sums = [0u32; 3];
    Scan::sum(&queue)?.inclusive(&odd, &mut sums)?;
    assert_eq!(sums, [1, 10, 35]);
    SegmentedReduce::new(&queue, Op::sum())?.run(&squares, queue.range(4) * 2, &mut sums)?;
    assert_eq!(sums, [1, 13, 41]);
    assert_eq!(odd.to_buffer()?.to_vec()?, [1, 9, 25]);
    assert_eq!(Reduce::dot(&queue)?.run((&odd, &[1u32, 2, 3]))?, 94);
    let sum = Reduce::sum(&queue)?;
    assert_error(sum.run(squares.take(&odd)), BadIndex, &["`take`", file!()]);

    let streaming = builder(queue.family()).streaming_memory(1 << 16).build()?;
    let mut doubled = vec![0u32; 50_000];
    Map::new(&streaming, "x + x")?.run(streaming.range(doubled.len()), &mut doubled)?;
    assert!(doubled.iter().copied().eq((0..100_000).step_by(2)));
    Ok(())
}

#[test]
fn masks_select_count_and_locate() -> Result<()> {
    let queue = Queue::best()?;
    let (a, b) = (queue.array(&[true, false, true, false])?, queue.range(4).gt(1));
    let all = (&a & &b).concat(&a | &b).concat(&a ^ true).concat(!&b).to_vec()?;
    let digits = String::from_iter(all.iter().map(|&bit| if bit { '1' } else { '0' }));
    assert_eq!(digits, "0010101101011100");
    assert_eq!((a.sum().get()?, a.any().get()?, a.all().get()?), (2, true, false));
    assert_eq!((a.slice(..0).any().get()?, a.slice(..0).all().get()?), (false, true));
    assert_eq!(a.cumsum().to_vec()?, [1, 1, 2, 2]);
    assert_eq!(a.filter(&b).nonzero().to_vec()?, [0]);
    assert_eq!(a.select([1u32, 2], [3, 4]).reverse().to_vec()?, [[3, 4], [1, 2], [3, 4], [1, 2]]);
    Ok(())
}

#[test]
fn ranking_running_counting_and_searching() -> Result<()> {
    let queue = Queue::best()?;
    let x = queue.array(&[4, 9, -1, 4, 7])?;
    let ((best, at), (all, order)) = (x.top_k(3), x.bottom_k(9));
    assert_eq!((best.to_vec()?, at.to_vec()?), (vec![9, 7, 4], vec![1, 4, 0]));
    assert_eq!((all.to_vec()?, order.to_vec()?), (x.sort().to_vec()?, x.argsort().to_vec()?));
    assert_eq!(all.search(&x).to_vec()?, [1, 4, 0, 1, 3]);
    assert_eq!(x.to_vec()?, [4, 9, -1, 4, 7]);
    assert_eq!(x.scan(Op::max()).to_vec()?, [4, 9, 9, 9, 9]);
    assert_eq!(x.reduce(Op::new(1, "a * b")).get()?, -1008);
    assert_eq!(x.reduce(Op::<u64>::sum().map("x == 4 ? i : 0")).get()?, 3);
    assert_eq!(x.filter(x.ne(9)).histogram(2, 0..=10).to_vec()?, [2, 1]);
    assert_eq!(queue.array(&[1e30f32, 1.0, -1e30])?.exact_sum().get()?, 1.0);

    let none = x.slice(..0);
    assert!(none.top_k(2).0.concat(none.sort()).concat(none.diff()).to_vec()?.is_empty());
    assert!(none.argsort().to_vec()?.is_empty() && none.scan(Op::<i32>::max()).is_empty()?);
    assert_eq!(none.search(3).to_vec()?, [0]);
    Ok(())
}

#[test]
fn repeat_and_transpose_take_pending_inputs() -> Result<()> {
    let queue = Queue::best()?;
    let x = queue.range(4);
    assert_eq!((&x + 5).repeat(&x).transpose(2).to_vec()?, [6, 7, 8, 7, 8, 8]);
    assert_eq!(x.filter(x.gt(1)).repeat(x.max()).to_vec()?, [2, 2, 2, 3, 3, 3]);
    assert_eq!(x.repeat(&x).slice(1..).len()?, 5);
    Ok(())
}

#[test]
fn a_bitmap_becomes_a_mask() -> Result<()> {
    let (queue, bytes) = (Queue::best()?, any_bits::<u8>(&mut fastrand::Rng::with_seed(2), 900));
    for (offset, len) in [(0, 7200), (13, 5001), (7199, 1), (7200, 0)] {
        let expected = (offset..offset + len).map(|bit| bytes[bit / 8] >> (bit % 8) & 1 == 1);
        assert!(
            Array::from_bitmap(&queue, &bytes, offset, len)?.to_vec()?.into_iter().eq(expected)
        );
    }
    assert_error(Array::from_bitmap(&queue, &bytes, 7199, 2), OutOfRange, &["7199..7201", "7200"]);
    Ok(())
}

#[test]
fn text_is_fused_with_the_other_steps() -> Result<()> {
    let queue = Queue::best()?;
    let bits = (queue.range(8) + 1).map::<u8>("popcount(x)");
    assert_eq!(bits.filter(bits.map_with::<bool, _>(2u8, "x & y")).to_vec()?, [2, 2, 2, 3]);
    let (line, broken) = (line!(), bits.map::<u8>("x +* y"));
    assert_error(broken.sum().get(), Build, &[&format!("{}:{line}", file!()), "x +* y"]);
    Ok(())
}

#[test]
fn debug_and_explain_show_what_is_pending() -> Result<()> {
    let x = Queue::best()?.array(&[1f32, 2.0, 4.0])?;
    assert_eq!(format!("{x:?}"), "Array<f32>(length 3, stored)");
    let valid = (&x * 2.0).filter(x.gt(1.0));
    assert_eq!(format!("{valid:?}"), "Array<f32>(length unknown, pending: mul, gt, filter)");
    let explained = ((&valid - valid.mean()) / valid.std_dev(0)).explain();
    let [first, second] = Vec::from_iter(explained.lines())[..] else { panic!("{explained}") };
    assert!(first.starts_with("pass 1: `mean`") && first.ends_with("mul, gt, filter"), "{first}");
    assert!(second.starts_with("pass 2: store") && second.ends_with("sub, div"), "{second}");
    Ok(())
}

#[test]
fn threads_read_one_array() -> Result<()> {
    let x = Queue::best()?.range(10_000).cast::<u64>();
    let centred = (&x - x.min()).sum() + x.max();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(centred.get().unwrap(), 49_995_000 + 9_999));
        }
    });
    Ok(())
}

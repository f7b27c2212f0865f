//! Queries 1 and 3 of TPC-H on generated tables: `cargo run --release --example tpch`.
//!
//! The queries follow the Transaction Processing Performance Council's benchmark. This is no TPC-H
//! result. Money is in cents, and rates are in percent.

mod plain;
mod tables;

use std::io::{Write, stdout};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::{Parser, value_parser};
use clprims::array::Array;
use clprims::*;

use tables::{BUILDING, OnDevice, Q1_DATE, Q3_DATE, Tables};

/// Runs two queries on the device, and checks them in plain Rust
#[derive(Parser)]
struct Flags {
    /// Each has one to seven line items
    #[arg(long, default_value_t = 150_000, value_parser = value_parser!(u32).range(1..=50_000_000))]
    orders: u32,
}

/// Flag and status; sums of quantity, price, discounted price and charge; means of quantity, price
/// and discount; count.
type Summary = ((u8, u8), [i64; 4], [f64; 3], u64);
/// Order, revenue, date and priority.
type Unshipped = (u32, i64, u16, u8);

fn pricing_summary(Tables { items: l, .. }: &Tables<OnDevice>) -> Result<Vec<Summary>> {
    let shipped = l.ship_date.le(Q1_DATE);
    let keys = (l.return_flag.filter(&shipped), l.status.filter(&shipped));
    let discounted = &l.price * (100 - &l.discount);
    let charge = &discounted * (100 + &l.tax);
    let [quantity, price, discount, discounted, charge] =
        [&l.quantity, &l.price, &l.discount, &discounted, &charge]
            .map(|x| x.filter(&shipped).by(&keys));
    let sums = [&quantity, &price, &discounted, &charge].map(|groups| groups.sum());
    let means = [&quantity, &price, &discount].map(|groups| groups.mean());
    let ((flag, status), count) = (quantity.keys(), quantity.count());

    let keys = flag.to_vec()?.into_iter().zip(status.to_vec()?);
    let figures = rows(sums)?.into_iter().zip(rows(means)?).zip(count.to_vec()?);
    Ok(keys.zip(figures).map(|(key, ((sums, means), count))| (key, sums, means, count)).collect())
}

fn shipping_priority(tables: &Tables<OnDevice>) -> Result<Vec<Unshipped>> {
    let Tables { customers: c, orders: o, items: l } = tables;
    let builders = c.key.filter(c.segment.eq(BUILDING));
    let orders = (o.date.lt(Q3_DATE) & o.customer.is_in(builders)).nonzero();
    let items = l.ship_date.gt(Q3_DATE).nonzero();
    let (item, order) = l.order.take(&items).join(o.key.take(&orders));
    let (item, order) = (items.take(item), orders.take(order));
    let keys = (o.key.take(&order), o.date.take(&order), o.priority.take(&order));
    let groups = (&l.price * (100 - &l.discount)).take(item).by(keys);
    let ((key, date, priority), revenue) = (groups.keys(), groups.sum());
    let top = (-&revenue, &date).argsort().slice(..revenue.len()?.min(10));

    let [key, date, priority] = [key, date.cast(), priority.cast()].map(|x| x.take(&top).cast());
    let table = rows([key, revenue.take(&top), date, priority])?.into_iter();
    Ok(table
        .map(|[key, revenue, date, rank]| (key as u32, revenue, date as u16, rank as u8))
        .collect())
}

/// Reads some columns, and gives them row by row.
fn rows<T: Element, const N: usize>(columns: [Array<T>; N]) -> Result<Vec<[T; N]>> {
    let columns = columns.iter().map(Array::to_vec).collect::<clprims::Result<Vec<_>>>()?;
    Ok((0..columns[0].len()).map(|row| std::array::from_fn(|at| columns[at][row])).collect())
}

/// The result of `work`, and the time of its second run: the first on a device also compiles.
fn timed<R>(work: impl Fn() -> Result<R>) -> Result<(R, Duration)> {
    work()?;
    let start = Instant::now();
    Ok((work()?, start.elapsed()))
}

fn main() -> Result<()> {
    let (host, queue) = (Tables::generate(Flags::parse().orders), Queue::best()?);
    let (device, mut out) = (host.upload(&queue)?, stdout());
    writeln!(out, "{} line items, on {}", host.items.order.len(), queue.device())?;
    writeln!(out, "A first run takes a while to compile.")?;

    let (found, ours) = timed(|| pricing_summary(&device))?;
    let (expected, plain) = timed(|| Ok(plain::pricing_summary(&host)))?;
    ensure!(found == expected, "query 1 gave {found:?}, but plain Rust {expected:?}");
    writeln!(out, "\nQuery 1 matches: {ours:.2?}, and {plain:.2?} in plain Rust on one core")?;
    for ((flag, status), sums, means, count) in found {
        writeln!(out, "{} {} {sums:>16?} {means:.2?} {count}", flag as char, status as char)?;
    }

    let (found, ours) = timed(|| shipping_priority(&device))?;
    let (expected, plain) = timed(|| Ok(plain::shipping_priority(&host)))?;
    ensure!(found == expected, "query 3 gave {found:?}, but plain Rust {expected:?}");
    writeln!(out, "\nQuery 3 matches: {ours:.2?}, and {plain:.2?} in plain Rust on one core")?;
    for (order, revenue, date, _) in found {
        writeln!(out, "order {order:>9} of day {date:>4}: {:>10.2}", revenue as f64 / 1e4)?;
    }
    Ok(())
}

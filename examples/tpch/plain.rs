//! The same queries in plain Rust, to check against.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use crate::tables::{BUILDING, OnHost, Q1_DATE, Q3_DATE, Tables};
use crate::{Summary, Unshipped};

pub fn pricing_summary(Tables { items: l, .. }: &Tables<OnHost>) -> Vec<Summary> {
    let mut groups = BTreeMap::<_, [i64; 6]>::new();
    for row in (0..l.order.len()).filter(|&row| l.ship_date[row] <= Q1_DATE) {
        let discounted = l.price[row] * (100 - l.discount[row]);
        let charge = discounted * (100 + l.tax[row]);
        let terms = [l.quantity[row], l.price[row], discounted, charge, l.discount[row], 1];
        let sums = groups.entry((l.return_flag[row], l.status[row])).or_default();
        sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
    }
    let summary = |(key, [quantity, price, discounted, charge, discount, count]): (_, [i64; 6])| {
        let means = [quantity, price, discount].map(|sum| sum as f64 / count as f64);
        (key, [quantity, price, discounted, charge], means, count as u64)
    };
    groups.into_iter().map(summary).collect()
}

pub fn shipping_priority(tables: &Tables<OnHost>) -> Vec<Unshipped> {
    let Tables { customers: c, orders: o, items: l } = tables;
    let builders = c.key.iter().zip(&c.segment).filter(|customer| *customer.1 == BUILDING);
    let builders: HashSet<_> = builders.map(|(key, _)| key).collect();
    let is_wanted = |&row: &usize| o.date[row] < Q3_DATE && builders.contains(&o.customer[row]);
    let orders: HashMap<_, _> =
        (0..o.key.len()).filter(is_wanted).map(|row| (o.key[row], row)).collect();
    let mut revenues = HashMap::<usize, i64>::new();
    for item in (0..l.order.len()).filter(|&item| l.ship_date[item] > Q3_DATE) {
        if let Some(&order) = orders.get(&l.order[item]) {
            *revenues.entry(order).or_default() += l.price[item] * (100 - l.discount[item]);
        }
    }
    let row = |(at, revenue): (usize, _)| (o.key[at], revenue, o.date[at], o.priority[at]);
    let mut rows = Vec::from_iter(revenues.into_iter().map(row));
    rows.sort_by_key(|&(key, revenue, date, _)| (Reverse(revenue), date, key));
    rows.truncate(10);
    rows
}

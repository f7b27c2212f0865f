//! The columns that the two queries read, with about the benchmark's distributions.

use clprims::array::Array;
use clprims::{Queue, Result};
use fastrand::Rng;

// Dates are days from 1 January 1992.
const LAST_ORDER_DATE: u16 = 2405;
const TODAY: u16 = 1263;
/// 2 September 1998.
pub const Q1_DATE: u16 = 2436;
/// 15 March 1995.
pub const Q3_DATE: u16 = 1169;
/// One of five market segments.
pub const BUILDING: u8 = 1;

/// Where a table's columns lie.
pub trait Place {
    type Column<T>;
}

pub struct OnHost;
pub struct OnDevice;

impl Place for OnHost {
    type Column<T> = Vec<T>;
}

impl Place for OnDevice {
    type Column<T> = Array<T>;
}

macro_rules! table {
    ($name:ident { $($column:ident: $type:ty),+ }) => {
        pub struct $name<P: Place> {
            $(pub $column: P::Column<$type>),+
        }

        impl $name<OnHost> {
            fn new() -> Self {
                Self { $($column: Vec::new()),+ }
            }

            fn push(&mut self, ($($column),+): ($($type),+)) {
                $(self.$column.push($column);)+
            }

            fn upload(&self, queue: &Queue) -> Result<$name<OnDevice>> {
                Ok($name { $($column: queue.array(&self.$column)?),+ })
            }
        }
    };
}

table!(Customers { key: u32, segment: u8 });
table!(Orders { key: u32, customer: u32, date: u16, priority: u8 });
table!(Items {
    order: u32,
    quantity: i64,
    price: i64,
    discount: i64,
    tax: i64,
    return_flag: u8,
    status: u8,
    ship_date: u16
});

pub struct Tables<P: Place> {
    pub customers: Customers<P>,
    pub orders: Orders<P>,
    pub items: Items<P>,
}

impl Tables<OnHost> {
    pub fn generate(order_count: u32) -> Self {
        let (mut rng, customer_count) = (Rng::with_seed(1), order_count.div_ceil(10));
        let (mut customers, mut orders, mut items) =
            (Customers::new(), Orders::new(), Items::new());
        (1..=customer_count).for_each(|key| customers.push((key, rng.u8(..5))));
        for row in 0..order_count {
            let (key, date) = (row / 8 * 32 + row % 8 + 1, rng.u16(..=LAST_ORDER_DATE));
            orders.push((key, rng.u32(1..=customer_count), date, 0));
            for _ in 0..rng.u8(1..=7) {
                let (quantity, shipped) = (rng.i64(1..=50), date + rng.u16(1..=121));
                let has_arrived = shipped + rng.u16(1..=30) <= TODAY;
                let flag = if has_arrived { b"RA"[rng.usize(..2)] } else { b'N' };
                let status = if shipped > TODAY { b'O' } else { b'F' };
                let price = quantity * rng.i64(90_000..210_000);
                items.push((
                    key,
                    quantity,
                    price,
                    rng.i64(0..=10),
                    rng.i64(0..=8),
                    flag,
                    status,
                    shipped,
                ));
            }
        }
        Self { customers, orders, items }
    }

    pub fn upload(&self, queue: &Queue) -> Result<Tables<OnDevice>> {
        let (customers, orders) = (self.customers.upload(queue)?, self.orders.upload(queue)?);
        Ok(Tables { customers, orders, items: self.items.upload(queue)? })
    }
}

//! Statistics of a whole array. Each is an array of length 1.

use crate::array::node::{Kind, Outputs};
use crate::array::pass::{Data, Pass};
use crate::array::site::{Site, check_indices_fit};
use crate::array::step::Step;
use crate::array::typed::{Array, dtype};
use crate::array::value::{Real, Scalar, Value};
use crate::expr::operation::Operation;
use crate::plan::skipping_nan;
use crate::primitives::statistics::{Parts, Statistics};
use crate::primitives::{Quantiles, Stats};
use crate::runtime::ledger::spoilage::Access;
use crate::runtime::memory::region::Region;
use crate::types::checks::ranks::check_fractions;
use crate::types::cl;
use crate::types::dtype::DType;
use crate::types::element::{Float, Number};
use crate::types::error::{Error, Result};

/// An array whose statistics leave out its NaNs, from [`Array::skip_nan`]. Indices still count them.
#[derive(Debug, Clone)]
#[must_use = "it does nothing until a statistic of it is read"]
pub struct SkipNan<T>(pub(super) Array<T>);

impl<T: Number> Array<T> {
    /// Has the statistic that follows leave out the NaNs.
    pub fn skip_nan(&self) -> SkipNan<T> {
        SkipNan(self.clone())
    }
}

macro_rules! statistics {
    ($type:ident, $skips_nan:literal, |$this:ident| $array:expr) => {
        /// With no elements, a sum is 0. The other statistics are then NaN, or an error where their
        /// type has no NaN.
        impl<T: Scalar> $type<T> {
            #[track_caller]
            fn statistic(&self, name: &'static str) -> Statistic<'_, T> {
                let $this = self;
                Statistic {
                    array: $array,
                    site: Site::here(name),
                    skips_nan: $skips_nan && dtype::<T>().is_float(),
                }
            }

            /// The number of elements.
            #[track_caller]
            pub fn count(&self) -> Array<u64> {
                self.statistic("count").figure(cl::FIGURE_COUNT)
            }

            /// The sum, as [`Reduce::sum`](crate::Reduce::sum) gives it. Integers widen, and a mask counts where it is true.
            #[track_caller]
            pub fn sum(&self) -> Array<T::Sum> {
                self.statistic("sum").figure(cl::FIGURE_SUM)
            }

            /// The mean.
            #[track_caller]
            pub fn mean(&self) -> Array<T::Mean> {
                self.statistic("mean").figure(cl::FIGURE_MEAN)
            }

            /// The smallest element.
            #[track_caller]
            pub fn min(&self) -> Array<T> {
                self.statistic("min").figure(cl::FIGURE_MIN)
            }

            /// The largest element.
            #[track_caller]
            pub fn max(&self) -> Array<T> {
                self.statistic("max").figure(cl::FIGURE_MAX)
            }

            /// The lowest index of the smallest element.
            #[track_caller]
            pub fn argmin(&self) -> Array<u32> {
                self.statistic("argmin").place(cl::FIGURE_ARGMIN)
            }

            /// The lowest index of the largest element.
            #[track_caller]
            pub fn argmax(&self) -> Array<u32> {
                self.statistic("argmax").place(cl::FIGURE_ARGMAX)
            }

            /// Σ(x − mean)² / (count − `ddof`): 0 gives the population's variance and 1 the sample's.
            /// NaN unless the count is above `ddof`.
            #[track_caller]
            pub fn variance(&self, ddof: u64) -> Array<T::Mean> {
                self.statistic("variance").spread(cl::FIGURE_VARIANCE, ddof)
            }

            /// The square root of the [`variance`](Self::variance).
            #[track_caller]
            pub fn std_dev(&self, ddof: u64) -> Array<T::Mean> {
                self.statistic("std_dev").spread(cl::FIGURE_DEVIATION, ddof)
            }

            /// The middle element, or the mean of the two.
            #[track_caller]
            pub fn median(&self) -> Array<T::Mean> {
                self.statistic("median").quantile(0.5)
            }

            /// The value at the rank `q` × (count − 1), between two elements as NumPy's `linear`.
            #[track_caller]
            pub fn quantile(&self, q: f64) -> Array<T::Mean> {
                self.statistic("quantile").quantile(q)
            }
        }
    };
}

statistics!(Array, false, |array| array);
statistics!(SkipNan, true, |skipping| &skipping.0);

struct Statistic<'a, T> {
    array: &'a Array<T>,
    site: Site,
    skips_nan: bool,
}

impl<T: Scalar> Statistic<'_, T> {
    fn step(&self, name: &'static str) -> Step {
        let options = [self.skips_nan.into(), 0];
        Step::new(self.site, self.array).statistic().shared(name, options)
    }

    /// One of the `FIGURE`s of `cl/statistics.cl`, whose type must be `U`.
    fn figure<U: Value>(&self, figure: usize) -> Array<U> {
        let skips_nan = self.skips_nan;
        self.step("figures").request(figure as u64, move |pass| figures::<T>(pass, skips_nan))
    }

    /// The kernel counts the elements that a filter leaves out, so a second pass counts the others.
    #[track_caller]
    fn place(&self, figure: usize) -> Array<u32> {
        let known_len = self.array.node.len.get();
        if let Some(Err(error)) = known_len.map(|len| check_indices_fit(len, "MinMax")) {
            return self.array.fail(self.site, error);
        }
        let (site, place) = (self.site, self.figure::<u32>(figure));
        if self.array.node.mask.is_none() {
            return place;
        }
        let positions = self.array.fuse::<u32>(site, Kind::Positions, []);
        let is_before = positions.fuse(site, Kind::Apply(Operation::Compare("<")), [place.node]);
        let before = Statistic::<bool> { array: &is_before, site, skips_nan: false };
        before.figure::<u64>(cl::FIGURE_SUM).cast()
    }

    /// The variance or deviation, which the kernel gives for a `ddof` of 0 and of 1.
    #[track_caller]
    fn spread(&self, figure: usize, ddof: u64) -> Array<T::Mean> {
        if ddof < 2 {
            return self.figure(figure + ddof as usize);
        }
        let count = self.figure::<u64>(cl::FIGURE_COUNT);
        let real = |counts: &Array<u64>| {
            counts.fuse::<<T::Mean as Real>::Computed>(self.site, Kind::Apply(Operation::Cast), [])
        };
        let ratio = real(&count) / real(&(&count - ddof));
        let ratio = if figure == cl::FIGURE_VARIANCE {
            ratio
        } else {
            ratio.unary("sqrt", Operation::Root)
        };
        let of_all: Array<<T::Mean as Real>::Computed> =
            self.figure::<T::Mean>(figure).unary("cast", Operation::Cast);
        count.gt(ddof).select(
            (of_all * ratio).unary::<T::Mean>("cast", Operation::Cast),
            not_a_number::<T::Mean>(),
        )
    }

    fn quantile(&self, q: f64) -> Array<T::Mean> {
        if let Err(error) = check_fractions("Quantiles", &[q]) {
            return self.array.fail(self.site, error);
        }
        let skips_nan = self.skips_nan;
        let computed: Array<<T::Mean as Real>::Computed> =
            self.step("quantiles").request(q.to_bits(), move |pass| {
                quantiles::<T::Stored, <T::Mean as Real>::Computed>(pass, skips_nan)
            });
        match dtype::<T::Mean>().is_half {
            true => computed.fuse(self.site, Kind::Apply(Operation::Cast), []),
            false => Array::of(computed.node),
        }
    }
}

fn not_a_number<T: Number>() -> T {
    T::from_order_key(u64::MAX)
}

fn figures<T: Scalar>(pass: &Pass, skips_nan: bool) -> Result<Outputs> {
    let wanted = pass.requests.iter().map(|&figure| figure as usize);
    let (queue, input, parts) =
        (pass.queue(), pass.input::<T::Stored>(0), Parts::finding(wanted.clone()));
    let is_sifted = pass.inputs[0].is_filtered() || skips_nan;
    let (element, mean) = (dtype::<T>(), dtype::<T::Mean>());
    let type_of = |figure| match figure {
        cl::FIGURE_COUNT => DType::of::<u64>(),
        cl::FIGURE_SUM => DType::of::<T::Sum>(),
        cl::FIGURE_MIN | cl::FIGURE_MAX => element,
        cl::FIGURE_ARGMIN | cl::FIGURE_ARGMAX => DType::of::<u32>(),
        _ => mean,
    };
    if pass.requests == [cl::FIGURE_COUNT as u64] && !is_sifted && !pass.inputs[0].may_fail() {
        return Ok(vec![Ok(Data::host(pass.len(0) as u64))]);
    }
    let plan = pass.plan((element, parts.bits(), skips_nan), |queue| {
        Statistics::new::<T::Stored, T::Sum>(queue, mean, parts, skips_nan)
    })?;
    let needs_elements = |figure| figure > cl::FIGURE_SUM && !type_of(figure).is_float();
    // Only the host can fail a figure, or take a mean to f64 for a device without it.
    let lacks_mean = mean.bytes == size_of::<f64>() && !queue.settings().fp64;
    let waits = pass.is_awaited || is_sifted && wanted.clone().any(needs_elements);
    let (mut on_host, mut on_device) = (Vec::new(), None);
    if waits {
        on_host = queue.compute_values::<u64>(cl::FIGURES, |words| plan.enqueue(&input, words))?;
    } else {
        plan.enqueue(
            &input,
            &on_device
                .insert(queue.allocate(cl::FIGURES, size_of::<u64>())?)
                .clone()
                .allowing(Access::Overwrite),
        )?;
    }
    let is_empty = on_host.get(cl::FIGURE_HAS_ELEMENTS).map_or(pass.len(0) == 0, |&word| word == 0);
    let output = |figure| {
        let bytes = type_of(figure).bytes;
        if needs_elements(figure) && is_empty {
            return Err(Error::InvalidArgument("there are no elements".into()));
        }
        if matches!(figure, cl::FIGURE_ARGMIN | cl::FIGURE_ARGMAX) {
            check_indices_fit(pass.len(0), "MinMax")?;
        }
        if figure >= cl::FIGURE_MEAN && lacks_mean {
            return moment_on_host::<T::Stored>(pass, figure).map(Data::host);
        }
        Ok(match &on_device {
            Some(words) => {
                let offset = figure * size_of::<u64>() / bytes;
                Data::Device(Region { element_bytes: bytes, offset, len: 1, ..words.clone() })
            }
            None => Data::Host(on_host[figure].to_ne_bytes()[..bytes].into()),
        })
    };
    Ok(wanted.map(output).collect())
}

/// Of integers.
fn moment_on_host<T: Number>(pass: &Pass, figure: usize) -> Result<f64> {
    let summary = pass.plan((), Stats::<T>::new)?.run(pass.input::<T>(0))?;
    Ok(summary.map_or(f64::NAN, |summary| match figure {
        cl::FIGURE_MEAN => summary.mean,
        ..cl::FIGURE_DEVIATION => summary.variance((figure - cl::FIGURE_VARIANCE) as u64),
        _ => summary.std_dev((figure - cl::FIGURE_DEVIATION) as u64),
    }))
}

fn quantiles<T: Number, F: Float>(pass: &Pass, skips_nan: bool) -> Result<Outputs> {
    let fractions = Vec::from_iter(pass.requests.iter().map(|&bits| f64::from_bits(bits)));
    let plan = pass.plan(("whole", skips_nan), |queue| {
        Ok(skipping_nan(Quantiles::<T>::new(queue)?.fusing_steps(), skips_nan))
    })?;
    let queue = pass.queue();
    let on_host = |values: Vec<f64>| {
        let rounded = values.into_iter().map(|value| F::from(value).unwrap_or(not_a_number()));
        rounded.map(|value| Ok(Data::host(value))).collect()
    };
    if pass.len(0) == 0 {
        return Ok(on_host(vec![f64::NAN; fractions.len()]));
    }
    if size_of::<F>() == size_of::<f64>() && !queue.settings().fp64 {
        let (found, count) = plan.run_and_count(pass.input(0), &fractions)?;
        return Ok(on_host(if count == 0 { vec![f64::NAN; found.len()] } else { found }));
    }
    let mut found = queue.uninitialised::<F>(fractions.len())?;
    plan.run_into(pass.input(0), &fractions, &mut found)?;
    Ok((0..found.len()).map(|place| Ok(Data::Device(found.region.part(place, 1)))).collect())
}

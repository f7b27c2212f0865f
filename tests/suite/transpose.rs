use clprims::*;
use fastrand::Rng;

use crate::support::*;

fn check<T: Element + std::fmt::Debug>(queue: &Queue, sides: &[usize]) -> Result<()> {
    let (plan, mut rng) = (Transpose::<T>::new(queue)?, Rng::with_seed(5));
    for (&height, &width) in sides.iter().flat_map(|height| sides.iter().map(move |w| (height, w)))
    {
        if width == 0 || height * width > 300_000 {
            continue;
        }
        let data = any_bits(&mut rng, height * width);
        let (input, mut output) =
            (Guarded::new(queue, &mut rng, &data), Guarded::junk(queue, &mut rng, data.len()));
        plan.run(input.view(), width, output.view_mut())?;
        assert_same(&output.read(), &reference::transpose(&data, width)?, (queue, height, width));
    }
    Ok(())
}

#[test]
fn every_shape_matches_the_reference() -> Result<()> {
    let sides = [0, 1, 2, 3, 16, 33, 64, 65, 256, 1000, 4096, 70_001];
    for queue in queues() {
        check::<f32>(&queue, &sides)?;
        check::<[u64; 4]>(&queue, &sides[..9])?;
    }
    Ok(())
}

#[test]
fn tiny_tiles_transpose() -> Result<()> {
    FAMILIES.into_iter().try_for_each(|family| check::<u8>(&tiny(family).build()?, &[1, 3, 16, 35]))
}

#[test]
fn it_computes_its_input_and_refuses_a_bad_width() -> Result<()> {
    for queue in queues() {
        let (plan, mut output) = (Transpose::<u32>::new(&queue)?, [9; 6]);
        for width in [0, 4, usize::MAX] {
            let refusal = plan.run(&[0; 6], width, &mut output);
            assert_error(refusal, InvalidArgument, &[&format!("width is {width}"), "6"]);
        }
        assert_error(plan.run(&[0; 4], 2, &mut output), LengthMismatch, &["output"]);
        assert_eq!(output, [9; 6]);
        plan.run(Lazy::new(&[1u8; 6], "x + i"), 2, &mut output)?;
        assert_eq!(output, [1, 3, 5, 2, 4, 6]);
    }
    Ok(())
}

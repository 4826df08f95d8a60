//! The inner loops. Each input word is loaded once for a whole group, and each output word is
//! summed in a register and stored once.

use std::array;

use super::plan::{Group, MAX_GROUP_ROWS, Row};
use super::word::{self, Operand, Word};

/// The most bytes of a piece that a sweep takes in one step.
pub const TILE_BYTES: usize = 128;

/// The same range of every piece.
#[derive(Clone, Copy)]
pub struct Block {
    /// Where the range starts in piece 0.
    pub start: *mut u8,
    pub stride: usize,
    /// A multiple of `TILE_BYTES`.
    pub bytes: usize,
}

/// Computes the group's outputs within the block.
///
/// # Safety
///
/// The block's range of every piece that the group names must be valid to read and write.
pub unsafe fn run(group: &Group, block: Block) {
    // Wider steps spread a factor's loads over more words, until the sums spill from registers.
    let sweep = match (group.rows.len(), group.rider.is_some()) {
        (1, false) if group.multiplied.is_empty() => sweep::<1, false, 8>,
        (1, false) => sweep::<1, false, 4>,
        (1, true) => sweep::<1, true, 4>,
        (2, false) => sweep::<2, false, 4>,
        (2, true) => sweep::<2, true, 2>,
        (3, false) => sweep::<3, false, 2>,
        (3, true) => sweep::<3, true, 2>,
        (4, false) => sweep::<4, false, 2>,
        (4, true) => sweep::<4, true, 2>,
        (5, false) => sweep::<5, false, 2>,
        (5, true) => sweep::<5, true, 2>,
        _ => sweep::<MAX_GROUP_ROWS, false, 2>,
    };
    // SAFETY: the caller's promise is the one that `sweep` asks for.
    unsafe { sweep(group, block) }
}

/// `run`, for `ROWS` rows with or without a rider, and `WIDTH` words of each piece a step.
///
/// Not inlined: browsers swap in optimised code only between calls, so calls must be short.
#[inline(never)]
unsafe fn sweep<const ROWS: usize, const RIDER: bool, const WIDTH: usize>(
    group: &Group,
    block: Block,
) {
    const { assert!(TILE_BYTES.is_multiple_of(size_of::<[Word; WIDTH]>())) };
    let rows: &[Row; ROWS] = group.rows.first_chunk().expect("chosen by the row count");
    let (factors, _) = group.factors.as_chunks::<ROWS>();

    for offset in (0..block.bytes).step_by(size_of::<[Word; WIDTH]>()) {
        let locate = |piece: usize| {
            let position = piece * block.stride + offset;
            block.start.wrapping_add(position).cast::<[Word; WIDTH]>()
        };
        // SAFETY: the group names the piece, and a step divides a tile, so it ends in the block.
        let load = |piece| unsafe { locate(piece).read_unaligned() };

        let finish = |mut sum: [Word; WIDTH], row: &Row| {
            for &piece in &row.added {
                sum = add(sum, load(piece));
            }
            // SAFETY: as for `load`.
            unsafe { locate(row.output).write_unaligned(sum) };
        };

        let mut sums = [[word::ZERO; WIDTH]; ROWS];
        let mut plain_sum = [word::ZERO; WIDTH];
        for (&piece, factors) in group.multiplied.iter().zip(factors) {
            let words = load(piece);
            plain_sum = add(plain_sum, words);
            let operands = words.map(Operand::new);
            for (sum, factor) in sums.iter_mut().zip(factors) {
                *sum = add(*sum, operands.map(|operand| factor.times(&operand)));
            }
        }
        for (sum, row) in sums.into_iter().zip(rows) {
            finish(sum, row);
        }
        if RIDER && let Some(rider) = &group.rider {
            finish(plain_sum, rider);
        }
    }
}

#[inline(always)]
fn add<const WIDTH: usize>(a: [Word; WIDTH], b: [Word; WIDTH]) -> [Word; WIDTH] {
    array::from_fn(|index| word::add(a[index], b[index]))
}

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
    let sweep = match group.rows.len() {
        1 if group.multiplied.is_empty() => sweep::<1, 8>,
        1 => sweep::<1, 4>,
        2 => sweep::<2, 4>,
        3 => sweep::<3, 2>,
        4 => sweep::<4, 2>,
        5 => sweep::<5, 2>,
        _ => sweep::<MAX_GROUP_ROWS, 2>,
    };
    // SAFETY: the caller's promise is the one that `sweep` asks for.
    unsafe { sweep(group, block) }
}

/// `run`, for `ROWS` rows and `WIDTH` words of each piece a step.
///
/// Not inlined: browsers swap in optimised code only between calls, so calls must be short.
#[inline(never)]
unsafe fn sweep<const ROWS: usize, const WIDTH: usize>(group: &Group, block: Block) {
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

        let mut sums = [[word::ZERO; WIDTH]; ROWS];
        for (&piece, factors) in group.multiplied.iter().zip(factors) {
            let operands = load(piece).map(Operand::new);
            for (sum, factor) in sums.iter_mut().zip(factors) {
                *sum = array::from_fn(|i| word::add(sum[i], factor.times(&operands[i])));
            }
        }
        for (mut sum, row) in sums.into_iter().zip(rows) {
            for &piece in &row.added {
                let words = load(piece);
                sum = array::from_fn(|i| word::add(sum[i], words[i]));
            }
            // SAFETY: as for `load`.
            unsafe { locate(row.output).write_unaligned(sum) };
        }
    }
}

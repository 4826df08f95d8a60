//! Matrix × pieces, the one linear step of every scheme.
//!
//! `plan` splits a matrix into groups of rows, `sweep` computes one group in registers, and
//! `word` is the arithmetic of one register, which alone differs between the builds.

mod plan;
mod sweep;
#[cfg_attr(target_feature = "simd128", path = "word_simd.rs")]
#[cfg_attr(not(target_feature = "simd128"), path = "word_scalar.rs")]
mod word;

use wasm_bindgen::prelude::wasm_bindgen;

use crate::area::{Area, CACHE_LINE_BYTES};
use crate::error::Result;
use crate::matrix::Matrix;
use plan::Group;
use sweep::{Block, TILE_BYTES};

/// Every group sweeps a block before the next block starts, so that only the first group waits
/// for memory. This many bytes, over all pieces, leave room for tables in a 32 KiB L1 cache.
const BLOCK_BYTES: usize = 24 * 1024;
/// Below this, a sweep spends too much of its time starting.
const MIN_BLOCK_BYTES_PER_PIECE: usize = 512;

/// How far apart pieces of up to `piece_bytes` lie in an area.
///
/// It is a whole number of tiles, so that no piece has a tail to treat apart, and an odd number
/// of cache lines, so that the pieces do not all compete for one cache set.
#[wasm_bindgen(js_name = strideFor)]
pub fn stride_for(piece_bytes: usize) -> usize {
    let tile_lines = TILE_BYTES / CACHE_LINE_BYTES;
    let lines = piece_bytes.div_ceil(TILE_BYTES) * tile_lines;
    (lines | 1).saturating_mul(CACHE_LINE_BYTES)
}

/// A matrix, made ready to multiply by.
#[wasm_bindgen]
pub struct Kernel {
    pieces: usize,
    groups: Vec<Group>,
}

#[wasm_bindgen]
impl Kernel {
    #[wasm_bindgen(constructor)]
    pub fn new(matrix: &Matrix) -> Kernel {
        Kernel {
            pieces: matrix.columns() + matrix.rows(),
            groups: plan::groups(matrix),
        }
    }

    /// The area holds an input for each column, then an output for each row, `stride_for`
    /// apart. Overwrites the outputs and the gaps after them.
    pub fn multiply(&self, area: &mut Area, piece_bytes: usize) -> Result<()> {
        let stride = stride_for(piece_bytes);
        let bytes = area.bytes(stride.saturating_mul(self.pieces))?;
        let tiles = piece_bytes.div_ceil(TILE_BYTES);
        let block_tiles =
            (BLOCK_BYTES / self.pieces.max(1)).max(MIN_BLOCK_BYTES_PER_PIECE) / TILE_BYTES;
        for first_tile in (0..tiles).step_by(block_tiles) {
            for group in &self.groups {
                let block = Block {
                    start: bytes[first_tile * TILE_BYTES..].as_mut_ptr(),
                    stride,
                    bytes: block_tiles.min(tiles - first_tile) * TILE_BYTES,
                };
                // SAFETY: a plan names only pieces below `self.pieces`, `bytes` holds that many
                // strides and is borrowed mutably, and the block ends within the first stride.
                unsafe { sweep::run(group, block) };
            }
        }
        Ok(())
    }
}

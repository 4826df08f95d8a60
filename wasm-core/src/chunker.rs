//! Content-defined chunking: FastCDC 2020 at normalization level 1, with a secret gear table.

use fastcdc::v2020::{MASKS, cut_gear};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::area::Area;
use crate::error::{Error, Result, exactly};

const GEAR_ENTRIES: usize = 256;
pub const GEAR_BYTES: usize = 8 * GEAR_ENTRIES;

/// Cuts chunks of a quarter of the average at least, and of twice the average at most.
#[wasm_bindgen]
pub struct Chunker {
    gear: Vec<u64>,
    shifted_gear: Vec<u64>,
    average: usize,
}

#[wasm_bindgen]
impl Chunker {
    /// `gear` is 256 big-endian numbers. The crate's own seed would key the table with only 64 bits.
    #[wasm_bindgen(constructor)]
    pub fn new(gear: &[u8], average: usize) -> Result<Chunker> {
        if !average.is_power_of_two() || !(1 << 10..=1 << 20).contains(&average) {
            return Err(Error::AverageChunk(average));
        }
        let (entries, _) = exactly::<GEAR_BYTES>("gear table", gear)?.as_chunks();
        let gear: Vec<u64> = entries.iter().copied().map(u64::from_be_bytes).collect();
        Ok(Chunker {
            shifted_gear: gear.iter().map(|entry| entry << 1).collect(),
            gear,
            average,
        })
    }

    /// The length of the chunk that starts at `start`, in data that ends at `end`.
    pub fn cut(&self, area: &mut Area, start: usize, end: usize) -> Result<usize> {
        let source = area.bytes(end)?.get(start..).unwrap_or_default();
        let bits = self.average.ilog2() as usize;
        let (strict, loose) = (MASKS[bits + 1], MASKS[bits - 1]);
        let (_, length) = cut_gear(
            source,
            self.average / 4,
            self.average,
            self.average * 2,
            strict,
            loose,
            strict << 1,
            loose << 1,
            &self.gear,
            &self.shifted_gear,
        );
        Ok(length)
    }
}

//! Memory that JavaScript fills and reads in place, so that a call allocates nothing.

use wasm_bindgen::prelude::wasm_bindgen;

use crate::error::{Error, Result};

pub const CACHE_LINE_BYTES: usize = 64;

/// A fixed number of bytes, starting on a cache line.
#[wasm_bindgen]
pub struct Area {
    allocation: Vec<u8>,
    start: usize,
}

#[wasm_bindgen]
impl Area {
    #[wasm_bindgen(constructor)]
    pub fn new(capacity: usize) -> Area {
        let mut allocation = vec![0; capacity.saturating_add(CACHE_LINE_BYTES)];
        let start = allocation.as_ptr().addr().wrapping_neg() % CACHE_LINE_BYTES;
        allocation.truncate(start + capacity);
        Area { allocation, start }
    }

    /// Where the first byte is in WebAssembly memory. It never moves.
    pub fn address(&mut self) -> *mut u8 {
        self.allocation[self.start..].as_mut_ptr()
    }
}

impl Area {
    /// The first `length` bytes.
    pub fn bytes(&mut self, length: usize) -> Result<&mut [u8]> {
        let all = &mut self.allocation[self.start..];
        let capacity = all.len();
        all.get_mut(..length).ok_or(Error::AreaTooSmall {
            needed: length,
            capacity,
        })
    }
}

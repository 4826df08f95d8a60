//! One zstd frame at a time, between two buffers that JavaScript fills and reads in place.

use wasm_bindgen::{JsError, prelude::wasm_bindgen};
use zstd::bulk::{Compressor, Decompressor};

#[wasm_bindgen]
pub struct Frames {
    compressor: Compressor<'static>,
    decompressor: Decompressor<'static>,
    input: Vec<u8>,
    output: Vec<u8>,
}

#[wasm_bindgen]
impl Frames {
    /// Each buffer has `capacity` bytes, and never moves.
    #[wasm_bindgen(constructor)]
    pub fn new(capacity: usize) -> Result<Frames, JsError> {
        Ok(Frames {
            compressor: Compressor::new(0)?,
            decompressor: Decompressor::new()?,
            input: vec![0; capacity],
            output: vec![0; capacity],
        })
    }

    pub fn input(&mut self) -> *mut u8 {
        self.input.as_mut_ptr()
    }

    pub fn output(&self) -> *const u8 {
        self.output.as_ptr()
    }

    /// The length of the frame for the first `length` bytes of the input, if that fits `room`.
    pub fn compress(&mut self, length: usize, room: usize, level: i32) -> Option<usize> {
        self.compressor.set_compression_level(level).ok()?;
        let (input, output) = (self.input.get(..length)?, self.output.get_mut(..room)?);
        self.compressor.compress_to_buffer(input, output).ok()
    }

    /// The length of what the first `length` bytes of the input expand to, if that fits `room`.
    pub fn expand(&mut self, length: usize, room: usize) -> Option<usize> {
        let (input, output) = (self.input.get(..length)?, self.output.get_mut(..room)?);
        self.decompressor.decompress_to_buffer(input, output).ok()
    }
}

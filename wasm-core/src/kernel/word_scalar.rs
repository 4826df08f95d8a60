//! Eight field elements at a time, in an integer. A product is a sum over the operand's bits,
//! so that, as in the SIMD builds, no memory address depends on a piece's bytes.

use std::array;

use crate::field;

pub type Word = u64;

pub const ZERO: Word = 0;

const LOW_BITS: u64 = 0x0101_0101_0101_0101;

#[inline(always)]
pub fn add(a: Word, b: Word) -> Word {
    a ^ b
}

/// A word taken apart once, to be multiplied by several factors.
#[derive(Clone, Copy)]
pub struct Operand {
    /// Each byte of entry i is bit i of that byte of the word.
    bits: [u64; 8],
}

impl Operand {
    #[inline(always)]
    pub fn new(word: Word) -> Self {
        Operand {
            bits: array::from_fn(|bit| (word >> bit) & LOW_BITS),
        }
    }
}

/// A coefficient, as its products with each bit.
#[derive(Clone, Copy)]
pub struct Factor {
    bit_products: [u8; 8],
}

impl Factor {
    pub fn new(coefficient: u8) -> Self {
        Factor {
            bit_products: array::from_fn(|bit| field::multiply(coefficient, 1 << bit)),
        }
    }

    #[inline(always)]
    pub fn times(&self, operand: &Operand) -> Word {
        // A byte that is 0 or 1, times a byte, never carries into its neighbour.
        (0..8).fold(ZERO, |sum, bit| {
            sum ^ (operand.bits[bit] * u64::from(self.bit_products[bit]))
        })
    }
}

//! The slow, obvious way to compute what the crate computes, sharing no arithmetic with it.

use proptest::test_runner::{Config, RngSeed};
use strew_core::matrix::Matrix;

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

pub fn times(a: u8, b: u8) -> u8 {
    let mut product: u16 = 0;
    for bit in (0..8).rev() {
        product <<= 1;
        if product > 0xff {
            product ^= 0x11d;
        }
        if (b >> bit) & 1 == 1 {
            product ^= u16::from(a);
        }
    }
    product as u8
}

pub fn multiply(matrix: &Matrix, inputs: &[Vec<u8>], length: usize) -> Vec<Vec<u8>> {
    let mut outputs = vec![vec![0; length]; matrix.rows()];
    for (row, output) in outputs.iter_mut().enumerate() {
        for (&coefficient, input) in matrix.row(row).iter().zip(inputs) {
            for (sum, &byte) in output.iter_mut().zip(input) {
                *sum ^= times(coefficient, byte);
            }
        }
    }
    outputs
}

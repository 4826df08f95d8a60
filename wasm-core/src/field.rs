//! GF(2^8) with the polynomial 0x11d. Addition is XOR.
//!
//! These functions look up tables by their arguments, so they are for matrices, which are public.
//! Pieces go through the kernel.

const POLYNOMIAL_LOW_BYTE: u8 = 0x1d;
const NONZERO_ELEMENTS: usize = 255;

/// Powers of 2, twice round, so that a sum of two logarithms needs no reduction.
static POWERS: [u8; 2 * NONZERO_ELEMENTS] = {
    let mut powers = [1; 2 * NONZERO_ELEMENTS];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = double(powers[exponent - 1]);
        exponent += 1;
    }
    powers
};

static LOGARITHMS: [u8; 256] = {
    let mut logarithms = [0; 256];
    let mut exponent = 0;
    while exponent < NONZERO_ELEMENTS {
        logarithms[POWERS[exponent] as usize] = exponent as u8;
        exponent += 1;
    }
    logarithms
};

const fn double(a: u8) -> u8 {
    (a << 1) ^ ((a >> 7) * POLYNOMIAL_LOW_BYTE)
}

const fn logarithm(a: u8) -> usize {
    LOGARITHMS[a as usize] as usize
}

pub const fn multiply(a: u8, b: u8) -> u8 {
    if a == 0 || b == 0 {
        return 0;
    }
    POWERS[logarithm(a) + logarithm(b)]
}

/// Panics at zero.
pub fn inverse(a: u8) -> u8 {
    assert!(a != 0, "zero has no inverse");
    POWERS[NONZERO_ELEMENTS - logarithm(a)]
}

pub fn power(base: u8, exponent: usize) -> u8 {
    if base == 0 {
        return u8::from(exponent == 0);
    }
    POWERS[logarithm(base) * exponent % NONZERO_ELEMENTS]
}

//! The systematic Reed-Solomon code of Jerasure's `reed_sol_vandermonde_coding_matrix`.

use wasm_bindgen::prelude::wasm_bindgen;

use crate::error::{Error, Result};
use crate::field::{inverse, multiply};
use crate::matrix::{MAX_SIDE, Matrix};

/// The r × k parity rows. The first row and the first column are all ones.
///
/// The code evaluates a polynomial of degree below k at the points 0 to n − 2 and at infinity.
/// With the data at the first k points, Lagrange's formula makes the cell for point x and
/// column j equal to 1 / (x − j), times a factor of its row and a factor of its column. Scaling
/// the first row and column to ones cancels those factors, so they are never computed.
#[wasm_bindgen(js_name = reedSolomonParity)]
pub fn parity(k: usize, r: usize) -> Result<Matrix> {
    if k == 0 || k.saturating_add(r) > MAX_SIDE {
        return Err(Error::Layout { k, r });
    }
    let distance = |row: usize, column: usize| {
        let at_infinity = row == r - 1;
        if at_infinity {
            1
        } else {
            ((k + row) ^ column) as u8
        }
    };
    Ok(Matrix::from_fn(r, k, |row, column| {
        multiply(
            multiply(distance(0, column), distance(row, 0)),
            inverse(multiply(distance(row, column), distance(0, 0))),
        )
    }))
}

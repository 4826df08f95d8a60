//! Matrices over GF(2^8).

use wasm_bindgen::prelude::wasm_bindgen;

use crate::error::{Error, Result};
use crate::field;

/// The field has 255 nonzero points, one for each piece.
pub const MAX_SIDE: usize = 255;

#[wasm_bindgen]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Matrix {
    rows: usize,
    columns: usize,
    cells: Vec<u8>,
}

#[wasm_bindgen]
impl Matrix {
    /// `cells` go row by row.
    #[wasm_bindgen(constructor)]
    pub fn new(rows: usize, columns: usize, cells: Vec<u8>) -> Result<Matrix> {
        check_sides(rows, columns)?;
        if cells.len() != rows * columns {
            return Err(Error::CellCount {
                rows,
                columns,
                cells: cells.len(),
            });
        }
        Ok(Matrix {
            rows,
            columns,
            cells,
        })
    }

    /// Row i holds the powers 0 to `columns − 1` of the point i + 1.
    pub fn vandermonde(rows: usize, columns: usize) -> Result<Matrix> {
        check_sides(rows, columns)?;
        Ok(Matrix::from_fn(rows, columns, |row, column| {
            field::power(row as u8 + 1, column)
        }))
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    pub fn cells(&self) -> Vec<u8> {
        self.cells.clone()
    }

    /// Gauss-Jordan elimination. `None` for a singular matrix.
    pub fn invert(&self) -> Result<Option<Matrix>> {
        let (rows, columns) = (self.rows, self.columns);
        if rows != columns {
            return Err(Error::NotSquare { rows, columns });
        }
        let side = rows;
        // [self | identity] becomes [identity | inverse].
        let mut both = Matrix::from_fn(side, 2 * side, |row, column| {
            if column < side {
                self.at(row, column)
            } else {
                u8::from(column - side == row)
            }
        });
        for pivot in 0..side {
            if both.at(pivot, pivot) == 0 {
                let Some(donor) = (pivot + 1..side).find(|&row| both.at(row, pivot) != 0) else {
                    return Ok(None);
                };
                both.add_row_multiple(pivot, donor, 1);
            }
            both.divide_row(pivot, both.at(pivot, pivot));
            for row in (0..side).filter(|&row| row != pivot) {
                both.add_row_multiple(row, pivot, both.at(row, pivot));
            }
        }
        Ok(Some(Matrix::from_fn(side, side, |row, column| {
            both.at(row, side + column)
        })))
    }
}

impl Matrix {
    pub(crate) fn from_fn(rows: usize, columns: usize, cell: impl Fn(usize, usize) -> u8) -> Self {
        let cells = (0..rows * columns)
            .map(|index| cell(index / columns, index % columns))
            .collect();
        Matrix {
            rows,
            columns,
            cells,
        }
    }

    pub fn row(&self, row: usize) -> &[u8] {
        &self.cells[row * self.columns..][..self.columns]
    }

    pub fn at(&self, row: usize, column: usize) -> u8 {
        self.row(row)[column]
    }

    fn divide_row(&mut self, row: usize, divisor: u8) {
        let factor = field::inverse(divisor);
        for cell in &mut self.cells[row * self.columns..][..self.columns] {
            *cell = field::multiply(*cell, factor);
        }
    }

    fn add_row_multiple(&mut self, target: usize, source: usize, factor: u8) {
        if factor == 0 {
            return;
        }
        for column in 0..self.columns {
            self.cells[target * self.columns + column] ^=
                field::multiply(self.at(source, column), factor);
        }
    }
}

fn check_sides(rows: usize, columns: usize) -> Result<()> {
    if rows > MAX_SIDE || columns > MAX_SIDE {
        return Err(Error::MatrixTooLarge { rows, columns });
    }
    Ok(())
}

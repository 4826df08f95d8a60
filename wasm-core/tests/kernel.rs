//! These run the scalar words. The engine's tests run all three builds as WebAssembly.

mod reference;

use proptest::collection::vec;
use proptest::prelude::*;
use strew_core::area::Area;
use strew_core::error::Error;
use strew_core::kernel::{Kernel, stride_for};
use strew_core::matrix::Matrix;

fn check_against_reference(matrix: &Matrix, length: usize) {
    let (rows, columns) = (matrix.rows(), matrix.columns());
    let stride = stride_for(length);
    let capacity = (columns + rows) * stride;
    let mut area = Area::new(capacity);
    // Noise everywhere, because outputs and gaps start dirty.
    let mut state = 1u32;
    area.bytes(capacity).unwrap().fill_with(|| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 24) as u8
    });
    let pieces_of = |area: &mut Area| -> Vec<Vec<u8>> {
        let strides = area.bytes(capacity).unwrap().chunks(stride);
        strides.map(|piece| piece[..length].to_vec()).collect()
    };
    let mut expected = pieces_of(&mut area);
    expected.truncate(columns);
    expected.extend(reference::multiply(matrix, &expected, length));

    Kernel::new(matrix).multiply(&mut area, length).unwrap();
    assert_eq!(pieces_of(&mut area), expected, "{matrix:?}");
}

fn any_row(columns: usize) -> impl Strategy<Value = Vec<u8>> {
    let sparse_cell = prop_oneof![4 => Just(0), 1 => Just(1), 1 => any::<u8>()];
    prop_oneof![
        vec(any::<u8>(), columns),
        vec(sparse_cell, columns),
        vec(0..=1u8, columns),
    ]
}

fn any_matrix() -> impl Strategy<Value = Matrix> {
    (0..16usize, 0..20usize).prop_flat_map(|(rows, columns)| {
        vec(any_row(columns), rows)
            .prop_map(move |cells| Matrix::new(rows, columns, cells.concat()).unwrap())
    })
}

proptest! {
    #![proptest_config(reference::seeded(200))]

    #[test]
    fn agrees_with_the_reference(matrix in any_matrix(), length in 0..2500usize) {
        check_against_reference(&matrix, length);
    }

    #[test]
    fn agrees_when_the_rows_sum_to_zeros_and_ones(
        matrix in any_matrix(),
        sum in vec(0..=1u8, 20),
        length in 0..300usize,
    ) {
        let (rows, columns) = (matrix.rows(), matrix.columns());
        let mut cells = matrix.cells();
        cells.extend((0..columns).map(|column| {
            (0..rows).fold(sum[column], |cell, row| cell ^ matrix.at(row, column))
        }));
        check_against_reference(&Matrix::new(rows + 1, columns, cells).unwrap(), length);
    }
}

#[test]
fn agrees_for_every_coefficient() {
    for coefficient in 0..=255 {
        check_against_reference(&Matrix::new(1, 1, vec![coefficient]).unwrap(), 2047);
    }
}

#[test]
fn agrees_on_the_largest_matrix() {
    check_against_reference(&Matrix::vandermonde(255, 255).unwrap(), 9);
}

#[test]
fn refuses_an_area_that_is_too_small() {
    let kernel = Kernel::new(&Matrix::vandermonde(2, 4).unwrap());
    let needed = 6 * stride_for(1000);
    let capacity = needed - 1;
    let mut area = Area::new(capacity);
    assert_eq!(
        kernel.multiply(&mut area, 1000),
        Err(Error::AreaTooSmall { needed, capacity })
    );
    assert!(kernel.multiply(&mut area, usize::MAX).is_err());
}

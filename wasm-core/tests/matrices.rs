mod reference;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::subsequence;
use strew_core::matrix::Matrix;
use strew_core::{field, reed_solomon};

fn rows_of(matrix: &Matrix) -> Vec<Vec<u8>> {
    (0..matrix.rows())
        .map(|row| matrix.row(row).to_vec())
        .collect()
}

fn unit_row(columns: usize, one: usize) -> Vec<u8> {
    (0..columns).map(|column| u8::from(column == one)).collect()
}

fn identity(side: usize) -> Vec<Vec<u8>> {
    (0..side).map(|row| unit_row(side, row)).collect()
}

fn matrix_of(rows: &[Vec<u8>]) -> Matrix {
    Matrix::new(rows.len(), rows[0].len(), rows.concat()).unwrap()
}

/// Jerasure's own route: make an extended Vandermonde matrix systematic, then scale it.
fn parity_by_elimination(k: usize, r: usize) -> Vec<Vec<u8>> {
    let mut code: Vec<Vec<u8>> = (0..k + r - 1)
        .map(|point| {
            (0..k)
                .map(|exponent| field::power(point as u8, exponent))
                .collect()
        })
        .collect();
    code.push(unit_row(k, k - 1));
    let inverse = matrix_of(&code[..k]).invert().unwrap().unwrap();
    let mut parity = reference::multiply(&matrix_of(&code[k..]), &rows_of(&inverse), k);

    let divide = |a, b| reference::times(a, field::inverse(b));
    let first_row = parity[0].clone();
    for row in &mut parity {
        let first_cell = divide(row[0], first_row[0]);
        for (cell, &above) in row.iter_mut().zip(&first_row) {
            *cell = divide(divide(*cell, above), first_cell);
        }
    }
    parity
}

#[test]
fn the_field_agrees_with_the_reference() {
    for a in 0..=255 {
        let mut power = 1;
        for b in 0..=255 {
            assert_eq!(field::multiply(a, b), reference::times(a, b));
            assert_eq!(field::power(a, usize::from(b)), power);
            power = reference::times(power, a);
        }
        assert!(a == 0 || reference::times(a, field::inverse(a)) == 1);
    }
}

#[test]
fn parity_rows_equal_those_found_by_elimination() {
    let small = (1..=12).flat_map(|k| (1..=6).map(move |r| (k, r)));
    for (k, r) in small.chain([(1, 254), (254, 1), (128, 127)]) {
        let parity = reed_solomon::parity(k, r).unwrap();
        assert_eq!(rows_of(&parity), parity_by_elimination(k, r), "{k} + {r}");
    }
}

fn layout_and_survivors() -> impl Strategy<Value = (usize, usize, Vec<usize>)> {
    (1..40usize, 0..40usize)
        .prop_flat_map(|(k, r)| (Just(k), Just(r), subsequence(Vec::from_iter(0..k + r), k)))
}

/// An upper triangle with no zero on its diagonal, in any row order.
fn invertible_rows() -> impl Strategy<Value = Vec<Vec<u8>>> {
    let triangle = |side: usize| {
        vec(vec(any::<u8>(), side), side).prop_map(|mut rows| {
            for (index, row) in rows.iter_mut().enumerate() {
                row[..index].fill(0);
                row[index] = row[index].max(1);
            }
            rows
        })
    };
    (2..12usize).prop_flat_map(triangle).prop_shuffle()
}

proptest! {
    #![proptest_config(reference::seeded(100))]

    #[test]
    fn any_k_pieces_decode((k, r, survivors) in layout_and_survivors()) {
        let code = [identity(k), rows_of(&reed_solomon::parity(k, r).unwrap())].concat();
        let rows: Vec<Vec<u8>> = survivors.iter().map(|&piece| code[piece].clone()).collect();
        let inverse = matrix_of(&rows).invert().unwrap().unwrap();
        prop_assert_eq!(reference::multiply(&inverse, &rows, k), identity(k));
    }

    #[test]
    fn an_inverse_undoes_its_matrix(rows in invertible_rows()) {
        let inverse = matrix_of(&rows).invert().unwrap().unwrap();
        prop_assert_eq!(reference::multiply(&inverse, &rows, rows.len()), identity(rows.len()));
    }

    #[test]
    fn dependent_rows_have_no_inverse(mut rows in invertible_rows(), factor: u8) {
        rows[0] = rows[1].iter().map(|&cell| reference::times(cell, factor)).collect();
        prop_assert_eq!(matrix_of(&rows).invert(), Ok(None));
    }
}

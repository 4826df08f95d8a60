//! Decides which rows of a matrix are computed together, and which cells need multiplying.
//!
//! Pieces are numbered as they lie in an area: the inputs, then the outputs.

use super::word::Factor;
use crate::matrix::Matrix;

/// More rows, the rider included, would not keep their sums in the sixteen registers of x86.
pub const MAX_GROUP_ROWS: usize = 6;

// Vector instructions for one word.
const LOAD_AND_SPLIT_COST: usize = 4;
const MULTIPLY_AND_ADD_COST: usize = 4;

/// Rows that are computed in one sweep, and share the loading and splitting of their inputs.
pub struct Group {
    pub rows: Vec<Row>,
    /// The pieces that some row takes with a coefficient above one.
    pub multiplied: Vec<usize>,
    /// For each multiplied piece, a factor for each row.
    pub factors: Vec<Factor>,
    /// A row that starts from the plain sum of the multiplied pieces, which are in registers
    /// anyway. It is finished last, so it may add the outputs of the other rows.
    pub rider: Option<Row>,
}

pub struct Row {
    pub output: usize,
    /// The pieces that the row adds as they are, after its products.
    pub added: Vec<usize>,
}

/// The groups in the order in which they must run.
pub fn groups(matrix: &Matrix) -> Vec<Group> {
    let (mut dense, binary): (Vec<usize>, Vec<usize>) =
        (0..matrix.rows()).partition(|&row| matrix.row(row).iter().any(|&cell| cell > 1));
    let derived = derive_last_row(matrix, &mut dense);
    let mut groups: Vec<Group> = cluster(matrix, &dense)
        .iter()
        .map(|rows| Group::new(matrix, rows))
        .collect();
    let plain_rows = binary.iter().map(|&row| Row::new(matrix, row, &[]));
    for row in derived.into_iter().chain(plain_rows) {
        // The last of them, because a derived row needs the outputs of all.
        let host = groups
            .iter_mut()
            .rfind(|group| !group.multiplied.is_empty());
        if !host.is_some_and(|host| host.take_rider(&row)) {
            groups.push(Group::plain(row));
        }
    }
    groups
}

impl Row {
    fn new(matrix: &Matrix, row: usize, multiplied: &[usize]) -> Row {
        let ones = (0..matrix.columns()).filter(|&column| matrix.at(row, column) == 1);
        Row {
            output: matrix.columns() + row,
            added: without(ones, multiplied).collect(),
        }
    }
}

impl Group {
    fn new(matrix: &Matrix, rows: &[usize]) -> Group {
        let multiplied: Vec<usize> = (0..matrix.columns())
            .filter(|&column| rows.iter().any(|&row| matrix.at(row, column) > 1))
            .collect();
        let mut factors = Vec::with_capacity(multiplied.len() * rows.len());
        for &column in &multiplied {
            factors.extend(rows.iter().map(|&row| Factor::new(matrix.at(row, column))));
        }
        Group {
            rows: rows
                .iter()
                .map(|&row| Row::new(matrix, row, &multiplied))
                .collect(),
            multiplied,
            factors,
            rider: None,
        }
    }

    fn plain(row: Row) -> Group {
        Group {
            rows: vec![row],
            multiplied: Vec::new(),
            factors: Vec::new(),
            rider: None,
        }
    }

    /// Takes the row if there is room and that saves loads.
    fn take_rider(&mut self, row: &Row) -> bool {
        if self.rider.is_some() || self.rows.len() == MAX_GROUP_ROWS {
            return false;
        }
        // A multiplied piece that the row does not want is added again, which cancels it.
        let added: Vec<usize> = without(row.added.iter().copied(), &self.multiplied)
            .chain(without(self.multiplied.iter().copied(), &row.added))
            .collect();
        if added.len() >= row.added.len() {
            return false;
        }
        let output = row.output;
        self.rider = Some(Row { output, added });
        true
    }
}

fn without(pieces: impl Iterator<Item = usize>, unwanted: &[usize]) -> impl Iterator<Item = usize> {
    pieces.filter(|piece| !unwanted.contains(piece))
}

/// When the dense rows sum to zeros and ones, takes the last out of `dense` and computes it by
/// XOR from the inputs and the other outputs. That holds for every decoding that uses a parity
/// of all ones, and halves the multiplications when two pieces are lost.
fn derive_last_row(matrix: &Matrix, dense: &mut Vec<usize>) -> Option<Row> {
    let mut added = Vec::new();
    for column in 0..matrix.columns() {
        match dense
            .iter()
            .fold(0, |sum, &row| sum ^ matrix.at(row, column))
        {
            0 => {}
            1 => added.push(column),
            _ => return None,
        }
    }
    let output = matrix.columns() + dense.pop()?;
    added.extend(dense.iter().map(|row| matrix.columns() + row));
    Some(Row { output, added })
}

/// Puts each row in the first cluster where it costs no more than it would alone. So sparse rows
/// never pay for the columns of dense ones.
fn cluster(matrix: &Matrix, rows: &[usize]) -> Vec<Vec<usize>> {
    let mut clusters: Vec<(Vec<usize>, ColumnSet)> = Vec::new();
    for &row in rows {
        let own = ColumnSet::multiplied_by(matrix.row(row));
        let home = clusters.iter_mut().find(|(members, shared)| {
            let count = members.len();
            count < MAX_GROUP_ROWS
                && cost(count + 1, shared.union(own)) <= cost(count, *shared) + cost(1, own)
        });
        match home {
            Some((members, shared)) => {
                members.push(row);
                *shared = shared.union(own);
            }
            None => clusters.push((vec![row], own)),
        }
    }
    clusters.into_iter().map(|(members, _)| members).collect()
}

fn cost(rows: usize, multiplied: ColumnSet) -> usize {
    multiplied.count() * (LOAD_AND_SPLIT_COST + rows * MULTIPLY_AND_ADD_COST)
}

#[derive(Clone, Copy)]
struct ColumnSet([u64; 4]);

impl ColumnSet {
    fn multiplied_by(row: &[u8]) -> Self {
        let mut bits = [0; 4];
        for (column, &cell) in row.iter().enumerate() {
            bits[column / 64] |= u64::from(cell > 1) << (column % 64);
        }
        ColumnSet(bits)
    }

    fn union(self, other: Self) -> Self {
        ColumnSet(std::array::from_fn(|index| self.0[index] | other.0[index]))
    }

    fn count(self) -> usize {
        self.0.iter().map(|bits| bits.count_ones() as usize).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reed_solomon;

    fn multiplications(matrix: &Matrix) -> usize {
        groups(matrix).iter().map(|group| group.factors.len()).sum()
    }

    #[test]
    fn sparse_rows_do_not_pay_for_dense_ones() {
        let (k, r, z) = (32, 2, 2);
        let secure_raid_shape = Matrix::from_fn(k + r, z + k, |row, column| {
            if row >= k || column < z {
                2 + (row * column) as u8 % 200
            } else {
                u8::from(column - z == row)
            }
        });
        assert_eq!(multiplications(&secure_raid_shape), k * z + r * (z + k));
    }

    #[test]
    fn a_parity_of_ones_rides_with_the_other() {
        let parity = reed_solomon::parity(8, 2).unwrap();
        assert_eq!(groups(&parity).len(), 1);
        assert_eq!(multiplications(&parity), 7);
    }

    #[test]
    fn rows_that_sum_to_ones_are_multiplied_once() {
        let decoder = Matrix::new(2, 3, vec![4, 6, 9, 5, 7, 9]).unwrap();
        assert_eq!(multiplications(&decoder), 3);
    }
}

//! Decides which rows of a matrix are computed together, and which cells need multiplying.
//!
//! Pieces are numbered as they lie in an area: the inputs, then the outputs.

use super::word::Factor;
use crate::matrix::Matrix;

/// As many rows as the sixteen vector registers of x86 can sum at once.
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
}

pub struct Row {
    pub output: usize,
    /// The pieces, apart from the group's multiplied ones, that the row takes as they are.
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
    groups.extend(binary.iter().map(|&row| Group::new(matrix, &[row])));
    groups.extend(derived);
    groups
}

impl Group {
    fn new(matrix: &Matrix, rows: &[usize]) -> Group {
        let (multiplied, others): (Vec<usize>, Vec<usize>) = (0..matrix.columns())
            .partition(|&column| rows.iter().any(|&row| matrix.at(row, column) > 1));
        let mut factors = Vec::with_capacity(multiplied.len() * rows.len());
        for &column in &multiplied {
            factors.extend(rows.iter().map(|&row| Factor::new(matrix.at(row, column))));
        }
        let rows = rows.iter().map(|&row| Row {
            output: matrix.columns() + row,
            added: (others.iter().copied())
                .filter(|&column| matrix.at(row, column) == 1)
                .collect(),
        });
        Group {
            rows: rows.collect(),
            multiplied,
            factors,
        }
    }
}

/// When the dense rows sum to zeros and ones, takes the last out of `dense` and computes it by
/// XOR from the inputs and the other outputs. That holds for every decoding that uses a parity
/// of all ones, and halves the multiplications when two pieces are lost.
fn derive_last_row(matrix: &Matrix, dense: &mut Vec<usize>) -> Option<Group> {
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
    Some(Group {
        rows: vec![Row { output, added }],
        multiplied: Vec::new(),
        factors: Vec::new(),
    })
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

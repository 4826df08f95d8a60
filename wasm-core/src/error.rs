use wasm_bindgen::{JsError, JsValue};

pub type Result<T> = std::result::Result<T, Error>;

/// An argument that cannot be used. JavaScript sees it as a thrown `Error`.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("a matrix has at most 255 rows and 255 columns, not {rows} × {columns}")]
    MatrixTooLarge { rows: usize, columns: usize },
    #[error("a {rows} × {columns} matrix cannot have {cells} cells")]
    CellCount {
        rows: usize,
        columns: usize,
        cells: usize,
    },
    #[error("a {rows} × {columns} matrix is not square")]
    NotSquare { rows: usize, columns: usize },
    #[error("a code needs k ≥ 1 and k + r ≤ 255, not k = {k} and r = {r}")]
    Layout { k: usize, r: usize },
    #[error("{needed} bytes do not fit an area of {capacity}")]
    AreaTooSmall { needed: usize, capacity: usize },
    #[error("the {what} must have {expected} bytes, not {actual}")]
    Length {
        what: &'static str,
        expected: usize,
        actual: usize,
    },
    #[error("the average chunk must be a power of two from 1 KiB to 1 MiB, not {0} bytes")]
    AverageChunk(usize),
    #[error("Argon2id: {0}")]
    Argon2(argon2::Error),
}

impl From<Error> for JsValue {
    fn from(error: Error) -> Self {
        JsError::from(error).into()
    }
}

pub fn exactly<'a, const N: usize>(what: &'static str, bytes: &'a [u8]) -> Result<&'a [u8; N]> {
    bytes.try_into().map_err(|_| Error::Length {
        what,
        expected: N,
        actual: bytes.len(),
    })
}

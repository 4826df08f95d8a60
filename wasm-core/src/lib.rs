//! The part of Strew that runs as WebAssembly: matrix × pieces over GF(2^8), the matrices that
//! the schemes need, the chunker, and the two primitives that WebCrypto lacks.

pub mod area;
pub mod chacha;
pub mod chunker;
pub mod error;
pub mod field;
pub mod kernel;
pub mod matrix;
pub mod passphrase;
pub mod reed_solomon;

//! Keeps one set of pieces in WebAssembly memory, and codes it with `sia_reed_solomon`.

use sia_reed_solomon::ReedSolomon;

pub struct Coder {
    code: ReedSolomon,
    pieces: Vec<Vec<u8>>,
}

// SAFETY (every `no_mangle` here): nothing else in the module has a name that starts with `coder_`.

#[unsafe(no_mangle)]
pub extern "C" fn coder_new(k: usize, r: usize, piece_bytes: usize) -> Box<Coder> {
    Box::new(Coder {
        code: ReedSolomon::new(k, r).expect("a valid layout"),
        pieces: vec![vec![0; piece_bytes]; k + r],
    })
}

/// Valid until the next `coder_rebuild`.
#[unsafe(no_mangle)]
pub extern "C" fn coder_piece(coder: &mut Coder, index: usize) -> *mut u8 {
    coder.pieces[index].as_mut_ptr()
}

#[unsafe(no_mangle)]
pub extern "C" fn coder_encode(coder: &mut Coder) {
    let Coder { code, pieces } = coder;
    code.encode(pieces).expect("pieces of one length");
}

/// Drops the first r data pieces and rebuilds them. The crate allocates what it rebuilds.
#[unsafe(no_mangle)]
pub extern "C" fn coder_rebuild(coder: &mut Coder) {
    let Coder { code, pieces } = coder;
    let mut present: Vec<Option<Vec<u8>>> = pieces.drain(..).map(Some).collect();
    present[..code.parity_shards()].fill(None);
    code.reconstruct_data(&mut present).expect("k pieces");
    pieces.extend(present.into_iter().flatten());
}

//! ChaCha20-Poly1305 (RFC 8439), in place. A record is the ciphertext, then its tag.

use chacha20poly1305::{AeadInOut, ChaCha20Poly1305, KeyInit, Nonce, Tag};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::area::Area;
use crate::error::{Result, exactly};

const KEY_BYTES: usize = 32;
const NONCE_BYTES: usize = 12;
pub const TAG_BYTES: usize = 16;

/// Turns the first `plain_bytes` of the area into a record.
#[wasm_bindgen(js_name = chachaSeal)]
pub fn seal(
    key: &[u8],
    nonce: &[u8],
    associated: &[u8],
    area: &mut Area,
    plain_bytes: usize,
) -> Result<()> {
    let (cipher, nonce) = prepare(key, nonce)?;
    let (text, tag) = split_record(area, plain_bytes)?;
    *tag = cipher
        .encrypt_inout_detached(&nonce, associated, text.into())
        .expect("an area is far smaller than the cipher's limit of 256 GiB");
    Ok(())
}

/// Turns the record at the start of the area into its `plain_bytes`. False, with nothing
/// decrypted, when the tag does not match.
#[wasm_bindgen(js_name = chachaOpen)]
pub fn open(
    key: &[u8],
    nonce: &[u8],
    associated: &[u8],
    area: &mut Area,
    plain_bytes: usize,
) -> Result<bool> {
    let (cipher, nonce) = prepare(key, nonce)?;
    let (text, tag) = split_record(area, plain_bytes)?;
    Ok(cipher
        .decrypt_inout_detached(&nonce, associated, text.into(), tag)
        .is_ok())
}

fn prepare(key: &[u8], nonce: &[u8]) -> Result<(ChaCha20Poly1305, Nonce)> {
    let key = exactly::<KEY_BYTES>("key", key)?;
    let nonce = exactly::<NONCE_BYTES>("nonce", nonce)?;
    Ok((ChaCha20Poly1305::new(key.into()), (*nonce).into()))
}

fn split_record(area: &mut Area, plain_bytes: usize) -> Result<(&mut [u8], &mut Tag)> {
    let record = area.bytes(plain_bytes.saturating_add(TAG_BYTES))?;
    let (text, tag) = record
        .split_last_chunk_mut::<TAG_BYTES>()
        .expect("the record has room for its tag");
    Ok((text, tag.into()))
}

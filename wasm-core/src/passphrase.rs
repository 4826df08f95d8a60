//! From a passphrase to a key.

use argon2::{Algorithm, Argon2, Params, Version};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::error::{Error, Result};

const KEY_BYTES: usize = 32;

/// 32 bytes of Argon2id, version 0x13 (RFC 9106).
#[wasm_bindgen]
pub fn argon2id(
    passphrase: &[u8],
    salt: &[u8],
    memory_kib: u32,
    iterations: u32,
    parallelism: u32,
) -> Result<Vec<u8>> {
    let parameters =
        Params::new(memory_kib, iterations, parallelism, Some(KEY_BYTES)).map_err(Error::Argon2)?;
    let mut key = vec![0; KEY_BYTES];
    Argon2::new(Algorithm::Argon2id, Version::V0x13, parameters)
        .hash_password_into(passphrase, salt, &mut key)
        .map_err(Error::Argon2)?;
    Ok(key)
}

// WebCrypto has no MD5, which is the one checksum that every S3 service checks.
export { md5 } from 'hash-wasm';

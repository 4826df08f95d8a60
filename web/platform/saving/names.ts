/** Separators, control characters, lone surrogates, and the marks that can disguise an extension. */
const UNSAFE_IN_FILE_NAME = /[/\\\p{Cc}\p{Cs}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]/gu;

/** Browsers go on to replace whatever else their file system forbids. */
export function safeFileName(name: string): string {
  return name.replace(UNSAFE_IN_FILE_NAME, '_');
}

/** Stays inside the target on Windows too, where "\" separates and "C:" is a drive. */
export function safeZipPath(path: string): string {
  return path.replace(/(?<=^|[/\\])\.\.(?=[/\\]|$)/g, '__').replace(/^[/\\]|(?<=^[a-z]):/i, '_');
}

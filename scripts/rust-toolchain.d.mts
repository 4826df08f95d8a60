export const WASM_TARGET: string;
export function findRust(options?: { install?: boolean }): NodeJS.ProcessEnv | undefined;
export function cargo(
  rust: NodeJS.ProcessEnv,
  folder: string,
  args: string[],
  rustFlags?: string[],
): void;
export function askRustc(env: NodeJS.ProcessEnv, ...args: string[]): string | undefined;

export function cacheFolder(name: string): string;
export function tryCondaInstall(prefix: string, packages: string[]): void;

export function findRclone(options?: { install?: boolean }): string | undefined;

export function findGarage(options?: { install?: boolean }): string | undefined;

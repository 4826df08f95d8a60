export function findApache(options?: {
  install?: boolean;
}): { program: string; modules: string; libraries: string[] } | undefined;

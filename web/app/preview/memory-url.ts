import type { ReadableFile } from '../../platform/readable-file.ts';

export async function memoryBlob(
  file: ReadableFile,
  type: string,
  signal: AbortSignal,
): Promise<Blob> {
  const parts: Blob[] = [];
  for await (const part of file.read({ offset: 0, length: file.size }, signal)) {
    parts.push(new Blob([part]));
  }
  return new Blob(parts, { type });
}

/** An address for the whole file, held in memory until the signal aborts. */
export async function memoryUrl(
  file: ReadableFile,
  type: string,
  signal: AbortSignal,
): Promise<string> {
  const blob = await memoryBlob(file, type, signal);
  signal.throwIfAborted();
  // Opened in a tab, an SVG is a page. At a blob: address its scripts would have the app's origin.
  if (type.endsWith('+xml')) return dataUrl(blob);
  const url = URL.createObjectURL(blob);
  signal.addEventListener('abort', () => URL.revokeObjectURL(url));
  return url;
}

function dataUrl(blob: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}

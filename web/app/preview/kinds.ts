export type Kind = 'image' | 'pdf' | 'audio' | 'video' | 'text';

/** By extension. A file's own bytes never choose its type, and no type here can hold a page but SVG. */
const TYPES = new Map(
  Object.entries({
    'apng png': 'image/png',
    avif: 'image/avif',
    bmp: 'image/bmp',
    gif: 'image/gif',
    'heic heif': 'image/heic',
    ico: 'image/x-icon',
    'jfif jpeg jpg': 'image/jpeg',
    jxl: 'image/jxl',
    svg: 'image/svg+xml',
    'tif tiff': 'image/tiff',
    webp: 'image/webp',
    pdf: 'application/pdf',
    aac: 'audio/aac',
    flac: 'audio/flac',
    'm4a m4b': 'audio/mp4',
    mp3: 'audio/mpeg',
    'oga ogg opus': 'audio/ogg',
    wav: 'audio/wav',
    weba: 'audio/webm',
    '3gp m4v mov mp4': 'video/mp4',
    mkv: 'video/x-matroska',
    ogv: 'video/ogg',
    webm: 'video/webm',
  }).flatMap(([extensions, type]) => extensions.split(' ').map((it) => [it, type] as const)),
);

/** Any other file is tried as text, which is also how a page is shown: as its source. */
export function formatOf(name: string): { kind: Kind; type: string } {
  const type = TYPES.get(/\.([^.]+)$/.exec(name)?.[1]?.toLowerCase() ?? '') ?? 'text/plain';
  return { kind: type === 'application/pdf' ? 'pdf' : (type.split('/')[0] as Kind), type };
}

/** The build writes this into index.html, so it holds on any host. `strew up` also sends it. */
export const CONTENT_SECURITY_POLICY: Record<string, string[]> = {
  'default-src': ["'none'"],
  'script-src': ["'self'", "'wasm-unsafe-eval'"],
  'worker-src': ["'self'"],
  'style-src': ["'self'"],
  'font-src': ["'self'"],
  'manifest-src': ["'self'"],
  'img-src': ["'self'", 'data:', 'blob:'],
  // Audio and video come from the service worker, or from memory where there is none.
  'media-src': ["'self'", 'blob:'],
  // Providers are wherever the user has put them.
  'connect-src': ["'self'", 'http:', 'https:', 'ws:', 'wss:'],
  // A download is a frame that the service worker answers.
  'frame-src': ["'self'"],
  'base-uri': ["'none'"],
  'form-action': ["'none'"],
};

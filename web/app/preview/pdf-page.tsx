import { type PDFDocumentProxy, TextLayer } from 'pdfjs-dist/legacy/build/pdf.mjs';
import { memo, type ReactNode, useEffect, useRef, useState } from 'react';
import { stageOf } from './viewer.ts';

/** Phones refuse a much larger canvas. */
const MOST_PIXELS = 12_000_000;

interface Props {
  pdf: PDFDocumentProxy;
  number: number;
  /** In CSS pixels. */
  width: number;
  /** Width over height, until the page's own is known. */
  likelyShape: number;
}

/** Drawn only while it is on or near the screen, so a long document costs no more than a short one. */
export const PdfPage = memo(({ pdf, number, width, likelyShape }: Props): ReactNode => {
  const sheet = useRef<HTMLDivElement>(null);
  const [isNear, setIsNear] = useState(false);
  const [shape, setShape] = useState(likelyShape);
  const [hasFailed, setHasFailed] = useState(false);
  useEffect(() => {
    const element = sheet.current as HTMLDivElement;
    const observer = new IntersectionObserver(
      (changes) => setIsNear(changes.at(-1)?.isIntersecting ?? false),
      { root: stageOf(element), rootMargin: '100% 0px' },
    );
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  useEffect(() => {
    const element = sheet.current as HTMLDivElement;
    if (!isNear) return element.replaceChildren();
    const leaving = new AbortController();
    const { signal } = leaving;
    setHasFailed(false);
    draw({ pdf, number, width }, element, setShape, signal).catch(
      () => signal.aborted || setHasFailed(true),
    );
    return () => leaving.abort();
  }, [pdf, number, width, isNear]);
  return (
    <li className="pdf-page" style={{ width, height: Math.round(width / shape) }}>
      <div ref={sheet} />
      {hasFailed && <p>Page {number} could not be drawn.</p>}
    </li>
  );
});

async function draw(
  { pdf, number, width }: Omit<Props, 'likelyShape'>,
  sheet: HTMLElement,
  onShape: (shape: number) => void,
  signal: AbortSignal,
): Promise<void> {
  const page = await pdf.getPage(number);
  signal.throwIfAborted();
  const viewport = page.getViewport({ scale: width / page.getViewport({ scale: 1 }).width });
  onShape(width / viewport.height);
  const density = Math.min(devicePixelRatio, Math.sqrt(MOST_PIXELS / (width * viewport.height)));
  const canvas = document.createElement('canvas');
  canvas.width = Math.round(width * density);
  canvas.height = Math.round(viewport.height * density);
  const drawing = page.render({ canvas, viewport, transform: [density, 0, 0, density, 0, 0] });
  // Unseen words over the picture, for selecting, finding and screen readers.
  const container = Object.assign(document.createElement('div'), { className: 'pdf-words' });
  container.style.setProperty('--total-scale-factor', String(viewport.scale * viewport.userUnit));
  let words: TextLayer | undefined;
  signal.addEventListener('abort', () => {
    drawing.cancel();
    words?.cancel();
    page.cleanup();
  });
  await drawing.promise;
  signal.throwIfAborted();
  sheet.replaceChildren(canvas, container);
  words = new TextLayer({ textContentSource: page.streamTextContent(), container, viewport });
  await words.render();
}

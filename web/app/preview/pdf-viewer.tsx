import './pdf.css';
import { ZoomIn, ZoomOut } from 'lucide-react';
import type { PDFDocumentProxy } from 'pdfjs-dist/legacy/build/pdf.mjs';
import { type ReactNode, useCallback, useLayoutEffect, useRef, useState } from 'react';
import { IconButton } from '../parts/icon-button.tsx';
import { Loading } from './loading.tsx';
import { openPdf, type PasswordAsk } from './pdf-document.ts';
import { PdfPage } from './pdf-page.tsx';
import { PdfPassword } from './pdf-password.tsx';
import { stageOf, Unshowable, useOpened, type ViewerProps } from './viewer.ts';

const MOST_PAGES = 20_000;
const MOST_FITTED_WIDTH = 900;
const MARGINS = 24;
const ZOOMS = [0.5, 0.75, 1, 1.5, 2, 3];

export function PdfViewer({ file, onError }: ViewerProps): ReactNode {
  const [ask, setAsk] = useState<PasswordAsk>();
  const opened = useOpened(
    useCallback(
      async (signal) => {
        const pdf = await openPdf({ file, onError }, setAsk, signal);
        if (pdf.numPages > MOST_PAGES)
          throw new Unshowable('This PDF has too many pages to preview');
        const { width, height } = (await pdf.getPage(1)).getViewport({ scale: 1 });
        return { pdf, likelyShape: width / height };
      },
      [file, onError],
    ),
    onError,
  );
  if (opened) return <Pages {...opened} />;
  return ask ? <PdfPassword {...ask} /> : <Loading />;
}

function Pages({ pdf, likelyShape }: { pdf: PDFDocumentProxy; likelyShape: number }): ReactNode {
  const list = useRef<HTMLOListElement>(null);
  const [fittedWidth, setFittedWidth] = useState(0);
  const [zoomStep, setZoomStep] = useState(ZOOMS.indexOf(1));
  const [current, setCurrent] = useState(1);
  /** How far down the document the reader is, from 0 to 1. */
  const place = useRef(0);
  const zoom = ZOOMS[zoomStep] ?? 1;
  const width = Math.round(fittedWidth * zoom);
  useLayoutEffect(() => {
    const pages = list.current as HTMLOListElement;
    const stage = stageOf(pages);
    const observer = new ResizeObserver(() => {
      // Not the inner width, which a scroll bar changes.
      setFittedWidth(Math.min(MOST_FITTED_WIDTH, stage.offsetWidth - 2 * MARGINS));
    });
    const follow = (): void => {
      place.current = stage.scrollTop / stage.scrollHeight;
      const line = stage.getBoundingClientRect().top + stage.clientHeight / 3;
      const index = [...pages.children].findIndex((it) => it.getBoundingClientRect().bottom > line);
      setCurrent(index < 0 ? pages.children.length : index + 1);
    };
    observer.observe(stage);
    stage.addEventListener('scroll', follow);
    return () => {
      observer.disconnect();
      stage.removeEventListener('scroll', follow);
    };
  }, []);
  useLayoutEffect(() => {
    const stage = stageOf(list.current as HTMLOListElement);
    stage.scrollTo((width - stage.clientWidth) / 2, place.current * stage.scrollHeight);
  }, [width]);
  const goTo = (typed: string): void => list.current?.children[Number(typed) - 1]?.scrollIntoView();
  return (
    <>
      <ol ref={list} className="pdf-pages">
        {width > 0 &&
          Array.from({ length: pdf.numPages }, (_, i) => i + 1).map((number) => (
            <PdfPage key={number} {...{ pdf, number, width, likelyShape }} />
          ))}
      </ol>
      <div className="pdf-tools">
        <label>
          Page
          <input
            key={current}
            inputMode="numeric"
            defaultValue={current}
            onKeyDown={({ key, currentTarget }) => {
              if (key !== 'Enter') return;
              stageOf(currentTarget).focus();
              goTo(currentTarget.value);
            }}
          />
        </label>
        of {pdf.numPages}
        <IconButton
          icon={ZoomOut}
          label="Zoom out"
          onClick={zoomStep > 0 ? () => setZoomStep(zoomStep - 1) : undefined}
        />
        {100 * zoom}%
        <IconButton
          icon={ZoomIn}
          label="Zoom in"
          onClick={zoomStep < ZOOMS.length - 1 ? () => setZoomStep(zoomStep + 1) : undefined}
        />
      </div>
    </>
  );
}

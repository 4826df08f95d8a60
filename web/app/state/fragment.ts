// The URL's fragment and the browser's history. address.ts gives the fragment its meaning.

/** Safari throws at the 100th change to its history in 30 s, which typing or a held key reaches. */
const BURST = { writes: 60, ms: 30_000 };
const DELAY_MS = 1000;

const listeners = new Set<() => void>();
const writeTimes: number[] = [];
/** A replacement that the page shows already, and that the browser has yet to learn. */
let delayed: { link: string; timer: ReturnType<typeof setTimeout> } | undefined;
let isGoingBack = false;

function notify(): void {
  for (const listener of [...listeners]) listener();
}

function dropDelayed(): void {
  clearTimeout(delayed?.timer);
  delayed = undefined;
}

function writeDelayed(): void {
  if (delayed) history.replaceState(history.state, '', delayed.link);
  dropDelayed();
}

addEventListener('hashchange', notify);
addEventListener('popstate', () => {
  isGoingBack = false;
  dropDelayed();
});
// A click may follow a link, and Back must then return to what was last seen.
addEventListener('click', writeDelayed, { capture: true });

export function readFragment(): string {
  return (delayed?.link ?? location.hash).slice(1);
}

export function onAddressChange(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function clearAddress(): void {
  dropDelayed();
  history.replaceState(null, '', location.pathname);
}

/** As following the link does. `isOverlay` if it only lays something over what is shown now. */
export function goTo(link: string, isOverlay = false): void {
  if (link.slice(1) === readFragment()) return;
  writeDelayed();
  history.pushState(isOverlay ? 'overlay' : null, '', link);
  notify();
}

/** Changes the address without a step for Back, as for each letter of a search. */
export function replaceAddress(link: string): void {
  const now = performance.now();
  writeTimes.push(now);
  const earlier = writeTimes.length > BURST.writes ? writeTimes.shift() : undefined;
  delayed = { link, timer: delayed?.timer ?? setTimeout(writeDelayed, DELAY_MS) };
  if (earlier === undefined || now - earlier > BURST.ms) writeDelayed();
  notify();
}

/** Takes back the step that opened an overlay, so that Back does not open it again. */
export function leaveOverlay(linkBeneath: string): void {
  if (isGoingBack) return;
  isGoingBack = history.state === 'overlay';
  if (!isGoingBack) {
    replaceAddress(linkBeneath);
    return;
  }
  writeDelayed();
  history.back();
}

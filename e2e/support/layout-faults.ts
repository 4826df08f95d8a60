/**
 * Runs in the page, so it uses nothing from outside itself. Lists the controls under `target`
 * pixels, and the text that is cut off, broken within a word, or lies outside its control or over
 * other text.
 */
export function findLayoutFaults(target: number): string[] {
  const CONTROLS = 'a[href], button, input, select, textarea, summary, [role=menuitem]';
  const top =
    [...document.querySelectorAll('dialog[open], [role=menu], :popover-open')].at(-1) ??
    document.body;
  const faults = new Set<string>();
  const report = (what: string, element: Element): void => {
    const name = element.ariaLabel ?? element.textContent?.trim().slice(0, 40);
    faults.add(
      `${what}: <${element.localName} class="${element.getAttribute('class') ?? ''}"> ${name}`,
    );
  };
  const lineageOf = (element: Element): Element[] =>
    element === top || !element.parentElement
      ? [element]
      : [element, ...lineageOf(element.parentElement)];
  const isShown = (element: Element): boolean =>
    element.checkVisibility({ visibilityProperty: true, opacityProperty: true }) &&
    lineageOf(element).every((it) => getComputedStyle(it).clipPath !== 'inset(50%)');

  for (const control of top.querySelectorAll(CONTROLS)) {
    const isBox = control.matches('[type=checkbox], [type=radio], [type=file]');
    const area = (isBox && control.closest('label, [data-selects]')) || control;
    if (!isShown(area)) continue;
    // A link within a sentence is as tall as its line. A row is the target for its own name.
    const isInSentence =
      getComputedStyle(area).display === 'inline' &&
      [...(area.parentElement?.childNodes ?? [])].some(
        (it) => it instanceof Text && it.data.trim() !== '',
      );
    if (isInSentence || area.matches('[data-opens]')) continue;
    const { width, height, left, right } = area.getBoundingClientRect();
    if (Math.min(width, height) < target - 0.5)
      report(`${Math.round(width)} × ${Math.round(height)} px`, area);
    if (left < -1 || right > innerWidth + 1) report('off the screen', area);
  }

  for (const it of [document.documentElement, ...top.querySelectorAll('main, .dialog-body'), top]) {
    if (it.scrollWidth > it.clientWidth + 1) report('scrolls sideways', it);
  }

  const lines: { element: Element; layer: Element | undefined; box: Record<Side, number> }[] = [];
  type Side = 'left' | 'right' | 'top' | 'bottom';
  const walker = document.createTreeWalker(top, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const element = walker.currentNode.parentElement as Element;
    if (!walker.currentNode.textContent?.trim() || element.closest('svg') || !isShown(element))
      continue;
    const range = new Range();
    for (const word of walker.currentNode.textContent.matchAll(/(?<!\S)[a-z]{2,10}(?!\S)/gi)) {
      range.setStart(walker.currentNode, word.index);
      range.setEnd(walker.currentNode, word.index + word[0].length);
      if (new Set([...range.getClientRects()].map(({ y }) => y)).size > 1)
        report(`“${word[0]}” is broken`, element);
    }
    range.selectNode(walker.currentNode);
    const lineage = lineageOf(element);
    const layer = lineage.find((it) => /absolute|fixed|sticky/.test(getComputedStyle(it).position));
    for (const { left, right, y, height, width } of range.getClientRects()) {
      if (width < 1) continue;
      // A line's box is taller than its letters.
      const box = { left, right, top: y + height / 5, bottom: y + (4 * height) / 5 };
      for (const holder of lineage) {
        const { overflowX, textOverflow, contain, display } = getComputedStyle(holder);
        const isFrame = holder.matches('button, .button, .card, .notice, dialog, header, tr');
        const clips = overflowX !== 'visible' || /strict|content|paint/.test(contain);
        if (/^(inline|contents)$/.test(display) || !(clips || isFrame)) continue;
        const frame = holder.getBoundingClientRect();
        const isWider = box.left < frame.left - 1 || box.right > frame.right + 1;
        const isTaller = box.top < frame.top - 1 || box.bottom > frame.bottom + 1;
        const scrolls = /auto|scroll/.test(overflowX);
        if (!scrolls && (isTaller || (isWider && textOverflow !== 'ellipsis')))
          report(`leaves <${holder.localName} class="${holder.className}">`, element);
        if (isWider && textOverflow === 'ellipsis' && frame.width < 1.5 * height)
          report('squeezed to nothing', element);
        box.left = Math.max(box.left, frame.left);
        box.right = Math.min(box.right, frame.right);
        box.top = Math.max(box.top, frame.top);
        box.bottom = Math.min(box.bottom, frame.bottom);
        if (box.right <= box.left || box.bottom <= box.top) break;
      }
      for (const other of lines) {
        const across = Math.min(box.right, other.box.right) - Math.max(box.left, other.box.left);
        const down = Math.min(box.bottom, other.box.bottom) - Math.max(box.top, other.box.top);
        if (other.element !== element && other.layer === layer && across > 2 && down > 2)
          report(`lies over “${other.element.textContent?.slice(0, 30)}”`, element);
      }
      lines.push({ element, layer, box });
    }
  }
  return [...faults];
}

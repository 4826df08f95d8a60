import type { ReactNode } from 'react';
import { flushSync } from 'react-dom';
import { createRoot } from 'react-dom/client';
import controlsCss from '../../../app/parts/controls.css?inline';
import noticeCss from '../../../app/parts/notice.css?inline';
import baseCss from '../../../app/shell/base.css?inline';
import themeCss from '../../../app/shell/theme.css?inline';
import { adviceSentence, advise, GOALS } from '../../model/advice.ts';
import type { LabReport } from '../../report.ts';
import { comparison } from '../exhibits/comparison.ts';
import type { Exhibit } from '../exhibits/exhibit.ts';
import { Exhibits } from '../exhibits/exhibit-view.tsx';
import exhibitsCss from '../exhibits/exhibits.css?inline';
import { detailSections, mainExhibits } from '../exhibits/sections.ts';
import { throughputChart } from '../exhibits/throughput.ts';
import { type Choice, type Focus, focusOn, measuredDevices, STREAMING } from '../focus.ts';
import labCss from '../lab.css?inline';
import { ResultHeading } from '../results/result-heading.tsx';
import { deviceName, GOAL_WORDS, linkName, reportName } from '../words.ts';

const CHART_WIDTH = 600;
const POLICY = "default-src 'none'; style-src 'unsafe-inline'";

/** One file that needs no script and nothing from outside. It is drawn by the page's own parts. */
export function toHtml(report: LabReport, others: LabReport[], choice: Choice): string {
  const body = document.createElement('body');
  const root = createRoot(body.appendChild(document.createElement('div')));
  flushSync(() => root.render(<Report report={report} others={others} choice={choice} />));
  const title = document.createElement('title');
  title.textContent = `Strew lab: ${reportName(report)}`;
  const html = [
    '<!doctype html>',
    '<html lang="en"><head><meta charset="utf-8">',
    '<meta name="viewport" content="width=device-width, initial-scale=1">',
    `<meta http-equiv="Content-Security-Policy" content="${POLICY}">`,
    title.outerHTML,
    `<style>${[themeCss, baseCss, controlsCss, noticeCss, labCss, exhibitsCss].join('')}</style>`,
    `</head>${body.outerHTML}</html>\n`,
  ];
  root.unmount();
  return html.join('\n');
}

function Report(props: { report: LabReport; others: LabReport[]; choice: Choice }): ReactNode {
  const { report, others, choice } = props;
  const focus = focusOn(report, choice);
  const sections = [
    ...(focus ? bottleneckSections(focus, others) : []),
    ...detailSections(report, focus),
    {
      title: 'Devices compared',
      exhibits: others.length > 0 ? comparison([report, ...others], choice) : [],
    },
  ].filter(({ exhibits }) => exhibits.length > 0);
  return (
    <main className="lab lab-report">
      <h1>Strew lab report</h1>
      <ResultHeading report={report} />
      {focus && <AllAdvice focus={focus} />}
      {sections.map(({ title, exhibits }) => (
        <section key={title} className="card lab-card">
          <h2>{title}</h2>
          <Exhibits exhibits={exhibits} width={CHART_WIDTH} />
        </section>
      ))}
    </main>
  );
}

/** A file has no choosers, so it shows what they would. */
function bottleneckSections(
  focus: Focus,
  others: LabReport[],
): { title: string; exhibits: Exhibit[] }[] {
  const { report } = focus;
  const rest = measuredDevices(report).flatMap((device) =>
    STREAMING.filter((operation) => device !== focus.device || operation === 'greedy-read')
      .filter((operation) => report.cells.some((cell) => cell.operation === operation))
      .map((operation) => throughputChart({ ...focus, device, operation })),
  );
  return [
    {
      title: 'What limits an upload',
      exhibits: mainExhibits({ ...focus, operation: 'write' }, others),
    },
    {
      title: 'What limits a download',
      exhibits: mainExhibits({ ...focus, operation: 'read' }, others),
    },
    { title: 'Other devices and operations', exhibits: rest },
  ];
}

function AllAdvice({ focus: { report, device, link } }: { focus: Focus }): ReactNode {
  const lines = GOALS.flatMap((goal) => {
    const question = { goal, device, link };
    const advice = advise(question);
    if (!advice) return [];
    return (
      <p key={goal}>
        <strong>{GOAL_WORDS[goal].name}.</strong> {adviceSentence(advice, question)}
      </p>
    );
  });
  if (lines.length === 0) return null;
  return (
    <section className="card lab-card">
      <h2>
        Advice for {deviceName(report, device.id)}
        {link && `, link “${linkName(link.id)}”`}
      </h2>
      {lines}
    </section>
  );
}

import type { ReactNode } from 'react';
import { flushSync } from 'react-dom';
import { createRoot } from 'react-dom/client';
import controlsCss from '../../../app/parts/controls.css?inline';
import noticeCss from '../../../app/parts/notice.css?inline';
import baseCss from '../../../app/shell/base.css?inline';
import themeCss from '../../../app/shell/theme.css?inline';
import { answer } from '../../model/answer.ts';
import type { LabReport } from '../../report.ts';
import { comparison } from '../exhibits/comparison.ts';
import { crossoverChart, secrecyTables } from '../exhibits/crossover.ts';
import type { Exhibit } from '../exhibits/exhibit.ts';
import { Exhibits } from '../exhibits/exhibit-view.tsx';
import exhibitsCss from '../exhibits/exhibits.css?inline';
import { detailSections, mainExhibits } from '../exhibits/sections.ts';
import { throughputChart } from '../exhibits/throughput.ts';
import { type Choice, type Focus, focusOn, measuredDevices, STREAMING } from '../focus.ts';
import labCss from '../lab.css?inline';
import { basisOf, type Protection, questionOf, supposing } from '../question.ts';
import adviceCss from '../results/advice.css?inline';
import { Answers } from '../results/answers.tsx';
import { ResultHeading } from '../results/result-heading.tsx';
import { reportName } from '../words.ts';

const CHART_WIDTH = 600;
const POLICY = "default-src 'none'; style-src 'unsafe-inline'";

/** One file that needs no script and nothing from outside. It is drawn by the page's own parts. */
export function toHtml(
  report: LabReport,
  others: LabReport[],
  choice: Choice,
  vault: Protection | undefined,
): string {
  const body = document.createElement('body');
  const root = createRoot(body.appendChild(document.createElement('div')));
  flushSync(() =>
    root.render(<Report report={report} others={others} choice={choice} vault={vault} />),
  );
  const title = document.createElement('title');
  title.textContent = `Strew lab: ${reportName(report)}`;
  const html = [
    '<!doctype html>',
    '<html lang="en"><head><meta charset="utf-8">',
    '<meta name="viewport" content="width=device-width, initial-scale=1">',
    `<meta http-equiv="Content-Security-Policy" content="${POLICY}">`,
    title.outerHTML,
    `<style>${[themeCss, baseCss, controlsCss, noticeCss, labCss, adviceCss, exhibitsCss].join('')}</style>`,
    `</head>${body.outerHTML}</html>\n`,
  ];
  root.unmount();
  return html.join('\n');
}

function Report(props: {
  report: LabReport;
  others: LabReport[];
  choice: Choice;
  vault: Protection | undefined;
}): ReactNode {
  const { report, others, choice, vault } = props;
  const focus = focusOn(report, choice);
  const sections = [
    ...(focus ? bottleneckSections(supposing(focus, choice), others) : []),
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
      {focus && <AllAdvice focus={focus} choice={choice} vault={vault} />}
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

function AllAdvice(props: {
  focus: Focus;
  choice: Choice;
  vault: Protection | undefined;
}): ReactNode {
  const { focus, choice, vault } = props;
  const question = questionOf(focus, choice, vault);
  const found = answer(question);
  if (!found) return null;
  return (
    <section className="card lab-card">
      <h2>{basisOf(focus, question, choice)}</h2>
      <Answers answer={found} />
      <Exhibits
        exhibits={[crossoverChart(question, found), ...secrecyTables(question)]}
        width={CHART_WIDTH}
      />
    </section>
  );
}

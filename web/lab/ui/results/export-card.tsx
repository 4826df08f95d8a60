import { Download } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { saveFromMemory } from '../../../platform/saving/save.ts';
import type { LabReport } from '../../report.ts';
import { toCsv } from '../exchange/csv.ts';
import { toHtml } from '../exchange/html-report.tsx';
import type { Choice } from '../focus.ts';
import type { Protection } from '../question.ts';
import { reportName } from '../words.ts';

interface Props {
  report: LabReport;
  others: LabReport[];
  choice: Choice;
  vault: Protection | undefined;
  onRename(name: string): void;
}

export function ExportCard({ report, others, choice, vault, onRename }: Props): ReactNode {
  // It is passed on only when it is finished, as every chart is then drawn again.
  const [name, setName] = useState(report.environment.name);
  const formats: Record<string, () => string> = {
    JSON: () => `${JSON.stringify(report, null, 2)}\n`,
    CSV: () => toCsv(report),
    HTML: () => toHtml(report, others, choice, vault),
  };
  return (
    <section className="card lab-card" aria-label="Export">
      <div className="lab-heading">
        <div>
          <h2>Keep these results</h2>
          <p>Closing or reloading this tab loses them. JSON can be loaded again, on any device.</p>
        </div>
      </div>
      <div className="actions lab-export">
        <label className="field">
          Name of the device
          <input
            value={name}
            maxLength={80}
            onChange={({ target }) => setName(target.value)}
            onBlur={() => name !== report.environment.name && onRename(name)}
            onKeyDown={({ key }) => key === 'Enter' && onRename(name)}
          />
        </label>
        {Object.entries(formats).map(([format, write]) => (
          <button
            key={format}
            type="button"
            className="button"
            onClick={() => saveFromMemory(`${fileStem(report)}.${format.toLowerCase()}`, [write()])}
          >
            <Download size={16} />
            Export {format}
          </button>
        ))}
      </div>
    </section>
  );
}

function fileStem(report: LabReport): string {
  const words =
    reportName(report)
      .toLowerCase()
      .slice(0, 40)
      .match(/[\p{L}\p{N}]+/gu) ?? [];
  return ['strew-lab', ...words, report.environment.date.slice(0, 10)].join('-');
}

import { FolderOpen, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { CrashGuard } from '../../../app/parts/crash-guard.tsx';
import { FileButton } from '../../../app/parts/file-button.tsx';
import { IconButton } from '../../../app/parts/icon-button.tsx';
import { Notice } from '../../../app/parts/notice.tsx';
import { useStore } from '../../../app/state/store.ts';
import { messageOf } from '../../../engine/errors.ts';
import { quote } from '../../../engine/util/index.ts';
import { PARTIAL_NOTE } from '../../notes.ts';
import { readReport } from '../exchange/read-report.ts';
import { comparison } from '../exhibits/comparison.ts';
import { Exhibits } from '../exhibits/exhibit-view.tsx';
import type { Choice } from '../focus.ts';
import type { Library, Result } from '../library.ts';
import { formatDate, reportName } from '../words.ts';

interface Props {
  library: Library;
  viewed: Result | undefined;
  choice: Choice;
}

export function CompareCard({ library, viewed, choice }: Props): ReactNode {
  const results = useStore(library.results);
  const [refusals, setRefusals] = useState<string[]>([]);
  const load = async (files: File[]): Promise<void> => {
    const refused = new Set<string>();
    for (const file of files) {
      try {
        const isNew = library.add(await readReport(file), file.name);
        if (!isNew) refused.add(`${quote(file.name)} holds a run that is here already.`);
      } catch (error) {
        refused.add(messageOf(error));
      }
    }
    setRefusals([...refused]);
  };
  const reports = results.map(({ report }) => report);
  return (
    <section className="card lab-card" aria-label="Compare">
      <div className="lab-heading">
        <div>
          <h2>Compare devices</h2>
          <p>Test another device, export its JSON and load it here.</p>
        </div>
        <FileButton icon={FolderOpen} label="Load exports" picks="files" onFiles={load} />
      </div>
      {refusals.length > 0 && (
        <Notice
          tone="bad"
          title="Not loaded"
          dismiss={{ label: 'Dismiss', onClick: () => setRefusals([]) }}
        >
          {refusals.map((refusal) => (
            <p key={refusal}>{refusal}</p>
          ))}
        </Notice>
      )}
      {(results.length > 1 || results.some(({ file }) => file !== undefined)) && (
        <ul className="result-list">
          {results.map((result) => (
            <ResultItem
              key={result.id}
              library={library}
              result={result}
              isViewed={result === viewed}
            />
          ))}
        </ul>
      )}
      {results.length > 1 && (
        <CrashGuard key={results.length}>
          <Exhibits exhibits={comparison(reports, choice)} />
        </CrashGuard>
      )}
    </section>
  );
}

function ResultItem(props: { library: Library; result: Result; isViewed: boolean }): ReactNode {
  const { library, result, isViewed } = props;
  const { id, report, file } = result;
  const name = reportName(report);
  const view = (): void => {
    library.viewedId.set(id);
    scrollTo({ top: 0 });
  };
  return (
    <li>
      <div>
        <bdi>{name}</bdi>
        <small>
          {formatDate(report.environment.date)} · {file ?? 'measured in this tab'}
          {report.notes.includes(PARTIAL_NOTE) && ' · partial'}
        </small>
      </div>
      {isViewed ? (
        <span className="badge tone-accent">Shown above</span>
      ) : (
        <button type="button" className="button small" aria-label={`View ${name}`} onClick={view}>
          View
        </button>
      )}
      {file !== undefined && (
        <IconButton icon={X} label={`Remove ${name}`} onClick={() => library.remove(id)} />
      )}
    </li>
  );
}

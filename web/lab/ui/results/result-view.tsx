import type { ReactNode } from 'react';
import { useStore } from '../../../app/state/store.ts';
import { Disclosure } from '../disclosure.tsx';
import { Exhibits } from '../exhibits/exhibit-view.tsx';
import { detailSections, mainExhibits } from '../exhibits/sections.ts';
import { SelectField } from '../fields.tsx';
import { type Choice, type Focus, focusOn, measuredDevices, STREAMING } from '../focus.ts';
import type { Library, Result } from '../library.ts';
import { codingName, deviceName, linkName, OPERATION_NAMES } from '../words.ts';
import { AdviceCard } from './advice-card.tsx';
import { ExportCard } from './export-card.tsx';
import { ResultHeading } from './result-heading.tsx';

interface Props {
  library: Library;
  result: Result;
  choice: Choice;
  onChoose(choice: Choice): void;
}

export function ResultView({ library, result, choice, onChoose }: Props): ReactNode {
  const { report } = result;
  const others = useStore(library.results).flatMap((it) => (it === result ? [] : it.report));
  const focus = focusOn(report, choice);
  return (
    <>
      <ResultHeading report={report} file={result.file} />
      {focus && <AdviceCard focus={focus} isOwn={result.file === undefined} />}
      {focus && (
        <section className="card lab-card" aria-label="Bottlenecks">
          <Choosers focus={focus} onChoose={(change) => onChoose({ ...choice, ...change })} />
          <Exhibits exhibits={mainExhibits(focus, others)} />
        </section>
      )}
      <section className="card lab-card lab-details" aria-label="Details">
        {detailSections(report, focus).map(({ title, hint, exhibits }) => (
          <Disclosure key={title} title={title} hint={hint}>
            <Exhibits exhibits={exhibits} />
          </Disclosure>
        ))}
      </section>
      <ExportCard
        report={report}
        others={others}
        choice={choice}
        onRename={(name) => library.rename(result, name)}
      />
    </>
  );
}

function Choosers({
  focus,
  onChoose,
}: {
  focus: Focus;
  onChoose(change: Choice): void;
}): ReactNode {
  const { report, device, speeds, link, operation } = focus;
  const devices = measuredDevices(report).map(({ id }) => id);
  const codings = new Map(device.codings.map(({ coding }) => [coding.scheme, codingName(coding)]));
  return (
    <div className="lab-fields">
      <SelectField
        label="Scheme"
        options={[...codings.keys()]}
        nameOf={(id) => codings.get(id) ?? id}
        value={speeds.coding.scheme}
        onChange={(scheme) => onChoose({ scheme })}
      />
      <SelectField
        label="Operation"
        options={STREAMING}
        nameOf={(id) => OPERATION_NAMES[id]}
        value={operation}
        onChange={(id) => onChoose({ operation: id })}
      />
      {devices.length > 1 && (
        <SelectField
          label="Device"
          options={devices}
          nameOf={(id) => deviceName(report, id)}
          value={device.id}
          onChange={(id) => onChoose({ device: id })}
        />
      )}
      {link && report.links.length > 1 && (
        <SelectField
          label="Link and providers"
          options={report.links.map(({ id }) => id)}
          nameOf={linkName}
          value={link.id}
          onChange={(id) => onChoose({ link: id })}
        />
      )}
    </div>
  );
}

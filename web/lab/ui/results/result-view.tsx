import { type ReactNode, use } from 'react';
import { useVault, useVaultStatus, VaultContext } from '../../../app/drive/use-vault.ts';
import { useStore } from '../../../app/state/store.ts';
import { Disclosure } from '../disclosure.tsx';
import { secrecyTables } from '../exhibits/crossover.ts';
import { Exhibits } from '../exhibits/exhibit-view.tsx';
import { detailSections, mainExhibits } from '../exhibits/sections.ts';
import { SelectField } from '../fields.tsx';
import { type Choice, type Focus, focusOn, measuredDevices, STREAMING } from '../focus.ts';
import type { Library, Result } from '../library.ts';
import { type Protection, questionOf, supposing } from '../question.ts';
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

/** Only this tab's own result is about the open vault. */
export function ResultView(props: Props): ReactNode {
  const hasVault = use(VaultContext) !== undefined;
  return hasVault && props.result.file === undefined ? (
    <VaultResult {...props} />
  ) : (
    <AnyResult {...props} vault={undefined} />
  );
}

function VaultResult(props: Props): ReactNode {
  const { limits } = useVault();
  const { coding } = useVaultStatus();
  return <AnyResult {...props} vault={{ coding, limits }} />;
}

function AnyResult(props: Props & { vault: Protection | undefined }): ReactNode {
  const { library, result, choice, onChoose, vault } = props;
  const { report } = result;
  const others = useStore(library.results).flatMap((it) => (it === result ? [] : it.report));
  const focus = focusOn(report, choice);
  const question = focus && questionOf(focus, choice, vault);
  const change = (changed: Choice): void => onChoose({ ...choice, ...changed });
  return (
    <>
      <ResultHeading report={report} file={result.file} />
      {focus && question && (
        <AdviceCard
          focus={focus}
          question={question}
          choice={choice}
          canApply={vault !== undefined}
          onChoose={change}
        />
      )}
      <section className="card lab-card lab-details" aria-label="Details">
        {focus && question && (
          <Disclosure title="Schemes and bottlenecks" hint="Every scheme, at every bandwidth">
            <div className="stack">
              <Choosers focus={focus} onChoose={change} />
              <Exhibits
                exhibits={[
                  ...mainExhibits(supposing(focus, choice), others),
                  ...secrecyTables(question),
                ]}
              />
            </div>
          </Disclosure>
        )}
        {detailSections(report, focus).map(({ title, hint, exhibits }) => (
          <Disclosure key={title} title={title} hint={hint}>
            <Exhibits exhibits={exhibits} />
          </Disclosure>
        ))}
      </section>
      <ExportCard
        report={report}
        others={others}
        vault={vault}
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

import { type ReactNode, useMemo } from 'react';
import { ambiguityOf } from '../../../app/parse-number.ts';
import { Notice } from '../../../app/parts/notice.tsx';
import { READ_MODE_WORDS } from '../../../app/protection/read-mode-field.tsx';
import { useStore } from '../../../app/state/store.ts';
import { messageOf } from '../../../engine/errors.ts';
import { READ_MODES } from '../../../engine/transfer/index.ts';
import { formatDuration } from '../../../engine/util/index.ts';
import { DEVICE_CLASSES, DEVICE_IDS, type DeviceId } from '../../emulation/devices.ts';
import { LINK_IDS } from '../../emulation/links.ts';
import { ASSUMED_LINK } from '../../model/suppose.ts';
import type { Measured } from '../../run/duration.ts';
import type { LabPlace } from '../../run/place.ts';
import { type LabPlan, planLab } from '../../run/plan.ts';
import { type LabSettings, OPERATIONS, SchemeIdSchema } from '../../settings.ts';
import { CheckGroup, NumberField, SelectField } from '../fields.tsx';
import type { Lab } from '../lab.ts';
import type { Target } from '../use-target.ts';
import { codingName, linkName, OPERATION_NAMES } from '../words.ts';
import { type Draft, draftOf, NUMBER_FIELDS, type NumberName, requestOf } from './draft.ts';

const NUMBER_WORDS: Record<NumberName, { label: string; placeholder?: string }> = {
  k: { label: 'Data shares (k)', placeholder: 'Automatic' },
  r: { label: 'May be lost (r)', placeholder: 'Automatic' },
  z: { label: 'May collude (z)', placeholder: 'Automatic' },
  workers: { label: 'Workers', placeholder: 'Automatic' },
  roundTripMs: { label: 'Emulated round trip (ms)', placeholder: 'Automatic' },
  bytes: { label: 'Transfer size (MiB)', placeholder: 'Automatic' },
  seconds: { label: 'Seconds a transfer' },
  repeats: { label: 'Repeats' },
};

interface Props {
  lab: Lab;
  target: Target | undefined;
  defaults: LabSettings;
}

export function Controls({ lab, target, defaults }: Props): ReactNode {
  const draft = useStore(lab.draft) ?? draftOf(defaults);
  const place = useMemo(() => target?.place(), [target]);
  const measured = lab.measuredFor(target);
  const { plan, refusal } = tryPlan(draft, place, measured);
  const bind = <Name extends keyof Draft>(name: Name) => ({
    name,
    value: draft[name],
    onChange: (value: Draft[Name]) => lab.draft.set({ ...draft, [name]: value }),
  });
  return (
    <form
      className="lab-controls"
      aria-label="Custom run"
      onSubmit={(event) => {
        event.preventDefault();
        if (plan) void lab.run(plan.settings, target);
      }}
    >
      <div className="lab-groups">
        <CheckGroup
          label="Schemes"
          options={SchemeIdSchema.options}
          nameOf={String}
          {...bind('schemes')}
        />
        <CheckGroup
          label="Device classes"
          options={DEVICE_IDS}
          nameOf={className}
          {...bind('devices')}
        />
        <CheckGroup label="Links" options={LINK_IDS} nameOf={linkName} {...bind('links')} />
        <CheckGroup
          label="Operations"
          options={OPERATIONS}
          nameOf={(id) => OPERATION_NAMES[id]}
          {...bind('operations')}
        />
      </div>
      <div className="lab-fields">
        {NUMBER_FIELDS.map((name) => (
          <NumberField key={name} {...NUMBER_WORDS[name]} {...bind(name)} />
        ))}
        <SelectField
          label="Download from"
          options={READ_MODES}
          nameOf={(mode) => READ_MODE_WORDS[mode].name}
          {...bind('readMode')}
        />
      </div>
      <small>
        An automatic size is as much as moves in the seconds given. With no link, only coding is
        measured.
      </small>
      <label className="check">
        <input
          type="checkbox"
          name="survey"
          checked={draft.survey}
          onChange={(event) => bind('survey').onChange(event.target.checked)}
        />
        Also measure the primitives, the kernel builds, scaling, and each scheme by k
      </label>
      {refusal && (
        <Notice tone="bad" title="This cannot be run">
          <p>{refusal}</p>
        </Notice>
      )}
      <div className="actions">
        <button type="submit" className="button primary" disabled={!plan}>
          Run
        </button>
        <button type="button" className="button" onClick={() => lab.draft.set(undefined)}>
          Reset
        </button>
        {plan && (
          <small>
            About {formatDuration(plan.seconds)}, for {plan.codings.map(codingName).join(', ')}
            {assumptionsOf(plan.settings, place, measured)}
          </small>
        )}
      </div>
    </form>
  );
}

function tryPlan(
  draft: Draft,
  place: LabPlace | undefined,
  measured: Measured,
): { plan?: LabPlan; refusal?: string } {
  const refusal = NUMBER_FIELDS.map((name) => ambiguityOf(draft[name])).find(Boolean);
  if (refusal) return { refusal };
  try {
    return { plan: planLab(requestOf(draft), place, measured) };
  } catch (error) {
    return { refusal: messageOf(error) };
  }
}

function assumptionsOf(
  { bytes, links }: LabSettings,
  place: LabPlace | undefined,
  { host, link }: Measured,
): string {
  const needsLink = place && !place.isLocal && bytes !== null && links.length > 0;
  const assumed = [
    ...(host ? [] : ['this is an idle desktop']),
    ...(needsLink && !link ? [`your connection sends ${ASSUMED_LINK.up} Mbit/s`] : []),
  ];
  return assumed.length > 0 ? `, if ${assumed.join(' and ')}. “Test this device” finds out.` : '';
}

function className(id: DeviceId): string {
  const { label, emulation } = DEVICE_CLASSES[id];
  return emulation ? `${label} (emulated)` : label;
}

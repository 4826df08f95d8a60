import '../protection/picker.css';
import type { ReactNode } from 'react';
import {
  type Coding,
  count,
  DEFAULT_CHUNKING,
  type SchemeId,
  SECRET_SCHEMES,
  schemeById,
} from '../../engine/index.ts';
import { Notice } from '../parts/notice.tsx';
import { ChunkingFields } from '../protection/chunking-fields.tsx';
import { CodingFacts } from '../protection/coding-facts.tsx';
import { codingOf, type Plan, planFor } from './plan.ts';
import { Step, StepActions, type StepMoves } from './step.tsx';

interface Props extends StepMoves {
  providers: number;
  plan: Plan;
  coding: Coding;
  onChange(plan: Plan): void;
}

export function ProtectionStep({ providers, plan, coding, onChange, ...moves }: Props): ReactNode {
  const { k, r, scheme, chunking } = plan;
  const changeLayout = (next: Plan): void => {
    const sameScheme = { ...next, scheme, chunking };
    onChange(codingOf(providers, sameScheme) ? sameScheme : next);
  };
  return (
    <Step name="Protection" title="How much should it survive?">
      <p>
        You can add providers and change all of this later, also for files that are stored by then.
      </p>
      <div className="field-grid">
        <label className="field">
          Providers that may be lost (r)
          <select
            value={r}
            onChange={({ target }) => changeLayout(planFor(providers, Number(target.value)))}
          >
            {[...Array(providers).keys()].map((losses) => (
              <option key={losses} value={losses}>
                {losses === 0 ? 'None' : `Any ${losses} of the ${providers}`}
              </option>
            ))}
          </select>
        </label>
        <label className="field">
          Providers needed to open it (k)
          <select
            value={k}
            onChange={({ target }) =>
              changeLayout({ ...planFor(providers, r), k: Number(target.value) })
            }
          >
            {Array.from({ length: providers - r }, (_, i) => i + 1).map((needed) => (
              <option key={needed} value={needed}>
                Any {count(needed, 'provider')}
              </option>
            ))}
          </select>
        </label>
      </div>
      <label className="field">
        Scheme
        <select
          value={scheme}
          onChange={({ target }) => onChange({ ...plan, scheme: target.value as SchemeId })}
        >
          {SECRET_SCHEMES.map(({ id, title, deduplication }) => {
            const fits = codingOf(providers, { ...plan, scheme: id }) !== undefined;
            return (
              <option key={id} value={id} disabled={!fits}>
                {fits
                  ? title
                  : `${title} (needs ${deduplication ? 'a larger k' : 'more providers'})`}
              </option>
            );
          })}
        </select>
      </label>
      <div className="picker-detail">
        <p>{schemeById(scheme).summary}</p>
        <CodingFacts vault={{ k, keyless: false }} coding={coding} />
        {schemeById(scheme).deduplication === 'chunks' && (
          <ChunkingFields
            chunking={chunking ?? DEFAULT_CHUNKING}
            onChange={(chosen) => onChange({ ...plan, chunking: chosen })}
          />
        )}
      </div>
      {r === 0 && (
        <Notice tone="warn" title="Losing one provider could lose everything">
          <p>That is less safe than keeping the files in one place.</p>
        </Notice>
      )}
      <StepActions {...moves} />
    </Step>
  );
}

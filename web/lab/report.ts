import * as v from 'valibot';
import { CORE_BUILDS } from '../engine/core/index.ts';
import { DEVICE_IDS } from './emulation/devices.ts';
import { LINK_IDS } from './emulation/links.ts';
import { OPERATIONS, SchemeIdSchema, SettingsSchema } from './settings.ts';

// What a run of the lab finds, as it is exported. MB is 10^6 bytes of user data, never of shares.
// Mbit is 10^6 bits on the wire.

export const REPORT_FORMAT = 'strew-lab';
export const REPORT_VERSION = 1;

export const LIMITS = ['coding', 'link', 'stack', 'provider'] as const;
/** What can hold a transfer back. 'stack' is the browser's network stack. */
export type Bottleneck = (typeof LIMITS)[number];

const Amount = v.pipe(v.number(), v.finite(), v.minValue(0));
const Positive = v.pipe(v.number(), v.finite(), v.gtValue(0));
const Count = v.pipe(Amount, v.integer());
const Text = v.pipe(v.string(), v.maxLength(500));

const FigureSchema = v.object({
  /** The median. */
  value: Positive,
  /** The interquartile range, as a fraction of `value`; 0 for a single sample. */
  spread: Amount,
  samples: Count,
});

const Pieces = v.pipe(Count, v.maxValue(255));
const CodingSchema = v.object({
  scheme: SchemeIdSchema,
  k: v.pipe(Pieces, v.minValue(1)),
  r: Pieces,
  z: Pieces,
});

/** One worker of this device as it is, unless it says otherwise. Speeds are in MB/s. */
const SurveySchema = v.object({
  primitives: v.array(v.object({ primitive: Text, speed: FigureSchema })),
  /** Reed-Solomon 8+2 alone, in each build that this browser runs. */
  kernels: v.array(v.object({ build: v.picklist(CORE_BUILDS), speed: FigureSchema })),
  /** `aes-rs` 4+2, with all workers encoding at once. */
  scaling: v.array(v.object({ workers: Count, speed: FigureSchema })),
  /** The paper's charts: r = z = 2, without span hashing. */
  byK: v.array(
    v.object({
      coding: CodingSchema,
      encode: FigureSchema,
      decode: FigureSchema,
      degradedDecode: FigureSchema,
      randomReadMs: FigureSchema,
    }),
  ),
});

/** Jobs of the real coding workers, span hashing and slowdown included, in MB/s. */
const CodingSpeedSchema = v.object({
  oneWorker: FigureSchema,
  allWorkers: FigureSchema,
  /** One worker, with buffers that are new, as they are for a transfer's first stripes. */
  cold: FigureSchema,
});

const DeviceCodingSchema = v.object({
  coding: CodingSchema,
  /** Cutting and fingerprinting, in one worker. Absent for a scheme that does neither. */
  fingerprint: v.optional(FigureSchema),
  encode: CodingSpeedSchema,
  decode: CodingSpeedSchema,
  /** From the last n − r packs, as greedy and degraded reads may have to. */
  degradedDecode: CodingSpeedSchema,
  randomReadMs: FigureSchema,
});

const DeviceSchema = v.object({
  id: v.picklist(DEVICE_IDS),
  emulated: v.boolean(),
  workers: v.pipe(Count, v.minValue(1)),
  build: v.picklist(CORE_BUILDS),
  slowdown: Positive,
  /** The slowdown that a fixed loop inside the worker really met. Null without a slowdown. */
  calibration: v.nullable(FigureSchema),
  /** How many workers this machine can run at full speed at once, as measured. */
  parallelism: Positive,
  /** One worker on text, at the usual level. Schemes are compared without compression. */
  compress: v.optional(FigureSchema),
  codings: v.array(DeviceCodingSchema),
});

/** The way to the providers, or the way back. */
const DirectionSchema = v.object({
  /** What the shaper was set to, for all providers together. Null if it was not shaped. */
  shapedMbit: v.nullable(Positive),
  /** What the probe moved, with all providers busy. */
  totalMbit: Positive,
  /** The same, with its spread. */
  rate: v.optional(FigureSchema),
  /** The limit that all providers share. Null if something else held the probe back first. */
  linkMbit: v.nullable(Positive),
  /** What the browser and local nodes manage with no link between them. Null with no local nodes. */
  stackMbit: v.nullable(Positive),
  /** What each further request adds when several start at once. */
  requestMs: Amount,
  providers: v.array(
    v.object({
      label: Text,
      /** Its part of `totalMbit`: an equal one, unless its own limit held it back. */
      mbit: Positive,
      /** As it was measured, noise included. */
      rate: v.optional(FigureSchema),
      /** Slower than the others by more than the noise. */
      isSlow: v.optional(v.boolean()),
      /** Whether it takes large packs through a WebSocket. */
      hasSocket: v.optional(v.boolean()),
      /** Its own limit. Null if something else held the probe back first. */
      limitMbit: v.nullable(Positive),
      /** Of a tiny request. */
      latencyMs: FigureSchema,
    }),
  ),
});

const LinkSchema = v.object({
  id: v.picklist(LINK_IDS),
  emulated: v.boolean(),
  up: DirectionSchema,
  down: DirectionSchema,
});

/** Real transfers of one kind, beside what the model said beforehand. */
const CellSchema = v.object({
  device: v.picklist(DEVICE_IDS),
  link: v.picklist(LINK_IDS),
  coding: CodingSchema,
  operation: v.picklist(OPERATIONS),
  /** True if the device or the link is. */
  emulated: v.boolean(),
  /** User data in one transfer, or in all its random reads. */
  bytes: Count,
  /** Pack bytes that one transfer sent or received. */
  wireBytes: Count,
  speed: FigureSchema,
  predictedSpeed: Positive,
  /** Of one random read; null for the other operations. */
  latencyMs: v.nullable(FigureSchema),
  /** What the model says would limit a long transfer. */
  bottleneck: v.picklist(LIMITS),
});

export const ReportSchema = v.object({
  format: v.literal(REPORT_FORMAT),
  version: v.literal(REPORT_VERSION),
  environment: v.object({
    /** Names the device where several are compared. The user may change it. */
    name: Text,
    date: v.pipe(v.string(), v.isoTimestamp()),
    userAgent: Text,
    cores: Count,
    build: v.picklist(CORE_BUILDS),
  }),
  settings: SettingsSchema,
  survey: v.nullable(SurveySchema),
  devices: v.array(DeviceSchema),
  links: v.array(LinkSchema),
  cells: v.array(CellSchema),
  /** Set if the device's speeds cannot be trusted. */
  disturbance: v.optional(v.picklist(['busy', 'throttled'])),
  /** What could not be measured, or may be off, as sentences. */
  notes: v.array(v.pipe(v.string(), v.maxLength(2000))),
});

export type Figure = v.InferOutput<typeof FigureSchema>;
export type Survey = v.InferOutput<typeof SurveySchema>;
export type CodingSpeed = v.InferOutput<typeof CodingSpeedSchema>;
export type DeviceCoding = v.InferOutput<typeof DeviceCodingSchema>;
export type DeviceResult = v.InferOutput<typeof DeviceSchema>;
export type DirectionResult = v.InferOutput<typeof DirectionSchema>;
export type LinkResult = v.InferOutput<typeof LinkSchema>;
export type Cell = v.InferOutput<typeof CellSchema>;
export type LabReport = v.InferOutput<typeof ReportSchema>;

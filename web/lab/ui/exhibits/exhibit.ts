import type { PlotOptions, SymbolName } from '@observablehq/plot';

// The page and the HTML report show the same charts and tables. These types describe them as data.

export interface Series {
  label: string;
  colour: string;
  /** None for an area. */
  symbol?: SymbolName;
}

interface Captioned {
  title: string;
  caption: string;
  /** True if any of its figures is. */
  isEmulated?: boolean;
}

export interface Chart extends Captioned {
  /** For the legend. Marks name a series by its label. */
  series?: Series[];
  plot(): PlotOptions;
}

export interface Table extends Captioned {
  columns: string[];
  /** The columns after these hold numbers. */
  textColumns: number;
  rows: string[][];
}

export type Exhibit = Chart | Table;

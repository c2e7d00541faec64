const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

const withMinus = (text: string) => text.replace("-", "−");

export const whole = (value: number) => withMinus(WHOLE.format(value));
export const short = (value: number) => withMinus(SHORT.format(value));
export const signed = (value: number) => (value > 0 ? "+" : "") + whole(value);

export function count(value: number, noun: string, plural = `${noun}s`): string {
  return `${whole(value)} ${value === 1 ? noun : plural}`;
}

/** A chance from 0 to 1. None is rounded to certainty. */
export function chance(value: number): string {
  return value < 0.01 ? "<1%" : `${Math.min(Math.round(100 * value), 99)}%`;
}

export function milliseconds(value: number): string {
  return `${value < 10 ? value.toFixed(1) : whole(value)} ms`;
}

/** A time in epoch seconds, with its date unless that is today. */
export function moment(seconds: number): string {
  const date = new Date(1000 * seconds);
  const day =
    date.toDateString() === new Date().toDateString() ? {} : ({ month: "short", day: "numeric" } as const);
  return date.toLocaleString(undefined, { ...day, hour: "numeric", minute: "2-digit" });
}

/** The words for a code of the component's. Later versions may add codes, which are then spelt out. */
export function wordsFor(table: Record<string, string>, code: string): string {
  return Object.hasOwn(table, code) ? String(table[code]) : code.replaceAll("_", " ");
}

/** The names or words between the commas of `text`. */
export function commaList(text: string): string[] {
  return text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);
}

export function sentence(text: string): string {
  return text.replace(/^[a-z]+ /, (word) => word.charAt(0).toUpperCase() + word.slice(1));
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

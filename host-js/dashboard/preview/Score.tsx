import type { ReactNode } from "react";

import { chance, whole, wordsFor } from "../ui/format.js";
import { Name, Panel, Prose } from "../ui/parts.js";
import { FAMILIES, familyOf, PARTS, WHY } from "../ui/words.js";
import type { ToolGrounds } from "./types.js";

/** A smaller part would show as 0.0. */
const LEAST_PART = 0.05;

const partsOf = ({ ranking }: ToolGrounds) =>
  Object.entries(ranking?.parts ?? {})
    .filter(([, value]) => value >= LEAST_PART)
    .sort(([, a], [, b]) => b - a);

interface Props {
  tool: ToolGrounds;
  /** The score that fills the bar. */
  best: number;
  /** What can be done about it. */
  children?: ReactNode;
}

/** One tool: why it is sent or not and, if it has a score, how that came about. */
export function Score({ tool, best, children }: Props) {
  const { name, sent, why, roles, tokens, ranking } = tool;
  const parts = partsOf(tool);
  const words = [...new Set(ranking?.matches)].slice(0, 8).join(", ");
  const sumOf = (family: string) =>
    parts.reduce((sum, [label, value]) => (familyOf(label) === family ? sum + value : sum), 0);
  return (
    <li>
      <div className="ts-line">
        <Name>{name}</Name>
        <span className={`ts-why ${sent ? "ts-good" : ""}`}>
          <Prose>{wordsFor(WHY, why)}</Prose>
        </span>
        {children}
      </div>
      {ranking && (
        <>
          <span className="ts-stack" aria-hidden>
            {Object.keys(FAMILIES).map((family) => (
              <span
                key={family}
                className={`ts-of-${family}`}
                style={{ width: `${(100 * sumOf(family)) / (best || 1)}%` }}
              />
            ))}
          </span>
          <b aria-label={`chance of being needed: ${chance(ranking.chance)}`}>{chance(ranking.chance)}</b>
        </>
      )}
      <p className="ts-parts">
        {parts.map(([label, value]) => (
          <span key={label} className={`ts-key ts-of-${familyOf(label)}`} title={PARTS[label]}>
            {label} {value.toFixed(1)}
          </span>
        ))}
      </p>
      <p className="ts-parts ts-matches">
        {words && <q>{words}</q>}
        {roles.length > 0 && <span>role: {roles.slice(0, 3).join(", ")}</span>}
        <span className="ts-size">
          {ranking && `rank ${whole(ranking.place)} · score ${ranking.score.toFixed(1)} · `}
          {whole(tokens)} tokens
        </span>
      </p>
    </li>
  );
}

/** Explains the parts that the scores of `tools` have. */
export function Legend({ tools }: { tools: ToolGrounds[] }) {
  const shown = new Set(tools.flatMap(partsOf).map(([label]) => label));
  const labels = Object.keys(PARTS).filter((label) => shown.has(label));
  if (!labels.length) return null;
  return (
    <Panel title="How to read a score">
      <p className="ts-hint">
        The percentage is the chance that the message needs the tool. It follows from the score, and from how
        many other tools come near that. The score is the sum of these parts:
      </p>
      <ul className="ts-glossary">
        {labels.map((label) => (
          <li key={label}>
            <span className={`ts-key ts-of-${familyOf(label)}`}>{label}</span> {PARTS[label]}
          </li>
        ))}
      </ul>
    </Panel>
  );
}

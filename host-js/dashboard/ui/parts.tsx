/** The small pieces that every view is made of. Whatever they are given is shown as text. */

import { type ReactNode, useState } from "react";

import { whole } from "./format.js";
import { Card, CardTitle } from "./kit.js";

export type Tone = "plain" | "good" | "warn" | "bad";

interface PanelProps {
  title: string;
  /** Stands beside the title. */
  aside?: ReactNode;
  className?: string;
  children: ReactNode;
}

export function Panel({ title, aside, className = "", children }: PanelProps) {
  return (
    <Card className={`ts-panel ${className}`} role="region" aria-label={title}>
      <div className="ts-panel-head">
        <CardTitle>{title}</CardTitle>
        {aside}
      </div>
      <div className="ts-panel-body">{children}</div>
    </Card>
  );
}

export function Tag({ tone = "plain", children }: { tone?: Tone; children: ReactNode }) {
  return <span className={`ts-tag ts-${tone}`}>{children}</span>;
}

/** Our messages mark commands and keys with backticks. */
export function Prose({ children }: { children: string }) {
  return children.split("`").map((part, at) => (at % 2 ? <code key={at}>{part}</code> : part));
}

/** A tool's name, with its server's prefix set back. */
export function Name({ children }: { children: string }) {
  const prefix = /^mcp__.+?__/.exec(children)?.[0] ?? "";
  return (
    <span className="ts-name">
      {prefix && <span className="ts-faint">{prefix}</span>}
      <wbr />
      {children.slice(prefix.length)}
    </span>
  );
}

const MORE_NAMES = 100;

/** The `first` few of `names`, and the others on request. */
export function Names({
  names,
  tone = "plain",
  first = 16,
}: {
  names: string[];
  tone?: Tone;
  first?: number;
}) {
  const [shown, setShown] = useState(first);
  if (!names.length) return <span className="ts-faint">none</span>;
  return (
    <span className="ts-chips">
      {names.slice(0, shown).map((name, at) => (
        <span key={at} className={`ts-chip ts-${tone}`}>
          <Name>{name}</Name>
        </span>
      ))}
      {names.length > shown && (
        <Link onClick={() => setShown(shown + MORE_NAMES)}>{whole(names.length - shown)} more</Link>
      )}
    </span>
  );
}

interface LinkProps {
  onClick: () => void;
  label?: string;
  children: ReactNode;
}

/** A quiet button, for an action inside a line. */
export function Link({ onClick, label, children }: LinkProps) {
  return (
    <button type="button" className="ts-link" aria-label={label} onClick={onClick}>
      {children}
    </button>
  );
}

export function Fact({ term, children }: { term: string; children: ReactNode }) {
  return (
    <>
      <dt>{term}</dt>
      <dd>{children}</dd>
    </>
  );
}

interface BlankProps {
  title: string;
  text: string;
  failed?: boolean;
  /** What can be done about it. */
  children?: ReactNode;
}

/** Stands where there is nothing to show, and says why. */
export function Blank({ title, text, failed, children }: BlankProps) {
  return (
    <div className={`ts-blank ${failed ? "ts-failed" : ""}`} role={failed ? "alert" : undefined}>
      <strong>{title}</strong>
      <p>
        <Prose>{text}</Prose>
      </p>
      {children}
    </div>
  );
}

export function Waiting({ children }: { children: string }) {
  return (
    <div className="ts-waiting" role="status">
      {children}
    </div>
  );
}

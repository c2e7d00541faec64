import { type KeyboardEvent, useRef } from "react";

import { Link, Names, Panel } from "../ui/parts.js";
import type { Turn } from "./types.js";

const EXAMPLES = ["ping me at 7 about the bins", "which PRs still need review?", "thanks!"];

export interface Talk {
  turns: Turn[];
  message: string;
  /** The earlier turn that the user has asked to see again. */
  reopened?: number;
}

interface Props extends Talk {
  /** The turn that is explained. */
  shown: number;
  /** The tools that each turn brought. */
  brought: string[][];
  /** Each turn's called names that mean no tool. */
  unknown: string[][];
  onChange: (talk: Talk) => void;
}

export function Conversation({ turns, message, reopened, shown, brought, unknown, onChange }: Props) {
  const box = useRef<HTMLTextAreaElement>(null);

  function moveOn(to: Turn[], text: string) {
    onChange({ turns: to, message: text });
    box.current?.focus();
  }
  const nextTurn = () => moveOn([...turns, { message, reply: "", called: "" }], "");

  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    if (message.trim()) nextTurn();
  }

  const field = (turn: Turn, at: number, key: keyof Turn, label: string, placeholder = "") => (
    <label>
      <span>{label}</span>
      <input
        aria-label={`${label}, turn ${at + 1}`}
        value={turn[key]}
        placeholder={placeholder}
        onChange={({ target }) =>
          onChange({
            turns: turns.with(at, { ...turn, [key]: target.value }),
            message,
            reopened: key === "message" ? at : reopened,
          })
        }
      />
    </label>
  );

  return (
    <Panel
      title="Conversation"
      className="ts-conversation"
      aside={turns.length > 0 && <Link onClick={() => moveOn([], "")}>Start again</Link>}
    >
      {turns.map((turn, at) => (
        <div key={at} className="ts-turn" aria-current={at === shown}>
          {field(turn, at, "message", "User")}
          {field(turn, at, "reply", "Reply", "optional")}
          {field(turn, at, "called", "Called", "tool names, optional")}
          {unknown[at]?.[0] && (
            <p className="ts-hint ts-warn" role="status">
              No tool matches {unknown[at].join(", ")}.
            </p>
          )}
          <div>
            <span>Brought</span>
            <Names names={brought[at] ?? []} first={2} />
          </div>
          <div className="ts-actions">
            <Link label={`Explain turn ${at + 1}`} onClick={() => onChange({ turns, message, reopened: at })}>
              Explain
            </Link>
            <Link label={`Remove turn ${at + 1}`} onClick={() => moveOn(turns.toSpliced(at, 1), message)}>
              Remove
            </Link>
          </div>
        </div>
      ))}
      <textarea
        ref={box}
        className="ts-message"
        aria-label="Message"
        rows={2}
        placeholder={turns.length ? "The next message…" : "Type what you would ask…"}
        value={message}
        onChange={({ target }) => onChange({ turns, message: target.value })}
        onKeyDown={onKeyDown}
      />
      <div className="ts-hint ts-line">
        {message.trim() ? (
          <>
            <Link onClick={nextTurn}>Add a turn</Link> or press Enter, to try a follow-up.
          </>
        ) : (
          <>
            Try
            {EXAMPLES.map((example) => (
              <Link key={example} onClick={() => moveOn(turns, example)}>
                <q>{example}</q>
              </Link>
            ))}
          </>
        )}
      </div>
    </Panel>
  );
}

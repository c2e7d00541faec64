/** Shows, at each keystroke, what the component would send. The tab and the static page both use it. */

import { type ReactNode, useEffect, useMemo, useRef, useState } from "react";

import { sentence } from "../ui/format.js";
import { Button } from "../ui/kit.js";
import { Blank, Panel, Tag, Waiting } from "../ui/parts.js";
import { Conversation } from "./Conversation.js";
import { changesIn, type Draft, draftOf } from "./draft.js";
import { type Embed, Engine, type Progress } from "./engine.js";
import { Outcome } from "./Outcome.js";
import { Tuning } from "./Tuning.js";
import type { Source, Tunable, Turn } from "./types.js";

interface Props {
  source: Source;
  embed?: Embed;
  /** Stands beside the outcome's title. */
  aside?: ReactNode;
  /** The button that keeps the changes, and what it does. */
  keepLabel: string;
  onKeep: (changes: Partial<Tunable>, saved: Tunable) => void;
}

export function Preview({ source, embed, aside, keepLabel, onKeep }: Props) {
  const [{ turns, message }, setTalk] = useState<{ turns: Turn[]; message: string }>({
    turns: [],
    message: "",
  });
  const [edits, setEdits] = useState<Partial<Draft>>({});
  const [{ opened, answer, answered, error, vectors }, setProgress] = useState<Progress>({});
  const engine = useRef<Engine>(null);
  const saved = opened?.settings;
  const changes = useMemo(() => (saved ? changesIn(edits, saved) : {}), [edits, saved]);
  const question = useMemo(() => ({ turns, message, changes }), [turns, message, changes]);

  useEffect(() => {
    const started = new Engine(source, embed, (news) => {
      setProgress((known) => ({ ...known, ...news }));
      // Once the edits are saved they are no longer edits, and an undo must not bring them back.
      const settings = news.opened?.settings;
      if (settings) setEdits((held) => (Object.keys(changesIn(held, settings)).length ? held : {}));
    });
    engine.current = started;
    return () => started.close();
  }, [source, embed]);
  useEffect(() => engine.current?.ask(question), [question]);

  if (!opened) {
    return error ? (
      <Blank failed title="The preview cannot start" text={sentence(error)} />
    ) : (
      <Waiting>Indexing the tools…</Waiting>
    );
  }
  const draft = { ...draftOf(opened.settings), ...edits };
  const isChanged = Object.keys(changes).length > 0;
  const edit = (change: Partial<Draft>) => setEdits({ ...edits, ...change });
  const brought = answer?.forecast.brought.map((names) => names.filter((name) => !draft.pins.includes(name)));

  return (
    <div className="ts-preview" aria-busy={answered !== question}>
      <Conversation
        turns={turns}
        message={message}
        brought={brought ?? []}
        onChange={(turns, message) => setTalk({ turns, message })}
      />
      <Panel
        title="What the model gets"
        className="ts-outcome"
        aside={
          <div className="ts-line">
            <Tag>tokens are estimates</Tag>
            {aside}
          </div>
        }
      >
        {error ? (
          <Blank failed title="This cannot be previewed" text={sentence(error)} />
        ) : answer ? (
          <Outcome
            {...answer}
            total={opened.names.length}
            isEmpty={!message.trim()}
            onPin={(name) => edit({ pins: [...new Set([...draft.pins, name])] })}
          />
        ) : (
          <Waiting>Ranking…</Waiting>
        )}
      </Panel>
      <Tuning
        draft={draft}
        names={opened.names}
        modeNote={draft.mode === "semantic" ? vectors : undefined}
        isChanged={isChanged}
        onChange={edit}
      >
        <Button outlined disabled={!Object.keys(edits).length} onClick={() => setEdits({})}>
          Reset
        </Button>
        <Button disabled={!isChanged || Boolean(error)} onClick={() => onKeep(changes, opened.settings)}>
          {keepLabel}
        </Button>
      </Tuning>
    </div>
  );
}

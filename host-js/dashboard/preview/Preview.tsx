/** Shows, at each keystroke, what the component would send. The tab and the static page both use it. */

import { useCallback, useEffect, useMemo, useRef, useState } from "react";

import { sentence, whole } from "../ui/format.js";
import { Button } from "../ui/kit.js";
import { Blank, Panel, Tag, Waiting } from "../ui/parts.js";
import { parseAliases } from "./aliases.js";
import { Conversation, type Talk } from "./Conversation.js";
import { changed, changesIn, draftOf, type Edits, rebased } from "./draft.js";
import { type Embed, Engine, type Progress } from "./engine.js";
import { namesWith } from "./names.js";
import { Outcome } from "./Outcome.js";
import { rowsOf } from "./rows.js";
import { Legend } from "./Score.js";
import { Skills, type SkillsFor } from "./Skills.js";
import { Difference, Totals } from "./Totals.js";
import { Tuning } from "./Tuning.js";
import type { Changes, Question, Source, Tunable } from "./types.js";

const MOST_SOUGHT = 5;
const NO_EDITS: Edits = {};

interface Props {
  source: Source;
  /** Whose settings those of `source` are. Each platform keeps its own unsaved edits. */
  platform?: string;
  embed?: Embed;
  /** Given where a large index of skills is known. */
  skillsFor?: SkillsFor;
  /** Why requests go out unchanged, if they do. */
  idle?: string;
  /** The button that keeps the changes, and what it does. */
  keepLabel: string;
  onKeep: (changes: Changes, settings: Partial<Tunable>) => void;
}

export function Preview({ source, platform = "", embed, skillsFor, idle = "", keepLabel, onKeep }: Props) {
  const [talk, setTalk] = useState<Talk>({ turns: [], message: "" });
  const [allEdits, setAllEdits] = useState(new Map<string, Edits>());
  const edits = allEdits.get(platform) ?? NO_EDITS;
  const edit = useCallback(
    (change: (held: Edits) => Edits) =>
      setAllEdits((all) => new Map(all).set(platform, change(all.get(platform) ?? NO_EDITS))),
    [platform],
  );
  const [query, setQuery] = useState("");
  const [{ opened, answer, answered, error, vectors }, setProgress] = useState<Progress>({});
  const engine = useRef<Engine>(null);
  const matches = useMemo(() => namesWith(query, opened?.names ?? []), [query, opened]);
  const sought = useMemo(() => matches.slice(0, MOST_SOUGHT), [matches]);

  const question = useMemo((): Question | undefined => {
    if (!opened) return undefined;
    const { turns, message, reopened } = talk;
    // Once Enter has ended a turn, its explanation stays until another message is typed.
    const shown = reopened ?? (message.trim() ? turns.length : Math.max(turns.length - 1, 0));
    const settings = changed(opened.settings, changesIn(edits, opened.settings));
    const names = [...(settings.always_include ?? opened.settings.always_include), ...sought];
    return { turns, message, shown, settings, names };
  }, [talk, edits, opened, sought]);

  useEffect(() => {
    const started = new Engine(source, embed, (news) => {
      setProgress((known) => ({ ...known, ...news }));
      const settings = news.opened?.settings;
      if (settings) edit((held) => rebased(held, settings));
    });
    engine.current = started;
    return () => started.close();
  }, [source, embed, edit]);
  useEffect(() => question && engine.current?.ask(question), [question]);

  if (!opened || !question) {
    return error ? (
      <Blank failed title="The preview cannot start" text={sentence(error)} />
    ) : (
      <Waiting>Indexing the tools…</Waiting>
    );
  }
  const draft = draftOf(opened.settings, edits);
  const changes = changesIn(edits, opened.settings);
  const isChanged = Object.keys(changes).length > 0;
  const aliasFault = edits.aliases && parseAliases(edits.aliases.text).fault;
  const pin = (name: string, on = true) => edit((held) => ({ ...held, pins: { ...held.pins, [name]: on } }));
  const { message } = talk.turns[question.shown] ?? talk;
  const isEmpty = !message.trim();
  const rows = answer && !error ? rowsOf(answer.forecast, sought, isEmpty) : undefined;

  const search = (
    <>
      <input
        type="search"
        aria-label="Look up a tool"
        placeholder="Look up any tool by name, to see why it is sent or not"
        value={query}
        onChange={({ target }) => setQuery(target.value)}
      />
      {query.trim() && !sought.length && <p className="ts-hint ts-warn">No tool has that in its name.</p>}
      {matches.length > sought.length && (
        <p className="ts-hint">
          These are {sought.length} of {whole(matches.length)} matches. Add a word to narrow them.
        </p>
      )}
    </>
  );

  return (
    <div className="ts-preview" aria-busy={answered !== question}>
      <Conversation
        {...talk}
        shown={question.shown}
        brought={answer?.forecast.brought ?? []}
        unknown={answer?.forecast.unknown ?? []}
        onChange={setTalk}
      />
      <Panel
        title={idle ? "What the model would get" : "What the model gets"}
        className="ts-outcome"
        aside={
          <div className="ts-line">
            {answer && talk.turns.length > 0 && <Tag tone="good">turn {answer.forecast.turn + 1}</Tag>}
            <Tag>tokens are estimates</Tag>
          </div>
        }
      >
        {error ? (
          <Blank failed title="This cannot be previewed" text={sentence(error)} />
        ) : answer && rows ? (
          <>
            <Totals forecast={answer.forecast} total={opened.names.length} idle={idle} />
            {answer.saved && <Difference forecast={answer.forecast} saved={answer.saved} />}
            <Outcome forecast={answer.forecast} rows={rows} isEmpty={isEmpty} search={search} onPin={pin} />
            {skillsFor && <Skills message={message} ask={skillsFor} />}
          </>
        ) : (
          <Waiting>Ranking…</Waiting>
        )}
      </Panel>
      <Tuning
        draft={draft}
        names={opened.names}
        grounds={answer?.forecast}
        modeNote={draft.mode === "semantic" ? vectors : undefined}
        aliasFault={aliasFault}
        isChanged={isChanged}
        onChange={(change) => edit((held) => ({ ...held, ...change }))}
        onPin={pin}
        onAliases={(text) =>
          edit((held) => ({ ...held, aliases: { text, original: held.aliases?.original ?? draft.aliases } }))
        }
      >
        <Button outlined disabled={!Object.keys(edits).length} onClick={() => edit(() => NO_EDITS)}>
          Reset
        </Button>
        <Button
          disabled={!isChanged || Boolean(error ?? aliasFault)}
          onClick={() => onKeep(changes, question.settings)}
        >
          {keepLabel}
        </Button>
      </Tuning>
      {rows && <Legend tools={[...rows.chosen, ...rows.missed, ...rows.found]} />}
    </div>
  );
}

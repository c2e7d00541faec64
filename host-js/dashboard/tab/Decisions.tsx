import { useState } from "react";

import { count, milliseconds, moment, whole, wordsFor } from "../ui/format.js";
import { Button, Card } from "../ui/kit.js";
import { Blank, Fact, Names, Tag, type Tone } from "../ui/parts.js";
import { HEAD_CHANGES, REASONS } from "../ui/words.js";
import type { Conversation, Miss, Platform, Request } from "./documents.js";
import { Loaded, useLoading } from "./loading.js";
import { Misses } from "./Misses.js";
import { NothingLogged } from "./NothingLogged.js";
import { useChoice } from "./profile.js";

const PAGE = 10;

export function Decisions({ platforms }: { platforms: Platform[] }) {
  return (
    <Loaded from={useLoading<{ conversations: Conversation[] }>("/conversations")} what="the decisions">
      {({ conversations }) =>
        conversations.length ? <Conversations all={conversations} /> : <NothingLogged platforms={platforms} />
      }
    </Loaded>
  );
}

function Conversations({ all }: { all: Conversation[] }) {
  const [onlyMisses, setOnlyMisses] = useChoice("only with misses", false);
  const [shown, setShown] = useState(PAGE);
  const kept = all.filter(({ misses }) => !onlyMisses || misses.length);
  return (
    <>
      <div className="ts-line ts-spread">
        <p className="ts-hint">
          The head is the tool list that a conversation keeps. Tools that it needs later are revealed at its
          end.
        </p>
        <label className="ts-line">
          <input
            type="checkbox"
            checked={onlyMisses}
            onChange={({ target }) => setOnlyMisses(target.checked)}
          />
          Only with misses
        </label>
      </div>
      {kept.slice(0, shown).map((conversation) => (
        <Entry key={conversation.id} {...conversation} />
      ))}
      {!kept.length && <Blank title="No misses" text="Every tool that the model used had been sent to it." />}
      {kept.length > shown && (
        <div className="ts-more">
          <Button outlined onClick={() => setShown(shown + PAGE)}>
            Show earlier conversations
          </Button>
        </div>
      )}
    </>
  );
}

function how({ looked_up, called_unseen }: Miss): string {
  if (looked_up && called_unseen) return "looked up, and called unseen";
  return looked_up ? "the model had to look it up" : "called without its schema";
}

function Entry({
  id,
  platform,
  model,
  dry_run,
  head,
  revealed,
  misses,
  total_requests,
  requests,
}: Conversation) {
  const [isOpen, setOpen] = useState(false);
  const last = requests.at(-1) as Request;
  return (
    <Card className="ts-panel" role="region" aria-label={`Conversation ${id}`}>
      <div className="ts-panel-head">
        <div className="ts-line">
          <strong>{moment(last.timestamp)}</strong>
          <span className="ts-hint">{[platform, model, id].filter(Boolean).join(" · ")}</span>
          {dry_run && <Tag tone="warn">dry run</Tag>}
          {requests.some(({ error }) => error) && <Tag tone="bad">error</Tag>}
          {requests.some(({ failed }) => failed) && <Tag tone="bad">request failed</Tag>}
        </div>
        <span className="ts-hint">
          {whole(last.approx_tokens_after)} of {whole(last.approx_tokens_before)} tool tokens, estimated
        </span>
      </div>
      <div className="ts-panel-body">
        <dl className="ts-facts">
          <Fact term="Head">
            <Names names={head} />
          </Fact>
          {revealed.length > 0 && (
            <Fact term="Revealed">
              <Names names={revealed} tone="good" />
            </Fact>
          )}
          {misses.length > 0 && (
            <Fact term="Missed">
              <div className="ts-misses">
                <Misses misses={misses} describe={how} />
              </div>
            </Fact>
          )}
        </dl>
        <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
          <summary>
            {total_requests > requests.length && `The last ${requests.length} of `}
            {count(total_requests, "request")}
          </summary>
          {isOpen && <Requests requests={requests} />}
        </details>
      </div>
    </Card>
  );
}

function Requests({ requests }: { requests: Request[] }) {
  const named = (label: string, names: string[], tone?: Tone) =>
    names.length > 0 && (
      <div className="ts-line">
        {label} <Names names={names} tone={tone} />
      </div>
    );
  return (
    <table className="ts-table ts-requests">
      <thead>
        <tr>
          <th>Time</th>
          <th className="ts-grow">What happened</th>
          <th className="ts-number ts-roomy">Tools</th>
          <th className="ts-number ts-roomy">Tokens</th>
          <th className="ts-number ts-roomy">Overhead</th>
        </tr>
      </thead>
      <tbody>
        {requests.map((request, at) => (
          <tr key={at}>
            <td className="ts-faint ts-number">{moment(request.timestamp)}</td>
            <td className="ts-events">
              {request.error ? <p className="ts-bad">{request.error}</p> : <Head {...request} />}
              {request.failed && (
                <p className="ts-bad">The provider refused this request, or no answer came.</p>
              )}
              {named("Revealed", request.revealed, "good")}
              {named("Looked up", request.found, "warn")}
              {named(
                "Called",
                request.called.filter((name) => !request.missed.includes(name)),
              )}
              {named("Called unseen", request.missed, "warn")}
              {request.best.length > 0 && (
                <p className="ts-hint">
                  Best scores:{" "}
                  {request.best.map(({ name, score }) => `${name} ${score.toFixed(1)}`).join(", ")}
                </p>
              )}
            </td>
            <td className="ts-number ts-roomy">
              {whole(request.selected_tools)} of {whole(request.total_tools)}
            </td>
            <td className="ts-number ts-roomy">{whole(request.approx_tokens_after)}</td>
            <td className="ts-number ts-roomy">{milliseconds(request.selection_ms)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Head({ head_change, skip_reason, reason, mode }: Request) {
  if (skip_reason) return <p>{wordsFor(REASONS, skip_reason)}</p>;
  if (!head_change) return <p className="ts-faint">{reason ? "Head unchanged" : `Mode ${mode}`}</p>;
  return (
    <p>
      {wordsFor(HEAD_CHANGES, head_change)}. {wordsFor(REASONS, reason)}{" "}
      <span className="ts-faint">({mode})</span>
    </p>
  );
}

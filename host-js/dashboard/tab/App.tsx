import { type KeyboardEvent, useEffect, useState } from "react";

import { Button } from "../ui/kit.js";
import { Tag } from "../ui/parts.js";
import { ActionsProvider } from "./actions.js";
import { Boundary } from "./Boundary.js";
import { Decisions } from "./Decisions.js";
import type { Platform, Status } from "./documents.js";
import { FreshnessProvider, useFreshness, useLoading } from "./loading.js";
import { Overview } from "./Overview.js";
import { PreviewView } from "./PreviewView.js";
import { ProfileProvider } from "./profile.js";
import { Tools } from "./Tools.js";

const VIEWS = ["overview", "preview", "decisions", "tools"] as const;
type View = (typeof VIEWS)[number];

const viewInAddress = () => VIEWS.find((view) => location.hash === `#${view}`) ?? "overview";

export function App() {
  return (
    <div className="ts">
      <Boundary>
        <ProfileProvider>
          <FreshnessProvider>
            <ActionsProvider>
              <Views />
            </ActionsProvider>
          </FreshnessProvider>
        </ProfileProvider>
      </Boundary>
    </div>
  );
}

function Views() {
  const { refresh, pending } = useFreshness();
  const [view, setView] = useState(viewInAddress);
  // The preview stays once opened, so that a look at another view loses no message and no edit.
  const [hasPreview, setHasPreview] = useState(false);
  if (view === "preview" && !hasPreview) setHasPreview(true);
  const status = useLoading<Status>("/status");
  const listing = useLoading<{ platforms: Platform[] }>("/platforms");
  const platforms = listing.value?.platforms ?? [];
  // That of the latest request at first. It then stays, so that a later request never moves an edit elsewhere.
  const [chosen, setChosen] = useState<string>();
  if (chosen === undefined && platforms[0]) setChosen(platforms[0].name);
  const platform = platforms.find(({ name }) => name === chosen);
  const hasChoice = platforms.length > 1;
  const isChoosing = hasChoice && (view === "preview" || view === "tools");
  const place = chosen ?? (listing.error ? "" : undefined);

  useEffect(() => {
    const follow = () => setView(viewInAddress());
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);

  function show(next: View) {
    history.replaceState(history.state, "", `#${next}`);
    setView(next);
    document.getElementById(`ts-tab-${next}`)?.focus();
  }

  function step(event: KeyboardEvent) {
    const at = VIEWS.indexOf(view);
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    show(VIEWS.at(to % VIEWS.length) ?? view);
  }

  return (
    <>
      <div className="ts-bar">
        <div role="tablist" aria-label="Tool Slimmer" onKeyDown={step}>
          {VIEWS.map((name) => (
            <button
              key={name}
              id={`ts-tab-${name}`}
              role="tab"
              aria-selected={name === view}
              tabIndex={name === view ? 0 : -1}
              onClick={() => show(name)}
            >
              {name}
            </button>
          ))}
        </div>
        <div className="ts-line">
          {status.value?.config === null && <Tag tone="bad">settings broken</Tag>}
          {platform && <State {...platform} />}
          {hasChoice && !isChoosing && <span className="ts-hint">on {chosen}</span>}
          {isChoosing && (
            <select aria-label="Platform" value={chosen} onChange={({ target }) => setChosen(target.value)}>
              {platforms
                .map(({ name }) => name)
                .sort()
                .map((name) => (
                  <option key={name}>{name}</option>
                ))}
            </select>
          )}
          <Button outlined onClick={refresh}>
            {pending ? "Loading…" : "Refresh"}
          </Button>
        </div>
      </div>
      <div role="tabpanel" aria-labelledby={`ts-tab-${view}`} className="ts-view">
        {view === "overview" && (
          <Overview status={status.value} platforms={platforms} onPreview={() => show("preview")} />
        )}
        {hasPreview && place !== undefined && (
          <div className="ts-view" hidden={view !== "preview"}>
            <PreviewView platform={place} />
          </div>
        )}
        {view === "decisions" && <Decisions platforms={platforms} />}
        {view === "tools" && place !== undefined && <Tools status={status} platform={place} />}
      </div>
    </>
  );
}

function State({ is_loaded, enabled, dry_run, mode, delivery }: Platform) {
  if (!is_loaded || !enabled) return <Tag tone="warn">{is_loaded ? "switched off" : "not set up"}</Tag>;
  return (
    <>
      {dry_run && <Tag tone="warn">dry run</Tag>}
      <span className="ts-hint">
        {mode} · {delivery}
      </span>
    </>
  );
}

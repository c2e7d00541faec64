import { count, sentence } from "../ui/format.js";
import { Link, Panel, Prose, Tag } from "../ui/parts.js";
import { useActions } from "./actions.js";
import type { Api } from "./api.js";
import type { Check, Privacy, Status } from "./documents.js";
import { Loaded, type Loading, useLoading } from "./loading.js";

const TONES = { pass: "good", warn: "warn", fail: "bad" } as const;

function download(name: string, text: string) {
  const href = URL.createObjectURL(new Blob([text]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

async function diagnostics(api: Api) {
  const answer = await api.get<{ diagnostics: object }>("/diagnostics");
  download("tool-slimmer-diagnostics.json", JSON.stringify(answer.diagnostics, null, 2));
  return { text: "The diagnostics are downloaded. They hold no message, session id or alias." };
}

async function evaluation(api: Api) {
  download("tool-slimmer-evaluation.md", (await api.get<{ markdown: string }>("/eval-report")).markdown);
  return { text: "A report on a few sample prompts is downloaded. `tool-slimmer eval` runs your own." };
}

export function Health({ status }: { status: Loading<Status> }) {
  const { run } = useActions();
  return (
    <Panel title="Health checks">
      <Loaded from={status} what="the checks">
        {({ doctor }) => {
          const checks = Object.entries(doctor.checks);
          const having = (wanted: Check["status"]) => checks.filter(([, check]) => check.status === wanted);
          return (
            <>
              <Checks checks={[...having("fail"), ...having("warn")]} />
              <details>
                <summary>{count(having("pass").length, "check passes", "checks pass")}</summary>
                <Checks checks={having("pass")} />
              </details>
            </>
          );
        }}
      </Loaded>
      <p className="ts-line ts-hint">
        Download <Link onClick={() => void run(diagnostics)}>diagnostics</Link>
        <Link onClick={() => void run(evaluation)}>a sample evaluation</Link>
      </p>
    </Panel>
  );
}

function Checks({ checks }: { checks: [string, Check][] }) {
  return (
    <ul className="ts-rows">
      {checks.map(([name, { status, message }]) => (
        <li key={name}>
          <div>
            {name.replaceAll("_", " ")}
            <p className="ts-hint">
              <Prose>{sentence(message)}</Prose>
            </p>
          </div>
          <Tag tone={TONES[status]}>{status}</Tag>
        </li>
      ))}
    </ul>
  );
}

export function PrivacyPanel() {
  return (
    <Panel title="Privacy">
      <Loaded from={useLoading<{ privacy: Privacy }>("/privacy")} what="the privacy report">
        {({ privacy: { notes, disclosures, files } }) => (
          <>
            {notes.map((note) => (
              <p
                key={note}
                className={disclosures.some(({ message }) => message === note) ? "ts-warn" : "ts-hint"}
              >
                <Prose>{note}</Prose>
              </p>
            ))}
            <details>
              <summary>The files</summary>
              <ul className="ts-rows">
                {files.map(({ path, holds, exists }) => (
                  <li key={path}>
                    <div>
                      <code>{path}</code>
                      <p className="ts-hint">{sentence(exists ? holds : `${holds} (not there yet)`)}</p>
                    </div>
                  </li>
                ))}
              </ul>
            </details>
          </>
        )}
      </Loaded>
    </Panel>
  );
}

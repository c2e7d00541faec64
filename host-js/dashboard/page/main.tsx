/** The preview as a page of its own, on a catalog that the user drops in. */

import "../styles/page.css";

import { dump } from "js-yaml";
import { useEffect, useRef, useState } from "react";
import { createRoot } from "react-dom/client";

import { inspect } from "../preview/engine.js";
import { Preview } from "../preview/Preview.js";
import type { Source } from "../preview/types.js";
import { Dialog } from "../ui/Dialog.js";
import { count, messageOf, sentence } from "../ui/format.js";
import { Button } from "../ui/kit.js";
import { Blank } from "../ui/parts.js";
import { readCatalog } from "./catalog.js";

const FEW_WARNINGS = 3;
const MOST_WARNINGS = 100;

const component = Uint8Array.from(atob(COMPONENT_BASE64), (byte) => byte.charCodeAt(0)).buffer;
const sourceOf = (catalog: string): Source => ({
  component,
  catalog,
  settings: {},
  learned: "",
  request: {},
});

function Page() {
  const [shown, setShown] = useState(() => ({
    name: "the example catalog",
    source: sourceOf(EXAMPLE_CATALOG),
    warnings: [] as string[],
  }));
  const [fault, setFault] = useState("");
  const [yaml, setYaml] = useState("");
  const picker = useRef<HTMLInputElement>(null);

  async function open(file: File | undefined) {
    if (!file) return;
    try {
      const source = sourceOf(await readCatalog(file));
      const { names, warnings } = await inspect(source);
      if (!names.length) throw new Error("none of its entries is a tool with a `name`");
      setShown({ name: file.name, source, warnings });
      setFault("");
    } catch (error) {
      setFault(`${file.name}: ${messageOf(error)}. The preview still shows the earlier catalog.`);
    }
    // A file can be dropped anywhere, and what is said of it stands at the top.
    scrollTo(0, 0);
  }

  useEffect(() => {
    document.ondragover = (event) => event.preventDefault();
    document.ondrop = (event) => {
      if (!event.dataTransfer?.files.length) return;
      event.preventDefault();
      void open(event.dataTransfer.files[0]);
    };
  }, []);

  return (
    <div className="ts">
      <header className="ts-masthead">
        <div>
          <h1>Tool Slimmer</h1>
          <p className="ts-hint">
            Previewing <strong>{shown.name}</strong>. Drop a JSON or YAML file of tools anywhere to try your
            own. Nothing leaves this page.
          </p>
        </div>
        <Button outlined onClick={() => picker.current?.click()}>
          Open a catalog
        </Button>
        <input
          ref={picker}
          type="file"
          hidden
          onChange={({ target }) => {
            void open(target.files?.[0]);
            target.value = "";
          }}
        />
      </header>
      {fault && <Blank failed title="That file cannot be used" text={fault} />}
      {shown.warnings.length > 0 && <Warnings {...shown} />}
      <Preview
        source={shown.source}
        keepLabel="Show as YAML"
        onKeep={(_, settings) => setYaml(dump({ tool_slimmer: settings }))}
      />
      {yaml && <Yaml text={yaml} onClose={() => setYaml("")} />}
    </div>
  );
}

function Warnings({ name, warnings }: { name: string; warnings: string[] }) {
  return (
    <details className="ts-aside ts-hint" open={warnings.length <= FEW_WARNINGS}>
      <summary>
        {name} has {count(warnings.length, "entry", "entries")} that cannot be used in full
      </summary>
      <ul>
        {warnings.slice(0, MOST_WARNINGS).map((warning, at) => (
          <li key={at}>{sentence(warning)}.</li>
        ))}
      </ul>
    </details>
  );
}

function Yaml({ text, onClose }: { text: string; onClose: () => void }) {
  const [isRefused, setRefused] = useState(false);
  // A page that is served without TLS has no clipboard at all.
  const copy = async () => navigator.clipboard.writeText(text);
  return (
    <Dialog
      title="Your settings"
      onClose={onClose}
      action={<Button onClick={() => void copy().then(onClose, () => setRefused(true))}>Copy</Button>}
    >
      <p className="ts-hint">Add these to Hermes&apos;s config.yaml, or pass them to the library.</p>
      <pre className="ts-diff">{text}</pre>
      {isRefused && <p role="alert">The browser refused to copy. Select the text and copy it by hand.</p>}
    </Dialog>
  );
}

createRoot(document.getElementById("page") as HTMLElement).render(<Page />);

/** The preview as a page of its own, on a catalog that the user drops in. */

import "../styles/page.css";

import { dump } from "js-yaml";
import { useEffect, useRef, useState } from "react";
import { createRoot } from "react-dom/client";

import { Preview } from "../preview/Preview.js";
import type { Source } from "../preview/types.js";
import { Dialog } from "../ui/Dialog.js";
import { messageOf } from "../ui/format.js";
import { Button } from "../ui/kit.js";
import { Blank } from "../ui/parts.js";
import { readCatalog } from "./catalog.js";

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
  }));
  const [fault, setFault] = useState("");
  const [yaml, setYaml] = useState("");
  const picker = useRef<HTMLInputElement>(null);

  async function open(file: File | undefined) {
    if (!file) return;
    try {
      setShown({ name: file.name, source: sourceOf(await readCatalog(file)) });
      setFault("");
    } catch (error) {
      setFault(`${file.name}: ${messageOf(error)}.`);
    }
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
      <Preview
        source={shown.source}
        keepLabel="Show as YAML"
        onKeep={(changes) => setYaml(dump({ tool_slimmer: changes }))}
      />
      {yaml && (
        <Dialog
          title="Your settings"
          onClose={() => setYaml("")}
          action={
            <Button onClick={() => void navigator.clipboard.writeText(yaml).then(() => setYaml(""))}>
              Copy
            </Button>
          }
        >
          <p className="ts-hint">Add these to Hermes&apos;s config.yaml, or pass them to the library.</p>
          <pre className="ts-diff">{yaml}</pre>
        </Dialog>
      )}
    </div>
  );
}

createRoot(document.getElementById("page") as HTMLElement).render(<Page />);

/** The notice of the last action, and the ways to reach its Undo. */

import { useEffect, useRef } from "react";

import { Button } from "../ui/kit.js";
import { Link, Prose } from "../ui/parts.js";
import { useFreshness } from "./loading.js";
import type { Notice, Undo } from "./queue.js";

/** Where Ctrl+Z is not ours: in a field, which has an undo of its own, and in a dialog. */
const TAKEN = 'textarea, input:not([type="checkbox"]), dialog';

function isUndoKey({ key, ctrlKey, metaKey, shiftKey, altKey, target }: KeyboardEvent): boolean {
  const isOurs = target instanceof Element && target.matches("body, .ts *") && !target.closest(TAKEN);
  return isOurs && key.toLowerCase() === "z" && (ctrlKey || metaKey) && !shiftKey && !altKey;
}

interface Props {
  notice?: Notice;
  onUndo: (undo: Undo) => void;
  onDismiss: () => void;
}

export function NoticeBar({ notice, onUndo, onDismiss }: Props) {
  const { pending } = useFreshness();
  const box = useRef<HTMLDivElement>(null);
  /** The control that last had the focus outside the notice. */
  const origin = useRef<HTMLElement>(null);
  const undo = notice?.undo;

  // The notice takes the focus if no control has it any more, which puts Undo one Tab away.
  useEffect(() => {
    if (document.activeElement === document.body) box.current?.focus({ preventScroll: true });
  }, [notice, pending]);

  useEffect(() => {
    function follow({ target }: FocusEvent) {
      if (target instanceof HTMLElement && !box.current?.contains(target)) origin.current = target;
    }
    addEventListener("focusin", follow);
    return () => removeEventListener("focusin", follow);
  }, []);

  // A menu or a switch keeps the focus after its edit, however far from the notice it is.
  useEffect(() => {
    function listen(event: KeyboardEvent) {
      if (!undo || !isUndoKey(event)) return;
      event.preventDefault();
      onUndo(undo);
    }
    addEventListener("keydown", listen);
    return () => removeEventListener("keydown", listen);
  }, [undo, onUndo]);

  function dismiss() {
    origin.current?.focus({ preventScroll: true });
    onDismiss();
  }

  return (
    <div role="status" aria-label="Notice" className="ts-notices">
      {notice && (
        <div ref={box} tabIndex={-1} className="ts-notice" data-tone={notice.tone}>
          <p>
            <Prose>{notice.text}</Prose>
          </p>
          {undo && (
            <>
              <Button aria-keyshortcuts="Control+Z Meta+Z" onClick={() => onUndo(undo)}>
                {notice.isOfEarlier ? "Undo the last edit" : "Undo"}
              </Button>
              <kbd className="ts-hint ts-roomy">Ctrl+Z</kbd>
            </>
          )}
          <Link label="Dismiss" onClick={dismiss}>
            ×
          </Link>
        </div>
      )}
    </div>
  );
}

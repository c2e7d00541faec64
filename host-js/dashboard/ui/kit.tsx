/** Hermes's own components, with plain ones in their place on the static page. */

import type { ComponentProps, ComponentType } from "react";

type ButtonProps = ComponentProps<"button"> & { outlined?: boolean; size?: "sm" };

export interface Kit {
  Button: ComponentType<ButtonProps>;
  Card: ComponentType<ComponentProps<"div">>;
  CardTitle: ComponentType<ComponentProps<"h3">>;
}

const kit: Kit = window.__HERMES_PLUGIN_SDK__?.components ?? {
  Button: ({ outlined, size, ...props }) => <button {...props} data-outlined={outlined} data-size={size} />,
  Card: (props) => <div {...props} />,
  CardTitle: (props) => <h3 {...props} />,
};

export const { Card, CardTitle } = kit;

/** It is never `disabled` to the browser, which would take the focus from it. */
export function Button({ disabled, onClick, ...props }: ButtonProps) {
  const state = disabled ? { "aria-disabled": true } : { onClick };
  return <kit.Button type="button" size="sm" className="ts-button" {...state} {...props} />;
}

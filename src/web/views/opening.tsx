// A row that opens. With a script, which row is open is part of the address. Without one, the browser opens it.

import type { ComponentChildren } from "preact";
import type { Address } from "./address.js";

/** Undefined where no script runs. */
export interface Navigation {
  address: Address;
  go(address: Address, replace?: boolean): void;
}

interface Props {
  item: string;
  navigation?: Navigation;
  summary: ComponentChildren;
  /** Made only for the open row, since there can be hundreds. */
  children(): ComponentChildren;
}

export function Opening({ item, navigation, summary, children }: Props) {
  const isOpen = navigation?.address.item === item;
  return (
    <details open={isOpen}>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: A summary is a button, and keys click it too. */}
      <summary
        onClick={(event) => {
          event.preventDefault();
          navigation?.go({ ...navigation.address, item: isOpen ? undefined : item });
        }}
      >
        {summary}
      </summary>
      {(isOpen || !navigation) && children()}
    </details>
  );
}

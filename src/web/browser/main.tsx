// The page's entry, in the browser.

import { render } from "preact";
import { App } from "./app.js";
import { followAddress } from "./navigation.js";
import { keepInTouch } from "./server.js";

keepInTouch();
followAddress();
render(<App />, document.getElementById("page") as HTMLElement);

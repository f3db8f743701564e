/** For a page whose only need of a script is to keep itself up to date. */

import { keepFresh } from "./live.js";

if (document.querySelector("[data-refresh]")) keepFresh();

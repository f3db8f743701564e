/** Waiting for the machine's ranking, and opening the board once there is one. */

import { follow } from "../live.js";

follow(location.href, (page) => page.getElementById("ranking") || location.reload());

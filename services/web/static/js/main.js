// Each part says which panels it shows, and sends what the user does. To add one, list it here.

import "./call-bar.js";
import "./camera.js";
import "./charts.js";
import "./composer.js";
import "./conversation.js";
import "./facts.js";
import "./health.js";
import "./listening.js";
import "./notices.js";
import "./privacy.js";
import "./settings.js";
import "./tasks.js";
import "./usage.js";
import { byId } from "./dom.js";
import { connect, watch } from "./connection.js";

watch(["connection"], (connection) => {
  byId("gate").hidden = connection.state !== "locked";
  byId("page").hidden = connection.state === "locked";
});

connect();

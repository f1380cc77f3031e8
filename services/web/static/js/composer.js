// The box to type in. Words that do not reach the record are put back in it.

import { byId, setText } from "./dom.js";
import { number } from "./format.js";
import { send, watch } from "./connection.js";

const ARRIVAL_MS = 5000;
const AWAY = "Deskmate is disconnected, so that was not sent. Send it again in a moment.";

const box = byId("typed");
const onTheWay = new Map();
let limit = Infinity;

const hint = (text) => setText(byId("typed-hint"), text);

watch(["limits"], (limits) => (limit = limits.typed_characters));
watch(["refusal"], hint);
watch(["turns"], (turns) => {
  for (const { id } of turns) {
    clearTimeout(onTheWay.get(id));
    onTheWay.delete(id);
  }
});

box.addEventListener("input", checkLength);
box.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  box.form.requestSubmit();
});
box.form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (box.value.trim() && checkLength()) submit(box.value.trim().toWellFormed());
});
byId("suggestions").addEventListener("click", ({ target }) => {
  if (!target.matches("button")) return;
  box.value = target.textContent;
  box.focus();
});

/** Used instead of `maxlength`, which would silently truncate a paste. */
function checkLength() {
  const over = [...box.value.trim()].length - limit;
  box.setAttribute("aria-invalid", over > 0);
  hint(over > 0 ? `A turn holds ${number(limit)} characters. Shorten this by ${number(over)}.` : "");
  return over <= 0;
}

function submit(text) {
  const id = `page-${crypto.randomUUID()}`;
  if (!send("user_typed", { turn_id: id, text })) return hint(AWAY);
  box.value = "";
  byId("scroll").scrollTop = byId("scroll").scrollHeight;
  const putBack = () => {
    onTheWay.delete(id);
    box.value = `${text}\n${box.value}`.trim();
    hint(AWAY);
  };
  onTheWay.set(id, setTimeout(putBack, ARRIVAL_MS));
}

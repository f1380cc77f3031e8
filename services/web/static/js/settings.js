// The settings dialog. Only what was edited is sent, and an edit is kept until it has been saved.

import { advice } from "./advice.js";
import { byId, h, sync } from "./dom.js";
import { number } from "./format.js";
import { send, watch } from "./connection.js";

const dialog = byId("settings");
const edits = new Map(); // by key: what it `was` when the edit began, and what it is set `to`
let form = null;
let outcome = null;
let health = {};

byId("settings-open").addEventListener("click", () => {
  if (outcome?.state === "saved") showOutcome(null);
  send("settings_opened");
  dialog.showModal();
});
byId("settings-close").addEventListener("click", () => dialog.close());
byId("settings-undo").addEventListener("click", () => {
  edits.clear();
  showOutcome(null);
  draw();
});

byId("settings-form").addEventListener("submit", (event) => {
  event.preventDefault();
  const limit = form.most_characters;
  const [setting] = [...edits].find(([, { to }]) => to?.length > limit) ?? [];
  if (setting) return refuse(`This holds ${number(limit)} characters at most.`, setting);
  if (!send("settings_submitted", { changes: Object.fromEntries(edits) })) {
    return refuse("Deskmate is disconnected, so nothing was saved. Save again in a moment.");
  }
  showOutcome({ state: "working", text: "Saving…" });
  draw(); // without the last refusal's mark
});

watch(["settings"], (settings) => {
  form = settings;
  draw();
});

watch(["suggestions"], (suggestions) => {
  const list = ([key, names]) =>
    h("datalist", { id: `names-${key}` }, names.map((value) => h("option", { value })));
  byId("settings-names").replaceChildren(...Object.entries(suggestions).map(list));
});

watch(["saving"], (saving) => {
  if (saving.state === "refused") return refuse(saving.text, saving.setting);
  showOutcome(saving);
  if (saving.state !== "saved") return;
  edits.clear();
  draw();
});

watch(["health"], (latest) => {
  health = latest;
  showServices();
});

watch(["connection"], (connection) => {
  byId("settings-open").disabled = connection.state !== "open";
  if (connection.state === "open" && dialog.open) send("settings_opened");
  else if (outcome?.state === "working") refuse("Deskmate went away before it answered. Save again.");
});

function refuse(text, setting) {
  const field = Object.values(form.groups).flat().find(({ key }) => key === setting);
  // The user has now seen the conflict, so the next save may overwrite the other change.
  if (field && edits.has(setting)) edits.get(setting).was = field.value;
  showOutcome({ state: "refused", text: field ? "Nothing was saved." : text, setting, error: text });
  draw();
  byId(`note-${setting}`)?.scrollIntoView({ block: "center" });
  byId(`setting-${setting}`)?.focus();
}

function showOutcome(news) {
  outcome = news;
  byId("settings-outcome").dataset.state = news?.state ?? "";
  byId("settings-outcome").replaceChildren(...advice(news?.text ?? ""));
  byId("settings-fields").disabled = news?.state === "working";
  showServices();
  showButtons();
}

/** A value can be valid and still not work, which only its service can tell. */
function showServices() {
  const ailing = (outcome?.services ?? []).filter((name) => health[name] && health[name].state !== "ready");
  sync(byId("settings-services"), ailing.map((name) => [name, health[name]]), ([name, { state, detail }]) =>
    h("li.status", { "data-state": state }, `${name} is ${state}. `, advice(detail)),
  );
}

function showButtons() {
  const idle = edits.size === 0 || outcome?.state === "working";
  byId("settings-save").disabled = byId("settings-undo").disabled = idle;
}

function draw() {
  for (const { key, fixed_by: fixed } of Object.values(form.groups).flat()) if (fixed) edits.delete(key);
  const group = ([title, fields]) => h("fieldset", {}, h("legend", {}, title), fields.map(row));
  const problem = form.problem ? [h("p.problem", {}, advice(form.problem))] : [];
  byId("settings-fields").replaceChildren(...problem, ...Object.entries(form.groups).map(group));
  byId("settings-file").textContent = form.file;
  showButtons();
}

function row(field) {
  const { key, label, control, fixed_by: fixed } = field;
  const input = CONTROLS[control](field, edits.has(key) ? edits.get(key).to : field.value);
  const error = outcome?.setting === key && outcome.error;
  input.id = `setting-${key}`;
  input.disabled = Boolean(fixed);
  input.setAttribute("aria-describedby", `note-${key}`);
  input.setAttribute("aria-invalid", Boolean(error));
  const removable = control === "secret" && field.value && !fixed && !edits.has(key);
  const click = () => {
    edit(field, null);
    draw();
    byId(input.id).focus();
  };
  const note = error || (fixed ? `Fixed by ${fixed}.` : field.hint);
  return h(
    `div.field.${control}-field`,
    {},
    h("label", { for: input.id }, label),
    h("div.control", {}, input, removable && h("button", { type: "button", click }, "Remove")),
    h(error ? "p.note.error" : "p.note", { id: `note-${key}` }, advice(note)),
  );
}

function edit({ key, value }, to) {
  if (to === (value ?? "")) edits.delete(key);
  else edits.set(key, { was: edits.has(key) ? edits.get(key).was : value, to });
  if (outcome?.state === "saved") showOutcome(null);
  showButtons();
}

function box(tag, field, value, attributes, read = (text) => text) {
  const input = ({ target }) => edit(field, read(target.value));
  const node = h(tag, { placeholder: field.blank, autocomplete: "off", input, ...attributes });
  node.value = value ?? "";
  return node;
}

const VERBATIM = { spellcheck: false, autocapitalize: "off" };

const CONTROLS = {
  line: (field, value) => box("input", field, value, { list: `names-${field.key}`, ...VERBATIM }),
  text: (field, value) => box("textarea", field, value, { rows: 4 }),
  number: (field, value) =>
    box("input", field, value, { inputmode: "decimal" }, (text) => Number(text.replace(",", ".")) || text),
  secret(field, value) {
    const placeholder = value === null ? "Removed when you save" : field.value ? "Saved, and never shown" : field.blank;
    const typed = typeof value === "string" ? value : "";
    const attributes = { type: "password", autocomplete: "new-password", placeholder };
    return box("input", field, typed, attributes, (text) => text.trim() || field.value);
  },
  choice(field, value) {
    const options = Object.entries(field.choices).map(([value, text]) => h("option", { value }, text));
    const node = h("select", { input: () => edit(field, node.value) }, options);
    node.value = value;
    return node;
  },
  switch(field, value) {
    const node = h("input", { type: "checkbox", input: () => edit(field, node.checked) });
    node.checked = value;
    return node;
  },
};

// Draws the server's state. Names of files and classes are only ever set as text.
const $ = (id) => document.getElementById(id);
const percent = (share) => `${(100 * share).toFixed(share < 0.2 ? 1 : 0)}%`;
const nameOf = (label) => (label === null ? "No class" : label === undefined ? "Not labelled yet" : label);

let state;
let edits = []; // Unconfirmed: each is a list of tiles with their new labels, so that one can be undone
let selected = [];
let showLeftOver = false;
let busy = false;

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function shape(tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

function say(message) {
  $("message").textContent = message ?? "";
  $("message").hidden = !message;
}

// ---- The batch, with the person's edits

function classNames() {
  const all = [...state.classes.map((each) => each.name), ...edits.flat().map((tile) => tile.label)];
  return [...new Set(all)].filter((name) => typeof name === "string");
}

// A class of one character has that key. Any other takes a free letter of its name, or else any free key.
function classKeys() {
  const keys = new Map([["-", null]]);
  const names = classNames();
  for (const name of names) if (/^[0-9a-zA-Z]$/.test(name)) keys.set(name, name);
  for (const name of names.filter((name) => keys.get(name) !== name)) {
    const wishes = [...name.toLowerCase(), ..."1234567890abcdefghijklmnopqrstuvwxyz"];
    const key = wishes.find((key) => /[0-9a-z]/.test(key) && !keys.has(key));
    if (key) keys.set(key, name);
  }
  return keys;
}

function tiles() {
  const hasGuesses = state.classes.length > 2;
  const offered = state.audit?.done && !showLeftOver ? [] : state.batch;
  const guessed = offered.map((tile) => ({ ...tile, label: tile.label ?? (hasGuesses ? null : undefined) }));
  const byRow = new Map([...guessed, ...edits.flat()].map((tile) => [tile.row, tile]));
  const order = [undefined, ...classNames().sort(new Intl.Collator([], { numeric: true }).compare), null];
  return [...byRow.values()].sort((a, b) => order.indexOf(a.label) - order.indexOf(b.label));
}

function edit(changed) {
  edits = changed;
  try {
    sessionStorage.setItem("edits", JSON.stringify({ version: state.version, edits }));
  } catch {} // A notebook's frame may have no storage
}

function storedEdits() {
  try {
    const stored = JSON.parse(sessionStorage.getItem("edits"));
    return stored.version === state.version ? stored.edits : [];
  } catch {
    return [];
  }
}

function assign(label) {
  const before = tiles();
  const chosen = before.filter((tile) => selected.includes(tile.row));
  if (!chosen.length) return say("Select a picture first.");
  edit([...edits, chosen.map((tile) => ({ ...tile, label, yours: true }))]);
  selected = [(before[before.indexOf(chosen.at(-1)) + 1] ?? chosen.at(-1)).row];
  drawBatch();
}

function select(row, { shiftKey, ctrlKey, metaKey } = {}) {
  const rows = tiles().map((tile) => tile.row);
  const [from, to] = [rows.indexOf(selected[0] ?? row), rows.indexOf(row)];
  const range = rows.slice(Math.min(from, to), Math.max(from, to) + 1);
  if (shiftKey) selected = from <= to ? range : range.reverse();
  else if (!ctrlKey && !metaKey) selected = [row];
  else selected = selected.includes(row) ? selected.filter((other) => other !== row) : [...selected, row];
  showSelection();
}

function move(event) {
  const all = [...document.querySelectorAll(".tile")];
  const here = all.find((tile) => +tile.dataset.row === selected.at(-1)) ?? all[0];
  if (!here) return;
  const down = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const distance = (tile) => 9 * Math.abs(tile.offsetTop - here.offsetTop) + Math.abs(tile.offsetLeft - here.offsetLeft);
  const next = down
    ? all.filter((tile) => down * (tile.offsetTop - here.offsetTop) > 9).sort((a, b) => distance(a) - distance(b))[0]
    : all[all.indexOf(here) + (event.key === "ArrowRight" ? 1 : -1)];
  select(+(next ?? here).dataset.row, { shiftKey: event.shiftKey });
}

function enlarge() {
  const tile = tiles().find((tile) => tile.row === selected.at(-1));
  if (!tile) return;
  $("large").querySelector("img").src = `large/${tile.row}`;
  $("large").querySelector("p").textContent = `${tile.name}: ${nameOf(tile.label)}`;
  $("large").showModal();
}

// ---- Drawing

function showSelection() {
  for (const tile of document.querySelectorAll(".tile")) {
    const isLast = +tile.dataset.row === selected.at(-1);
    tile.setAttribute("aria-pressed", selected.includes(+tile.dataset.row));
    tile.tabIndex = isLast || !selected.length ? 0 : -1;
    if (isLast) tile.focus();
  }
}

function drawTile(tile) {
  const [kind, caption] = tile.yours ? ["yours", "yours"] : tile.told ? ["again", "look again"] : ["", "guess"];
  const button = make(
    "button",
    { className: `tile ${kind}`, title: tile.name, onclick: (event) => select(tile.row, event), ondblclick: enlarge },
    make("img", { src: `small/${tile.row}`, alt: tile.name }),
    tile.label === undefined ? "" : caption,
  );
  button.dataset.row = tile.row;
  return button;
}

function drawBatch() {
  const all = tiles();
  const keys = new Map([...classKeys()].map(([key, name]) => [name, key]));
  const key = (name) => (keys.has(name) ? make("kbd", { textContent: keys.get(name) }) : "");
  const groups = [...new Set(all.map((tile) => tile.label))].map((label) => {
    const own = all.filter((tile) => tile.label === label).map(drawTile);
    return make("section", {}, make("h2", { textContent: nameOf(label) }), make("div", {}, ...own));
  });
  $("batch").replaceChildren(...groups);
  const choice = (name) => make("button", { onclick: () => assign(name) }, ...(keys.get(name) === name ? [key(name)] : [key(name), " ", nameOf(name)]));
  $("choices").replaceChildren(...[...classNames().sort(), null].map(choice));
  $("known").replaceChildren(...classNames().map((value) => make("option", { value })));
  const ready = all.filter((tile) => tile.label !== undefined).length;
  Object.assign($("confirm"), { textContent: ready ? `Confirm ${ready}` : "Confirm", disabled: !ready });
  $("choices").hidden = $("typing").hidden = $("enlarge").hidden = $("confirm").hidden = !all.length;
  $("undo").disabled = !edits.length && !state.can_undo;
  selected = selected.filter((row) => all.some((tile) => tile.row === row));
  if (!selected.length && all.length) selected = [all[0].row];
  showSelection();
}

function drawHistory() {
  const points = state.history;
  const [, error, low, high] = points.at(-1) ?? [];
  $("error-title").textContent = state.audit ? "Estimated error before the audit" : "Estimated error";
  $("estimate").textContent = points.length
    ? `${percent(error)} of the guesses (95% interval ${percent(low)} to ${percent(high)})`
    : "It needs a few labels of two classes or more.";
  $("history").toggleAttribute("hidden", !points.length);
  if (!points.length) return;
  const most = points.at(-1)[0];
  const top = Math.ceil(10 * Math.max(0.01, ...points.map((point) => point[3]))) / 10;
  const x = (labels) => 38 + (250 * labels) / most;
  const y = (share) => 110 - (100 * share) / top;
  const line = (column) => points.map((point) => `${x(point[0])},${y(point[column])}`);
  $("history").replaceChildren(
    ...[0, top / 2, top].flatMap((share) => [
      shape("line", { x1: 38, x2: 288, y1: y(share), y2: y(share) }),
      shape("text", { x: 33, y: y(share) + 4, "text-anchor": "end" }, `${Math.round(100 * share)}%`),
    ]),
    shape("text", { x: 38, y: 125 }, "0"),
    shape("text", { x: 288, y: 125, "text-anchor": "end" }, `${most} labels`),
    shape("polygon", { points: [...line(2), ...line(3).reverse()].join(" ") }),
    shape("polyline", { points: line(1).join(" ") }),
    shape("circle", { cx: x(most), cy: y(error), r: 3 }),
  );
}

function drawClass({ name, count, examples }) {
  const lookAgain = (tile) => () => {
    edit([...edits, [tile]]);
    selected = [tile.row];
    drawBatch();
  };
  const picture = (tile) =>
    make("button", { title: "Look again", onclick: lookAgain(tile) }, make("img", { src: `small/${tile.row}`, alt: tile.name }));
  const rename = () => {
    $("new-name").value = name;
    ask("renaming", () => send("rename", { old: name, new: $("new-name").value.trim() }));
    $("new-name").select();
  };
  const [, all, low, high] = state.audit?.counts.find((each) => each[0] === name) ?? [];
  const label = make("button", { className: "name", title: "Rename or merge", onclick: rename }, nameOf(name));
  label.disabled = name === null || Boolean(state.audit);
  const figure = make("span", { className: "quiet" }, all === undefined ? ` · ${count} labelled` : ` · ${all} in all (${low}–${high})`);
  return make("li", {}, make("span", {}, label, figure), make("span", {}, ...examples.map(picture)));
}

function draw() {
  const { audit } = state;
  document.title = $("title").textContent = `Labelling ${state.title}`;
  $("progress").textContent = `${state.labelled.toLocaleString()} of ${state.size.toLocaleString()} pictures labelled by you`;
  $("advice").textContent = state.advice;
  $("results").hidden = !audit;
  $("finish").hidden = Boolean(audit);
  $("finish").disabled = state.classes.length < 3;
  if (audit) {
    $("proof").textContent = audit.words;
    $("written").textContent = `In ${state.out}: results.csv, counts.csv, proof.txt, model.npz and report.html.`;
    $("written").hidden = $("sort").hidden = !audit.done;
    $("left-over").hidden = !audit.done || !audit.left_over || showLeftOver;
    $("left-over").textContent = `Check the ${audit.left_over.toLocaleString()} left over`;
  }
  const notices = [...state.unreadable.map((fault) => `Skipped ${fault}`), ...state.notices];
  $("notices").hidden = !notices.length;
  $("notices").querySelector("summary").textContent = `Skipped pictures and warnings: ${notices.length}`;
  $("notices").querySelector("ul").replaceChildren(...notices.map((text) => make("li", { className: "quiet" }, text)));
  $("classes").previousElementSibling.hidden = !state.labelled;
  $("classes").replaceChildren(...state.classes.filter((each) => each.count).map(drawClass));
  drawHistory();
  drawBatch();
}

// ---- Talking to the server

async function send(action, given) {
  if (busy) return;
  busy = true;
  $("busy").hidden = false;
  try {
    const body = given && JSON.stringify({ ...given, version: state.version });
    const headers = { "Content-Type": "application/json" };
    const response = await fetch(action, given && { method: "POST", headers, body });
    const answer = await response.json();
    say(answer.message);
    if (answer.version) state.version = answer.version;
    if (!answer.state) return;
    const isRenamed = action === "rename" && response.ok;
    const renamed = (tile) => (tile.label === given.old ? { ...tile, label: given.new } : tile);
    state = answer.state;
    edit(isRenamed ? edits.map((step) => step.map(renamed)) : storedEdits());
    showLeftOver &&= Boolean(state.audit?.done);
    selected = [];
    scrollTo(0, 0);
    draw();
  } catch {
    say("The server does not answer. Start srm-nb label again, and open the address that it prints.");
  } finally {
    busy = false;
    $("busy").hidden = true;
  }
}

function ask(id, then) {
  $(id).returnValue = "";
  $(id).onclose = () => $(id).returnValue === "yes" && then();
  $(id).showModal();
}

function confirm() {
  const ready = tiles().filter((tile) => tile.label !== undefined);
  if (ready.length) send("tell", { rows: ready.map((tile) => tile.row), labels: ready.map((tile) => tile.label) });
}

function undo() {
  if (!edits.length) return state.can_undo && send("undo", {});
  selected = edits.at(-1).map((tile) => tile.row);
  edit(edits.slice(0, -1));
  drawBatch();
}

$("confirm").onclick = (event) => event.detail < 2 && confirm(); // A double click would confirm the next batch unseen
$("undo").onclick = undo;
$("enlarge").onclick = enlarge;
$("sort").onclick = () => send("sort", {});
$("reopen").onclick = () => send("reopen", {});
$("finish").onclick = () =>
  edits.length
    ? say("Confirm or undo your changes first.")
    : ask("finishing", () => send("finish", { target: $("target").value / 100 }));
$("left-over").onclick = () => {
  showLeftOver = true;
  draw();
};
$("typing").onsubmit = (event) => {
  event.preventDefault();
  if ($("typed").value.trim()) assign($("typed").value.trim());
  $("typed").value = "";
};

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Escape" && target === $("typed")) showSelection();
  if (!state || busy || target.matches("input") || document.querySelector("dialog[open]") || event.altKey) return;
  const onBatch = target.matches(".tile, body");
  const keys = classKeys();
  if (event.ctrlKey || event.metaKey) {
    if (key !== "z") return;
    undo();
  } else if (key.startsWith("Arrow")) move(event);
  else if (key === "Enter" && onBatch) event.repeat || confirm();
  else if (key === " " && onBatch) enlarge();
  else if (key === "/") $("typed").focus();
  else if (keys.has(key)) assign(keys.get(key));
  else return;
  event.preventDefault();
});

send("state");

// Draws the server's state. Names of files and classes are only ever set as text.
const $ = (id) => document.getElementById(id);
const percent = (share) => `${(100 * share).toFixed(share < 0.2 ? 1 : 0)}%`;
const nameOf = (label) => (label === null ? "No class" : label === undefined ? "Not labelled yet" : label);

let state;
let edits = []; // Unconfirmed: each is a list of tiles with their new labels, so that one can be undone
let selected = [];
let keys = new Map(); // Each class's key, by its name
let found = null; // Labelled pictures that are shown in place of the batch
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

// A class of one character takes that key. Any other takes a free letter of its name, or else any free key.
// A key that is given stays with its class.
function giveKeys() {
  const names = classNames();
  keys = new Map([...keys].filter(([name]) => names.includes(name)));
  for (const name of [...names.filter((name) => name.length === 1), ...names]) {
    const own = /^[A-Z]$/.test(name) ? name : name.toLowerCase();
    const taken = new Set(keys.values());
    const key = [...own, ..."1234567890abcdefghijklmnopqrstuvwxyz"].find((key) => /[0-9a-zA-Z]/.test(key) && !taken.has(key));
    if (key && !keys.has(name)) keys.set(name, key);
  }
}

function tiles() {
  const hasGuesses = state.classes.length > 2;
  const offered = state.audit?.done && !showLeftOver ? [] : state.batch;
  const guessed = offered.map((tile) => ({ ...tile, label: tile.label ?? (hasGuesses ? null : undefined) }));
  const byRow = new Map((found?.tiles ?? [...guessed, ...edits.flat()]).map((tile) => [tile.row, tile]));
  const order = [undefined, ...classNames().sort(new Intl.Collator([], { numeric: true }).compare), null];
  return [...byRow.values()].sort((a, b) => order.indexOf(a.label) - order.indexOf(b.label));
}

function edit(changed) {
  edits = changed;
  giveKeys();
  try {
    sessionStorage.setItem("edits", JSON.stringify({ pile: state.pile, edits, keys: [...keys] }));
  } catch {} // A notebook's frame may have no storage
}

// A reload keeps what is not confirmed yet, unless the pictures have changed.
function restoreEdits() {
  try {
    const stored = JSON.parse(sessionStorage.getItem("edits"));
    if (stored.pile === state.pile) [edits, keys] = [stored.edits, new Map(stored.keys)];
  } catch {}
}

// A typed name that differs from a class only in case or spacing is probably a typing error.
function withClass(typed, then, except) {
  const plain = (name) => name.normalize("NFC").toLowerCase().replace(/[\s_-]+/g, " ");
  if (plain(typed) === "no class") return then(null);
  const twin = classNames().find((name) => name !== except && plain(name) === plain(typed));
  if (!twin || classNames().includes(typed)) return then(typed);
  const [yes, no] = $("alike").querySelectorAll("button");
  $("alike").querySelector("p").textContent = `There is a class “${twin}” already. Is that the one you mean?`;
  [yes.textContent, no.textContent] = [`Yes, “${twin}”`, `No, a new class “${typed}”`];
  ask("alike", () => then(twin), () => then(typed));
}

function assign(label) {
  const before = tiles();
  const chosen = before.filter((tile) => selected.includes(tile.row));
  if (!chosen.length) return say("Select a picture first.");
  if (found) return mend(chosen, label);
  edit([...edits, chosen.map((tile) => ({ ...tile, label, yours: true }))]);
  selected = [(before[before.indexOf(chosen.at(-1)) + 1] ?? chosen.at(-1)).row];
  drawBatch();
}

// ---- Finding a label, and mending it alone

async function find(start = 0) {
  const query = new URLSearchParams({ name: $("find-name").value.trim(), start });
  if ($("find-class").selectedIndex > 0) query.set("class", $("find-class").value);
  const asked = (find.latest = fetch(`found?${query}`).then((response) => response.json()));
  const answer = await asked.catch(() => say(NO_ANSWER));
  if (!answer || asked !== find.latest) return;
  found = answer;
  draw();
}

function findClass(name, row) {
  $("find-class").selectedIndex = 1 + state.classes.findIndex((each) => each.name === name);
  $("find-name").value = "";
  selected = row === undefined ? [] : [row];
  scrollTo(0, 0);
  find(row === undefined ? 0 : state.size); // The examples are the last of their class
}

async function mend(chosen, label) {
  const isSaved = await send("tell", { rows: chosen.map((tile) => tile.row), labels: chosen.map(() => label) });
  if (isSaved) say(`Saved: ${chosen.length > 1 ? `${chosen.length} pictures are` : `${chosen[0].name} is`} now “${nameOf(label)}”.`);
}

// ---- Selecting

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
  $("large").querySelector("img").src = address("large", tile);
  $("large").querySelector("p").textContent = `${tile.name}: ${nameOf(tile.label)}`;
  const why = $("large").querySelector("iframe");
  why.replaceWith(make("iframe", { title: why.title, src: `why/${tile.row}` })); // Never shows the last picture's reasons
  $("large").showModal();
}

// ---- Drawing

const address = (size, tile) => `${size}/${tile.row}?${state.pile}`;

function showSelection() {
  for (const tile of document.querySelectorAll(".tile")) {
    const isLast = +tile.dataset.row === selected.at(-1);
    tile.setAttribute("aria-pressed", selected.includes(+tile.dataset.row));
    tile.tabIndex = isLast || !selected.length ? 0 : -1;
    if (isLast && !$("finder").contains(document.activeElement)) tile.focus();
  }
}

function drawTile(tile) {
  const [kind, caption] = tile.yours || found ? ["yours", "yours"] : tile.told ? ["again", "look again"] : ["", "predicted"];
  const button = make(
    "button",
    { className: `tile ${kind}`, title: tile.name, onclick: (event) => select(tile.row, event), ondblclick: enlarge },
    make("img", { src: address("small", tile), alt: tile.name }),
    tile.label === undefined ? "" : caption,
  );
  button.dataset.row = tile.row;
  return button;
}

function drawBatch() {
  const all = tiles();
  const groups = [...new Set(all.map((tile) => tile.label))].map((label) => {
    const own = all.filter((tile) => tile.label === label).map(drawTile);
    return make("section", {}, make("h2", { textContent: nameOf(label) }), make("div", {}, ...own));
  });
  $("batch").replaceChildren(...groups);
  const choice = (name) => {
    const key = name === null ? "-" : keys.get(name);
    const button = make("button", { onclick: () => assign(name) }, key ? make("kbd", { textContent: key }) : "");
    if (key !== name) button.append(" ", nameOf(name));
    button.classList.toggle("named", key !== name);
    return button;
  };
  $("choices").replaceChildren(...[...classNames().sort(), null].map(choice));
  $("known").replaceChildren(...classNames().map((value) => make("option", { value })));
  const ready = all.filter((tile) => tile.label !== undefined).length;
  Object.assign($("confirm"), { textContent: ready ? `Confirm ${ready}` : "Confirm", disabled: !ready });
  $("choices").hidden = $("typing").hidden = $("enlarge").hidden = !all.length;
  $("confirm").hidden = !all.length || Boolean(found);
  $("undo").disabled = !(edits.length && !found) && !state.can_undo;
  $("redo").disabled = !state.can_redo;
  selected = selected.filter((row) => all.some((tile) => tile.row === row));
  if (!selected.length && all.length) selected = [all[0].row];
  showSelection();
}

function drawHistory() {
  const points = state.history;
  const [error, low, high] = state.estimate ?? [];
  const title = state.audit ? "Estimated error before the audit" : "Estimated error";
  $("error-title").textContent = title;
  $("estimate").textContent = state.estimate
    ? `${title} ${percent(error)} (95% interval ${percent(low)} to ${percent(high)})`
    : "No estimate of the error yet";
  $("error-title").hidden = $("history").toggleAttribute("hidden", !points.length);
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
    shape("circle", { cx: x(most), cy: y(points.at(-1)[1]), r: 3 }),
  );
}

function drawClass({ name, count, examples }) {
  const picture = (tile) =>
    make("button", { title: "Look again", onclick: () => findClass(name, tile.row) }, make("img", { src: address("small", tile), alt: tile.name }));
  const renameTo = (typed) => send("rename", { old: name, new: typed ?? "No class" });
  const rename = () => {
    $("new-name").value = name;
    ask("renaming", () => withClass($("new-name").value.trim(), renameTo, name));
    $("new-name").select();
  };
  const [, all, low, high] = state.audit?.counts.find((each) => each[0] === name) ?? [];
  const label = make("button", { className: "name", title: "Rename or merge", onclick: rename }, nameOf(name));
  label.disabled = name === null || Boolean(state.audit);
  const own = make("button", { className: "all", title: "Show them", onclick: () => findClass(name) }, `${count} labelled`);
  const figure = make("span", { className: "quiet" }, all === undefined ? "" : `, ${all} in all (${low}–${high})`);
  return make("li", {}, make("span", {}, label, " · ", own, figure), make("span", {}, ...examples.slice(state.audit ? -2 : 0).map(picture)));
}

function drawFinder() {
  const chosen = $("find-class").selectedIndex > 0 ? $("find-class").value : undefined;
  const option = ({ name }) => new Option(nameOf(name), name ?? "", false, (name ?? "") === chosen);
  $("find-class").replaceChildren(new Option("All classes"), ...state.classes.map(option));
  $("finder").hidden = $("back").hidden = !found;
  $("find").hidden = Boolean(found);
  $("find").disabled = !state.labelled;
  if (!found) return;
  const end = found.start + found.tiles.length;
  $("find-count").textContent = found.count ? `${found.start + 1} to ${end} of ${found.count}` : "None found";
  $("find-previous").hidden = !found.start;
  $("find-next").hidden = end === found.count;
}

function draw() {
  const { audit } = state;
  document.title = $("title").textContent = `Labelling ${state.title}`;
  $("progress").textContent = `${state.labelled.toLocaleString()} of ${state.size.toLocaleString()} pictures labelled by you`;
  $("advice").textContent = found ? "Select a picture and give it a class. That is saved at once." : state.advice;
  $("results").hidden = !audit || Boolean(found);
  $("results").className = audit?.reached ? "reached" : audit?.done ? "missed" : "";
  $("finish").hidden = Boolean(audit || found);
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
  drawFinder();
  drawHistory();
  drawBatch();
}

// ---- Talking to the server

const NO_ANSWER = "The server does not answer. Start srm-nb label again, and open the address that it prints.";

function takeIn(newState, action, given, isDone) {
  const before = state;
  state = newState;
  if (!before) restoreEdits();
  else if (before.pile !== state.pile) edits = [];
  if (isDone && action === "tell") {
    const untold = (step) => step.filter((tile) => !given.rows.includes(tile.row));
    edits = edits.map(untold).filter((step) => step.length);
  }
  if (isDone && action === "rename") {
    edits = edits.map((step) => step.map((tile) => (tile.label === given.old ? { ...tile, label: given.new } : tile)));
    if (!keys.has(given.new) && keys.has(given.old)) keys.set(given.new, keys.get(given.old));
  }
  const names = classNames();
  const known = [...keys, ...Object.entries(state.keys)].filter(([name]) => names.includes(name));
  keys = new Map();
  for (const [name, key] of known) if (!keys.has(name) && ![...keys.values()].includes(key)) keys.set(name, key);
  edit(edits);
  showLeftOver &&= Boolean(state.audit?.done);
  selected = [];
}

async function send(action, given) {
  if (busy) return false;
  busy = true;
  $("busy").hidden = false;
  try {
    const offered = new Map(keys);
    if (action === "rename" && keys.has(given.old) && !keys.has(given.new)) offered.set(given.new, keys.get(given.old));
    const body = given && JSON.stringify({ ...given, version: state.version, keys: Object.fromEntries(offered) });
    const headers = { "Content-Type": "application/json" };
    const response = await fetch(action, given && { method: "POST", headers, body }).catch(() => null);
    if (!response?.headers.get("Content-Type")?.includes("json")) {
      say(response ? `The server failed with error ${response.status}. Its terminal shows the cause.` : NO_ANSWER);
      return false;
    }
    const answer = await response.json();
    say(answer.message);
    takeIn(answer.state, action, given, response.ok);
    if (found) await find(found.start);
    else scrollTo(0, 0);
    draw();
    return response.ok;
  } finally {
    busy = false;
    $("busy").hidden = true;
  }
}

function ask(id, ifYes, ifNo) {
  $(id).returnValue = "";
  $(id).onclose = () => ({ yes: ifYes, no: ifNo })[$(id).returnValue]?.();
  $(id).showModal();
}

// What is written must not contradict what the page shows.
const onceConfirmed = (then) => () => (edits.length ? say("Confirm or undo your changes first.") : then());

function confirm() {
  const ready = tiles().filter((tile) => tile.label !== undefined);
  if (ready.length && !found) send("tell", { rows: ready.map((tile) => tile.row), labels: ready.map((tile) => tile.label) });
}

function undo() {
  if (!edits.length || found) return state.can_undo && send("undo", {});
  selected = edits.at(-1).map((tile) => tile.row);
  edit(edits.slice(0, -1));
  drawBatch();
}

const redo = () => state.can_redo && send("redo", {});

$("confirm").onclick = (event) => event.detail < 2 && confirm(); // A double click would confirm the next batch unseen
$("undo").onclick = undo;
$("enlarge").onclick = enlarge;
$("redo").onclick = redo;
$("find").onclick = () => findClass(undefined);
$("back").onclick = () => {
  found = find.latest = null;
  say("");
  draw();
};
$("finder").oninput = () => find();
$("finder").onsubmit = (event) => event.preventDefault();
$("find-previous").onclick = () => find(found.start - found.step);
$("find-next").onclick = () => find(found.start + found.step);
$("sort").onclick = onceConfirmed(() => send("sort", {}));
$("reopen").onclick = onceConfirmed(() => send("reopen", {}));
$("finish").onclick = onceConfirmed(() => ask("finishing", () => send("finish", { target: $("target").value / 100 })));
$("left-over").onclick = () => {
  showLeftOver = true;
  draw();
};
$("typing").onsubmit = (event) => {
  event.preventDefault();
  if ($("typed").value.trim()) withClass($("typed").value.trim(), assign);
  $("typed").value = "";
};

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Escape" && target === $("typed")) showSelection();
  if (!state || busy || target.matches("input, select") || document.querySelector("dialog[open]") || event.altKey) return;
  const onBatch = target.matches(".tile, body");
  const classes = new Map([["-", null], ...[...keys].map(([name, own]) => [own, name])]);
  if (event.ctrlKey || event.metaKey) {
    if (key.toLowerCase() !== "z") return;
    (event.shiftKey ? redo : undo)();
  } else if (key.startsWith("Arrow")) move(event);
  else if (key === "Enter" && onBatch) event.repeat || confirm();
  else if (key === " " && onBatch) enlarge();
  else if (key === "/") $("typed").focus();
  else if (classes.has(key)) assign(classes.get(key));
  else return;
  event.preventDefault();
});

send("state");

// The server draws every page. This script sends forms, follows links and presses keys, one at a
// time and in order, so that a marker may type ahead of the answers.

const $ = (selector, within = document) => within.querySelector(selector);
const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];
const HEADERS = { "X-Marking": "1" };

// The queue, and the keys that were pressed while it was busy. A refusal empties both, since what
// was typed ahead assumed that it would succeed.
const tasks = [];
const typedAhead = [];
async function enqueue(task) {
  if (tasks.push(task) > 1) return;
  document.body.ariaBusy = "true";
  while (tasks.length) {
    try {
      await tasks[0]();
      tasks.shift();
    } catch (error) {
      tasks.length = typedAhead.length = 0;
      say(error.message, "refused");
    }
  }
  while (typedAhead.length && !tasks.length) replay(typedAhead.shift());
  document.body.ariaBusy = String(tasks.length > 0);
}

let fading;
function say(text, kind = "") {
  clearTimeout(fading);
  const message = Object.assign($("#message"), { textContent: text ?? "", className: kind });
  message.togglePopover(false); // so that it opens above a dialog that was opened after it
  message.togglePopover(Boolean(text));
  if (text && !kind) fading = setTimeout(say, 5000);
}

async function request(address, options) {
  const response = await fetch(address, { headers: HEADERS, ...options }).catch(() => {
    throw new Error("Not done: `mlgrade mark` does not answer. Is it still running?");
  });
  if (response.ok) return response;
  const isJson = response.headers.get("Content-Type") === "application/json";
  const error = new Error(isJson ? (await response.json()).message : await response.text());
  throw Object.assign(error, { isConflict: response.status === 409 });
}

async function load(address) {
  const response = await request(address);
  return [new DOMParser().parseFromString(await response.text(), "text/html"), response.url];
}

// Pages

const isField = (node) => node.matches?.("textarea, input:not([type=hidden])");
const isUnsaved = (field) => field.name && field.value !== field.defaultValue;
const unsaved = () => $$("#page :is(textarea, input)").filter(isUnsaved);

// Make `old` look like `fresh`, keeping the focus, the scroll, what is unfolded and what is typed.
function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.nodeValue = fresh.nodeValue);
  if (old.matches("input[type=search], dialog[open]")) return;
  if (old.matches("img") && old.src.includes(fresh.getAttribute("src"))) return; // it may be turned
  const typed = isField(old) && isUnsaved(old) ? old.value : null;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || name === "style" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name); else old.setAttribute(name, value);
  }
  let next = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    const match = child.id ? [...old.children].find((each) => each.id === child.id)
      : next?.nodeName === child.nodeName && !next.id ? next : null;
    if (!match) { old.insertBefore(child, next); continue; }
    while (next && next !== match) { const gone = next; next = next.nextSibling; gone.remove(); }
    next = match.nextSibling;
    morph(match, child);
  }
  while (next) { const gone = next; next = next.nextSibling; gone.remove(); }
  if (isField(old) && old.value !== (typed ?? old.defaultValue)) old.value = typed ?? old.defaultValue;
}

async function refresh() {
  const [fresh] = await load(location.href);
  morph($("#page"), $("#page", fresh));
}

async function visit(address, remember = true) {
  if (unsaved().length && !confirm("Leave without saving what you typed?")) return;
  const [fresh, url] = await load(address);
  if ($(".desk") && $(".desk").id === $(".desk", fresh)?.id) {
    // From one answer to the next, the model answer and the rubric stay as the marker left them.
    for (const form of $$("#page form")) { form.reset(); form.seen = null; }
    $("#work").replaceWith($("#work", fresh).cloneNode(true));
    morph($("#page"), $("#page", fresh));
  } else {
    $("#page").replaceWith($("#page", fresh));
  }
  document.title = fresh.title;
  if (remember) history.pushState(null, "", url);
  say("");
  scrollTo(0, 0);
  arrive();
}

function arrive() {
  rest();
  const next = $("[data-peek]");
  if (!next) return;
  // Have the server draw the next answer's scans while this one is read.
  load(`${next.href}&peek=1`).then(([page]) => {
    for (const image of $$("#work img", page).slice(0, 4)) new Image().src = image.getAttribute("src");
  }, () => {});
}

function rest() {
  document.activeElement?.blur();
  $("[data-rest]")?.focus({ preventScroll: true });
}

// Forms

async function send(form, button) {
  const fields = $$("textarea, input", form).filter(isField);
  if ("saves" in form.dataset && !fields.some(isUnsaved)) return;
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return;
  const body = new URLSearchParams(new FormData(form));
  if (button?.name) body.set(button.name, button.value);
  body.set("seen", form.seen ?? $("#page").dataset.version);
  const sent = fields.map((field) => field.value);
  say(form.dataset.busy, "busy");
  let reply;
  try {
    reply = await (await request(form.action, { method: "POST", body })).json();
  } catch (error) {
    // The marker is told what the other did, and keeps their text: sending it again is a choice.
    if (error.isConflict) form.seen = null;
    await refresh().catch(() => {});
    throw error;
  }
  fields.forEach((field, index) => { field.defaultValue = sent[index]; });
  form.seen = null;
  if (form.closest("dialog")) { form.closest("dialog").close(); rest(); }
  if (reply.go && new URL(reply.go, location).pathname !== location.pathname) await visit(reply.go);
  else await refresh();
  say(reply.message);
}

const save = (form) => form && "saves" in form.dataset && enqueue(() => send(form));

// What was typed is judged against the page as it was when the typing began.
document.addEventListener("input", ({ target }) => {
  if (target.form) target.form.seen ??= $("#page").dataset.version;
  if (target.id === "reuse-filter") filter($$("[data-reuses]"), target.value);
  if (target.id === "find") filter($$("[data-found]"), target.value);
});
document.addEventListener("change", ({ target }) => save(target.form));
document.addEventListener("cancel", ({ target }) => $("form", target).reset(), true);
document.addEventListener("submit", (event) => {
  if (event.target.closest("#naming")) return setCookie("marker", $("#name").value.trim());
  if (event.target.method === "dialog") return;
  event.preventDefault();
  enqueue(() => send(event.target, event.submitter));
});

function filter(rows, typed) {
  const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const words = plain(typed).split(/\s+/);
  for (const row of rows) row.hidden = !words.every((word) => plain(row.textContent).includes(word));
}

function setCookie(name, value) {
  document.cookie = `mlgrade-${name}=${encodeURIComponent(value)}; path=/; max-age=15000000; SameSite=Strict`;
  enqueue(refresh);
}

// Clicks

const CLICKS = {
  "[data-opens]": (button) => $(`#${button.dataset.opens}`).showModal(),
  "#hide": (button) => setCookie("hidden", button.ariaPressed === "true" ? "0" : "1"),
  "#reference-toggle": () => document.body.classList.toggle("no-reference"),
  "#message": () => say(""),
  "[data-reuses]": (button) => {
    const [comment, text] = [$("#comment"), button.dataset.reuses];
    comment.form.seen ??= $("#page").dataset.version;
    if (!comment.value.includes(text)) comment.value = `${comment.value.trim()}\n\n${text}`.trim();
    $("#reuse-filter").value = "";
    save(comment.form);
    rest();
  },
  "[data-turns]": (button) => {
    const image = $("img", button.closest("figure"));
    const address = new URL(image.src);
    address.searchParams.set("turns", (Number(address.searchParams.get("turns")) + 1) % 4);
    image.src = address;
  },
  "main img[src^='/'], main img[src^='http']": (image) => open(image.src, "_blank", "noopener"),
  ".line i": (number) => {
    const { listing, line, text } = $("#line form").elements;
    listing.value = number.closest(".listing").dataset.listing;
    line.value = line.defaultValue = number.textContent;
    $("#line").showModal();
    text.focus();
  },
};

const isOurs = (link) => link.matches("a[href^='/']:not([data-plain])");

document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (link && isOurs(link) && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    return enqueue(() => visit(link.href));
  }
  for (const [selector, handle] of Object.entries(CLICKS)) {
    const found = event.target.closest(selector);
    if (found) return handle(found);
  }
});

// Keys. An element names its own in data-key.

function keyName(event) {
  const digit = /^Digit([1-9])$/.exec(event.code)?.[1];
  // By what the key types, so that a layout on which digits need Shift works too.
  return digit && !/^\d$/.test(event.key) ? `Shift+${digit}` : event.key;
}

const keyed = (name) => $$("[data-key]").find((each) => each.dataset.key.split(" ").includes(name));

function press(target) {
  if (isField(target)) {
    if (target.closest("details")) target.closest("details").open = true;
    target.focus();
    if (target.matches("input")) target.select();
    else target.setSelectionRange(target.value.length, target.value.length);
    return;
  }
  target.click();
  if (target.matches("summary")) {
    target.focus();
    target.parentElement.scrollIntoView({ block: "nearest" });
  }
}

function replay({ key, code, ctrlKey, metaKey }) {
  const event = new KeyboardEvent("keydown", { key, code, ctrlKey, metaKey, bubbles: true, cancelable: true });
  if (!document.activeElement.dispatchEvent(event) || ctrlKey || metaKey) return;
  if (key === "Backspace") document.execCommand("delete");
  else if (key === "Enter") document.execCommand("insertText", false, "\n");
  else if (key.length === 1) document.execCommand("insertText", false, key);
}

function typeInField(event) {
  const field = event.target;
  const isDone = event.key === "Enter" && (event.ctrlKey || event.metaKey || field.matches("input"));
  if (isDone && field.matches("[type=search]")) {
    event.preventDefault();
    $("[data-reuses]:not([hidden]), [data-found]:not([hidden]) a")?.click();
  } else if (isDone && field.form && !("saves" in field.form.dataset)) {
    event.preventDefault();
    if (field.form.checkValidity()) field.blur(); // the next keys are commands again
    field.form.requestSubmit();
  } else if ((isDone || event.key === "Escape") && !field.closest("dialog")) {
    event.preventDefault();
    save(field.form);
    rest();
  }
}

document.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  const [name, isTyping] = [keyName(event), isField(event.target)];
  const isCommand = event.ctrlKey || event.metaKey || event.altKey;
  const isOurKey = !isTyping && !isCommand && (/^\S$/.test(event.key) || keyed(name));
  if (event.isTrusted && tasks.length && (typedAhead.length || isOurKey)) {
    event.preventDefault();
    if (!event.repeat) typedAhead.push(event);
  } else if (isTyping) {
    typeInField(event);
  } else if (name === "Escape") {
    say("");
  } else if (isOurKey && keyed(name) && !$("dialog[open]")) {
    event.preventDefault();
    if (!event.repeat || keyed(name).matches("a")) press(keyed(name));
  }
});

addEventListener("popstate", () => location.hash || enqueue(() => visit(location.href, false)));
addEventListener("beforeunload", (event) => (tasks.length || unsaved().length) && event.preventDefault());
if (!$("#me").dataset.name) $("#naming").showModal(); else arrive();

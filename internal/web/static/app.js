// Every page works without this file. It adds search as you type, parts that
// stay up to date, and some comfort.
"use strict";

const PULSE_MS = 2000;
const HIDDEN_PULSE_MS = 15000;
const TYPING_MS = 120;

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

/** Asks the server, and goes to the login page if the session has ended. */
async function ask(address, signal) {
  const response = await fetch(address, { headers: { "X-Requested-With": "script" }, signal });
  if (response.status === 401) location.assign("/login?next=" + encodeURIComponent(document.body.dataset.address));
  if (response.status >= 500) throw new Error(response.statusText);
  return response;
}

async function fetchPage(address, signal) {
  const page = new DOMParser().parseFromString(await (await ask(address, signal)).text(), "text/html");
  showLocalTimes(page);
  return page;
}

function showLocalTimes(page) {
  const clock = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" });
  for (const time of all("time", page)) {
    const moment = new Date(time.dateTime);
    time.title = moment.toLocaleString();
    if (time.classList.contains("clock")) time.textContent = clock.format(moment);
  }
}

/** Gives a region new content. A child whose key is unchanged stays, with its tick and its focus. */
function merge(region, fresh) {
  const wanted = new Set(all(":scope > [data-key]", fresh).map((child) => child.dataset.key));
  for (const child of [...region.childNodes]) if (!wanted.has(child.dataset?.key)) child.remove();
  const kept = [...region.children];
  for (const child of [...fresh.childNodes]) {
    if (kept.length && kept[0].dataset.key === child.dataset?.key) kept.shift();
    else region.insertBefore(child, kept[0] ?? null);
  }
  kept.forEach((moved) => moved.remove());
}

const inUse = (region) => region.contains(document.activeElement) || (!getSelection().isCollapsed && getSelection().containsNode(region, true));

async function refresh(regions) {
  const page = await fetchPage(document.body.dataset.address);
  for (const region of regions) {
    const fresh = page.getElementById(region.id);
    if (fresh && fresh.innerHTML !== region.innerHTML && (region.dataset.live === "approvals" || !inUse(region))) merge(region, fresh);
  }
}

let shownStamp;

async function pulse() {
  const { pending, stamp } = await (await ask("/pulse")).json();
  const badge = document.getElementById("pending");
  if (badge.textContent !== String(pending || "")) badge.textContent = pending || "";
  document.title = (pending ? `(${pending}) ` : "") + document.title.replace(/^\(\d+\) /, "");
  const due = all("[data-live]").filter((region) => (region.dataset.live === "approvals" ? stamp !== shownStamp : !document.hidden));
  if (due.length) await refresh(due);
  shownStamp = stamp;
}

async function keepPulsing() {
  let wake;
  document.addEventListener("visibilitychange", () => wake());
  for (;;) {
    await new Promise((resolve) => setTimeout((wake = resolve), document.hidden ? HIDDEN_PULSE_MS : PULSE_MS));
    document.getElementById("offline").hidden = await pulse().then(() => true, () => false);
  }
}

/** Makes a listener that waits for a pause in typing, and gives up what it was still doing. */
function afterTyping(work) {
  let running, timer;
  return (event) => {
    running?.abort();
    clearTimeout(timer);
    const { signal } = (running = new AbortController());
    // The pulse reports a server that is away.
    timer = setTimeout(() => work(event, signal).catch(() => {}), TYPING_MS);
  };
}

function searchAsYouType(form) {
  form.addEventListener("input", afterTyping(async (_, signal) => {
    const address = location.pathname + "?" + new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    const page = await fetchPage(address, signal);
    merge(document.getElementById(form.dataset.fills), page.getElementById(form.dataset.fills));
    history.replaceState(null, "", (document.body.dataset.address = address));
  }));
}

function completeNames(input) {
  input.addEventListener("input", afterTyping(async (_, signal) => {
    const names = await (await ask("/names?q=" + encodeURIComponent(input.value), signal)).json();
    input.list.replaceChildren(...names.map((name) => new Option(name)));
  }));
}

function animatePicture(picture) {
  const light = (event) => {
    const box = event.type === "pointerleave" ? null : event.target.closest(".box");
    for (const arrow of all(".arrow", picture)) arrow.classList.toggle("lit", arrow.dataset.ends.split(" ").includes(box?.dataset.box));
  };
  for (const type of ["pointerover", "pointerleave", "focusin"]) picture.addEventListener(type, light);
  const root = picture.querySelector(".root")?.getBoundingClientRect();
  const frame = picture.getBoundingClientRect();
  if (root) picture.scrollTo(root.x - frame.x - (frame.width - root.width) / 2, root.y - frame.y - (frame.height - root.height) / 2);
}

/** Moves a mistake to the form that it was made in, which may be far down the page. */
function placeFailure(failure) {
  const buttons = all("button[name=do]").filter((button) => button.value === failure.dataset.action);
  const form = buttons.length === 1 && buttons[0].form;
  if (form && form.matches("[data-takes-failure]")) form.prepend(failure);
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  const question = event.submitter?.dataset.confirm;
  // A second click must not run a tool twice.
  if (form.ariaBusy === "true" || (question && !confirm(question))) event.preventDefault();
  else if (form.getAttribute("method") === "post") form.ariaBusy = "true";
});
// A form's answer must open at its message, and not at the anchor that led to the form.
addEventListener("hashchange", () => history.replaceState(null, "", location.pathname + location.search));
addEventListener("pageshow", () => all("form").forEach((form) => (form.ariaBusy = null)));

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-tick-all]")) all("[name=request]").forEach((box) => (box.checked = target.checked));
  if (target.matches("[data-submits] select")) target.form.requestSubmit();
});

document.addEventListener("keydown", (event) => {
  // In a box of several lines, Enter alone begins a line.
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.matches("textarea")) event.target.form.querySelector("button.primary").click();
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input, textarea, select")) return;
  event.preventDefault();
  const search = document.querySelector("[type=search]");
  if (search) search.focus();
  else location.assign("/catalog#search");
});

document.documentElement.classList.add("has-script");
showLocalTimes(document);
all("[data-fills]").forEach(searchAsYouType);
all("[list=names]").forEach(completeNames);
all(".picture").forEach(animatePicture);
all("#failure").forEach(placeFailure);
if (!document.querySelector("[autofocus]")) document.querySelector("#failure, #outcome")?.focus();
// Reloading the answer to a form then shows the page, and does not post again.
history.replaceState(null, "", location.href);
if (document.getElementById("pending")) keepPulsing();

/* Themes, paging and search. This script sets text only as text, never as markup. */
"use strict";

const root = document.documentElement;
const byId = id => document.getElementById(id);
const format = value => value.toLocaleString("en", {maximumFractionDigits: 1});
const {compare, ran, projects, rules, hosts, servers, reasons} = JSON.parse(byId("cloud").textContent);
const serverById = new Map(servers.map(server => [server.id, server]));
const projectOf = server => projects[server?.project] ?? [];  // its name and id

// Any space matches any other, a full-width letter its plain one, and a control character the "?" that shows it.
const folded = text => text.replace(/[\p{C}\p{Zl}\p{Zp}]/gu, "?").normalize("NFKC").replace(/\s+/g, " ").toLowerCase();
const searchable = texts => texts.filter(Boolean).map(folded).join("\n");

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children.flat()) if (child) made.append(child);
  return made;
}

function button(className, label, action) {
  const made = element("button", className, label);
  made.type = "button";
  made.addEventListener("click", action);
  return made;
}

function setUpTheme() {
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => root.dataset.theme ? root.dataset.theme === "dark" : systemIsDark.matches;
  const relabel = () => { byId("theme").textContent = isDark() ? "Light theme" : "Dark theme"; };
  byId("theme").addEventListener("click", () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    relabel();
  });
  systemIsDark.addEventListener("change", relabel);
  relabel();
}

// Adds paging to a card, and prints everything. Returns a function that takes the items to page through.
function pager(card, size, everything, draw) {
  const total = everything.length;
  let items = [], first = 0;
  const status = element("span", "muted");
  const previous = button("previous", "Previous", () => turn(-size));
  const next = button("next", "Next", () => turn(size));
  const bar = element("div", "pager", status, previous, next);
  card.querySelector(".head").append(bar);  // above the rows, so that it stays put as they change

  function turn(by) {
    if (first + by < 0 || first + by >= items.length) return;
    first += by;
    show();
  }

  function show() {
    const last = Math.min(first + size, items.length);
    draw(items.slice(first, last));
    const range = items.length ? `${format(first + 1)} to ${format(last)} of ${format(items.length)}` : "No match";
    status.textContent = range + (items.length < total ? `, filtered from ${format(total)}` : "");
    // Not `disabled`, which would drop the keyboard's focus on the last page.
    previous.ariaDisabled = String(first === 0);
    next.ariaDisabled = String(last === items.length);
    previous.hidden = next.hidden = items.length <= size;
    bar.hidden = items.length === total && total <= size;
  }

  addEventListener("beforeprint", () => draw(everything));
  addEventListener("afterprint", show);

  return chosen => {
    items = chosen;
    first = 0;
    show();
  };
}

// Each searcher filters one list by the query, and returns how many items are left.
const searchers = [];
const query = () => folded(byId("search").value.trim());
const inProject = server => ["", String(server.project)].includes(byId("project").value);
const matches = (item, wanted) => item.text.includes(wanted);
let named = [];  // the servers that the query singles out. No filter hides them

function singledOut(wanted) {
  const found = wanted ? servers.filter(server => matches(server, wanted)) : [];
  const exact = found.filter(server => [server.name, server.id].some(each => folded(each).trim() === wanted));
  if (exact.length || found.length !== 1 || hosts.some(host => matches(host, wanted))) return exact;
  return searchable([found[0].name, found[0].id]).includes(wanted) ? found : [];
}

function setUpTable(card) {
  const rows = [...card.querySelector("tbody").rows], size = Number(card.dataset.page);
  let shown = rows.slice(0, size), texts;
  const page = pager(card, size, rows, chosen => {
    for (const row of shown) row.classList.add("off");
    for (const row of shown = chosen) row.classList.remove("off");
  });
  const serverOf = row => serverById.get(row.dataset.id);
  const textOf = row =>
    searchable([row.dataset.id, ...projectOf(serverOf(row)), ...[...row.cells].map(cell => cell.textContent)]);
  const passes = server => !server || named.length || inProject(server);
  page(rows);
  searchers.push({
    section: card.closest("section").id,
    filter(wanted) {
      texts ??= rows.map(textOf);
      const chosen = rows.filter((row, place) => texts[place].includes(wanted) && passes(serverOf(row)));
      page(chosen);
      return chosen.length;
    },
  });
}

function search() {
  const wanted = query(), found = new Map();
  named = singledOut(wanted);
  for (const {section, filter} of searchers) found.set(section, (found.get(section) ?? 0) + filter(wanted));
  const counts = [...found].filter(([, count]) => count).map(([section, count]) => `${section}: ${format(count)}`);
  byId("found").textContent = wanted ? counts.join(", ") || "No match" : "";
  for (const id of ["project", "show"]) byId(id).disabled = named.length > 0;
  clearHeader();
  if (named.length) byId("hosts").scrollIntoView();
}

// The header covers the top of the page, and its height changes on a phone.
function clearHeader() {
  root.style.scrollPaddingTop = `${document.querySelector("header").offsetHeight + 8}px`;
}

function setUpSearch() {
  const field = byId("search");
  field.addEventListener("input", search);
  byId("project").addEventListener("change", search);
  new ResizeObserver(clearHeader).observe(document.querySelector("header"));
  document.addEventListener("keydown", event => {
    if (event.key === "/" && event.target !== field && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      field.focus();
    } else if (event.key === "Escape" && field.value) {
      field.value = "";
      search();
    }
  });
}

setUpTheme();
setUpSearch();
document.querySelectorAll("[data-page]").forEach(setUpTable);

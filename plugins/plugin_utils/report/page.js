/* Themes, paging and search. This script sets text only as text, never as markup. */
"use strict";

const root = document.documentElement;
const byId = id => document.getElementById(id);
const format = value => value.toLocaleString("en", {maximumFractionDigits: 1});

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

// Adds paging to a card. Returns a function that takes the items to page through.
function pager(card, size, total, draw) {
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

  return chosen => {
    items = chosen;
    first = 0;
    show();
  };
}

// Each searcher filters one list by the query, and returns how many items are left.
const searchers = [];
const query = () => byId("search").value.trim().toLowerCase();

function setUpTable(card) {
  const rows = [...card.querySelector("tbody").rows], size = Number(card.dataset.page);
  let shown = rows.slice(0, size), texts;
  const page = pager(card, size, rows.length, chosen => {
    for (const row of shown) row.classList.add("off");
    for (const row of shown = chosen) row.classList.remove("off");
  });
  const textOf = row => [row.dataset.id, ...[...row.cells].map(cell => cell.textContent)].join("\n").toLowerCase();
  page(rows);
  searchers.push({
    section: card.closest("section").id,
    filter(wanted) {
      texts ??= rows.map(textOf);
      const chosen = rows.filter((_, place) => texts[place].includes(wanted));
      page(chosen);
      return chosen.length;
    },
  });
}

function search() {
  const wanted = query(), found = new Map();
  for (const {section, filter} of searchers) found.set(section, (found.get(section) ?? 0) + filter(wanted));
  const counts = [...found].filter(([, count]) => count).map(([section, count]) => `${section}: ${format(count)}`);
  byId("found").textContent = wanted ? counts.join(", ") || "No match" : "";
}

function setUpSearch() {
  const field = byId("search");
  field.addEventListener("input", search);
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

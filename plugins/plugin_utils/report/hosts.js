/* Draws the hosts, a page at a time, from the data of _report/html/hosts.py. It runs after page.js. */
const BEFORE = 0, AFTER = 1, HOSTS_IN_A_PAGE = 10, MOST_CHIPS = 40, MOST_ANSWERS = 5, KEPT_END = 10;
const NOW = ran ? AFTER : BEFORE;
const stages = compare ? [BEFORE, AFTER] : [AFTER];

const breaches = (item, stage) => (item.broken?.[stage] ?? []).map(place => reasons[place]);
const breaks = (item, stage) => Boolean(item.broken?.[stage].length);
const moved = server => server.on[BEFORE] !== server.on[AFTER];
const lost = server => server.outcome === "failed" || server.outcome === "unknown";
const share = (bar, stage) => bar?.used?.[stage] ? bar.used[stage] / bar.of : 0;
const byName = (collator => (a, b) => collator.compare(a.name, b.name))(new Intl.Collator("en", {numeric: true}));
const inError = (server, stage) => Boolean(server.error?.[stage]);
const isHit = (server, wanted) => named.length ? named.includes(server)
  : Boolean(wanted || byId("project").value) && inProject(server) && matches(server, wanted);

function index() {
  for (const host of hosts) {
    host.servers = [[], []];
    host.open = false;
    host.text = searchable([host.name, host.zone, ...host.states ?? []]);
  }
  for (const server of servers) {
    const labels = (server.rules ?? []).map(place => rules[place].label);
    server.text = searchable([server.name, server.id, ...projectOf(server), server.notes, server.outcome, ...labels]);
    server.on.forEach((place, stage) => hosts[place]?.servers[stage].push(server));  // null: on no host
  }
  for (const host of hosts) {
    host.everyone = [...new Set(host.servers.flat())];
    host.changed = host.everyone.some(moved);
    host.isBroken = host.servers.map((on, stage) => breaks(host, stage) || on.some(each => breaks(each, stage)));
    host.fullness = Math.max(...host.bars.slice(0, 2).map(bar => share(bar, NOW)));  // vCPUs and memory
  }
  const most = hosts.reduce((highest, host) => Math.max(highest, host.fullness), 0);
  for (const host of hosts) {
    const is = state => host.states?.includes(state), present = host.servers[NOW];
    const gravestFirst = [
      host.everyone.some(lost),
      is("down") && present.length,
      is("to drain") && host.servers[AFTER].length,
      host.isBroken[NOW] || host.fullness === most || present.some(server => inError(server, NOW)) || is("down"),
    ];
    host.attention = gravestFirst.reduce((score, sign) => 2 * score + Boolean(sign), 0);
  }
}

function drawBar(bar) {
  const label = element("span", "muted", bar.label);
  if (!bar.used) return [label, element("span", "muted", "not measured"), element("span")];
  const percent = stage => bar.of ? String(Math.round(100 * share(bar, stage))) : "-";
  const extent = stage => `${100 * Math.min(1, share(bar, stage))}%`;
  const over = bar.used[AFTER] > bar.of, changes = bar.used[BEFORE] !== bar.used[AFTER];
  const fill = element("i", over ? "fill over" : "fill"), mark = changes && element("i", "mark");
  fill.style.width = extent(AFTER);
  if (mark) mark.style.left = extent(BEFORE);
  const track = element("span", "track", fill, mark);
  track.title = amounts(bar);
  const earlier = changes && element("span", "muted", `${percent(BEFORE)} → `);
  return [label, track, element("span", over ? "num over" : "num", bar.guessed && "≈ ", earlier, `${percent(AFTER)}%`)];
}

function amounts(bar) {
  return `${stages.map(stage => format(bar.used[stage])).join(" → ")} of ${format(bar.of)} ${bar.unit}`;
}

function journey(server) {
  const [from, to] = server.on.map((place, stage) => hosts[place]?.name ?? (stage === BEFORE ? "new" : "gone"));
  return [moved(server) && `${from} → ${to}`, server.outcome && `move ${server.outcome}`].filter(Boolean).join(", ");
}

// Long names often differ only at the end, so the styles shorten the first of two parts.
function drawName(name) {
  if (name.length <= 2 * KEPT_END) return element("bdi", "", name);
  const letters = [...new Intl.Segmenter().segment(name)].map(each => each.segment);
  const parts = [letters.slice(0, -KEPT_END), letters.slice(-KEPT_END)];
  return element("bdi", "split", parts.map(part => element("span", "", part.join(""))));
}

function drawAnswer(server) {
  const on = hosts[server.on[AFTER]]?.name;
  const plain = compare ? `stays on ${on}. The plan has no move for it.` : `is on ${on}.`;
  const about = [projectOf(server)[0] && `project ${projectOf(server)[0]}`, server.size, server.notes, server.id];
  return element("p", "", element("b", "", element("bdi", "", server.name)), ` ${server.answer ?? plain}`,
    element("span", "muted", about.filter(Boolean).join(" · ")));
}

function drawChip(server, stage, wanted) {
  const own = (server.rules ?? []).map(place => rules[place]), broken = breaks(server, stage);
  const leaves = moved(server) && stage === BEFORE, arrives = moved(server) && stage === AFTER;
  const outcome = stage === AFTER && server.outcome;
  const classes = ["chip", own.length && `hue${own[0].hue}`, (broken || inError(server, stage)) && "broken", leaves && "leaves",
    arrives && "arrives", isHit(server, wanted) && "hit"];
  const chip = element("span", classes.filter(Boolean).join(" "),
    broken && element("em", "", "✕"),
    arrives && "+",
    own.length && element("b", "", own.slice(0, 3).map(rule => rule.letter).join(" ")),
    drawName(server.name),
    inError(server, stage) && element("em", "", "ERROR"),
    leaves && "→",
    outcome && element(lost(server) ? "em" : "span", "", `(${outcome})`));
  chip.title = [server.name, projectOf(server)[0], server.size, journey(server), server.notes,
    ...breaches(server, stage)].filter(Boolean).join("\n");
  return chip;
}

function drawServers(host, stage, wanted, toggle) {
  // Those that stay come first and in one order, so that before and after line up. A cut keeps the notable ones.
  const weight = server => 8 * isHit(server, wanted) + 4 * (lost(server) || inError(server, stage))
    + 2 * breaks(server, stage) + moved(server);
  const all = host.servers[stage];
  const shown = [...all].sort((a, b) => weight(b) - weight(a)).slice(0, MOST_CHIPS)
    .sort((a, b) => moved(a) - moved(b) || byName(a, b));
  const cell = element("div", "servers",
    breaches(host, stage).map(reason => element("span", "breach", `✕ ${reason}`)),
    shown.map(server => drawChip(server, stage, wanted)),
    all.length > shown.length && button("chip", `${format(all.length - shown.length)} more`, toggle),
    !all.length && element("span", "muted", "empty"));
  if (compare) cell.dataset.stage = stage === BEFORE ? "Before" : "After";
  return cell;
}

function drawDetails(host) {
  const when = stage => compare ? (stage === BEFORE ? "Before: " : "After: ") : "";
  const columns = [
    ["Server", server => server.name],
    ["Id", server => server.id],
    ["Project", server => [...new Set(projectOf(server))].join(" ")],
    ["Size", server => server.size],
    ["Measured", server => server.load],
    ["Move", journey],
    ["Rules", server => server.rules?.map(place => rules[place].label).join(", ")],
    ["Broken", server => stages.flatMap(stage => breaches(server, stage).map(why => when(stage) + why)).join(". ")],
    ["Notes", server => server.notes],
  ].filter(([, cell]) => host.everyone.some(cell));
  const row = (tag, texts) => element("tr", "", texts.map((text, place) => {
    const cell = element(tag, "", text);
    cell.dataset.h = columns[place][0];
    return cell;
  }));
  const rows = [...host.everyone].sort(byName).map(server => row("td", columns.map(([, cell]) => cell(server))));
  const heading = element("thead", "", row("th", columns.map(([title]) => title)));
  return element("div", "details scroll",
    element("p", "muted", host.bars.filter(bar => bar.used).map(amounts).join(" · ")),
    element("table", "stacks", heading, element("tbody", "", rows)));
}

function drawHost(host) {
  const name = button("name", host.name, toggle), wanted = query();
  const counts = [...new Set(stages.map(stage => host.servers[stage].length))];
  const count = `${counts.join(" → ")} server${counts.at(-1) === 1 ? "" : "s"}`;
  const states = (host.states ?? []).map(state => element("span", state === "down" ? "badge bad" : "state", state));
  const row = element("div", "host",
    element("div", "label", name, element("span", "muted", [host.zone, count].filter(Boolean).join(" · ")), states),
    element("div", "bars", host.bars.flatMap(drawBar)),
    stages.map(stage => drawServers(host, stage, wanted, toggle)));

  function unfold() {
    name.ariaExpanded = String(host.open);
    row.querySelector(".details")?.remove();
    if (host.open) row.append(drawDetails(host));
  }

  function toggle() {
    host.open = !host.open;
    unfold();
  }

  unfold();
  return row;
}

function setUpHosts() {
  const shows = {
    all: () => true,
    changed: host => host.changed,
    brokenBefore: host => host.isBroken[BEFORE],
    brokenAfter: host => host.isBroken[AFTER],
  };
  const fullest = place => (a, b) => share(b.bars[place], NOW) - share(a.bars[place], NOW);
  const orders = {
    attention: (a, b) => b.attention - a.attention || b.fullness - a.fullness,
    fullness: (a, b) => b.fullness - a.fullness,
    name: () => 0,
    vcpus: fullest(0),
    memory: fullest(1),
    load: fullest(2),
  };
  const list = byId("host-rows"), keys = [...document.querySelectorAll("#legend button")];
  const inOrder = [...hosts].sort(byName);
  const page = pager(list.parentElement, HOSTS_IN_A_PAGE, inOrder,
    chosen => list.replaceChildren(...chosen.map(drawHost)));

  function filtered(wanted) {
    const rule = keys.findIndex(key => key.ariaPressed === "true");
    const holds = (host, test) => host.everyone.some(server => inProject(server) && test(server));
    return inOrder.filter(shows[byId("show").value])
      .filter(host => rule < 0 || holds(host, server => server.rules?.includes(rule)))
      .filter(host => (matches(host, wanted) && !byId("project").value)
        || holds(host, server => matches(host, wanted) || matches(server, wanted)));
  }

  function filter(wanted) {
    const more = named.length > MOST_ANSWERS && element("p", "muted", `And ${format(named.length - MOST_ANSWERS)} more.`);
    byId("answer").replaceChildren(...named.slice(0, MOST_ANSWERS).map(drawAnswer), more || "");
    byId("answer").hidden = !named.length;
    for (const key of keys) key.disabled = named.length > 0;
    const theirs = new Set(named.flatMap(server => server.on.flatMap(place => hosts[place] ?? [])));
    const chosen = named.length ? inOrder.filter(host => theirs.has(host)) : filtered(wanted);
    page(chosen.sort(orders[byId("sort").value]));
    return chosen.length;
  }

  for (const key of keys) {
    key.addEventListener("click", () => {
      for (const each of keys) each.ariaPressed = String(each === key && key.ariaPressed !== "true");
      search();
    });
  }
  for (const id of ["show", "sort"]) byId(id).addEventListener("change", search);
  searchers.unshift({section: "hosts", filter});
  filter("");
}

index();
setUpHosts();

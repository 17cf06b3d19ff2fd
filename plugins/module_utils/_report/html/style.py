"""The page's styles. Each colour is given once, for light and for dark."""

STYLE = """
:root {
  color-scheme: light dark;
  --page: light-dark(#f4f5f7, #12151a);
  --card: light-dark(#ffffff, #1a1e25);
  --line: light-dark(#dfe3e8, #2e353f);
  --soft: light-dark(#eef0f3, #262c35);
  --ink: light-dark(#1c232d, #e2e6ec);
  --muted: light-dark(#5b6573, #9aa5b3);
  --accent: light-dark(#2f66b3, #7db0f2);
  --good: light-dark(#17703f, #62c98f);
  --warn: light-dark(#8a5a00, #e8b654);
  --bad: light-dark(#b92520, #ff8a82);
}
:root[data-theme=light] { color-scheme: light; }
:root[data-theme=dark] { color-scheme: dark; }
.good { --tone: var(--good); }
.warn { --tone: var(--warn); }
.bad { --tone: var(--bad); }
.plain { --tone: var(--muted); }

/* Rules avoid red, which means broken. */
.hue0 { --hue: #3b82f6; }
.hue1 { --hue: #14b8a6; }
.hue2 { --hue: #a855f7; }
.hue3 { --hue: #d9a406; }
.hue4 { --hue: #65a30d; }
.hue5 { --hue: #06b6d4; }
.hue6 { --hue: #6366f1; }
.hue7 { --hue: #a8794f; }

* { box-sizing: border-box; }
html { scroll-padding: 60px 0 12px; }
body {
  margin: 0; background: var(--page); color: var(--ink);
  font: 13px/1.45 system-ui, sans-serif; font-variant-numeric: tabular-nums;
}
h1, h2, h3, p, ul, dl, dd, figure { margin: 0; padding: 0; }
h1 { font-size: 21px; line-height: 30px; }
h2 { font-size: 15px; margin-top: 10px; }
h3 { font-size: 13px; }
a { color: var(--accent); }
button, input, select {
  padding: 3px 9px; border: 1px solid var(--line); border-radius: 5px;
  background: var(--card); color: inherit; font: inherit;
}
button { cursor: pointer; }
button[aria-disabled=true] { opacity: .45; cursor: default; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 1px; }
[hidden] { display: none !important; }
.muted { color: var(--muted); font-weight: normal; }
.num { text-align: right; white-space: nowrap; }
.scroll { overflow-x: auto; }

header {
  position: sticky; top: 0; z-index: 1; display: flex; flex-wrap: wrap; align-items: center; gap: 6px 16px;
  padding: 8px max(20px, 50% - 760px); border-bottom: 1px solid var(--line); background: var(--card);
}
nav { display: flex; flex: 1; gap: 16px; }
nav a { color: var(--muted); text-decoration: none; }
nav a:hover { color: var(--ink); }
#search { width: 290px; max-width: 100%; }
main { max-width: 1560px; margin: auto; padding: 16px 20px 40px; }
main, section:not(.card) { display: grid; grid-template-columns: minmax(0, 1fr); gap: 10px; }
.card { min-width: 0; border: 1px solid var(--line); border-radius: 8px; background: var(--card); overflow: hidden; }
.head { display: flex; flex-wrap: wrap; align-items: baseline; gap: 2px 16px; padding: 10px 14px; }
.pager { display: flex; align-items: baseline; gap: 8px; margin-left: auto; }
.host, td, .tiles { border-top: 1px solid var(--line); }

.banner {
  display: flex; gap: 14px; padding: 14px 18px; border-left: 5px solid var(--tone);
  background: color-mix(in srgb, var(--tone) 9%, var(--card));
}
.banner > div { flex: 1; min-width: 0; overflow-wrap: anywhere; }
.banner h1 { color: var(--tone); }
.banner ul { margin-top: 6px; list-style: none; }
.banner li { display: flex; gap: 8px; margin-top: 2px; }
.about { display: grid; align-content: start; max-width: 30%; text-align: right; overflow-wrap: anywhere; }
.sign {
  flex: none; width: 15px; height: 15px; margin-top: 2px; border-radius: 50%; background: var(--tone);
  color: var(--card); font-size: 10px; font-weight: bold; line-height: 15px; text-align: center;
}
.banner > .sign { width: 30px; height: 30px; margin: 0; font-size: 17px; line-height: 30px; }
.tiles { display: flex; flex-wrap: wrap; }
.tiles > div { flex: 1 1 170px; padding: 10px 22px; }
.tiles > div + div { border-left: 1px solid var(--line); }
.value { font-size: 20px; font-weight: 600; white-space: nowrap; }

table { width: 100%; border-collapse: collapse; }
th, td { padding: 4px 8px; text-align: left; vertical-align: baseline; }
th, .headings { color: var(--muted); font-size: 12px; font-weight: normal; }
:is(th, td):first-child { padding-left: 14px; }
:is(th, td):last-child { padding-right: 14px; }
td.name, td.prose { overflow-wrap: anywhere; }
td.code, [data-page] :is(.num, .code, .name) { white-space: nowrap; }
[data-page] :is(.num, .code, .name) { width: 1%; padding-right: 18px; }
td.prose { min-width: 260px; }
.badge { color: var(--tone); font-weight: 600; }
.badge.plain { font-weight: normal; }
.badge.good::before { content: "✓ "; }
.badge.warn::before { content: "! "; }
.badge.bad::before { content: "✕ "; }

.host { display: grid; grid-template-columns: 150px 290px 1fr 1fr; gap: 6px 20px; padding: 8px 14px; }
.single .host { grid-template-columns: 150px 290px 1fr; }
.host > * { min-width: 0; }
.headings { padding-block: 4px; }
.label { display: flex; flex-wrap: wrap; align-content: start; gap: 0 6px; font-size: 12px; overflow-wrap: anywhere; }
.label .name { width: 100%; padding: 0; border: 0; font-size: 13px; font-weight: 600; text-align: left; }
.label .name::before { content: "▸ "; color: var(--muted); }
.label .name[aria-expanded=true]::before { content: "▾ "; }
.state { padding: 0 5px; border: 1px solid var(--line); border-radius: 4px; }
.bars {
  display: grid; grid-template-columns: 56px 1fr 92px; gap: 1px 6px;
  align-content: start; align-items: center; font-size: 12px;
}
.track { position: relative; height: 8px; border-radius: 2px; background: var(--soft); }
.fill { position: absolute; inset: 0 auto 0 0; border-radius: 2px; background: var(--accent); }
.fill.over { background: var(--bad); }
.mark { position: absolute; top: -2px; width: 2px; height: 12px; margin-left: -1px; background: var(--ink); }
.num.over, .breach, .chip em { color: var(--bad); font-style: normal; font-weight: 600; }
.servers, .marks, #legend { display: flex; flex-wrap: wrap; align-content: start; gap: 4px; }
#legend { max-height: 96px; padding: 3px 14px 10px; overflow-y: auto; }
.breach { width: 100%; font-size: 12px; }
.chip {
  display: inline-flex; gap: 4px; max-width: 100%; padding: 0 5px; border: 1px solid transparent; border-radius: 4px;
  background: var(--soft); font-size: 11.5px; line-height: 18px; white-space: nowrap;
}
.chip[class*=hue] { background: color-mix(in srgb, var(--hue) 20%, var(--card)); }
.chip b { color: color-mix(in srgb, var(--hue) 50%, var(--ink)); }
.chip bdi { max-width: 220px; overflow: hidden; text-overflow: ellipsis; }
.chip.leaves { border: 1px dashed var(--muted); }
.chip.arrives { border-color: var(--ink); }
.chip.broken { border-color: var(--bad); }
.chip.hit, .chip[aria-pressed=true] { box-shadow: 0 0 0 2px var(--accent); text-decoration: underline; }
.details { grid-column: 1 / -1; border-radius: 6px; background: var(--page); font-size: 12px; }
.details :is(th, td:nth-child(-n + 3)) { white-space: nowrap; }
.details p { padding: 6px 14px 0; }

.charts, .pair { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 390px), 1fr)); gap: 10px; }
.pair { grid-template-columns: 6fr 5fr; }
figure { display: flex; flex-direction: column; gap: 6px; padding: 10px 14px; }
svg { display: block; width: 100%; margin-top: auto; }
svg text { fill: var(--muted); font-size: 11px; }
svg circle { fill: var(--card); stroke: var(--accent); stroke-width: 2; }
svg rect { fill: color-mix(in srgb, var(--tone) 35%, var(--card)); }
svg rect:not(.good) { stroke: var(--tone); stroke-width: 1.5; }
svg .inside { fill: var(--ink); pointer-events: none; }
svg .flag {
  fill: var(--ink); stroke: var(--card); stroke-width: 3; paint-order: stroke;
  font-size: 13px; font-weight: bold; text-anchor: middle; pointer-events: none;
}
.grid { stroke: var(--line); }
.line { fill: none; stroke: var(--accent); stroke-width: 2; stroke-linejoin: round; }
.line.before { stroke: var(--muted); stroke-width: 1.5; stroke-dasharray: 4 3; }

@media screen and (scripting: enabled) {
  tr.off { display: none; }
}
@media (scripting: none) {
  .scripted { display: none; }
}
@media (max-width: 900px) {
  header { position: static; }
  .banner { flex-wrap: wrap; }
  .about { width: 100%; max-width: none; text-align: left; }
  .host, .single .host, .pair { grid-template-columns: minmax(0, 1fr); }
  .headings { display: none; }
  .servers[data-stage]::before { content: attr(data-stage); width: 100%; color: var(--muted); }
}
@media print {
  header, .pager button, [data-page] .pager { display: none; }
  body { print-color-adjust: exact; }
  figure, .host { break-inside: avoid; }
}
"""

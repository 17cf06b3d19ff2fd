"""The page's markup, for Jinja2. All but the hosts can be read without scripts."""

_PARTS = """\
{% macro sign(tone) %}
<span class="sign" aria-hidden="true">{{ {"good": "✓", "warn": "!", "bad": "✕", "plain": "i"}[tone] }}</span>
{%- endmacro %}

{% macro cells(row, kinds) %}
  {% for cell in row.cells %}
    {% if cell is string %}
<td class="{{ kinds[loop.index0] }}">{{ cell | text }}
    {%- else %}
<td class="code"><span class="badge {{ cell.tone }}">{{ cell.text | text }}</span>
    {%- endif %}
  {% endfor %}
{% endmacro %}

{% macro table(it, page=0) %}
{% set kinds = it.columns.values() | list %}
<div class="card"{% if page %} data-page="{{ page }}"{% endif %}>
  <div class="head">
    <h3>{{ it.title }}</h3>
    {% if it.note %}<p class="muted">{{ it.note }}</p>{% endif %}
  </div>
  <div class="scroll"><table aria-label="{{ it.title }}">
    <thead><tr>
      {% for heading, kind in it.columns.items() %}<th scope="col" class="{{ kind }}">{{ heading }}</th>{% endfor %}
    </tr></thead>
    <tbody>
    {% for row in it.rows %}
<tr{% if row.server_id %} data-id="{{ row.server_id | text }}"{% endif %}
      {%- if page and loop.index > page %} class="off"{% endif %}>{{ cells(row, kinds) }}</tr>
    {% endfor %}
    </tbody>
  </table></div>
</div>
{% endmacro %}

{% macro chart(it) %}
<figure class="card">
  <figcaption><h3>{{ it.title }}</h3><p>{{ it.sentence | text }}</p></figcaption>
  <svg viewBox="0 0 400 170" role="img" aria-label="{{ it.title }}: {{ it.sentence | text }}">
    {% for tick in it.y_ticks %}
    <path class="grid" d="M52 {{ tick.at }}H386"/>
    <text x="46" y="{{ tick.at }}" dy="4" text-anchor="end">{{ tick.label }}</text>
    {% endfor %}
    {% for tick in it.x_ticks %}
    <text x="{{ tick.at }}" y="150" text-anchor="middle">{{ tick.label }}</text>
    {% endfor %}
    <text x="219" y="166" text-anchor="middle">{{ it.x_label }}</text>
    {% for name, path in it.lines.items() %}
    <path class="line {{ name }}" d="{{ path }}"/>
    {% endfor %}
    {% if it.mark %}<circle cx="{{ it.mark[0] }}" cy="{{ it.mark[1] }}" r="4"/>{% endif %}
  </svg>
</figure>
{% endmacro %}

{% macro gantt(it) %}
<figure class="card" id="timeline">
  <figcaption><h3>Timeline</h3><p>{{ it.sentence if it else "No move has a start time." }}</p></figcaption>
  {% if it %}
  <svg viewBox="0 0 640 150" role="img" aria-label="Timeline: {{ it.sentence }}">
    {% for tick in it.ticks %}
    <path class="grid" d="M{{ tick.at }} 12V130"/>
    <text x="{{ tick.at }}" y="145" text-anchor="{{ 'end' if tick.at > 600 else 'middle' }}">{{ tick.label }}</text>
    {% endfor %}
    {% for bar in it.bars %}
    <rect class="{{ bar.tone }}" x="{{ bar.x }}" y="{{ bar.y }}" width="{{ bar.width }}" height="{{ bar.height }}">
      <title>{{ bar.title | text }}</title></rect>
      {% set middle = (bar.y + bar.height / 2) | round(1) %}
      {% if bar.label %}
    <text class="inside" x="{{ bar.x }}" y="{{ middle }}" dx="6" dy="4">{{ bar.sign }} {{ bar.label | text }}</text>
      {% elif bar.sign %}
    <text class="flag" x="{{ bar.x }}" y="{{ middle }}" dx="2" dy="4">{{ bar.sign }}</text>
      {% endif %}
    {% endfor %}
  </svg>
  {% endif %}
</figure>
{% endmacro %}
"""

_PAGE = """\
<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{{ security }}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{{ verdict.title }} · Evenkeel</title>
<style>{{ style | safe }}</style>
</head>
<body>
<header>
  <b>Evenkeel</b>
  <nav aria-label="Sections">
    <a href="#verdict">Verdict</a>
    {% if comparison %}<a href="#run">Run</a>{% endif %}
    <a href="#hosts">Hosts</a>
    {% if charts or costs %}<a href="#effect">{{ "Effect" if after else "Balance" }}</a>{% endif %}
    {% if moves %}<a href="#moves">Moves</a>{% endif %}
    {% if stuck %}<a href="#stuck">Stuck</a>{% endif %}
  </nav>
  <span id="found" class="muted" role="status"></span>
  <input id="search" class="scripted" type="search" placeholder="Search servers, hosts, reasons  ( / )"
    aria-label="Search" autocomplete="off">
  <button id="theme" class="scripted" type="button">Theme</button>
</header>
<main>
<section id="verdict" class="card {{ verdict.tone }}">
  <div class="banner">
    {{ sign(verdict.tone) }}
    <div>
      <h1>{{ verdict.title }}</h1>
      <p>{{ verdict.lead | text }}</p>
      {% if verdict.points %}
      <ul>
        {% for point in verdict.points %}
        <li class="{{ point.tone }}">{{ sign(point.tone) }}<span>{{ point.text | text }}
          {% if point.section %}<a href="#{{ point.section }}">Details</a>{% endif %}</span></li>
        {% endfor %}
      </ul>
      {% endif %}
    </div>
    <p class="about muted">{% for each in about %}<span>{{ each | text }}</span>{% endfor %}</p>
  </div>
  <dl class="tiles">
    {% for tile in tiles %}
    <div>
      <dt>{{ tile.label }}</dt>
      <dd class="value">
        {% if tile.before is not none %}<span class="muted">{{ tile.before }} →</span> {% endif %}{{ tile.value }}
      </dd>
      <dd class="muted">{{ tile.note | text }}</dd>
    </div>
    {% endfor %}
  </dl>
</section>

{% if comparison %}
<section id="run">
  <h2>Run</h2>
  <div class="pair">{{ gantt(timeline) }}{{ table(comparison) }}</div>
  {% for each in run %}{{ table(each, 10) }}{% endfor %}
</section>
{% endif %}

<section id="hosts">
  <h2>Hosts</h2>
  <noscript><p class="muted">Drawing the hosts needs scripts. Everything else is here.</p></noscript>
  <div class="card scripted{{ '' if after else ' single' }}">
    <div class="head">
      <label>Show <select id="show">
        <option value="all">all hosts</option>
        {% if after %}
        <option value="changed">hosts that change</option>
        <option value="brokenBefore">broken before</option>
        {% endif %}
        <option value="brokenAfter">broken{{ " after" if after }}</option>
      </select></label>
      <label>Sort by <select id="sort">
        <option value="attention">need of attention</option>
        <option value="name">name</option>
        <option value="vcpus">vCPUs</option>
        <option value="memory">memory</option>
        {% if measured %}<option value="load">CPU load</option>{% endif %}
      </select></label>
      <p class="marks">
        <span class="chip broken">✕ breaks a rule</span>
        {% if after %}<span class="chip leaves">leaves →</span><span class="chip arrives">+ arrives</span>{% endif %}
      </p>
    </div>
    {% if legend %}
    <div id="legend" role="group" aria-label="Show only the hosts of a rule">
      {% for key in legend %}
      <button type="button" class="chip hue{{ key.hue }}" aria-pressed="false"><b>{{ key.letter }}</b>
        {{- key.label | text }} <span class="muted">{{ "{:,}".format(key.servers | length) }}</span></button>
      {% endfor %}
    </div>
    {% endif %}
    <div class="host headings" aria-hidden="true">
      <span>Host</span>
      <span>{{ "Use, before (mark) → after (bar)" if after else "Use" }}</span>
      {% if after %}<span>Before</span><span>{{ after }}</span>{% else %}<span>Servers</span>{% endif %}
    </div>
    <div id="host-rows"></div>
  </div>
</section>

{% if charts or costs %}
<section id="effect">
  <h2>{{ "Effect" if after else "Balance" }}</h2>
  <div class="charts">
    {% for each in charts %}{{ chart(each) }}{% endfor %}
    {% if costs %}{{ table(costs) }}{% endif %}
  </div>
</section>
{% endif %}

{% if moves %}
<section id="moves">
  <h2>Moves</h2>
  {% for each in moves %}{{ table(each, 25) }}{% endfor %}
</section>
{% endif %}

{% if stuck %}
<section id="stuck">
  <h2>What is stuck, and why</h2>
  {% for each in stuck %}{{ table(each, 10) }}{% endfor %}
</section>
{% endif %}
</main>
<script type="application/json" id="cloud">{{ data | safe }}</script>
<script>{{ script | safe }}</script>
</body>
</html>
"""

TEMPLATE = _PARTS.replace("\n\n", "\n") + _PAGE

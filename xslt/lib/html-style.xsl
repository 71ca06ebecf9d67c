<?xml version="1.0" encoding="UTF-8"?>
<!-- The page's style sheet. Series colours follow Okabe and Ito, whose hues stay apart under colour
     blindness; from the fourth on, lines are dashed too. No status is told by colour alone. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">

  <xsl:template name="style"><![CDATA[
:root {
  color-scheme: light dark;
  --page: #f7f7f5; --card: #fff; --ink: #191c21; --soft: #5b626d; --line: #e3e4e6; --grid: #eceef0;
  --good: #0b7250; --warn: #8a5a00; --bad: #b8301c;
  --s0: #7b8390; --s1: #0072b2; --s2: #d55e00; --s3: #009e73; --s4: #b9608f;
  --s5: #b87e00; --s6: #2b97d4; --s7: #6a51a3; --s8: #3d424b;
  --heat: .68; /* as deep as a heat map can be with its figures legible */
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    --page: #121417; --card: #1a1d22; --ink: #e9ebee; --soft: #9ea6b1; --line: #2d3239;
    --grid: #262a31;
    --good: #52c79c; --warn: #e9b949; --bad: #ff8a75;
    --s0: #949ca8; --s1: #56b4e9; --s2: #f08a3c; --s3: #2fc498; --s4: #dd93bc;
    --s5: #e8cf4a; --s6: #3f86d8; --s7: #a992e2; --s8: #d5d9df;
    --heat: .47;
  }
}
.s0, .trail { --c: var(--s0) } .s1 { --c: var(--s1) } .s2 { --c: var(--s2) } .s3 { --c: var(--s3) }
.s4 { --c: var(--s4) } .s5 { --c: var(--s5) } .s6 { --c: var(--s6) } .s7 { --c: var(--s7) }
.s8 { --c: var(--s8) } .knee { --c: var(--ink) }
.badge, .trust { --c: var(--soft); --sign: "?" }
.ok, .pass { --c: var(--good); --sign: "✓" }
.suspect, .inconclusive, .interrupted { --c: var(--warn); --sign: "!" }
.invalid, .fail, .failed, .hung { --c: var(--bad); --sign: "✕" }

* { box-sizing: border-box; margin: 0 }
body {
  max-width: 62rem; margin: 0 auto; padding: 3rem 1.5rem 2rem; background: var(--page);
  color: var(--ink);
  font: 15px/1.5 Inter, system-ui, "Segoe UI", Roboto, sans-serif; overflow-wrap: anywhere;
  -webkit-text-size-adjust: 100%; print-color-adjust: exact; -webkit-print-color-adjust: exact;
}
ul { padding: 0; list-style: none }
code, pre { font: 13px/1.55 ui-monospace, Menlo, Consolas, monospace }
kbd { display: inline-block; font: .95em ui-monospace, Menlo, Consolas, monospace }
pre { margin: .5rem 0 1rem; padding: .8rem 1rem; border-radius: 8px; background: var(--grid);
  white-space: pre-wrap }
section:not(:empty) { margin-top: 2rem }
article { margin-top: 3rem; padding-top: 2rem; border-top: 1px solid var(--line) }
details > article { margin-top: .5rem; padding-top: 0; border: 0 }
.parts { margin-top: 2rem }
footer { margin-top: 2.5rem; color: var(--soft); font-size: 12.5px }
h2 { margin-bottom: .7rem; font-size: 17px; font-weight: 650; letter-spacing: -.01em }
h3 { font-size: 15px; font-weight: 600 }
h2 span, h3 span, summary span, .note { margin-left: .6rem; color: var(--soft); font-size: 13px;
  font-weight: 400; letter-spacing: 0 }

.eyebrow { display: flex; flex-wrap: wrap; gap: 0 1.1rem; margin-bottom: .8rem; color: var(--soft);
  font-size: 13px }
.eyebrow b { color: var(--s1); font-weight: 650 }
.answer { margin: 0; font-size: 30px; font-weight: 680; line-height: 1.2; letter-spacing: -.022em;
  text-wrap: pretty }
h2.answer, .answer.wordy { font-size: 22px }
.answer strong { color: var(--c); font-weight: inherit }
.advice { margin-top: 1rem; padding: .7rem 1.1rem; border-left: 4px solid var(--c, var(--s1));
  border-radius: 4px 10px 10px 4px; font-size: 17px;
  background: color-mix(in srgb, var(--c, var(--s1)) 9%, var(--card)) }
.advice b { display: block; color: var(--soft); font-size: 12.5px; font-weight: 620 }
div.many > h2 { margin-top: 2rem }
div.many > .advice { font-size: 15px }
div.many > :is(.advice + .table, .advice + .card, .table + .card, .card + details) { margin-top: .8rem }
.lede { margin-top: .9rem }
.extent { margin-top: 1.1rem; font-size: 14px }
.extent b { margin-right: .4rem; font-weight: 620 }
.terms { display: flex; flex-wrap: wrap; gap: .1rem 1.3rem; margin: .55rem .2rem 0 }
.terms, .key { color: var(--soft); font-size: 12.5px }
dfn { color: var(--ink); font-style: normal; font-weight: 550 }
blockquote { max-width: 48rem; padding-left: 1rem; border-left: 3px solid var(--line); font-size: 14px }
.aside { margin: .7rem 0; max-width: 48rem; color: var(--soft); font-size: 13.5px }
.alarm { margin-top: 1rem; padding: .8rem 1rem; border-radius: 10px;
  background: color-mix(in srgb, var(--bad) 9%, var(--card));
  border: 1px solid color-mix(in srgb, var(--bad) 35%, var(--card)) }
.workload { margin-top: .9rem; color: var(--soft); font-size: 14px }
.extent ~ .workload { margin-top: .15rem }
.workload b, .workload code { margin-right: .7rem; color: var(--ink) }
.requirements { display: flex; flex-wrap: wrap; gap: .4rem 1.4rem; margin-top: .9rem }
.badge { display: inline-block; margin-right: .6rem; padding: .1rem .65rem .1rem .55rem;
  border-radius: 1rem; white-space: nowrap;
  color: var(--c); background: color-mix(in srgb, var(--c) 13%, var(--card)); font-size: 13px;
  font-weight: 620 }
.badge::before { content: var(--sign); margin-right: .4em }

.card, .tiles, .trust, .table, .checks { border: 1px solid var(--line); border-radius: 12px;
  background: var(--card) }
.over { margin: 1.3rem 0 .45rem; color: var(--soft); font-size: 13px }
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(8.5rem, 1fr));
  overflow: hidden }
.tiles:where(.thirds) { grid-template-columns: repeat(3, 1fr) }
.tiles > div { container-type: inline-size; padding: .9rem 1.1rem;
  box-shadow: 1px 0 var(--line), 0 1px var(--line) }
.tiles dt { font-size: 13px; font-weight: 550 }
.tiles :is(.spread, .meaning) { color: var(--soft); font-size: 13px; font-weight: 400;
  letter-spacing: 0 }
.tiles .meaning { margin-top: .25rem; font-size: 12px; white-space: normal }
.tiles dd { --size: 27px; font-size: min(var(--size), 145cqw / var(--letters, 1)); font-weight: 640;
  line-height: 1.3; letter-spacing: -.02em; white-space: nowrap }
.tiles small { color: var(--soft); font-size: .58em; font-weight: 500; letter-spacing: 0 }
.doubted dd { color: var(--soft) }
.trust { margin-top: .8rem; padding: .75rem 1.1rem; font-size: 14px }
.trust.suspect, .trust.invalid { background: color-mix(in srgb, var(--c) 6%, var(--card));
  border-color: color-mix(in srgb, var(--c) 40%, var(--card)) }
header + .trust { margin-top: 1.2rem }
p + .finding { margin-top: .45rem }
.finding b { margin-right: .3rem; color: var(--ink); font-weight: 620 }
.finding span { color: var(--soft); font-size: 12.5px }
.finding a { color: var(--c); font-weight: 620; text-underline-offset: 3px }
.checks > li { display: grid; grid-template-columns: 9.5rem 1fr; padding: .8rem 1.1rem;
  font-size: 14px }
.checks > li + li { border-top: 1px solid var(--line) }
.checks p { color: var(--soft) }

/* The font size only carries the width that a table needs to the container query below. */
.table { overflow: auto; container-type: inline-size; font-size: calc(var(--needs) / 10) }
.table.long { max-height: 33rem }
table { width: 100%; border-spacing: 0; font-size: 13.5px; font-variant-numeric: tabular-nums }
.table :is(th, td) { --gap: clamp(5px, 5px + (100cqw - var(--needs)) / 40, 12px);
  padding: .45rem var(--gap); text-align: right;
  white-space: nowrap; overflow-wrap: normal }
.table :is(th, td):first-child { padding-left: calc(var(--gap) + 5px) }
.table :is(th, td):last-child { padding-right: calc(var(--gap) + 5px) }
.table th { position: sticky; top: 0; background: var(--card); box-shadow: 0 1px var(--line);
  color: var(--soft); font-size: 12.5px; font-weight: 550; white-space: normal;
  vertical-align: bottom }
.table tr + tr td { border-top: 1px solid var(--grid) }
.table .left { text-align: left }
.table :is(th, td).long { min-width: 8rem; max-width: 24rem; white-space: normal; overflow-wrap: anywhere }
.table td:is(.pair, .noted) { white-space: normal }
.table td span, .pair small { white-space: nowrap }
.table small { color: var(--soft); font-size: 12px; font-weight: 400 }
@container (min-width: 14em) {
  .pair small { display: inline-block; min-width: 3.4rem; text-align: left }
  .table th.pair { padding-right: calc(3.65rem + var(--gap)) }
}
@container (max-width: 13.99em) { .table td:is(.pair, .noted) small { display: block } }
@container (max-width: 10em) {
  .table th:not(.name), .table th:not(.left), .table td:empty { display: none }
  .table :is(table, thead, tbody) { display: block }
  .table thead tr { padding-block: 0 }
  .table thead tr th.name { position: static; order: 2; padding: .4rem .6rem .4rem 0; box-shadow: none }
  .table thead:has(.name.left) { border-bottom: 1px solid var(--line) }
  .table tr { display: flex; flex-wrap: wrap; padding: .5rem 0 .4rem .8rem }
  .table tr + tr { border-top: 1px solid var(--line) }
  .table tr::before { content: ""; order: 1; width: 100% }
  .table table tbody tr td:is(td, .long) { order: 2; min-width: 5.4rem; max-width: 100%;
    padding: .1rem .6rem .1rem 0; border: 0; text-align: left }
  .table td[data-of]::before { content: attr(data-of); display: block; color: var(--soft);
    font-size: 11.5px; font-weight: 400; white-space: normal; overflow-wrap: anywhere }
  .table table tbody tr td:is(.name, :not([data-of])) { order: 0; min-width: 0; font-weight: 620 }
  .table td.name[data-of]::before { content: attr(data-of) " "; display: inline; font: inherit }
  .table td:not(.name, [data-of]) { margin-left: auto }
  .table td:is(.pair, .noted) small { display: inline }
}
td:is(.fail, .suspect), td:is(.fail, .suspect) small { color: var(--c); font-weight: 620 }
tr.sum, tr.marked, tr.straggler { font-weight: 620 }
tr.marked { background: color-mix(in srgb, var(--s1) 10%, var(--card)) }
tr.straggler { --s1: var(--bad); color: var(--bad);
  background: color-mix(in srgb, var(--bad) 8%, var(--card)) }
.share { display: inline-block; width: clamp(2.8rem, 2.8rem + (100cqw - var(--needs)) / 3, 9rem); height: 8px; margin-left: .6rem;
  border-radius: 2px;
  background: linear-gradient(to right, var(--s1) var(--v), var(--grid) 0) }

details { border-top: 1px solid var(--line) }
details:last-child { border-bottom: 1px solid var(--line) }
details[open] { padding-bottom: 1.2rem }
summary { padding: .65rem .1rem; font-weight: 560; cursor: pointer }
summary::marker { color: var(--soft); font-size: 11px }
div.folds { margin-top: 1.2rem }
.facts { display: grid; grid-template-columns: fit-content(35%) 1fr; gap: .3rem 1.5rem;
  font-size: 13.5px }
.facts dt { color: var(--soft) }
.cores { display: grid; grid-template-columns: repeat(auto-fill, minmax(11rem, 1fr));
  gap: .2rem 2.2rem; margin-top: .5rem; font-size: 12px }
.cores div { display: grid; grid-template-columns: 3.6rem 1fr 2.4rem; align-items: center;
  font-variant-numeric: tabular-nums }
.cores span { color: var(--soft) }
.cores b { font-weight: 500; text-align: right }
.cores i { height: 8px; border-radius: 2px;
  background: linear-gradient(to right, var(--s1) var(--u), var(--s2) 0 var(--k), var(--line) 0) }

.card { display: grid; gap: 0 2.2rem; grid-template-columns: minmax(0, 1fr);
  padding: 1.1rem 1.4rem 0 }
.card > * { margin-bottom: 1.1rem }
.card + :is(.card, .table), .aside + .card, .table + .table { margin-top: .8rem }
.pairs { grid-template-columns: repeat(auto-fit, minmax(min(25rem, 100%), 1fr)) }
/* Side by side, the charts' captions, plots and keys each start on one line. */
:is(.pairs, .panel) figure:not(.heat) { display: grid; grid-row: span 4; grid-template-rows: subgrid;
  grid-template-columns: minmax(0, 1fr); gap: 0; align-content: start }
.panel { grid-template-columns: repeat(auto-fit, minmax(min(16rem, 100%), 1fr)); gap: 0 1rem }
.panel.four { grid-template-columns: repeat(auto-fit, minmax(min(22rem, 100%), 1fr)) }
.panel h3 { grid-column: 1 / -1; margin-bottom: .5rem }
.panel h3 i { display: inline-block; margin-right: .5rem }
.panel .legend { width: 100% }
.key { margin-top: .5rem }
figcaption { display: flex; flex-wrap: wrap; align-items: baseline; align-content: start;
  gap: 0 .6rem; font-size: 14px }
figcaption b { font-weight: 620 }
figcaption .note { margin: 0 auto 0 0 }
.legend { display: flex; flex-wrap: wrap; gap: 0 1rem; font-size: 12.5px }
.legend i { display: inline-block; margin-right: .4rem; vertical-align: middle }
.stroke { width: 16px; border-top: 2.5px solid var(--c) }
.spot { width: 9px; height: 9px; border: 2px solid var(--c); border-radius: 50%;
  background: var(--c) }
:is(.hollow, .knee) .spot { background: none }
.knee .spot { width: 13px; height: 13px; border-width: 1.5px }
:is(.s4, .s5, .s6, .dashed, .chained) > .stroke { border-top-style: dashed }
:is(.s7, .s8, .dotted) > .stroke { border-top-style: dotted }
.chained > .stroke { border-top-width: 1px }
.faint > .stroke { border-top-width: 5px; opacity: .4 }
.area { position: relative; margin: 1.3rem 1.2rem 1.6rem 3.9rem }
.plot .area { height: 13rem }
.short .area { height: 7rem }
.half .area { height: 15rem }
.area > svg { position: absolute; inset: 0; width: 100%; height: 100% }
svg { overflow: visible }
svg text { fill: var(--soft); font-size: 11px; font-variant-numeric: tabular-nums }
text.x { text-anchor: middle }
text.y { text-anchor: end }
.x-title { margin: 0 1.2rem 0 3.9rem; color: var(--soft); font-size: 12px; text-align: center }
.grid { stroke: var(--grid); shape-rendering: crispEdges }
.base { stroke: var(--s0); stroke-opacity: .6; shape-rendering: crispEdges }
.line { fill: none; stroke: var(--c); stroke-width: 2; stroke-linejoin: round;
  stroke-linecap: round; vector-effect: non-scaling-stroke }
g:is(.s4, .s5, .s6, .dashed) .line { stroke-dasharray: 6 5 }
g:is(.s7, .s8, .dotted) .line { stroke-dasharray: 1 4 }
.small .line { stroke-width: 1.5 }
.small .dashed .line { stroke-dasharray: 3 4 }
.small .dot { r: 3px }
.chained .line { stroke-dasharray: 2 3; stroke-width: 1 }
.faint .line { stroke-width: 5; opacity: .4 }
.trail .line { stroke-width: 1; opacity: .5 }
.dot { fill: var(--c); stroke: var(--card); stroke-width: 1.2 }
.hollow .dot { fill: var(--card); stroke: var(--c); stroke-width: 2 }
.ring { fill: none; stroke: var(--ink); stroke-width: 1.5 }
.whisker { stroke: var(--c); stroke-width: 5; stroke-linecap: round; opacity: .3 }
.ribbon { fill: var(--c); opacity: .18 }
.band { fill: var(--s1); opacity: .09 }
.rule { --c: var(--soft) }
.limit { --c: var(--bad) }
.limit .stroke { border-top: 1.5px dashed var(--c) }
.rule line { stroke: var(--c); stroke-dasharray: 4 3 }
.rule text { fill: var(--c); font-size: 11.5px; font-weight: 620; stroke: var(--card);
  stroke-width: 3; paint-order: stroke }

.tip { display: none; position: absolute; z-index: 2; width: max-content; max-width: 15rem;
  padding: .4rem .65rem; pointer-events: none;
  border: 1px solid var(--line); border-radius: 8px; background: var(--card); color: var(--ink);
  box-shadow: 0 4px 16px #0002; font-size: 12px; text-align: left }
.tip p::before { content: ""; display: inline-block; width: 8px; height: 8px; margin-right: .4rem;
  border-radius: 50%; background: var(--c) }
.hover::before, .hover:hover::after { content: ""; position: absolute; top: 0; bottom: 0 }
.hover::before { left: var(--l); width: var(--w) }
.hover:hover::after { left: var(--x); border-left: 1px solid var(--s0); pointer-events: none }
.hover .tip { top: 0; left: calc(var(--x) + 10px) }
.flip .tip { left: auto; right: calc(100% - var(--x) + 10px) }
:hover > .tip { display: block }

.strips .area { margin: .6rem 1.2rem 1.7rem }
.strip { position: relative; padding: .25rem 0 .5rem }
.strip p { display: flex; justify-content: space-between; gap: 1rem; margin: 0 -1.2rem;
  font-size: 12.5px }
.strip p > * { background: var(--card) }
.strip b { flex: none; color: var(--soft); font-weight: 450; font-variant-numeric: tabular-nums }
.strip svg { display: block; width: 100%; height: 20px }
.interval { stroke: var(--c); stroke-width: 12; opacity: .24 }
.mean { stroke: var(--ink); stroke-width: 2 }
.strip .dot { fill-opacity: .85 }
.bar { fill: var(--c) }

.heat { grid-column: 1 / -1 }
.heat table { margin-top: .7rem; table-layout: fixed; border-spacing: 2px; font-size: 11.5px }
.heat th { color: var(--soft); font-weight: 400 }
.heat th:first-child { width: min(8rem, 30vw); padding-right: .5rem; text-align: right;
  line-height: 1.2 }
.heat .foot span { display: flex; justify-content: center; white-space: nowrap }
.heat td { position: relative; height: 1.6rem; padding: 0; border-radius: 3px; text-align: center;
  white-space: nowrap;
  background: color-mix(in oklab, var(--c) calc(var(--v) * var(--heat) + 6%), var(--card)) }
.heat td.empty { background: none; outline: 1px dashed var(--line); outline-offset: -1px }
.heat td.marked { outline: 2px solid var(--ink); outline-offset: -1px }
.heat.dense td > :first-child { display: none }
.heat .tip { bottom: 110%; right: 0; white-space: normal }
.heat td:nth-child(-n + 4) .tip { right: auto; left: 0 }
.heat .x-title { margin: 0 0 0 min(8rem, 30vw) }
.ramp { display: flex; align-items: center; justify-content: end; gap: .5rem; color: var(--soft);
  font-size: 11.5px }
.ramp i { width: 7rem; height: 8px; border-radius: 2px;
  background: linear-gradient(to right in oklab,
    color-mix(in oklab, var(--c) 6%, var(--card)),
    color-mix(in oklab, var(--c) calc(100% * var(--heat) + 6%), var(--card))) }

@media (max-width: 56rem) { .heat.many td > :first-child { display: none } }
@media screen and (max-width: 42rem) {
  body { padding: 1.5rem .8rem }
  .answer { font-size: 23px }
  h2.answer, .answer.wordy { font-size: 19px }
  .advice { font-size: 16px }
  .table table { font-size: 13px }
  .tiles { grid-template-columns: 1fr 1fr }
  .tiles.thirds:has(:nth-child(6)) { grid-auto-flow: column; grid-template-rows: repeat(3, auto) }
  .tiles > :last-child:nth-child(odd) { grid-column: span 2 }
  .tiles dd { --size: 23px }
  .card { padding: .9rem .7rem 0 }
  .half .area, .plot:not(.short) .area { height: 11rem }
  .checks > li { grid-template-columns: 1fr; gap: .4rem }
  .wide, .heat td > :first-child, .heat.many .foot th:nth-child(odd) span { display: none }
  .heat.dense .foot th:not(:nth-child(4n + 2)) span { display: none }
  .tip { max-width: 9.5rem }
}
@page { margin: 14mm }
@media print {
  :root { --page: #fff }
  body { max-width: none; padding: 0; zoom: .72; text-rendering: geometricPrecision }
  .card, .tiles, .advice, .finding, .terms, tr, .table:not(:has(tr:nth-child(12))) {
    break-inside: avoid }
  .terms { break-before: avoid }
  h2, .eyebrow, summary { break-after: avoid }
  .table, .table.long { max-height: none; overflow: visible }
  .table th { position: static }
  details:not([open]), .folds:not(:has([open])), .parts:not(:has(~ [open])),
    .hover, .scroll { display: none }
}
]]></xsl:template>
</xsl:stylesheet>

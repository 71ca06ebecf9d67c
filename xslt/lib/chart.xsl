<?xml version="1.0" encoding="UTF-8"?>
<!-- Draws charts from a description that holds values, not positions:

       plot    axis (the horizontal one), series/p (x y low high label mark), rule (a
       value, and a label if it is a limit),
               mark (an x), band (from and to, or low and high)
       strips  row (label value low high) with dot children, rule
       heat    column, row/cell (value low high label mark digits)

     Each has an id, a title, a note and a unit (a kind in axis.xsl), and may have a key, which says
     below it how to read it. A value may bring its own text, as shown. Positions are percentages and
     text is never scaled, so a chart takes any width and stays readable. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions"
    xmlns:math="http://exslt.org/math" xmlns:set="http://exslt.org/sets"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result" xmlns:c="urn:diskspd:chart"
    extension-element-prefixes="func" exclude-result-prefixes="exsl math set f r c">

  <!-- Past this many in a series, dots would merge. -->
  <xsl:variable name="most-dots" select="40"/>
  <xsl:variable name="most-hovers" select="200"/>

  <!-- Draws those of the charts that have something to show, on one card. -->
  <xsl:template name="chart-card">
    <xsl:param name="charts"/>
    <xsl:param name="class" select="'card pairs'"/>
    <xsl:variable name="figures">
      <xsl:apply-templates select="exsl:node-set($charts)/*" mode="draw"/>
    </xsl:variable>
    <xsl:if test="string($figures)">
      <div class="{$class}"><xsl:copy-of select="$figures"/></div>
    </xsl:if>
  </xsl:template>

  <func:function name="c:show">
    <xsl:param name="value"/>
    <xsl:param name="unit"/>
    <xsl:choose>
      <xsl:when test="$unit = 'change' and f:is-number($value)">
        <xsl:variable name="size" select="round(math:abs($value) * 100) div 100"/>
        <func:result select="concat(f:if($value &lt; 0, '-', '+'),
            f:significant($size, 2 + ($size &gt;= 95)), '%')"/>
      </xsl:when>
      <xsl:otherwise><func:result select="r:show($value, $unit)"/></xsl:otherwise>
    </xsl:choose>
  </func:function>

  <!-- A value with its interval, if it has one. -->
  <func:function name="c:reading">
    <xsl:param name="value"/>
    <xsl:param name="unit"/>
    <xsl:variable name="low" select="$value/../@low[string()]"/>
    <xsl:choose>
      <xsl:when test="string($value/../@shown)"><func:result select="string($value/../@shown)"/></xsl:when>
      <xsl:when test="$low">
        <func:result select="concat(c:show($value, $unit), ' (',
            c:show(f:if($unit = 'change', $low, f:max($low, 0)), $unit), ' to ',
            c:show($value/../@high, $unit), ')')"/>
      </xsl:when>
      <xsl:otherwise><func:result select="c:show($value, $unit)"/></xsl:otherwise>
    </xsl:choose>
  </func:function>

  <!-- A limit far from every value is left off the scale, rather than flatten them all. -->
  <func:function name="c:in-reach">
    <xsl:param name="rule"/>
    <xsl:variable name="values"
        select="$rule/../series/p/@y[. &gt; 0] | $rule/../row/@value[. &gt; 0]"/>
    <func:result select="$rule/../@unit = 'change' or $rule/@value &lt; 10 * math:max($values)
        and ($rule/@value &gt; math:min($values) div 10 or $rule/../series
        and not(string($rule/../@scale)))"/>
  </func:function>

  <xsl:template name="caption">
    <figcaption>
      <b><xsl:value-of select="@title"/></b>
      <xsl:if test="string(@note)"><span class="note"><xsl:value-of select="@note"/></span></xsl:if>
      <xsl:if test="series[2] and not(@no-legend) or series/@named or rule/@label">
        <span class="legend">
          <xsl:for-each select="series[string(@label)][../series[2] or @named]">
            <span class="{@class}">
              <i class="{f:if(@dots-only, 'spot', 'stroke')}"/><xsl:value-of select="@label"/>
            </span>
          </xsl:for-each>
          <xsl:for-each select="rule[@label]">
            <span class="limit">
              <i class="stroke"/>
              <xsl:value-of select="concat(@label, f:if(not(c:in-reach(.)), ', off the scale'))"/>
            </span>
          </xsl:for-each>
        </span>
      </xsl:if>
    </figcaption>
  </xsl:template>

  <!-- Lines and dots -->

  <!-- A line needs two points. -->
  <xsl:template match="plot[not(series[@dots or @dots-only]/p[@y &gt;= 0]
          or series/p[@y &gt;= 0][2])]" mode="draw"/>

  <xsl:template match="plot" mode="draw">
    <xsl:variable name="y-axis"><xsl:call-template name="y-axis"/></xsl:variable>
    <xsl:variable name="y" select="exsl:node-set($y-axis)/axis"/>
    <xsl:variable name="x" select="axis"/>
    <figure class="plot {@class}" data-chart="{@id}">
      <xsl:call-template name="caption"/>
      <div class="area">
        <svg role="img" aria-label="{@id} chart">
          <xsl:apply-templates select="band" mode="draw">
            <xsl:with-param name="y" select="$y"/>
          </xsl:apply-templates>
          <xsl:for-each select="$y/tick">
            <xsl:variable name="top" select="c:down($y, @at)"/>
            <line class="{f:if(position() = 1, 'base', 'grid')}" x2="100%" y1="{$top}%"
                y2="{$top}%"/>
            <text class="y" x="-8" y="{$top}%" dy="4"><xsl:value-of select="@label"/></text>
          </xsl:for-each>
          <xsl:apply-templates select="$x/tick[1]" mode="below">
            <xsl:with-param name="pixels"
                select="number(f:if(contains(@class, 'small'), 170, f:if(contains(@class, 'half'), 320, 520)))"/>
          </xsl:apply-templates>
          <xsl:apply-templates select="series | rule[c:in-reach(.)] | mark" mode="draw">
            <xsl:sort select="not(self::series)"/>
            <xsl:with-param name="y" select="$y"/>
          </xsl:apply-templates>
        </svg>
        <xsl:call-template name="hovers"/>
      </div>
      <xsl:if test="string(@x-title)">
        <div class="x-title"><xsl:value-of select="@x-title"/></div>
      </xsl:if>
      <xsl:call-template name="c:key">
        <xsl:with-param name="more" select="f:if($y/@log and not(contains(@class, 'small')),
            'The scale is logarithmic: equal steps up multiply the value.')"/>
      </xsl:call-template>
    </figure>
  </xsl:template>

  <xsl:template name="c:key">
    <xsl:param name="more" select="''"/>
    <xsl:if test="concat(@key, $more)">
      <p class="key"><xsl:value-of select="normalize-space(concat(@key, ' ', $more))"/></p>
    </xsl:if>
  </xsl:template>

  <!-- From zero; or logarithmic if asked, or if a line from zero would flatten most of the
       values. -->
  <xsl:template name="y-axis">
    <xsl:variable name="values" select="(series/p/@y | band[@whole]/@low | band[@whole]/@high)[. &gt; 0]"/>
    <xsl:variable name="peak" select="math:max($values)"/>
    <xsl:variable name="highs" select="(series/p/@high | band/@high)[. &gt; 0][. &lt; 2 * $peak]
        | rule[c:in-reach(.)]/@value[. &gt; 0]"/>
    <xsl:variable name="most" select="f:max($peak, math:max($highs))"/>
    <xsl:choose>
      <xsl:when test="$values
          and (@scale = 'log' or @scale = 'either' and $peak &gt; 40 * math:min($values))">
        <xsl:call-template name="log-axis">
          <xsl:with-param name="least" select="f:min(math:min($values), math:min($highs))"/>
          <xsl:with-param name="most" select="$most"/>
          <xsl:with-param name="fine-below" select="200 - 192 * contains(@class, 'short')"/>
          <xsl:with-param name="kind" select="@unit"/>
        </xsl:call-template>
      </xsl:when>
      <xsl:otherwise>
        <xsl:call-template name="linear-axis">
          <xsl:with-param name="most" select="$most * 1.03"/>
          <xsl:with-param name="kind" select="@unit"/>
          <xsl:with-param name="steps" select="6 - 3 * contains(@class, 'short')"/>
        </xsl:call-template>
      </xsl:otherwise>
    </xsl:choose>
  </xsl:template>

  <!-- From the top of the plot in percent, cut off at its edges. -->
  <func:function name="c:down">
    <xsl:param name="axis"/>
    <xsl:param name="value"/>
    <xsl:variable name="up" select="c:place($axis, $value)"/>
    <func:result select="round(100 * (100 - $up * ($up &gt; 0)) * ($up &lt; 100)) div 100"/>
  </func:function>

  <xsl:template match="series" mode="draw">
    <xsl:param name="y"/>
    <xsl:variable name="x" select="../axis"/>
    <xsl:variable name="points" select="p[@y &gt;= 0]"/>
    <g class="{@class}" data-series="{@id}">
      <xsl:if test="not(@dots-only)">
        <!-- Stretched to the plot, so that a path can be in percent. -->
        <svg viewBox="0 0 100 100" preserveAspectRatio="none">
          <xsl:if test="@dots and $points[$most-dots + 1]">
            <xsl:call-template name="ribbon">
              <xsl:with-param name="y" select="$y"/>
            </xsl:call-template>
          </xsl:if>
          <path class="line">
            <xsl:attribute name="d">
              <xsl:for-each select="$points">
                <xsl:variable name="joined" select="preceding-sibling::p[1]/@y &gt;= 0"/>
                <xsl:value-of select="concat(substring('ML', 1 + $joined, 1), c:place($x, @x), ' ',
                    c:down($y, @y), substring('h0', 1 div not($joined)))"/>
              </xsl:for-each>
            </xsl:attribute>
          </path>
        </svg>
      </xsl:if>
      <!-- A value between two gaps, as of a burst, would be a line of no length. -->
      <xsl:for-each select="$points[../@dots-only or @mark or last() &lt;= $most-dots and (../@dots
          or not((preceding-sibling::p[1] | following-sibling::p[1])/@y &gt;= 0))]">
        <xsl:variable name="left" select="concat(c:place($x, @x), '%')"/>
        <xsl:variable name="top" select="concat(c:down($y, @y), '%')"/>
        <xsl:if test="string(@low)">
          <line class="whisker" x1="{$left}" x2="{$left}" y1="{c:down($y, @low)}%"
              y2="{c:down($y, @high)}%"/>
        </xsl:if>
        <xsl:if test="@mark"><circle class="ring" cx="{$left}" cy="{$top}" r="8"/></xsl:if>
        <circle class="dot" cx="{$left}" cy="{$top}" r="4"/>
      </xsl:for-each>
    </g>
  </xsl:template>

  <!-- The intervals of a series that is too dense for whiskers. -->
  <xsl:template name="ribbon">
    <xsl:param name="y"/>
    <xsl:variable name="x" select="../axis"/>
    <polygon class="ribbon">
      <xsl:attribute name="points">
        <xsl:for-each select="p[string(@low)]">
          <xsl:value-of select="concat(c:place($x, @x), ',', c:down($y, @high), ' ')"/>
        </xsl:for-each>
        <xsl:for-each select="p[string(@low)]">
          <xsl:sort select="position()" data-type="number" order="descending"/>
          <xsl:value-of select="concat(c:place($x, @x), ',', c:down($y, @low), ' ')"/>
        </xsl:for-each>
      </xsl:attribute>
    </polygon>
  </xsl:template>

  <xsl:template match="rule" mode="draw">
    <xsl:param name="y"/>
    <xsl:variable name="top" select="c:down($y, @value)"/>
    <g class="rule{f:if(@label, ' limit')}"><line x2="100%" y1="{$top}%" y2="{$top}%"/></g>
  </xsl:template>

  <xsl:template match="mark" mode="draw">
    <xsl:variable name="left" select="c:place(../axis, @x)"/>
    <g class="rule">
      <line x1="{$left}%" x2="{$left}%" y2="100%"/>
      <text x="{$left}%" y="-5" text-anchor="{f:if($left &gt; 85, 'end', 'middle')}">
        <xsl:value-of select="@label"/>
      </text>
    </g>
  </xsl:template>

  <xsl:template match="band[@from]" mode="draw">
    <xsl:variable name="left" select="c:place(../axis, @from)"/>
    <rect class="band" x="{$left}%" width="{f:max(c:place(../axis, @to) - $left, 0)}%"
        height="100%"/>
  </xsl:template>

  <xsl:template match="band[@low]" mode="draw">
    <xsl:param name="y"/>
    <xsl:variable name="top" select="c:down($y, @high)"/>
    <rect class="band" y="{$top}%" height="{f:max(c:down($y, @low) - $top, 0)}%" width="100%"/>
  </xsl:template>

  <xsl:key name="column" match="series/p" use="concat(generate-id(../..), ' ', @x)"/>

  <!-- An unseen column for each x, which shows that x's values while the pointer is on it. -->
  <xsl:template name="hovers">
    <xsl:variable name="plot" select="."/>
    <xsl:variable name="all" select="set:distinct(series/p[@y &gt;= 0][@label]/@x)"/>
    <xsl:variable name="every"
        select="ceiling(count($all) div $most-hovers * (1 + 7 * contains(@class, 'small')))"/>
    <xsl:variable name="columns">
      <xsl:for-each select="$all">
        <xsl:sort select="." data-type="number"/>
        <xsl:if test="(position() - 1) mod $every = 0">
          <column x="{.}" at="{c:place($plot/axis, .)}"/>
        </xsl:if>
      </xsl:for-each>
    </xsl:variable>
    <xsl:for-each select="exsl:node-set($columns)/column">
      <xsl:variable name="before" select="preceding-sibling::*[1]/@at"/>
      <xsl:variable name="after" select="following-sibling::*[1]/@at"/>
      <xsl:variable name="left" select="round(50 * boolean($before) * (sum($before) + @at))"/>
      <xsl:variable name="right"
          select="round(50 * (sum($after) + @at) * boolean($after)) + 10000 * not($after)"/>
      <xsl:variable name="name" select="concat(generate-id($plot), ' ', @x)"/>
      <div class="hover{f:if(@at &gt; 50, ' flip')}"
          style="--l:{$left div 100}%;--w:{($right - $left) div 100}%;--x:{@at}%">
        <xsl:for-each select="$plot">
          <xsl:call-template name="tip">
            <xsl:with-param name="points" select="key('column', $name)[@y &gt;= 0][@label]"/>
          </xsl:call-template>
        </xsl:for-each>
      </div>
    </xsl:for-each>
  </xsl:template>

  <xsl:template name="tip">
    <xsl:param name="points"/>
    <div class="tip">
      <b><xsl:value-of select="$points/@label"/></b>
      <xsl:for-each select="$points[position() &lt;= 12]">
        <p class="{../@class}">
          <xsl:if test="../../series[2] and string(../@label)">
            <xsl:value-of select="concat(../@label, ': ')"/>
          </xsl:if>
          <xsl:value-of select="c:reading(@y, ../../@unit)"/>
        </p>
      </xsl:for-each>
    </div>
  </xsl:template>

  <!-- Rows of dots and intervals along one scale -->

  <xsl:template match="strips[not(row/@value[string()])]" mode="draw"/>

  <xsl:template match="strips" mode="draw">
    <xsl:variable name="values" select="(row/@value | row/@low | row/@high | row/dot/@value
        | rule[c:in-reach(.)]/@value)[string()][. &gt;= 0
        or current()/@unit = 'change']"/>
    <xsl:variable name="margin" select="(math:max($values) - math:min($values)) div 16"/>
    <xsl:variable name="scale">
      <xsl:call-template name="linear-axis">
        <xsl:with-param name="least" select="f:max(math:min($values) - $margin,
            f:if(@unit = 'change', 'none', 0)) * not(@from-zero)"/>
        <xsl:with-param name="most" select="math:max($values) + $margin"/>
        <xsl:with-param name="kind" select="@unit"/>
        <xsl:with-param name="tight" select="$margin &gt; 0"/>
      </xsl:call-template>
    </xsl:variable>
    <xsl:variable name="x" select="exsl:node-set($scale)/axis"/>
    <figure class="strips {@class}" data-chart="{@id}">
      <xsl:call-template name="caption"/>
      <div class="area">
        <svg role="img" aria-label="{@id} chart">
          <xsl:for-each select="$x/tick">
            <line class="{f:if(@at = 0, 'base', 'grid')}" x1="{c:place($x, @at)}%"
                x2="{c:place($x, @at)}%" y2="100%"/>
          </xsl:for-each>
          <xsl:apply-templates select="$x/tick[1]" mode="below">
            <xsl:with-param name="pixels" select="340"/>
          </xsl:apply-templates>
          <xsl:for-each select="rule[@label][c:in-reach(.)]">
            <xsl:variable name="left" select="c:place($x, @value)"/>
            <g class="rule limit"><line x1="{$left}%" x2="{$left}%" y2="100%"/></g>
          </xsl:for-each>
        </svg>
        <xsl:apply-templates select="row" mode="strip">
          <xsl:with-param name="x" select="$x"/>
        </xsl:apply-templates>
      </div>
      <xsl:call-template name="c:key"/>
    </figure>
  </xsl:template>

  <xsl:template match="row" mode="strip">
    <xsl:param name="x"/>
    <xsl:variable name="unit" select="../@unit"/>
    <xsl:variable name="at" select="concat(c:place($x, @value), '%')"/>
    <div class="strip {@class}">
      <p>
        <span><xsl:value-of select="@label"/></span>
        <b><xsl:value-of select="f:if(string(@value), c:reading(@value, $unit), @instead)"/></b>
      </p>
      <svg>
        <xsl:if test="string(@value)">
          <xsl:if test="string(@low)">
            <line class="interval" y1="50%" y2="50%" x1="{f:max(c:place($x, @low), 0)}%"
                x2="{c:place($x, @high)}%"/>
          </xsl:if>
          <xsl:for-each select="dot">
            <circle class="dot" cx="{c:place($x, @value)}%" cy="{10 + 3 * (position() mod 3 - 1)}"
                r="4">
              <title><xsl:value-of select="concat(@label, ': ', c:show(@value, $unit))"/></title>
            </circle>
          </xsl:for-each>
          <xsl:if test="../@from-zero">
            <rect class="bar" y="3" height="14" rx="2" width="{$at}"/>
          </xsl:if>
          <xsl:if test="not(../@from-zero)">
            <line class="mean" x1="{$at}" x2="{$at}" y1="1" y2="19"/>
          </xsl:if>
        </xsl:if>
      </svg>
    </div>
  </xsl:template>

  <!-- Heat maps -->

  <xsl:template match="heat[not(row/cell/@value &gt; 0)]" mode="draw"/>

  <xsl:template match="heat" mode="draw">
    <xsl:variable name="unit" select="@unit"/>
    <xsl:variable name="values" select="row/cell/@value[. &gt; 0]"/>
    <xsl:variable name="least" select="math:min($values)"/>
    <xsl:variable name="most" select="math:max($values)"/>
    <xsl:variable name="log" select="$unit = 'ms' and $most &gt; $least"/>
    <xsl:variable name="scale">
      <xsl:if test="$log"><axis log="" from="{f:log10($least)}" to="{f:log10($most)}"/></xsl:if>
      <xsl:if test="not($log)"><axis from="{$least * ($most &gt; $least)}" to="{$most}"/></xsl:if>
    </xsl:variable>
    <xsl:variable name="shade" select="exsl:node-set($scale)/axis"/>
    <xsl:variable name="labelled" select="ceiling(count(column) div 20)"/>
    <figure class="heat {@class}{f:if(column[7], ' many')}{f:if(column[15], ' dense')}"
        data-chart="{@id}">
      <xsl:call-template name="caption"/>
      <table>
        <xsl:for-each select="row">
          <tr>
            <th><xsl:value-of select="@label"/></th>
            <xsl:for-each select="cell">
              <xsl:variable name="level" select="round(f:max(c:place($shade, @value), 0))"/>
              <td class="{f:if(not(@value &gt;= 0), 'empty')}{f:if(@mark, ' marked')}"
                  style="--v:{$level}%">
                <span><xsl:value-of select="c:brief(@value, $unit, f:or(@digits, 3))"/></span>
                <span class="tip">
                  <xsl:value-of select="concat(@label, ': ', c:reading(@value, $unit))"/>
                </span>
              </td>
            </xsl:for-each>
          </tr>
        </xsl:for-each>
        <tr class="foot">
          <th/>
          <xsl:for-each select="column">
            <th>
              <xsl:if test="(position() - 1) mod $labelled = 0">
                <span><xsl:value-of select="@label"/></span>
              </xsl:if>
            </th>
          </xsl:for-each>
        </tr>
      </table>
      <div class="x-title"><xsl:value-of select="@x-title"/></div>
      <div class="ramp">
        <xsl:value-of select="c:show($least * ($most &gt; $least), $unit)"/>
        <i/>
        <xsl:value-of select="c:show($most, $unit)"/>
      </div>
      <xsl:call-template name="c:key"/>
    </figure>
  </xsl:template>

  <func:function name="c:brief">
    <xsl:param name="value"/>
    <xsl:param name="kind"/>
    <xsl:param name="digits" select="3"/>
    <xsl:variable name="unit" select="c:unit($kind, $value)"/>
    <func:result select="f:if($unit,
        concat(f:significant($value div $unit/@factor, $digits), $unit/@name), $none)"/>
  </func:function>
</xsl:stylesheet>

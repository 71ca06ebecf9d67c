<?xml version="1.0" encoding="UTF-8"?>
<!-- Scales with round ticks. An axis is an element whose from and to are its ends (logarithms, if
     it has the attribute log), holding a tick element for each labelled value. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions"
    xmlns:math="http://exslt.org/math" xmlns:str="http://exslt.org/strings"
    xmlns:f="urn:diskspd:format" xmlns:c="urn:diskspd:chart" extension-element-prefixes="func"
    exclude-result-prefixes="exsl math str f c">

  <!-- The unit to label values in: the last of its kind that `from` allows. -->
  <xsl:variable name="units-tree">
    <unit kind="ms" from="0" factor="0.000001" name=" ns"/>
    <unit kind="ms" from="0.001" factor="0.001" name=" µs"/>
    <unit kind="ms" from="1" factor="1" name=" ms"/>
    <unit kind="ms" from="1000" factor="1000" name=" s"/>
    <unit kind="seconds" from="0" factor="0.001" name=" ms"/>
    <unit kind="seconds" from="1" factor="1" name=" s"/>
    <unit kind="seconds" from="300" factor="60" name=" min"/>
    <unit kind="seconds" from="18000" factor="3600" name=" h"/>
    <unit kind="mibps" from="0" factor="0.0009765625" name=" KiB/s"/>
    <unit kind="mibps" from="1" factor="1" name=" MiB/s"/>
    <unit kind="mibps" from="1024" factor="1024" name=" GiB/s"/>
    <unit kind="bytes" from="0" factor="1024" name=" KiB"/>
    <unit kind="bytes" from="1048576" factor="1048576" name=" MiB"/>
    <unit kind="bytes" from="1073741824" factor="1073741824" name=" GiB"/>
    <unit kind="count" from="0" factor="1" name=""/>
    <unit kind="count" from="10000" factor="1000" name="k"/>
    <unit kind="count" from="800000" factor="1000000" name="M"/>
    <unit kind="percent" from="0" factor="1" name="%"/>
    <unit kind="change" from="0" factor="1" name="%" sign="+"/>
  </xsl:variable>
  <xsl:variable name="units" select="exsl:node-set($units-tree)/unit"/>

  <!-- Users' stylesheets can read $units, so it stays as it was released and more units go here. -->
  <xsl:variable name="c:all-units-tree">
    <xsl:copy-of select="$units"/>
    <unit kind="change" from="10000" factor="1000" name="k%" sign="+"/>
    <unit kind="change" from="1000000" factor="1000000" name="M%" sign="+"/>
  </xsl:variable>
  <xsl:variable name="c:all-units" select="exsl:node-set($c:all-units-tree)/unit"/>

  <func:function name="c:unit">
    <xsl:param name="kind"/>
    <xsl:param name="value"/>
    <func:result select="$c:all-units[@kind = $kind or @kind = 'count' and $kind = 'watts']
        [@from &lt;= math:abs($value) * 1.000001][last()]"/>
  </func:function>

  <func:function name="c:label">
    <xsl:param name="value"/>
    <xsl:param name="unit"/>
    <func:result select="f:if($value = 0, '0', concat(f:if($value &gt; 0, $unit/@sign),
            format-number($value div $unit/@factor, '#,##0.######'), $unit/@name))"/>
  </func:function>

  <!-- The smallest of 1, 2, 5, 10, 20, ... that is at least `value`. -->
  <func:function name="c:round-up">
    <xsl:param name="value"/>
    <xsl:variable name="decade" select="math:power(10, floor(f:log10($value)))"/>
    <xsl:variable name="lead" select="$value div $decade div 1.000001"/>
    <func:result select="$decade * (1 + ($lead &gt; 1) + 3 * ($lead &gt; 2) + 5 * ($lead &gt; 5))"/>
  </func:function>

  <!-- How far along an axis a value lies, in percent. -->
  <func:function name="c:place">
    <xsl:param name="axis"/>
    <xsl:param name="value"/>
    <xsl:choose>
      <xsl:when test="$axis/@log and not($value &gt; 0)"><func:result select="0"/></xsl:when>
      <xsl:when test="$axis/@log">
        <func:result select="round(10000 * (math:log($value) div math:log(10) - $axis/@from)
            div ($axis/@to - $axis/@from)) div 100"/>
      </xsl:when>
      <xsl:otherwise>
        <func:result select="round(10000 * ($value - $axis/@from) div ($axis/@to - $axis/@from))
            div 100"/>
      </xsl:otherwise>
    </xsl:choose>
  </func:function>

  <!-- Covers `least` to `most`, and ends on ticks unless it is to be `tight`. -->
  <xsl:template name="linear-axis">
    <xsl:param name="least" select="0"/>
    <xsl:param name="most"/>
    <xsl:param name="kind"/>
    <xsl:param name="tight" select="false()"/>
    <xsl:param name="steps" select="5"/>
    <xsl:param name="finest" select="0"/>
    <xsl:variable name="low" select="f:min($least, f:max($most, 0))"/>
    <!-- Values that are all equal, or missing, still need a scale. -->
    <xsl:variable name="high" select="f:max($most, $low) + not($most &gt; $low)
        * (math:abs($low) div 10 + ($low = 0))"/>
    <xsl:variable name="unit" select="c:unit($kind, f:max($high, -$low))"/>
    <xsl:variable name="step" select="$unit/@factor
        * c:round-up(f:max(($high - $low) div $steps, $finest) div $unit/@factor)"/>
    <xsl:variable name="first" select="floor($low div $step + 0.000001)"/>
    <xsl:variable name="last" select="f:max(ceiling($high div $step - 0.000001), $first + 1)"/>
    <axis from="{f:if($tight, $low, $first * $step)}" to="{f:if($tight, $high, $last * $step)}">
      <xsl:for-each select="str:tokenize(str:padding(f:min($last - $first + 1, 20), '.'), '')">
        <xsl:variable name="at" select="($first + position() - 1) * $step"/>
        <xsl:if test="not($tight) or $at &gt;= $low and $at &lt;= $high + $step div 1000000">
          <tick at="{$at}" label="{c:label($at, $unit)}"/>
        </xsl:if>
      </xsl:for-each>
    </axis>
  </xsl:template>

  <!-- A power of ten; for sizes, the one near it that is round in KiB, MiB or GiB. -->
  <func:function name="c:decade">
    <xsl:param name="exponent"/>
    <xsl:param name="kind"/>
    <xsl:variable name="prefix" select="($kind = 'bytes') * f:max(floor($exponent div 3), 1)
        + ($kind = 'mibps') * f:max(floor($exponent div 3), -1)"/>
    <func:result select="math:power(1024, $prefix) * math:power(10, $exponent - 3 * $prefix)"/>
  </func:function>

  <!-- Has ticks at powers of ten, and at their doubles and fives if its span is small. -->
  <xsl:template name="log-axis">
    <xsl:param name="least"/>
    <xsl:param name="most"/>
    <xsl:param name="kind"/>
    <xsl:param name="fine-below" select="200"/>
    <xsl:variable name="start" select="floor(f:log10($least)) - 1"/>
    <xsl:variable name="leads"
        select="str:tokenize(f:if($most div $least &lt; $fine-below, '1 2 5', '1'))"/>
    <xsl:variable name="candidates">
      <xsl:for-each select="str:tokenize(str:padding(f:min(f:log10($most) - $start + 3, 30), '.'),
          '')">
        <xsl:variable name="decade" select="c:decade($start + position() - 1, $kind)"/>
        <xsl:for-each select="$leads">
          <tick at="{. * $decade}" label="{c:label(. * $decade, c:unit($kind, . * $decade))}"/>
        </xsl:for-each>
      </xsl:for-each>
    </xsl:variable>
    <xsl:variable name="all" select="exsl:node-set($candidates)/tick"/>
    <xsl:variable name="from" select="$all[@at &lt;= $least][last()]/@at"/>
    <xsl:variable name="to" select="$all[@at &gt;= $most and @at &gt; $from][1]/@at"/>
    <axis log="" from="{f:log10($from)}" to="{f:log10($to)}">
      <xsl:copy-of select="$all[@at &gt;= $from and @at &lt;= $to]"/>
    </axis>
  </xsl:template>

  <func:function name="c:longest">
    <xsl:param name="labels"/>
    <xsl:for-each select="$labels">
      <xsl:sort select="string-length()" data-type="number"/>
      <xsl:if test="position() = last()"><func:result select="string-length()"/></xsl:if>
    </xsl:for-each>
  </func:function>

  <!-- The labels under a horizontal axis. Each is left out if it would touch the one before, judged
       once for a plot `pixels` wide and once for a phone. All count as wide as the longest, so that
       those kept are evenly spaced. -->
  <xsl:template match="tick" mode="below">
    <xsl:param name="pixels"/>
    <xsl:param name="letters" select="c:longest(../tick/@label)"/>
    <xsl:param name="wide-end" select="-1000"/>
    <xsl:param name="narrow-end" select="-1000"/>
    <xsl:variable name="x" select="c:place(.., @at)"/>
    <xsl:variable name="text" select="f:if(string-length(@label) &gt; 12,
        concat('…', substring(@label,
            string-length(@label) - 10)), @label)"/>
    <xsl:variable name="half" select="f:min($letters, 12) * 3.5 + 4"/>
    <xsl:variable name="wide" select="$x * $pixels div 100 - $half &gt;= $wide-end"/>
    <xsl:variable name="narrow" select="$wide and $x * 2.3 - $half &gt;= $narrow-end"/>
    <xsl:if test="$wide">
      <text class="x{f:if(not($narrow), ' wide')}" x="{$x}%" y="100%" dy="17">
        <xsl:value-of select="$text"/>
      </text>
    </xsl:if>
    <xsl:apply-templates select="following-sibling::tick[1]" mode="below">
      <xsl:with-param name="pixels" select="$pixels"/>
      <xsl:with-param name="letters" select="$letters"/>
      <xsl:with-param name="wide-end"
          select="number(f:if($wide, $x * $pixels div 100 + $half, $wide-end))"/>
      <xsl:with-param name="narrow-end"
          select="number(f:if($narrow, $x * 2.3 + $half, $narrow-end))"/>
    </xsl:apply-templates>
  </xsl:template>
</xsl:stylesheet>

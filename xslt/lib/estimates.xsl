<?xml version="1.0" encoding="UTF-8"?>
<!-- An experiment's means, with no more digits than their intervals support. Comes with parts.xsl.
     src/experiment/phrase.c rounds the figures of sentences and tables by the same rule. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:func="http://exslt.org/functions" xmlns:math="http://exslt.org/math"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result"
    extension-element-prefixes="func" exclude-result-prefixes="math f r">

  <!-- The unit that the profile asks for in the table of workloads, or nothing. -->
  <func:function name="r:overview-unit">
    <func:result select="string($r:root/Results/Profile/OverviewUnit)"/>
  </func:function>

  <!-- A Metric of a Point or its Target, with its unit and with the digits that its interval
       supports: "100,000" for 104,139 ±17%. More are kept where fewer would seem to cross a limit.
       A bandwidth can be given in the `unit` MB/s. -->
  <func:function name="r:estimate">
    <xsl:param name="metric"/>
    <xsl:param name="unit" select="''"/>
    <xsl:variable name="kind" select="r:unit($metric/@Name)"/>
    <xsl:variable name="scale" select="1 + 0.048576 * ($kind = 'mibps' and $unit = 'MB/s')"/>
    <xsl:variable name="value" select="$metric/@Value * $scale"/>
    <xsl:variable name="limits" select="$metric/ancestor::Experiment/Requirement[@Bound != 'WorseBy']
        [r:measure(@Metric) = r:measure($metric/@Name)]/@Limit"/>
    <xsl:variable name="digits" select="r:digits-to-keep($value,
        f:supported-digits($value, ($metric/@High - $metric/@Value) * $scale), $limits[$scale = 1])"/>
    <func:result select="f:if(f:is-number($value), concat(f:significant($value, $digits),
        f:if($kind = 'ms', ' ms'), f:if($kind = 'seconds', ' s'), f:if($kind = 'percent', '%'),
        f:if($kind = 'watts', ' W'),
        f:if($kind = 'bytes', ' B'), f:if($kind = 'mibps', f:if($scale = 1, ' MiB/s', ' MB/s'))), $none)"/>
  </func:function>

  <func:function name="r:digits-to-keep">
    <xsl:param name="value"/>
    <xsl:param name="digits"/>
    <xsl:param name="limits"/>
    <xsl:variable name="shown" select="number(translate(f:significant($value, $digits), ',', ''))"/>
    <xsl:choose>
      <xsl:when test="$digits &lt; 9 and $limits[(. &lt; $value) != (. &lt; $shown) or (. &gt; $value) != (. &gt; $shown)]">
        <func:result select="r:digits-to-keep($value, $digits + 1, $limits)"/>
      </xsl:when>
      <xsl:otherwise><func:result select="$digits"/></xsl:otherwise>
    </xsl:choose>
  </func:function>

  <!-- A Change, in whole percent unless its interval is narrower or a WorseBy is near. -->
  <func:function name="r:gap">
    <xsl:param name="change"/>
    <xsl:variable name="size" select="math:abs($change/@Percent)"/>
    <xsl:variable name="near" select="$change/ancestor::Experiment/Requirement[@Bound = 'WorseBy']
        [math:abs(@Limit - $size) &lt;= 0.5]"/>
    <func:result select="f:if($near, concat(format-number($change/@Percent, '+#,##0.##;-#,##0.##'), '%'),
        f:if($size &lt; 0.5 or $change/@High - $change/@Percent &lt; 1, f:change($change/@Percent),
            concat(f:if($change/@Percent &lt; 0, '-', '+'), f:significant(round($size), 3), '%')))"/>
  </func:function>

  <func:function name="r:metric-noun">
    <xsl:param name="name"/>
    <func:result select="f:if($name = 'iops', 'IOPS', f:if($name = 'mibps', 'throughput',
        f:if($name = 'ops', 'ops/s', $name)))"/>
  </func:function>

  <!-- The interval of a Metric, as "±17%"; empty without one. -->
  <func:function name="r:margin">
    <xsl:param name="metric"/>
    <xsl:variable name="percent" select="100 * ($metric/@High div $metric/@Value - 1)"/>
    <func:result select="f:if(f:is-number($percent),
        concat('±', f:significant(round($percent * 100) div 100, 2 + ($percent &gt;= 95)), '%'))"/>
  </func:function>
</xsl:stylesheet>

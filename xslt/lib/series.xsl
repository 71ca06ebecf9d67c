<?xml version="1.0" encoding="UTF-8"?>
<!-- The figures of a run over time. Needs summaries.xsl. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions"
    xmlns:str="http://exslt.org/strings" xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result"
    extension-element-prefixes="func" exclude-result-prefixes="exsl str f r">

  <!-- The Series elements of a run. Those of a Windows result cover all its targets together, and
       have no Load around them. -->
  <func:function name="r:series">
    <xsl:param name="summary"/>
    <xsl:variable name="derived">
      <xsl:if test="$windows and r:run($summary)/Iops/Bucket">
        <xsl:for-each select="$sides[@op = 'total'
            or r:value($summary, 'read.ios') &gt; 0 and r:value($summary, 'write.ios') &gt; 0]">
          <xsl:call-template name="windows-series">
            <xsl:with-param name="buckets" select="r:run($summary)/Iops/Bucket"/>
          </xsl:call-template>
        </xsl:for-each>
      </xsl:if>
    </xsl:variable>
    <func:result select="$summary/Load/Series | exsl:node-set($derived)/Series"/>
  </func:function>

  <!-- A list of a Series with a space after each value. It is empty if it holds anything but plain
       decimals, so that a report can copy its values as they are. -->
  <func:function name="r:series-values">
    <xsl:param name="list"/>
    <xsl:variable name="values" select="concat(normalize-space($list), ' ')"/>
    <xsl:variable name="shape" select="concat(' ', translate($values, '23456789', '11111111'))"/>
    <func:result select="f:if(not($values = ' ' or translate($shape, '01. ', '')
        or contains($shape, ' .') or contains($shape, '. ') or contains($shape, ' 00')
        or contains($shape, ' 01') or contains(translate($shape, '01', ''), '..')), $values)"/>
  </func:function>

  <!-- The length of the last of a Series' intervals, which takes in a short rest of the window.
       Windows leaves that rest out. -->
  <func:function name="r:last-interval-seconds">
    <xsl:param name="series"/>
    <xsl:param name="window-seconds"/>
    <xsl:variable name="rates" select="normalize-space($series/@Iops)"/>
    <xsl:variable name="width" select="$series/@IntervalMilliseconds div 1000"/>
    <xsl:variable name="rest" select="$window-seconds
        - $width * (string-length($rates) - string-length(translate($rates, ' ', '')))"/>
    <func:result select="f:if($rest &gt; 0 and ($rest &lt; $width or $series/parent::Load), $rest, $width)"/>
  </func:function>

  <func:function name="r:series-seconds">
    <xsl:param name="seconds"/>
    <func:result select="f:if($seconds * 0 = 0, format-number($seconds, '0.######'))"/>
  </func:function>

  <!-- Merges neighbouring buckets into at most 200. The context is one of $sides. -->
  <xsl:template name="windows-series">
    <xsl:param name="buckets"/>
    <xsl:variable name="word" select="string(@word)"/>
    <xsl:variable name="size" select="ceiling(count($buckets) div 200)"/>
    <xsl:variable name="merged">
      <xsl:call-template name="merge-buckets">
        <xsl:with-param name="buckets" select="$buckets"/>
        <xsl:with-param name="size" select="$size"/>
        <xsl:with-param name="word" select="$word"/>
      </xsl:call-template>
    </xsl:variable>
    <Series Op="{@op}" IntervalMilliseconds="{$size * $buckets/@SampleMillisecond}"
        Iops="{f:join(exsl:node-set($merged)/*/@iops, ' ')}"
        Mean="{f:join(exsl:node-set($merged)/*/@mean, ' ')}"/>
  </xsl:template>

  <!-- By halves, since picking each group out of a long list would take quadratic time. -->
  <xsl:template name="merge-buckets">
    <xsl:param name="buckets"/>
    <xsl:param name="size"/>
    <xsl:param name="word"/>
    <xsl:variable name="half" select="$size * ceiling(count($buckets) div $size div 2)"/>
    <xsl:choose>
      <xsl:when test="count($buckets) &gt; $size">
        <xsl:call-template name="merge-buckets">
          <xsl:with-param name="buckets" select="$buckets[position() &lt;= $half]"/>
          <xsl:with-param name="size" select="$size"/>
          <xsl:with-param name="word" select="$word"/>
        </xsl:call-template>
        <xsl:call-template name="merge-buckets">
          <xsl:with-param name="buckets" select="$buckets[position() &gt; $half]"/>
          <xsl:with-param name="size" select="$size"/>
          <xsl:with-param name="word" select="$word"/>
        </xsl:call-template>
      </xsl:when>
      <xsl:otherwise>
        <xsl:variable name="rates" select="sum($buckets/@*[name() = $word])"/>
        <xsl:variable name="weighted">
          <xsl:for-each select="$buckets">
            <xsl:value-of select="concat(@Read * @ReadAvgLatencyMilliseconds * ($word != 'Write')
                + @Write * @WriteAvgLatencyMilliseconds * ($word != 'Read'), ' ')"/>
          </xsl:for-each>
        </xsl:variable>
        <bucket iops="{f:fixed($rates div count($buckets), 2)}"
            mean="{f:fixed(f:ratio(sum(str:tokenize($weighted)[. &gt; 0]), $rates), 4)}"/>
      </xsl:otherwise>
    </xsl:choose>
  </xsl:template>
</xsl:stylesheet>

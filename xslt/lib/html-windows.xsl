<?xml version="1.0" encoding="UTF-8"?>
<!-- Lets the charts of a run draw a Windows result. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:str="http://exslt.org/strings"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result"
    exclude-result-prefixes="exsl str f r">

  <!-- A Windows result's series and percentiles, for all targets together, in the form of our
       Load. -->
  <xsl:template name="windows-load">
    <xsl:variable name="summary" select="."/>
    <xsl:variable name="run" select="r:run(.)"/>
    <xsl:variable name="mixed"
        select="r:value(., 'read.ios') &gt; 0 and r:value(., 'write.ios') &gt; 0"/>
    <Load Name="all">
      <xsl:for-each select="$sides[$mixed or @op = 'total']">
        <xsl:variable name="word" select="string(@word)"/>
        <xsl:if test="$run/Iops/Bucket">
          <xsl:call-template name="windows-series">
            <xsl:with-param name="buckets" select="$run/Iops/Bucket"/>
          </xsl:call-template>
        </xsl:if>
        <xsl:variable name="values" select="r:supported($run/Latency/Bucket[Percentile &lt; 100],
            r:value($summary, concat(@prefix, 'ios')))/*[name() = concat($word, 'Milliseconds')]"/>
        <xsl:if test="$values">
          <Curve Op="{@op}" Percent="{f:join($values/../Percentile, ' ')}"
              Milliseconds="{f:join($values, ' ')}">
            <xsl:attribute name="Nines">
              <xsl:for-each select="$values">
                <xsl:value-of select="concat(f:fixed(f:max(2 - f:log10(100 - ../Percentile), 0), 4),
                    ' ')"/>
              </xsl:for-each>
            </xsl:attribute>
          </Curve>
        </xsl:if>
      </xsl:for-each>
    </Load>
  </xsl:template>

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
        <bucket iops="{$rates div count($buckets)}"
            mean="{f:ratio(sum(str:tokenize($weighted)[. &gt; 0]), $rates)}"/>
      </xsl:otherwise>
    </xsl:choose>
  </xsl:template>
</xsl:stylesheet>

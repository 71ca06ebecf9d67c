<?xml version="1.0" encoding="UTF-8"?>
<!-- Lets the charts of a run draw a Windows result. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:str="http://exslt.org/strings"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result"
    exclude-result-prefixes="exsl str f r">

  <xsl:include href="series.xsl"/>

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
</xsl:stylesheet>

<?xml version="1.0" encoding="UTF-8"?>
<!-- The figures of each run over time, as CSV: a row for each target, operation and interval. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result" exclude-result-prefixes="f r">

  <xsl:include href="lib/format.xsl"/>
  <xsl:include href="lib/csv-cell.xsl"/>
  <xsl:include href="lib/parts.xsl"/>
  <xsl:include href="lib/summaries.xsl"/>
  <xsl:include href="lib/series.xsl"/>
  <xsl:include href="lib/pieces.xsl"/>
  <xsl:output method="text" encoding="UTF-8"/>

  <!-- The binary reads only this much of a result. See "Adding a format" in docs/reports.md. -->
  <needs xmlns="urn:diskspd:needs">
    <Profile if="$windows"/>
    <TimeSpan if="$windows">
      <Error/><TestTimeSeconds/><Iops/><Thread><Target><Iops children="none"/><others/></Target></Thread>
      <Summary/>
    </TimeSpan>

    <Profile><TimeSpans><TimeSpan children="none"/></TimeSpans></Profile>
    <TimeSpan><Summary><Load><Series/></Load></Summary></TimeSpan>
  </needs>

  <xsl:template match="/Results">
    <xsl:if test="not($r:piece-of)">
      <xsl:value-of select="concat('run,span,point,round,started,end,trust,target,path,operation,',
          'start,seconds,iops,mibps,mean,max', f:if(Collection, ',result_date,result_host,result_label'), $nl,
          f:if(Collection, concat($r:gap, $r:gap)))"/>
    </xsl:if>
    <xsl:apply-templates select="$summaries"/>
  </xsl:template>

  <xsl:template match="Summary">
    <xsl:variable name="run" select="concat($r:runs-before + position(), f:cell(@Span), f:cell(@Point), f:cell(@Round),
        f:cell(@Started), f:cell(@End), f:cell(@Trust))"/>
    <xsl:variable name="seconds" select="@Seconds"/>
    <xsl:variable name="end" select="concat(f:if($r:piece-of, r:origin-cells(.)), $nl)"/>
    <xsl:if test="@End = 'unreadable'">
      <xsl:value-of select="concat($run, ',', f:cell(Load/@Path), ',,,,,,,', $end)"/>
    </xsl:if>
    <xsl:for-each select="r:series(.)">
      <break/>
      <xsl:call-template name="rows">
        <xsl:with-param name="lead" select="concat($run, f:cell(../@Name), f:cell(../@Path), f:cell(@Op))"/>
        <xsl:with-param name="end" select="$end"/>
        <xsl:with-param name="width" select="r:series-seconds(@IntervalMilliseconds div 1000)"/>
        <xsl:with-param name="last" select="r:series-seconds(r:last-interval-seconds(., $seconds))"/>
        <xsl:with-param name="iops" select="r:series-values(@Iops)"/>
        <xsl:with-param name="mibps" select="r:series-values(@MiBps)"/>
        <xsl:with-param name="mean" select="r:series-values(@Mean)"/>
        <xsl:with-param name="max" select="r:series-values(@Max)"/>
      </xsl:call-template>
    </xsl:for-each>
  </xsl:template>

  <!-- A row of the first value of each list, and then the others. An interval in which nothing
       completed has no latency, where the result has a 0. -->
  <xsl:template name="rows">
    <xsl:param name="lead"/>
    <xsl:param name="end"/>
    <xsl:param name="width"/>
    <xsl:param name="last"/>
    <xsl:param name="iops"/>
    <xsl:param name="mibps"/>
    <xsl:param name="mean"/>
    <xsl:param name="max"/>
    <xsl:param name="done" select="0"/>
    <xsl:if test="$iops and $width">
      <xsl:variable name="rest" select="substring-after($iops, ' ')"/>
      <xsl:value-of select="concat($lead, ',', format-number($done * $width, '0.######'), ',')"/>
      <xsl:choose>
        <xsl:when test="$rest"><xsl:value-of select="$width"/></xsl:when>
        <xsl:otherwise><xsl:value-of select="$last"/></xsl:otherwise>
      </xsl:choose>
      <xsl:value-of select="concat(',', substring-before($iops, ' '), ',', substring-before($mibps, ' '), ',')"/>
      <xsl:if test="substring-before($mean, ' ') &gt; 0"><xsl:value-of select="substring-before($mean, ' ')"/></xsl:if>
      <xsl:text>,</xsl:text>
      <xsl:if test="substring-before($max, ' ') &gt; 0"><xsl:value-of select="substring-before($max, ' ')"/></xsl:if>
      <xsl:value-of select="$end"/>
      <xsl:call-template name="rows">
        <xsl:with-param name="lead" select="$lead"/>
        <xsl:with-param name="end" select="$end"/>
        <xsl:with-param name="width" select="$width"/>
        <xsl:with-param name="last" select="$last"/>
        <xsl:with-param name="iops" select="$rest"/>
        <xsl:with-param name="mibps" select="substring-after($mibps, ' ')"/>
        <xsl:with-param name="mean" select="substring-after($mean, ' ')"/>
        <xsl:with-param name="max" select="substring-after($max, ' ')"/>
        <xsl:with-param name="done" select="$done + 1"/>
      </xsl:call-template>
    </xsl:if>
  </xsl:template>
</xsl:stylesheet>

<?xml version="1.0" encoding="UTF-8"?>
<!-- The figures of each run over time, as CSV: a row for each target, operation and interval. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:str="http://exslt.org/strings" xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result"
    exclude-result-prefixes="str f r">

  <xsl:include href="lib/format.xsl"/>
  <xsl:include href="lib/csv-cell.xsl"/>
  <xsl:include href="lib/parts.xsl"/>
  <xsl:include href="lib/summaries.xsl"/>
  <xsl:include href="lib/series.xsl"/>
  <xsl:include href="lib/pieces.xsl"/>
  <xsl:output method="text" encoding="UTF-8"/>

  <!-- The binary reads only this much of a result. See "Adding a format" in docs/results.md. -->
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
      <xsl:variable name="width" select="r:series-seconds(@IntervalMilliseconds div 1000)"/>
      <xsl:apply-templates select="str:tokenize(r:series-values(@Iops), ' ')[1][$width]" mode="rows">
        <xsl:with-param name="lead" select="concat($run, f:cell(../@Name), f:cell(../@Path), f:cell(@Op), ',')"/>
        <xsl:with-param name="end" select="$end"/>
        <xsl:with-param name="width" select="$width"/>
        <xsl:with-param name="last" select="r:series-seconds(r:last-interval-seconds(., $seconds))"/>
        <xsl:with-param name="mibps" select="str:tokenize(r:series-values(@MiBps), ' ')[1]"/>
        <xsl:with-param name="mean" select="str:tokenize(r:series-values(@Mean), ' ')[1]"/>
        <xsl:with-param name="max" select="str:tokenize(r:series-values(@Max), ' ')[1]"/>
      </xsl:apply-templates>
    </xsl:for-each>
  </xsl:template>

  <!-- A row of one value of each list, and then those after it. An interval in which nothing
       completed has no latency, where the result has a 0. -->
  <xsl:template match="token" mode="rows">
    <xsl:param name="lead"/>
    <xsl:param name="end"/>
    <xsl:param name="width"/>
    <xsl:param name="last"/>
    <xsl:param name="mibps"/>
    <xsl:param name="mean"/>
    <xsl:param name="max"/>
    <xsl:param name="done" select="0"/>
    <xsl:choose>
      <xsl:when test="following-sibling::*[1]">
        <xsl:value-of select="concat($lead, format-number($done * $width, '0.######'), ',', $width, ',', ., ',',
            $mibps, ',', $mean[. &gt; 0], ',', $max[. &gt; 0], $end)"/>
        <xsl:apply-templates select="following-sibling::*[1]" mode="rows">
          <xsl:with-param name="lead" select="$lead"/>
          <xsl:with-param name="end" select="$end"/>
          <xsl:with-param name="width" select="$width"/>
          <xsl:with-param name="last" select="$last"/>
          <xsl:with-param name="mibps" select="$mibps/following-sibling::*[1]"/>
          <xsl:with-param name="mean" select="$mean/following-sibling::*[1]"/>
          <xsl:with-param name="max" select="$max/following-sibling::*[1]"/>
          <xsl:with-param name="done" select="$done + 1"/>
        </xsl:apply-templates>
      </xsl:when>
      <xsl:otherwise>
        <xsl:value-of select="concat($lead, format-number($done * $width, '0.######'), ',', $last, ',', ., ',',
            $mibps, ',', $mean[. &gt; 0], ',', $max[. &gt; 0], $end)"/>
      </xsl:otherwise>
    </xsl:choose>
  </xsl:template>
</xsl:stylesheet>

<?xml version="1.0" encoding="UTF-8"?>
<!-- fio's terse report, version 3: a line for each job, whose fields scripts pick by position. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:date="http://exslt.org/dates-and-times" xmlns:exsl="http://exslt.org/common"
    xmlns:func="http://exslt.org/functions" xmlns:math="http://exslt.org/math"
    xmlns:set="http://exslt.org/sets" xmlns:str="http://exslt.org/strings"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result" xmlns:fio="urn:diskspd:fio"
    extension-element-prefixes="func" exclude-result-prefixes="date exsl math set str f r fio">

  <xsl:include href="lib/fio-jobs.xsl"/>
  <xsl:output method="text" encoding="UTF-8"/>

  <!-- The binary reads only this much of a result. See "Adding a format" in docs/results.md. -->
  <needs xmlns="urn:diskspd:needs">
    <Profile if="$windows"/><TimeSpan if="$windows"/><Experiment/><Warnings/>
    <Profile><TimeSpans><TimeSpan><Targets><Target><Reporting/></Target></Targets></TimeSpan></TimeSpans></Profile>
    <TimeSpan>
      <Summary>
        <Metric measures="ops ios bytes iops mean min max p50 p90 p95 p99 p99.9 p99.99"/>
        <Check if="@Status != 'ok'"/><Failure/><Setting/><Load children="none"/><Figures/><Counters/>
        <Storage><Device><Activity children="none"/></Device></Storage>
      </Summary>
    </TimeSpan>
  </needs>

  <!-- The format has no way to quote. -->
  <func:function name="fio:field">
    <xsl:param name="text"/>
    <func:result select="concat(';', translate($text, ';&#10;&#13;', ',  '))"/>
  </func:function>

  <xsl:variable name="disks">
    <xsl:for-each select="$fio:disks">
      <xsl:for-each select="@*[name() != 'util']"><xsl:value-of select="fio:field(.)"/></xsl:for-each>
      <xsl:value-of select="format-number(@util div 100, ';0.00%', 'fields')"/>
    </xsl:for-each>
  </xsl:variable>
  <xsl:decimal-format name="fields" pattern-separator="|"/>

  <xsl:template match="/Results[Collection]" priority="2"/>

  <xsl:template match="/Results">
    <xsl:apply-templates select="$fio:groups/job"/>
  </xsl:template>

  <xsl:template match="job">
    <xsl:variable name="job" select="."/>
    <break/>
    <xsl:value-of select="concat('3;', $fio:version, fio:field(@name), ';', ../@id, ';', @error)"/>
    <xsl:for-each select="fio:ops('read write')">
      <xsl:variable name="op" select="string()"/>
      <xsl:for-each select="$job"><xsl:value-of select="fio:direction(fio:work($op), $op)"/></xsl:for-each>
    </xsl:for-each>
    <xsl:value-of select="concat(';', fio:decimal(@UserPercent), '%;', fio:decimal(@KernelPercent),
        '%;', fio:whole(@Switches), ';', fio:whole(@MajorFaults), ';', fio:whole(@MinorFaults))"/>
    <xsl:for-each select="fio:shares(@Depths)[position() &lt;= 7]">
      <xsl:value-of select="format-number(. div 100, ';0.0%', 'fields')"/>
    </xsl:for-each>
    <!-- The first class also takes what is below a microsecond. -->
    <xsl:variable name="shares" select="fio:shares(@Latencies[not(contains(../@hide, ' clat '))])"/>
    <xsl:value-of select="format-number(sum($shares[position() &lt;= 11]) div 100, ';0.00%', 'fields')"/>
    <xsl:for-each select="$shares[position() &gt; 11]">
      <xsl:value-of select="format-number(. div 100, ';0.00%', 'fields')"/>
    </xsl:for-each>
    <xsl:value-of select="concat($disks, f:if(string(@description), fio:field(@description)), $nl)"/>
  </xsl:template>

  <func:function name="fio:moments">
    <xsl:param name="times"/>
    <func:result select="concat(';', fio:whole($times/@Min div 1000), ';',
        fio:whole($times/@Max div 1000), ';', fio:decimal($times/@Mean div 1000), ';',
        fio:decimal($times/@Deviation div 1000))"/>
  </func:function>

  <!-- 41 fields, of which 20 are percentiles. -->
  <func:function name="fio:direction">
    <xsl:param name="work"/>
    <xsl:param name="op"/>
    <xsl:variable name="clat" select="$work/Latency[not(contains(../../@hide, ' clat '))]"/>
    <xsl:variable name="lat" select="$work/Latency[not(contains(../../@hide, ' lat '))]"/>
    <xsl:variable name="kibps" select="$work/Samples[@Of = 'kibps']"/>
    <xsl:variable name="times"
        select="$clat[fio:has-percentiles(., 'clat')] | $lat[fio:has-percentiles(., 'lat')]"/>
    <xsl:variable name="values" select="str:tokenize($times/@Percentiles)"/>
    <xsl:variable name="ranks" select="str:tokenize(@Percentiles[
        not(../Note[@About = 'percentiles'][not(@Text)])])[position() &lt;= 20]"/>
    <xsl:variable name="percentiles">
      <xsl:for-each select="$ranks">
        <xsl:variable name="at" select="position()"/>
        <xsl:value-of select="concat(';', fio:decimal(.), '%=', fio:whole($values[$at] div 1000))"/>
      </xsl:for-each>
    </xsl:variable>
    <func:result select="concat(';', fio:whole($work/@Bytes div 1024),
        ';', fio:whole($work/@BytesPerSecond div 1024), ';', fio:whole($work/@Iops),
        ';', fio:whole($work/../@Milliseconds), ';0;0;0.000000;0.000000', fio:moments($clat),
        $percentiles, str:padding(5 * (20 - count($ranks)), ';0%=0'), fio:moments($lat),
        ';', fio:whole($kibps/@Min), ';', fio:whole($kibps/@Max),
        ';', fio:decimal(fio:share($work, $op)), '%;', fio:decimal($kibps/@Mean),
        ';', fio:decimal($kibps/@Deviation))"/>
  </func:function>
</xsl:stylesheet>

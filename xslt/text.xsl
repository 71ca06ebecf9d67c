<?xml version="1.0" encoding="UTF-8"?>
<!-- DiskSpd's text report, column for column, followed by what this product adds. A document with
     no machine in it gives the parameters alone; one with no profile, the machine alone. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result"
    xmlns:x="urn:diskspd:local" xmlns:m="urn:diskspd:many"
    exclude-result-prefixes="exsl f r x m">

  <xsl:include href="lib/format.xsl"/>
  <xsl:include href="lib/parts.xsl"/>
  <xsl:include href="lib/summaries.xsl"/>
  <xsl:include href="lib/lead.xsl"/>
  <xsl:include href="lib/facts.xsl"/>
  <xsl:include href="lib/tables.xsl"/>
  <xsl:include href="lib/comparison.xsl"/>
  <xsl:include href="lib/text-parameters.xsl"/>
  <xsl:include href="lib/text-run.xsl"/>
  <xsl:include href="lib/text-additions.xsl"/>
  <xsl:include href="lib/many-text.xsl"/>
  <xsl:output method="text" encoding="UTF-8"/>

  <!-- The binary reads only this much of a result. See "Adding a format" in docs/results.md. -->
  <needs xmlns="urn:diskspd:needs">
    <Profile/><Totals/><Experiment/><Survey/><Warnings/>
    <TimeSpan>
      <Error/><TestTimeSeconds/><ThreadCount/><RequestCount/><CpuUtilization/>
      <Latency>
        <Bucket if-content="Percentile mod 25 = 0 or Percentile = 90 or Percentile = 95
            or Percentile &gt;= 99"/>
        <others/>
      </Latency>
      <Iops><ReadIopsStdDev/><WriteIopsStdDev/><IopsStdDev/></Iops>
      <ETW/><ETWSessionInfo/>
      <Thread>
        <Id/><WaitStatistics/>
        <Target><Iops><ReadIopsStdDev/><WriteIopsStdDev/><IopsStdDev/></Iops><others/></Target>
      </Thread>
      <Summary>
        <Metric if="contains(../@Backend, 'files')"
            measures="count ops bytes mibps mean p50 p99 max errors seconds"/>
        <Metric measures="ios count iops ops mibps errors backlog outstanding mean p50 p99 p99.9 max"/>
        <Check if="@Status != 'ok'"/><Failure/><OutageNote/><Outage/><Fallback/><Setting/><Power/><Rank/><File/>
        <Load children="none"/><Sum/><Worker><Row/></Worker><Chart/>
        <Storage><Volume/><Device><Activity children="none"/><Health/></Device></Storage>
      </Summary>
    </TimeSpan>
  </needs>

  <!-- Scripts read a pipe or a file. On a terminal the additions are wrapped, and the verdict ends
       them. -->
  <xsl:param name="terminal" select="false()"/>
  <xsl:variable name="f:for-people" select="$terminal or /Results/Collection"/>
  <xsl:variable name="f:columns" select="80 * boolean($terminal)"/>

  <xsl:template match="/Results[Collection]" priority="2">
    <xsl:call-template name="m:text">
      <xsl:with-param name="terminal" select="$terminal"/>
      <xsl:with-param name="parts">
        <xsl:call-template name="m:parts">
          <xsl:with-param name="rows" select="100000"/>
          <xsl:with-param name="wide" select="4"/>
          <xsl:with-param name="sections" select="100000"/>
          <xsl:with-param name="latest" select="100000"/>
        </xsl:call-template>
      </xsl:with-param>
    </xsl:call-template>
  </xsl:template>

  <xsl:template match="/Results">
    <xsl:apply-templates select="Profile" mode="parameters"/>
    <xsl:apply-templates select="System[ComputerName]" mode="machine"/>
    <xsl:apply-templates select="$runs" mode="run"/>
    <xsl:if test="$runs[2]"><xsl:call-template name="totals"/></xsl:if>

    <xsl:apply-templates select="Profile | System[not(../Profile)]" mode="additions"/>
    <xsl:apply-templates select="$runs" mode="additions"/>
    <xsl:call-template name="scenario-overview"/>
    <xsl:call-template name="comparison"/>
    <xsl:apply-templates select="$experiments" mode="additions"/>
    <xsl:call-template name="r:warnings"/>
    <xsl:if test="$runs"><xsl:call-template name="verdict"/></xsl:if>
    <xsl:if test="$r:survey">
      <xsl:value-of select="$nl"/>
      <xsl:call-template name="r:survey-lines"/>
      <xsl:value-of select="concat($nl, r:lead-lines($plain-runs))"/>
    </xsl:if>
    <xsl:if test="$runs and $terminal and not($r:survey)">
      <xsl:variable name="lead" select="r:lead-lines($experiments | $plain-runs)"/>
      <xsl:variable name="figures" select="f:wrap(f:if($plain-runs, r:plain-detail()))"/>
      <xsl:value-of select="concat(r:term-lines(concat($figures, $lead)), $nl, $figures, $lead)"/>
    </xsl:if>
  </xsl:template>

  <xsl:template name="comparison">
    <xsl:call-template name="section">
      <xsl:with-param name="title" select="'Workloads against points'"/>
      <xsl:with-param name="body">
        <xsl:if test="$r:compared">
          <xsl:variable name="parts">
            <xsl:call-template name="r:overview-table"/><xsl:call-template name="r:overview-notes"/>
          </xsl:variable>
          <xsl:apply-templates select="exsl:node-set($parts)/table" mode="plain">
            <xsl:with-param name="indent" select="$tab"/>
          </xsl:apply-templates>
          <xsl:for-each select="exsl:node-set($parts)/note">
            <xsl:value-of select="x:note(1, .)"/>
          </xsl:for-each>
        </xsl:if>
      </xsl:with-param>
    </xsl:call-template>
    <xsl:call-template name="section">
      <xsl:with-param name="title" select="'Storage of each point'"/>
      <xsl:with-param name="body">
        <xsl:variable name="table"><xsl:call-template name="r:storage-table"/></xsl:variable>
        <xsl:apply-templates select="exsl:node-set($table)/table" mode="plain">
          <xsl:with-param name="indent" select="$tab"/>
        </xsl:apply-templates>
      </xsl:with-param>
    </xsl:call-template>
  </xsl:template>

  <xsl:template match="System" mode="machine">
    <xsl:variable name="tabs" select="concat($tab, $tab)"/>
    <xsl:value-of select="concat('System information:', $nl, $nl,
        x:line(1, concat('computer name: ', ComputerName)),
        x:line(1, concat('start time: ', RunTime)))"/>
    <xsl:for-each select="ProcessorTopology">
      <xsl:value-of select="concat($nl,
          x:line(1, concat('cpu count:', $tabs, sum(Group/@ActiveProcessors))),
          x:line(1, concat('core count:', $tabs, count(Core | HyperThread))),
          x:line(1, concat('group count:', $tabs, count(Group))),
          x:line(1, concat('node count:', $tabs, count(Node))),
          x:line(1, concat('socket count:', $tabs, count(Socket))),
          x:line(@Heterogeneous, concat('heterogeneous cores:', $tab,
              f:if(@Heterogeneous = 'true', 'y', 'n'))))"/>
    </xsl:for-each>
    <xsl:for-each select="PowerScheme">
      <xsl:value-of select="concat($nl, x:line(1, concat('active power scheme:', $tab, @Name,
              f:if(string(@Guid), concat(' (', @Guid, ')')))))"/>
    </xsl:for-each>
  </xsl:template>
</xsl:stylesheet>

<?xml version="1.0" encoding="UTF-8"?>
<!-- A screenful for each experiment, and one for the other runs: the answer, how far to trust it,
     and a table. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:set="http://exslt.org/sets"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result" exclude-result-prefixes="exsl set f r">

  <xsl:include href="lib/format.xsl"/>
  <xsl:include href="lib/parts.xsl"/>
  <xsl:include href="lib/summaries.xsl"/>
  <xsl:include href="lib/tables.xsl"/>
  <xsl:include href="lib/facts.xsl"/>
  <xsl:include href="lib/comparison.xsl"/>
  <xsl:output method="text" encoding="UTF-8"/>

  <!-- The binary reads only this much of a result. See "Adding a format" in docs/reports.md. -->
  <needs xmlns="urn:diskspd:needs">
    <Profile if="$windows"/>
    <TimeSpan if="$windows">
      <Error/><TestTimeSeconds/><CpuUtilization><Average/></CpuUtilization><Latency/>
      <Thread><Target><Iops children="none"/><others/></Target></Thread>
      <Summary/>
    </TimeSpan>

    <Profile><TimeSpans><TimeSpan children="none"/></TimeSpans></Profile>
    <Experiment/><Warnings/>
    <!-- Of an experiment's runs only the first, the first on each storage, and those that went
         wrong or had ranks or scenarios. -->
    <TimeSpan if-content="not(Summary[@Span = $previous/Summary/@Span]
        [@Point &gt; 1 or @Round &gt; 1][@End = 'complete'][not(Rank or Load/@Scenarios)]
        [@Round &gt; 1 or not(Setting[contains(@Key, 'Path') or @Key = 'Variant'])])">
      <Summary>
        <Metric if="contains(../@Backend, 'files')"
            measures="count ops bytes mibps mean p50 p99 max errors seconds"/>
        <Metric measures="ios count iops ops mibps mean p50 p99 max errors"/>
        <Check if="@Status != 'ok'"/><Failure/><Setting/><Rank/><Load children="none"/>
        <Storage if="../@Round = 1 and ../Setting"><Volume/><Device children="none"/></Storage>
      </Summary>
    </TimeSpan>
  </needs>

  <xsl:variable name="most-rows" select="32"/>
  <xsl:variable name="most-hosts" select="8"/>
  <xsl:variable name="most-checks" select="3"/>
  <xsl:variable name="most-warnings" select="3"/>
  <xsl:variable name="most-differences" select="8"/>

  <xsl:template match="/Results">
    <xsl:if test="$r:compared">
      <xsl:call-template name="overview"/>
      <xsl:call-template name="storage"/>
      <xsl:value-of select="$nl"/>
    </xsl:if>
    <xsl:apply-templates select="$experiments"/>
    <xsl:if test="not($r:compared)"><xsl:call-template name="storage"/></xsl:if>
    <xsl:if test="$plain-runs or not($experiments)">
      <xsl:value-of select="concat(f:if($experiments, $nl), f:one-line(r:plain-answer($plain-runs)),
          $nl)"/>
    </xsl:if>
    <xsl:if test="$plain-runs"><xsl:call-template name="plain-runs"/></xsl:if>
    <xsl:for-each select="$r:warnings[position() &lt;= $most-warnings]">
      <xsl:value-of select="concat(f:if(position() = 1, $nl), 'Warning: ', f:one-line(.), $nl)"/>
    </xsl:for-each>
    <xsl:if test="$r:warnings[$most-warnings + 1]">
      <xsl:value-of select="concat('(and ', count($r:warnings) - $most-warnings, ' more)', $nl)"/>
    </xsl:if>
  </xsl:template>

  <xsl:template name="overview">
    <xsl:variable name="notes"><xsl:call-template name="r:overview-notes"/></xsl:variable>
    <xsl:variable name="trust" select="r:worst($r:compared/@Trust)"/>
    <xsl:variable name="raised"
        select="f:join(set:distinct($r:compared/Finding[@Status = $trust]/@Id))"/>
    <xsl:value-of select="concat(f:one-line(r:overview-title()), $nl, 'Trust: ', $trust,
        f:if($raised, concat(' (', $raised, ')')), '.', $nl)"/>
    <xsl:for-each select="exsl:node-set($notes)/note">
      <xsl:value-of select="concat(f:one-line(.), f:if(position() = last(), $nl, ' '))"/>
    </xsl:for-each>
    <xsl:call-template name="lay-out">
      <xsl:with-param name="table"><xsl:call-template name="r:overview-table"/></xsl:with-param>
    </xsl:call-template>
  </xsl:template>

  <xsl:template name="storage">
    <xsl:if test="$r:placed/entry">
      <xsl:call-template name="lay-out">
        <xsl:with-param name="table">
          <xsl:call-template name="r:storage-table">
            <xsl:with-param name="brief" select="true()"/>
          </xsl:call-template>
        </xsl:with-param>
      </xsl:call-template>
    </xsl:if>
  </xsl:template>

  <xsl:template name="plain-runs">
    <xsl:value-of select="concat(r:trust-line($plain-runs), $nl)"/>
    <xsl:variable name="findings">
      <xsl:call-template name="r:findings">
        <xsl:with-param name="chosen" select="$plain-runs"/>
      </xsl:call-template>
    </xsl:variable>
    <xsl:for-each select="exsl:node-set($findings)/finding[@Status != 'not-checked']
        [position() &lt;= $most-checks]">
      <xsl:value-of select="concat('  ', r:finding-line(.), $nl)"/>
    </xsl:for-each>
    <xsl:call-template name="same-block">
      <xsl:with-param name="chosen" select="$plain-runs"/>
    </xsl:call-template>
    <xsl:if test="$plain-runs/@Seconds &gt; 0">
      <xsl:call-template name="lay-out">
        <xsl:with-param name="table">
          <xsl:call-template name="r:fitted-runs-table">
            <xsl:with-param name="chosen" select="$plain-runs"/>
            <xsl:with-param name="most" select="$most-rows"/>
          </xsl:call-template>
        </xsl:with-param>
      </xsl:call-template>
    </xsl:if>
    <xsl:apply-templates select="r:hosts-run($plain-runs)"/>
  </xsl:template>

  <xsl:template name="same-block">
    <xsl:param name="chosen"/>
    <xsl:variable name="text" select="r:same-block($chosen)"/>
    <xsl:value-of select="f:if($text, concat(f:one-line($text), $nl))"/>
  </xsl:template>

  <xsl:template match="Experiment">
    <xsl:variable name="own" select="key('runs-of-span', @Span)"/>
    <break/>
    <xsl:if test="position() &gt; 1"><xsl:value-of select="$nl"/></xsl:if>
    <xsl:if test="Baseline/Difference">
      <xsl:text>Differs from the baseline in:</xsl:text>
      <xsl:for-each select="Baseline/Difference[position() &lt;= $most-differences]">
        <xsl:value-of select="concat($nl, '  ',
            f:one-line(concat(@Name, ': ', f:or(@Baseline, 'absent'),
                ', now ', f:or(@Current, 'absent'))))"/>
      </xsl:for-each>
      <xsl:variable name="more" select="count(Baseline/Difference) - $most-differences"/>
      <xsl:value-of select="concat(f:if($more &gt; 0, concat($nl, '  (and ', $more, ' more)')), $nl,
          $nl)"/>
    </xsl:if>
    <xsl:value-of select="concat(f:if($r:many-spans, concat(@Name, ': ')), f:one-line(Answer), $nl,
        f:one-line(Confidence), $nl)"/>
    <xsl:for-each select="Finding">
      <xsl:sort select="r:severity(@Status)" data-type="number"/>
      <xsl:value-of select="f:if(position() &lt;= $most-checks,
          concat('  ', @Id, ': ', normalize-space(), $nl))"/>
    </xsl:for-each>
    <xsl:call-template name="same-block">
      <xsl:with-param name="chosen" select="$own[1]"/>
    </xsl:call-template>
    <xsl:for-each select="Note"><xsl:value-of select="concat(f:one-line(.), $nl)"/></xsl:for-each>
    <xsl:for-each select="$own[Failure][last()]">
      <xsl:value-of select="concat(r:ending(.), $nl)"/>
    </xsl:for-each>
    <xsl:if test="Table/Row">
      <xsl:call-template name="lay-out">
        <xsl:with-param name="table">
          <xsl:call-template name="points-table">
            <xsl:with-param name="rows" select="Table/Row[@Brief = 'true']"/>
          </xsl:call-template>
        </xsl:with-param>
      </xsl:call-template>
    </xsl:if>
    <xsl:if test="TargetTable">
      <xsl:call-template name="lay-out">
        <xsl:with-param name="table">
          <xsl:call-template name="r:targets-table">
            <xsl:with-param name="most" select="$most-rows"/>
          </xsl:call-template>
        </xsl:with-param>
      </xsl:call-template>
    </xsl:if>
    <xsl:for-each select="r:scenario-example(.)">
      <xsl:value-of select="concat($nl, f:one-line(r:example-title(.)), ':')"/>
      <xsl:call-template name="lay-out">
        <xsl:with-param name="table">
          <xsl:call-template name="r:scenario-tables">
            <xsl:with-param name="chosen" select="."/>
            <xsl:with-param name="most" select="$most-rows"/>
          </xsl:call-template>
        </xsl:with-param>
      </xsl:call-template>
    </xsl:for-each>
    <xsl:apply-templates select="r:hosts-run($own)"/>
  </xsl:template>

  <xsl:template match="Summary">
    <xsl:value-of select="concat($nl, f:one-line(r:hosts-title(.)), ':')"/>
    <xsl:call-template name="lay-out">
      <xsl:with-param name="table">
        <xsl:call-template name="hosts-table">
          <xsl:with-param name="most" select="$most-hosts"/>
        </xsl:call-template>
      </xsl:with-param>
    </xsl:call-template>
  </xsl:template>

  <xsl:template name="lay-out">
    <xsl:param name="table"/>
    <xsl:value-of select="$nl"/>
    <xsl:apply-templates select="exsl:node-set($table)/table" mode="plain">
      <xsl:with-param name="most" select="$most-rows"/>
    </xsl:apply-templates>
  </xsl:template>
</xsl:stylesheet>

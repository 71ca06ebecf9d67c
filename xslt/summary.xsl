<?xml version="1.0" encoding="UTF-8"?>
<!-- The verdict and advice, a table for each experiment and one for the other runs, and how far to
     trust them, in 80 columns. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result" xmlns:m="urn:diskspd:many"
    exclude-result-prefixes="exsl f r m">

  <xsl:include href="lib/format.xsl"/>
  <xsl:include href="lib/parts.xsl"/>
  <xsl:include href="lib/summaries.xsl"/>
  <xsl:include href="lib/tables.xsl"/>
  <xsl:include href="lib/facts.xsl"/>
  <xsl:include href="lib/comparison.xsl"/>
  <xsl:include href="lib/lead.xsl"/>
  <xsl:include href="lib/many-text.xsl"/>
  <xsl:output method="text" encoding="UTF-8"/>

  <!-- The binary reads only this much of a result. See "Adding a format" in docs/results.md. -->
  <needs xmlns="urn:diskspd:needs">
    <Profile if="$windows"/>
    <TimeSpan if="$windows">
      <Error/><TestTimeSeconds/><CpuUtilization><Average/></CpuUtilization><Latency/>
      <Thread><Target><Iops children="none"/><others/></Target></Thread>
      <Summary/>
    </TimeSpan>

    <Profile>
      <OverviewUnit/><Variants/>
      <TimeSpans><TimeSpan if="not(preceding-sibling::*[16])"/><TimeSpan children="none"/></TimeSpans>
    </Profile>
    <Experiment/><Survey/><Warnings/>
    <!-- An Experiment speaks for its later rounds, but for those that went wrong or had ranks or
         scenarios. Release 1.0, which wrote no File, left their time to be added up. -->
    <TimeSpan if-content="not(Summary[@Span = $previous/Summary/@Span][@Round &gt; 1][File]
        [@End = 'complete'][not(Rank or OutageNote or Load/@Scenarios)])">
      <Summary>
        <Metric if="contains(../@Backend, 'files')"
            measures="count ops bytes mibps mean p50 p99 max errors seconds"/>
        <Metric if="../@Point = 1 and ../@Round = 1 or ../@StartSkewMilliseconds or ../@End != 'complete'"
            measures="ios count iops ops mibps mean p50 p99 max errors"/>
        <Check if="@Status != 'ok' and (@Status != 'not-checked' or @Id = 'compressible')"/>
        <File attributes="Path"/><Failure/><OutageNote/><Setting/><Power/><Rank/><Load children="none"/>
        <Storage if="../@Round = 1 and ../Setting"><Volume/><Device children="none"/></Storage>
      </Summary>
    </TimeSpan>
  </needs>

  <!-- A terminal shows only the end of a long report, so there the tables and the verdict come last. -->
  <xsl:param name="terminal" select="false()"/>

  <xsl:variable name="f:for-people" select="true()"/>
  <xsl:variable name="f:columns" select="80"/>
  <xsl:variable name="most-rows" select="32"/>
  <xsl:variable name="most-hosts" select="8"/>
  <xsl:variable name="most-checks" select="3"/>
  <xsl:variable name="most-warnings" select="3"/>
  <xsl:variable name="most-differences" select="8"/>

  <xsl:variable name="subjects" select="$experiments | $plain-runs"/>

  <xsl:template match="/Results[Collection]" priority="2">
    <xsl:call-template name="m:text">
      <xsl:with-param name="terminal" select="$terminal"/>
      <xsl:with-param name="parts">
        <xsl:call-template name="m:parts">
          <xsl:with-param name="rows" select="$most-rows"/>
          <xsl:with-param name="wide" select="3"/>
          <xsl:with-param name="sections" select="8"/>
          <xsl:with-param name="latest" select="5"/>
        </xsl:call-template>
      </xsl:with-param>
    </xsl:call-template>
  </xsl:template>

  <xsl:template match="/Results">
    <xsl:variable name="lead" select="r:lead-lines($subjects)"/>
    <xsl:variable name="body">
      <xsl:value-of select="f:wrap(f:if(System/Label, concat('Label: ', System/Label)))"/>
      <xsl:if test="not($spans[2] or $spans/Targets/Target[2]) and $spans/Targets/Target">
        <xsl:value-of select="f:wrap(concat('Workload: ', r:workload($spans/Targets/Target), '.'))"/>
      </xsl:if>
      <xsl:value-of select="f:wrap(f:if(r:full-loads(), concat('Full load: ', r:full-loads(), '.')))"/>
      <xsl:value-of select="f:wrap(f:if($summaries, concat('Test: ', r:extent())))"/>
      <xsl:for-each select="r:outage-notes($summaries)"><xsl:value-of select="f:wrap(.)"/></xsl:for-each>
      <xsl:if test="$r:compared">
        <xsl:call-template name="overview"/>
        <xsl:call-template name="storage"/>
      </xsl:if>
      <xsl:apply-templates select="r:beyond-overview($experiments)"/>
      <xsl:if test="not($r:compared)"><xsl:call-template name="storage"/></xsl:if>
      <xsl:if test="$plain-runs"><xsl:call-template name="plain-runs"/></xsl:if>
    </xsl:variable>
    <xsl:variable name="doubts">
      <xsl:if test="$summaries"><xsl:call-template name="trust"/></xsl:if>
      <xsl:call-template name="warnings"/>
    </xsl:variable>
    <xsl:variable name="small-print" select="concat($doubts, r:term-lines(concat($lead, $body, $doubts)))"/>
    <xsl:value-of select="f:if($terminal, substring(concat($small-print, $nl, $body, $nl, $lead), 2),
        concat($lead, f:if(string($body), $nl), $body, $small-print))"/>
  </xsl:template>

  <xsl:template match="/Results[Survey and not(Experiment)]" priority="1">
    <xsl:variable name="lead" select="r:lead-lines($subjects)"/>
    <xsl:value-of select="f:if(not($terminal), concat($lead, $nl))"/>
    <xsl:call-template name="r:survey-lines"/>
    <xsl:call-template name="warnings"/>
    <xsl:value-of select="f:if($terminal, concat($nl, $lead))"/>
  </xsl:template>

  <xsl:template name="trust">
    <xsl:variable name="tree">
      <xsl:call-template name="r:raised-in-brief"/>
    </xsl:variable>
    <xsl:variable name="findings" select="exsl:node-set($tree)/finding"/>
    <xsl:value-of select="concat($nl, f:wrap(concat('Trust: ', r:plain-trust($subjects))))"/>
    <xsl:for-each select="$findings[position() &lt;= $most-checks]">
      <xsl:value-of select="f:wrap(r:raised-line(.), '- ', '  ')"/>
    </xsl:for-each>
    <xsl:variable name="others">
      <xsl:for-each select="$findings[position() &gt; $most-checks]">
        <xsl:value-of select="concat(f:if(position() = 1, 'Also: ', '; '), r:check-words(.), ' (', @Id, ')',
            f:if(position() = last(), '. The text report has the evidence.'))"/>
      </xsl:for-each>
    </xsl:variable>
    <xsl:value-of select="concat(f:wrap($others, '- ', '  '), f:wrap(r:same-block($summaries[@Round = 1]), '- ', '  '))"/>
  </xsl:template>

  <xsl:template name="warnings">
    <xsl:for-each select="$r:warnings[position() &lt;= $most-warnings]">
      <xsl:value-of select="concat(f:if(position() = 1, $nl), f:wrap(concat('Warning: ', .)))"/>
    </xsl:for-each>
    <xsl:if test="$r:warnings[$most-warnings + 1]">
      <xsl:value-of select="concat('(and ', count($r:warnings) - $most-warnings, ' more)', $nl)"/>
    </xsl:if>
  </xsl:template>

  <xsl:template name="overview">
    <xsl:variable name="notes"><xsl:call-template name="r:overview-notes"/></xsl:variable>
    <xsl:value-of select="concat($nl, f:wrap(normalize-space(concat(r:overview-title(), ' ',
        f:join(exsl:node-set($notes)/note, ' ')))))"/>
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
    <xsl:variable name="text" select="r:plain-detail()"/>
    <xsl:value-of select="f:if($text, concat($nl, f:wrap($text)))"/>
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

  <xsl:template match="Experiment">
    <xsl:variable name="own" select="key('runs-of-span', @Span)"/>
    <xsl:variable name="text">
      <xsl:value-of select="f:wrap(f:if($subjects[2], concat(@Name, ': ', Answer), r:detail(.)))"/>
      <xsl:if test="Baseline/Difference">
        <xsl:value-of select="concat('Differs from the baseline in:', $nl)"/>
        <xsl:for-each select="Baseline/Difference[position() &lt;= $most-differences]">
          <xsl:value-of select="f:wrap(concat(@Name, ': ', f:or(@Baseline, 'absent'),
              ', now ', f:or(@Current, 'absent')), '  ')"/>
        </xsl:for-each>
        <xsl:variable name="more" select="count(Baseline/Difference) - $most-differences"/>
        <xsl:value-of select="f:if($more &gt; 0, concat('  (and ', $more, ' more)', $nl))"/>
      </xsl:if>
      <xsl:for-each select="Note"><xsl:value-of select="f:wrap(.)"/></xsl:for-each>
      <xsl:for-each select="$own[Failure][last()]"><xsl:value-of select="f:wrap(r:ending(.))"/></xsl:for-each>
    </xsl:variable>
    <break/>
    <xsl:value-of select="f:if(string($text), concat($nl, $text))"/>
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
      <xsl:call-template name="lay-out">
        <xsl:with-param name="title" select="r:example-title(.)"/>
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
    <xsl:call-template name="lay-out">
      <xsl:with-param name="title" select="r:hosts-title(.)"/>
      <xsl:with-param name="table">
        <xsl:call-template name="hosts-table">
          <xsl:with-param name="most" select="$most-hosts"/>
        </xsl:call-template>
      </xsl:with-param>
    </xsl:call-template>
  </xsl:template>

  <xsl:template name="lay-out">
    <xsl:param name="title"/>
    <xsl:param name="table"/>
    <xsl:value-of select="concat($nl, f:wrap(f:if($title, concat($title, ':'))))"/>
    <xsl:apply-templates select="exsl:node-set($table)/table" mode="plain">
      <xsl:with-param name="most" select="$most-rows"/>
    </xsl:apply-templates>
  </xsl:template>
</xsl:stylesheet>

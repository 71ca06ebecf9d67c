<?xml version="1.0" encoding="UTF-8"?>
<!-- A row for each run and target, with the varied settings as columns. On many hosts, a row for
     each rank follows. Metric columns have the names and units of the XML; an empty cell is a
     metric that does not exist. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions"
    xmlns:set="http://exslt.org/sets" xmlns:str="http://exslt.org/strings"
    xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result" xmlns:x="urn:diskspd:local"
    extension-element-prefixes="func" exclude-result-prefixes="exsl set str f r x">

  <xsl:include href="lib/format.xsl"/>
  <xsl:include href="lib/csv-cell.xsl"/>
  <xsl:include href="lib/parts.xsl"/>
  <xsl:include href="lib/summaries.xsl"/>
  <xsl:include href="lib/settings.xsl"/>
  <xsl:include href="lib/pieces.xsl"/>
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
      <TimeSpans>
        <TimeSpan>
          <ThreadCount/><RequestCount/>
          <Targets>
            <Target>
              <BlockSize/><BlockSizes/><WriteRatio/><Random/><RandomRatio/><ThreadsPerFile/>
              <ThreadTargets/><RequestCount/>
            </Target>
          </Targets>
        </TimeSpan>
      </TimeSpans>
    </Profile>
    <TimeSpan>
      <Summary>
        <Metric/><Check if="@Status != 'ok'"/><Setting/><Power/><Rank/><Load children="none"/>
      </Summary>
    </TimeSpan>
  </needs>

  <!-- By run and target. All of a rank's checks belong to its one row. -->
  <xsl:key name="raised" match="Check[@Status = 'suspect' or @Status = 'invalid']"
      use="concat(generate-id(..), ' ', @For[../parent::Summary])"/>

  <xsl:variable name="keys" select="set:distinct($summaries/Setting/@Key)"/>
  <xsl:variable name="many-hosts" select="boolean($summaries/Rank)"/>
  <xsl:variable name="with-power" select="boolean($summaries/Power)"/>

  <xsl:variable name="times" select="'mean min p50 p90 p95 p99 p99.9 p99.99 max'"/>
  <xsl:variable name="all" select="concat('ios bytes iops mibps ', $times)"/>

  <!-- The columns that most results need come first and always, so that scripts can count on
       them. Scripts find columns by position, so this order is fixed, and new ones go last. -->
  <xsl:variable name="metrics-tree">
    <xsl:variable name="present" select="$summaries/Metric/@Name[. = 'flush.ios' or . = 'trim.ios'
        or . = 'service.mean' or . = 'commit.ios']"/>
    <xsl:copy-of select="x:names('', concat($all, ' errors depth backlog'))"/>
    <xsl:copy-of select="x:names('read.', $all)"/>
    <xsl:copy-of select="x:names('write.', $all)"/>
    <name whole-run="">cpu</name>
    <name whole-run="">cpu_us_per_io</name>
    <xsl:if test="$present = 'flush.ios'">
      <xsl:copy-of select="x:names('flush.', concat('ios iops ', $times))"/>
    </xsl:if>
    <xsl:if test="$present = 'trim.ios'"><xsl:copy-of select="x:names('trim.', $all)"/></xsl:if>
    <xsl:if test="$present = 'service.mean'">
      <xsl:copy-of select="x:names('service.', $times)"/>
    </xsl:if>
    <xsl:copy-of select="x:names('', 'sustained outstanding')"/>
    <xsl:if test="$present = 'commit.ios'">
      <xsl:copy-of select="x:names('commit.', concat('ios iops ', $times))"/>
    </xsl:if>
    <name basis="">latency</name>
    <xsl:for-each select="str:tokenize(r:operation-names($summaries[not(Load/@Scenarios)]/Metric))
        [not(contains(' read write flush trim commit ', concat(' ', ., ' ')))]">
      <xsl:copy-of select="x:names(concat(., '.'), concat('count ops ', $all))"/>
    </xsl:for-each>
  </xsl:variable>
  <xsl:variable name="metrics" select="exsl:node-set($metrics-tree)/name"/>

  <!-- What follows all other columns if some run has scenarios: an element for each operation and
       scenario, around the names of its columns. Reads, writes and flushes have the rest of theirs
       above. -->
  <xsl:variable name="with-scenarios" select="$summaries[Load/@Scenarios]"/>
  <xsl:variable name="last-tree">
    <xsl:variable name="scenarios"
        select="concat(' ', f:join(set:distinct($with-scenarios/Load/@Scenarios), ' '), ' ')"/>
    <xsl:variable name="due" select="$with-scenarios/Load[@Scenarios]/@OpenLoop = 'true'"/>
    <xsl:for-each select="str:tokenize(r:operation-names($with-scenarios/Metric))">
      <xsl:variable name="is-scenario" select="contains($scenarios, concat(' ', ., ' '))"/>
      <of prefix="{.}.">
        <xsl:copy-of select="x:names(concat(., '.'), concat('count ops ',
            f:if($is-scenario or . = 'copy', 'bytes mibps '), f:if(not(r:known(.)), $times)))"/>
        <xsl:copy-of select="x:names(concat(., '.service.'), f:if($is-scenario and $due, $times))"/>
      </of>
    </xsl:for-each>
  </xsl:variable>
  <xsl:variable name="last" select="exsl:node-set($last-tree)/of"/>

  <func:function name="x:names">
    <xsl:param name="prefix"/>
    <xsl:param name="measures"/>
    <func:result>
      <xsl:for-each select="str:tokenize($measures)">
        <name><xsl:value-of select="concat($prefix, .)"/></name>
      </xsl:for-each>
    </func:result>
  </func:function>

  <xsl:template match="/Results">
    <xsl:text>run,span,point,round</xsl:text>
    <xsl:for-each select="$keys"><xsl:value-of select="f:cell(.)"/></xsl:for-each>
    <xsl:value-of select="concat(f:if($many-hosts, ',rank,host,straggler'),
        ',target,path,end,trust,checks,seconds')"/>
    <xsl:for-each select="$metrics"><xsl:value-of select="f:cell(.)"/></xsl:for-each>
    <xsl:value-of select="concat(',span_name,variant,block_size,write_ratio,random,threads',
        ',request_count',
        f:if($with-scenarios, ',count,ops,passes_seconds,scenarios,file_count,starved'))"/>
    <xsl:for-each select="$last/name"><xsl:value-of select="f:cell(.)"/></xsl:for-each>
    <xsl:value-of select="concat(',outage,result_date,result_host,result_label',
        f:if($with-power, ',watts,joules,ops_per_joule,power_source'), $nl)"/>
    <xsl:apply-templates select="$summaries"/>
  </xsl:template>

  <xsl:template match="Summary">
    <xsl:variable name="summary" select="."/>
    <xsl:variable name="lead">
      <xsl:value-of select="concat($r:runs-before + position(), f:cell(@Span), f:cell(@Point), f:cell(@Round))"/>
      <xsl:for-each select="$keys">
        <xsl:value-of select="f:cell($summary/Setting[@Key = current()]/@Value)"/>
      </xsl:for-each>
    </xsl:variable>
    <!-- Several results in one report each carry their variants on their runs. -->
    <xsl:variable name="applied" select="f:or(@Variants, f:join($system/Variant, '+'))"/>
    <xsl:variable name="varied" select="Setting[@Key = 'Variant']/@Value"/>
    <xsl:variable name="names" select="concat(f:cell(f:or(@Name, concat('span', @Span))),
        f:cell(concat($applied, f:if($applied and $varied, '+'), $varied)))"/>
    <xsl:variable name="origin" select="r:origin-cells(.)"/>
    <xsl:for-each select="Load | self::*[not(Load)]">
      <break/>
      <xsl:value-of select="concat($lead, f:if($many-hosts, ',,,'))"/>
      <xsl:call-template name="figures">
        <xsl:with-param name="holder" select="$summary"/>
        <xsl:with-param name="load" select="self::Load"/>
      </xsl:call-template>
      <xsl:value-of select="concat($names, x:settings(r:settings(self::Load, position())),
          x:last-cells($summary, self::Load), $origin, x:power-cells($summary), $nl)"/>
    </xsl:for-each>
    <xsl:for-each select="Rank">
      <xsl:value-of select="concat($lead, f:cell(@Id), f:cell(@Host), ',', @Straggler = 'true')"/>
      <xsl:call-template name="figures">
        <xsl:with-param name="holder" select="."/>
        <xsl:with-param name="load" select="/.."/>
      </xsl:call-template>
      <xsl:value-of select="concat($names, x:settings(r:settings(../Load[1][not(../Load[2])], 1)),
          x:last-cells(., /..), $origin, x:power-cells(.), $nl)"/>
    </xsl:for-each>
  </xsl:template>

  <func:function name="x:settings">
    <xsl:param name="of"/>
    <func:result select="concat(',', $of/@BlockBytes[. * 0 = 0], ',', $of/@WritePercent[. * 0 = 0],
        ',', $of/@RandomPercent[. * 0 = 0], ',', $of/@Threads[. * 0 = 0],
        ',', $of/@RequestCount[. * 0 = 0])"/>
  </func:function>

  <func:function name="x:power-cells">
    <xsl:param name="holder"/>
    <xsl:variable name="text">
      <xsl:if test="$with-power">
        <xsl:for-each select="str:tokenize('watts joules ops_per_joule')">
          <xsl:value-of select="concat(',', r:value($holder, string())[. * 0 = 0])"/>
        </xsl:for-each>
        <xsl:value-of select="f:cell($holder/Power/@Source)"/>
      </xsl:if>
    </xsl:variable>
    <func:result select="string($text)"/>
  </func:function>

  <func:function name="x:last-cells">
    <xsl:param name="holder"/>
    <xsl:param name="load"/>
    <xsl:variable name="text">
      <xsl:if test="$last">
        <xsl:variable name="prefix" select="f:if($load, concat($load/@Name, '.'))"/>
        <xsl:for-each select="str:tokenize('count ops seconds')">
          <xsl:value-of select="concat(',', r:value($holder, concat($prefix, .))[. * 0 = 0])"/>
        </xsl:for-each>
        <xsl:value-of select="concat(f:cell($load/@Scenarios), ',', $load/@Files[. * 0 = 0], ',',
            $load/@Starved[. * 0 = 0])"/>
        <xsl:for-each select="$last">
          <xsl:variable name="start" select="concat($prefix, @prefix)"/>
          <xsl:variable name="own" select="r:metrics-like($holder, $start)[starts-with(@Name, $start)]"/>
          <xsl:for-each select="name">
            <xsl:value-of select="concat(',',
                $own[@Name = concat($prefix, current())]/@Value[. * 0 = 0])"/>
          </xsl:for-each>
        </xsl:for-each>
      </xsl:if>
      <xsl:value-of select="concat(',',
          r:value($holder, concat(f:if($load, concat($load/@Name, '.')), 'outage'))[. * 0 = 0])"/>
    </xsl:variable>
    <func:result select="string($text)"/>
  </func:function>

  <!-- The figures of a row: of one Load of a Summary or Rank, or without one, of all its targets. -->
  <xsl:template name="figures">
    <xsl:param name="holder"/>
    <xsl:param name="load"/>
    <xsl:variable name="prefix" select="f:if($load, concat($load/@Name, '.'))"/>
    <xsl:variable name="id" select="concat(generate-id($holder), ' ')"/>
    <xsl:variable name="raised" select="key('raised', $id) | key('raised', concat($id, $load/@Name))"/>
    <xsl:value-of select="concat(f:cell($load/@Name), f:cell($load/@Path), f:cell($holder/@End),
        f:cell($holder/@Trust), f:cell(f:join(set:distinct($raised/@Id), ' ')),
        f:cell($holder/@Seconds))"/>
    <xsl:variable name="own" select="r:metrics-like($holder, $prefix)[$prefix and starts-with(@Name, $prefix)]
        | $holder[not($prefix)]/Metric"/>
    <!-- A text is searched far faster than the elements are. -->
    <xsl:variable name="pairs">
      <xsl:for-each select="$own[@Value * 0 = 0 and not(contains(@Name, '|'))]">
        <xsl:value-of select="concat('|', @Name, '|=', @Value)"/>
      </xsl:for-each>
    </xsl:variable>
    <xsl:variable name="values" select="concat($pairs, '|')"/>
    <xsl:for-each select="$metrics">
      <xsl:text>,</xsl:text>
      <xsl:choose>
        <xsl:when test="@basis">
          <xsl:value-of select="r:basis($load | $holder/self::Rank/../Load)"/>
        </xsl:when>
        <xsl:when test="@whole-run">
          <xsl:value-of select="r:value($holder, string())[. * 0 = 0]"/>
        </xsl:when>
        <xsl:otherwise>
          <xsl:value-of select="substring-before(substring-after($values, concat('|', $prefix, ., '|=')), '|')"/>
        </xsl:otherwise>
      </xsl:choose>
    </xsl:for-each>
  </xsl:template>
</xsl:stylesheet>

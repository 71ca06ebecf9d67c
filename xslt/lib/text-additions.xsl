<?xml version="1.0" encoding="UTF-8"?>
<!-- What the text report says beyond DiskSpd's. It all follows DiskSpd's sections, and every line
     but a heading is indented, so that none starts as scripts expect a figure to. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions"
    xmlns:str="http://exslt.org/strings" xmlns:f="urn:diskspd:format" xmlns:r="urn:diskspd:result"
    xmlns:x="urn:diskspd:local" extension-element-prefixes="func"
    exclude-result-prefixes="exsl str f r x">

  <!-- As x:line, but wrapped where the report has a width. -->
  <func:function name="x:note">
    <xsl:param name="when"/>
    <xsl:param name="text"/>
    <func:result select="f:wrap(f:if($when, $text), $tab)"/>
  </func:function>

  <!-- A heading and its body, unless the body is empty. -->
  <xsl:template name="section">
    <xsl:param name="title"/>
    <xsl:param name="body"/>
    <xsl:if test="string($body)">
      <break/>
      <xsl:value-of select="concat($nl, f:one-line($title), ':', $nl, $body)"/>
    </xsl:if>
  </xsl:template>

  <xsl:template match="*" mode="fact-lines">
    <xsl:variable name="facts"><xsl:apply-templates select="." mode="facts"/></xsl:variable>
    <xsl:for-each select="exsl:node-set($facts)/fact[string()]">
      <xsl:value-of select="x:note(1, concat(@name, ': ', .))"/>
    </xsl:for-each>
  </xsl:template>

  <xsl:template match="Profile" mode="additions">
    <xsl:call-template name="section">
      <xsl:with-param name="title" select="'Description'"/>
      <xsl:with-param name="body"
          select="x:note(normalize-space(Description), normalize-space(Description))"/>
    </xsl:call-template>
    <xsl:call-template name="section">
      <xsl:with-param name="title" select="'Label'"/>
      <xsl:with-param name="body" select="x:note($system/Label, $system/Label)"/>
    </xsl:call-template>
    <xsl:call-template name="section">
      <xsl:with-param name="title" select="'Variants'"/>
      <xsl:with-param name="body">
        <xsl:value-of select="x:note($system/Variant, concat('applied: ', f:join($system/Variant)))"/>
        <xsl:for-each select="Variants/Variant">
          <xsl:variable name="edits">
            <xsl:for-each select="Set"><xsl:value-of select="concat(', ', @Key, '=', .)"/></xsl:for-each>
          </xsl:variable>
          <xsl:value-of select="x:note(1, concat(@Name, f:if(Set, ' changes the parameters above: ',
              ' changes nothing'), r:list($edits)))"/>
        </xsl:for-each>
      </xsl:with-param>
    </xsl:call-template>
    <xsl:for-each select="$spans">
      <xsl:call-template name="section">
        <xsl:with-param name="title"
            select="concat('Further parameters of timespan ', position())"/>
        <xsl:with-param name="body">
          <xsl:apply-templates select="." mode="fact-lines"/>
        </xsl:with-param>
      </xsl:call-template>
    </xsl:for-each>
  </xsl:template>

  <xsl:template match="System" mode="additions">
    <xsl:call-template name="section">
      <xsl:with-param name="title" select="'Machine'"/>
      <xsl:with-param name="body">
        <xsl:apply-templates select="." mode="fact-lines"/>
      </xsl:with-param>
    </xsl:call-template>
    <xsl:call-template name="section">
      <xsl:with-param name="title" select="'Storage'"/>
      <xsl:with-param name="body">
        <xsl:apply-templates select="Storage" mode="fact-lines"/>
      </xsl:with-param>
    </xsl:call-template>
  </xsl:template>

  <xsl:template match="TimeSpan" mode="additions">
    <xsl:call-template name="section">
      <xsl:with-param name="title" select="concat('Notes on timespan ', position())"/>
      <xsl:with-param name="body">
        <xsl:for-each select="Summary">
          <xsl:value-of select="concat(
              x:note($r:has-experiments and r:run-label(.), concat('run: ', r:run-label(.))),
              x:note(@End != 'complete', r:ending(.)))"/>
          <xsl:apply-templates select="." mode="fact-lines"/>
          <xsl:apply-templates select="Load[not(@Scenarios)]" mode="additions"/>
          <xsl:call-template name="r:outstanding"/>
          <xsl:value-of select="x:note(OutageNote, concat('outages: ', OutageNote))"/>
          <xsl:for-each select="Outage">
            <xsl:value-of select="x:note(1, concat('outage of ', @For, f:if(@Rank, concat(' at rank ', @Rank)),
                ': from ', f:fixed(@Start, 3), ' s, for ', f:if(@Open = 'true', 'at least '),
                f:fixed(@Seconds, 3), ' s (', @Cause, ')'))"/>
          </xsl:for-each>
        </xsl:for-each>
        <xsl:apply-templates select="Summary/Chart" mode="additions"/>
        <xsl:if test="Latency">
          <xsl:value-of select="x:thin-lines('', sum(Thread/Target/ReadCount),
              sum(Thread/Target/WriteCount))"/>
        </xsl:if>
        <xsl:apply-templates select="Summary[Rank]" mode="hosts"/>
      </xsl:with-param>
    </xsl:call-template>
  </xsl:template>

  <!-- DiskSpd's tables count only what completed in the window, so they miss a stall at its end.
       They are rounded to the microsecond. -->
  <xsl:template name="r:outstanding">
    <xsl:variable name="count" select="r:value(., 'outstanding')"/>
    <!-- With scenarios, the latencies that name no operation are theirs. -->
    <xsl:variable name="longest" select="f:if(Load/@Scenarios,
        f:max(x:longest(., 'read.'), x:longest(., 'write.')), x:longest(., ''))"/>
    <xsl:value-of select="x:note($count &gt; 0
        and $longest &gt; sum(../Latency/Bucket[Percentile = 100]/TotalMilliseconds) + 0.001,
        concat('outstanding at the end: ', f:plural($count, 'I/O'), ', the longest after ',
            f:time($longest), '; the latency tables above leave them out'))"/>
  </xsl:template>

  <func:function name="x:longest">
    <xsl:param name="summary"/>
    <xsl:param name="prefix"/>
    <func:result select="f:or(r:value($summary, concat($prefix, 'service.max')),
        r:value($summary, concat($prefix, 'max')))"/>
  </func:function>

  <!-- DiskSpd's tables have no place for operations other than reads and writes, or for time
       spent waiting to be issued. -->
  <xsl:template match="Load" mode="additions">
    <xsl:variable name="load" select="."/>
    <xsl:for-each select="r:operations-done(.., concat(@Name, '.'))">
      <xsl:variable name="prefix" select="concat($load/@Name, '.', ., '.')"/>
      <xsl:variable name="from-due" select="$load/@OpenLoop = 'true'
          and ($load/@Replays or not(@never-due))
          and r:value($load/.., concat($prefix, 'mean'))"/>
      <xsl:if test="$from-due or not(@transfer)">
        <xsl:variable name="figures">
          <xsl:if test="not(@transfer)">
            <xsl:value-of select="concat(', ', r:value($load/.., concat($prefix, @count)), ' done, ',
                r:shown($load/.., concat($prefix, @rate)), ' per s')"/>
          </xsl:if>
          <xsl:for-each select="str:tokenize('mean p50 p99 p99.9 max')">
            <xsl:variable name="ms" select="r:value($load/.., concat($prefix, current()))"/>
            <xsl:value-of select="f:if($ms, concat(', ', ., ' ', f:time($ms)))"/>
          </xsl:for-each>
        </xsl:variable>
        <xsl:value-of select="x:note(1, concat(r:target-label($load), ' ', .,
                f:if($from-due, ' latency from the due time'), ': ', r:list($figures)))"/>
      </xsl:if>
    </xsl:for-each>
  </xsl:template>

  <xsl:template match="Chart" mode="additions">
    <xsl:variable name="loads">
      <xsl:for-each select="r:on-same-path(.)">
        <load reads="{r:value(.., concat(@Name, '.read.ios'))}"
            writes="{r:value(.., concat(@Name, '.write.ios'))}"/>
      </xsl:for-each>
    </xsl:variable>
    <xsl:value-of select="x:thin-lines(concat(' of ', @Path), sum(exsl:node-set($loads)/*/@reads),
        sum(exsl:node-set($loads)/*/@writes))"/>
  </xsl:template>

  <!-- Points out the rows of a latency chart that have too few samples behind them. -->
  <func:function name="x:thin-lines">
    <xsl:param name="of"/>
    <xsl:param name="reads"/>
    <xsl:param name="writes"/>
    <xsl:variable name="columns" select="concat(x:thin('read', $reads), x:thin('write', $writes),
        x:thin('total', ($reads + $writes)
            * ($reads * $writes &gt; 0)))"/>
    <func:result select="x:note($columns, concat('too few samples for percentiles', $of, ': ',
            r:list($columns)))"/>
  </func:function>

  <func:function name="x:thin">
    <xsl:param name="column"/>
    <xsl:param name="samples"/>
    <func:result select="r:item($chart-rows[$samples &gt; 0 and @samples &gt; $samples],
        concat($column, ' from '), concat(' on (', f:integer($samples), ' I/Os)'))"/>
  </func:function>

  <xsl:template match="Summary" mode="hosts">
    <xsl:variable name="table"><xsl:call-template name="hosts-table"/></xsl:variable>
    <xsl:value-of select="x:note(1, concat(r:hosts-title(.), ':'))"/>
    <xsl:apply-templates select="exsl:node-set($table)/table" mode="plain">
      <xsl:with-param name="indent" select="concat($tab, $tab)"/>
    </xsl:apply-templates>
  </xsl:template>

  <xsl:template match="Experiment" mode="additions">
    <xsl:variable name="tables">
      <xsl:if test="Baseline/Difference"><xsl:call-template name="differences-table"/></xsl:if>
      <xsl:call-template name="points-table">
        <xsl:with-param name="rows" select="Table/Row"/>
      </xsl:call-template>
    </xsl:variable>
    <break/>
    <xsl:value-of select="concat($nl, 'Experiment of timespan ', @Span, ':', $nl,
        x:note(1, Answer))"/>
    <xsl:for-each select="Note"><xsl:value-of select="x:note(1, .)"/></xsl:for-each>
    <xsl:for-each select="Requirement">
      <xsl:value-of select="x:note(1, concat('required: ', ., ': ', @Verdict))"/>
    </xsl:for-each>
    <xsl:apply-templates select="exsl:node-set($tables)/table" mode="plain">
      <xsl:with-param name="indent" select="$tab"/>
    </xsl:apply-templates>
    <xsl:variable name="targets"><xsl:call-template name="r:targets-table"/></xsl:variable>
    <xsl:value-of select="x:note(TargetTable, 'targets, worst first:')"/>
    <xsl:apply-templates select="exsl:node-set($targets)/table" mode="plain">
      <xsl:with-param name="indent" select="concat($tab, $tab)"/>
    </xsl:apply-templates>
  </xsl:template>

  <!-- The runs' tables may be many screens up, so their result is said once more near the end. -->
  <xsl:template name="scenario-overview">
    <xsl:variable name="chosen"
        select="$runs/Summary[Load/@Scenarios][not(key('r:experiment', @Span))]"/>
    <xsl:call-template name="section">
      <xsl:with-param name="title" select="'Result of the scenarios'"/>
      <xsl:with-param name="body">
        <xsl:for-each select="$chosen[last() = 1]">
          <xsl:value-of select="x:note(1, r:scenario-headline(.))"/>
        </xsl:for-each>
        <xsl:if test="$chosen[2]">
          <xsl:variable name="table">
            <xsl:call-template name="r:scenario-runs-table">
              <xsl:with-param name="chosen" select="$chosen"/>
            </xsl:call-template>
          </xsl:variable>
          <xsl:value-of select="x:note(1, r:scenario-range($chosen))"/>
          <xsl:apply-templates select="exsl:node-set($table)/table" mode="plain">
            <xsl:with-param name="indent" select="$tab"/>
          </xsl:apply-templates>
        </xsl:if>
      </xsl:with-param>
    </xsl:call-template>
  </xsl:template>

  <xsl:template name="r:warnings">
    <xsl:call-template name="section">
      <xsl:with-param name="title" select="'Warnings'"/>
      <xsl:with-param name="body">
        <xsl:for-each select="$r:warnings"><xsl:value-of select="x:note(1, .)"/></xsl:for-each>
      </xsl:with-param>
    </xsl:call-template>
  </xsl:template>

  <xsl:template name="verdict">
    <xsl:variable name="findings">
      <xsl:call-template name="r:findings">
        <xsl:with-param name="chosen" select="$runs/Summary"/>
        <xsl:with-param name="most" select="64"/>
      </xsl:call-template>
    </xsl:variable>
    <xsl:value-of select="concat($nl, f:wrap(r:trust-line($runs/Summary)))"/>
    <xsl:for-each select="exsl:node-set($findings)/finding">
      <xsl:value-of select="x:note(1, r:finding-line(.))"/>
    </xsl:for-each>
  </xsl:template>
</xsl:stylesheet>
